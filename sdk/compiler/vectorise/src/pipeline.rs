//! The stages from one work-item's code to a kernel's entry point.

use crate::Machine;
use crate::analysis::ids::asks_about_groups;
use crate::group_loops::{EntryPoint, Tiling};
use crate::passes::{
    PrivateLayout, Region, batch_chains, place_arrays, record_stops, split_addresses,
    split_at_barriers,
};
use crate::plan::{Context, Plan, Reason, plan_region};
use crate::report::{describe, lines};
use coprthr_abi::kernel::KernelInfo;
use coprthr_ir::analysis::cfg::Cfg;
use coprthr_ir::analysis::loops::Irreducible;
use coprthr_ir::passes::{clean, specialise};
use coprthr_ir::{Block, Function};

pub struct Kernel<'a> {
    pub info: &'a KernelInfo,
    /// What one work-item does.
    pub body: Function,
    /// The plan of every region, if it is known already that none may be widened.
    pub scalar_plan: Option<Plan>,
    /// What the body's locations name.
    pub files: &'a [String],
}

/// Returns the completed description, and an entry point as `coprthr_abi::call` describes it.
/// `finished` gets the name of each stage as it ends, and the functions that it made.
///
/// Fails only for a kernel that has barriers and whose own control flow is irreducible.
pub fn lower_kernel(
    Kernel { info, body, scalar_plan, files }: Kernel,
    machine: &Machine,
    mut finished: impl FnMut(&'static str, &[&Function]),
) -> Result<(KernelInfo, Function), Irreducible> {
    let body = specialise(body, machine.floats);
    finished("specialise", &[&body]);

    let mut layout = PrivateLayout::default();
    let (body, stops_callee) = record_stops(body, &mut layout);
    let body = place_arrays(body, &mut layout);
    finished("arrays", &[&body]);

    let (mut regions, states) = split_at_barriers(body, &mut layout)?;
    finished("regions", &functions(&regions));

    let optional_passes: [(&str, &dyn Fn(Function) -> Function); 2] =
        [("addresses", &split_addresses), ("chains", &|func| batch_chains(func, machine))];
    if !matches!(scalar_plan, Some(Plan::Scalar(Reason::PassFailed, _))) {
        for (stage, pass) in optional_passes {
            let run = |region: Region| Region { func: pass(region.func), ..region };
            regions = regions.into_iter().map(run).collect();
            finished(stage, &functions(&regions));
        }
    }

    let has_barriers = regions.len() > 1;
    let observes_groups = has_barriers || asks_about_groups(&regions[0].func);
    let fixed_size = info.required_local_size.filter(|_| info.needs_uniform_groups);
    let row = fixed_size.filter(|_| observes_groups).map(|sizes| sizes[0]);
    let kernel_size = regions.iter().map(|region| region.func.placed().count()).sum();
    let plan = |region: &Region| match &scalar_plan {
        Some(plan) => plan.clone(),
        None => plan_region(&region.func, Context { row, kernel_size }, machine),
    };
    let plans: Vec<Plan> = regions.iter().map(plan).collect();
    let widest = plans.iter().map(Plan::widest).max().unwrap_or(1);
    let tiling =
        if observes_groups { Tiling::Groups } else { merged_tiling(&regions[0].func, widest) };

    finished("plan", &functions(&regions));

    let mut entry = EntryPoint {
        regions: &regions,
        plans: &plans,
        states: states.as_ref(),
        tiling,
        row,
        slots_per_item: has_barriers,
        bytes_per_slot: layout.bytes_per_slot,
        stops_callee,
        machine,
    }
    .emit();
    clean(&mut entry);
    finished("widen", &[&entry]);

    let remark = |(number, (region, plan)): (usize, (&Region, &Plan))| {
        let text = describe(&region.func, plan, machine, files);
        match number {
            0 if has_barriers => format!("from the start: {text}"),
            0 => text,
            _ => format!("after barrier {number}{}: {text}", lines(region.start.as_slice(), files)),
        }
    };
    // With barriers each work-item of the group has a slot, and otherwise each lane of a step.
    let bytes = layout.bytes_per_slot;
    let info = KernelInfo {
        vector_width: widest.into(),
        private_bytes_per_item: if has_barriers { bytes } else { 0 },
        private_bytes_fixed: if has_barriers { 0 } else { bytes.saturating_mul(widest.into()) },
        has_barriers,
        observes_groups,
        remarks: regions.iter().zip(&plans).enumerate().map(remark).collect(),
        ..info.clone()
    };
    finished("report", &[]);
    Ok((info, entry))
}

fn functions(regions: &[Region]) -> Vec<&Function> {
    regions.iter().map(|region| &region.func).collect()
}

fn merged_tiling(func: &Function, widest: u8) -> Tiling {
    let cfg = Cfg::new(func);
    let jumps_back =
        |from: Block| func[from].exit.targets().iter().any(|&to| cfg.is_back_edge(from, to));
    let has_loop = cfg.order.iter().copied().any(jumps_back);
    if has_loop { Tiling::Columns(widest) } else { Tiling::WholeRow }
}
