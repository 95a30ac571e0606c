//! The steps from one work-item's code to a kernel's entry point.

use crate::Machine;
use crate::analysis::ids::asks_about_groups;
use crate::group_loops::{EntryPoint, Tiling};
use crate::passes::{
    PrivateLayout, Region, batch_chains, place_arrays, record_stops, split_addresses,
    split_at_barriers,
};
use crate::plan::{Context, Plan, Reason, plan_region};
use crate::report::describe;
use coprthr_ir::Function;
use coprthr_ir::analysis::cfg::Cfg;
use coprthr_ir::analysis::loops::Irreducible;
use coprthr_ir::passes::{clean, specialise};
use coprthr_ir::verify::debug_verify;

pub struct Kernel {
    /// What one work-item does.
    pub body: Function,
    /// Why it must not be widened, if that is known already.
    pub scalar_because: Option<Reason>,
    /// The size of every group in dimension 0, if the kernel fixes it.
    pub group_width: Option<u32>,
}

pub struct Lowered {
    /// Has the signature that `coprthr_abi::call` describes.
    pub entry: Function,
    pub vector_width: u32,
    pub private_bytes_per_item: u64,
    pub private_bytes_fixed: u64,
    pub has_barriers: bool,
    pub observes_groups: bool,
    pub remarks: Vec<String>,
}

/// Fails only for a kernel that has barriers and whose own control flow is irreducible.
pub fn lower_kernel(kernel: Kernel, machine: &Machine) -> Result<Lowered, Irreducible> {
    let body = specialise(kernel.body, machine.floats);
    debug_verify(&body, "reading");

    let mut layout = PrivateLayout::default();
    let (body, stops_callee) = record_stops(body, &mut layout);
    let body = place_arrays(body, &mut layout);
    debug_verify(&body, "placing arrays");

    let (regions, states) = split_at_barriers(body, &mut layout)?;
    let regions: Vec<Region> = regions
        .into_iter()
        .map(|region| match kernel.scalar_because {
            Some(Reason::PassFailed) => region,
            _ => Region { func: batch_chains(split_addresses(region.func), machine), ..region },
        })
        .collect();
    regions.iter().for_each(|region| debug_verify(&region.func, "splitting"));

    let has_barriers = regions.len() > 1;
    let observes_groups = has_barriers || asks_about_groups(&regions[0].func);
    let row = kernel.group_width.filter(|_| observes_groups);
    let kernel_size = regions.iter().map(|region| region.func.placed().count()).sum();
    let plan = |region: &Region| match kernel.scalar_because {
        Some(reason) => Plan::Scalar(reason),
        None => plan_region(&region.func, Context { row, kernel_size }, machine),
    };
    let plans: Vec<Plan> = regions.iter().map(plan).collect();
    let widest = plans.iter().map(Plan::widest).max().unwrap_or(1);
    let tiling =
        if observes_groups { Tiling::Groups } else { merged_tiling(&regions[0].func, widest) };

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
    debug_verify(&entry, "widening");

    let remark = |(number, (region, plan)): (usize, (&Region, &Plan))| {
        let text = describe(&region.func, plan, machine);
        match number {
            0 if has_barriers => format!("from the start: {text}"),
            0 => text,
            _ => format!("after barrier {number}: {text}"),
        }
    };
    Ok(Lowered {
        entry,
        vector_width: widest.into(),
        private_bytes_per_item: if has_barriers { layout.bytes_per_slot } else { 0 },
        private_bytes_fixed: if has_barriers {
            0
        } else {
            layout.bytes_per_slot.saturating_mul(widest.into())
        },
        has_barriers,
        observes_groups,
        remarks: regions.iter().zip(&plans).enumerate().map(remark).collect(),
    })
}

fn merged_tiling(func: &Function, widest: u8) -> Tiling {
    let cfg = Cfg::new(func);
    let has_loop = cfg
        .order
        .iter()
        .any(|&block| func[block].exit.targets().iter().any(|&to| cfg.is_back_edge(block, to)));
    if has_loop { Tiling::Columns(widest) } else { Tiling::WholeRow }
}
