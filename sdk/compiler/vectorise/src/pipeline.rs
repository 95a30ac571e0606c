//! The stages from one work-item's code to a kernel's entry point, and the choice among lane maps.

use crate::analysis::ids::{tells_neighbours_apart, uses_sub_groups, works_in_groups};
use crate::analysis::waiting::polled_values;
use crate::arrangement::{Arrangement, Base, Observer, functions};
use crate::group_loops::{EntryPoint, Tiling};
use crate::lane_map::{LaneMap, fix_local_size};
use crate::passes::{PrivateLayout, Region, place_arrays, record_stops, reveal_quotients};
use crate::plan::{Bias, Plan, Reason, Thrift};
use crate::report::{describe, lines};
use crate::{Callees, Machine};
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::version::Assumptions;
use coprthr_ir::analysis::cfg::Cfg;
use coprthr_ir::analysis::loops::Irreducible;
use coprthr_ir::passes::{clean, specialise};
use coprthr_ir::{Block, Function};
use std::rc::Rc;

/// The most that another dimension may cost, as a share of the first's, to be taken on a guess.
const SIDEWAYS_SHARE: f64 = 0.75;
/// The [length](crate::plan::Costs::length) of a kernel, above which its long regions get only their
/// masked step. Each kind of step is another copy for LLVM to compile.
const PARED_LENGTH: f64 = 6000.0;
/// Likewise for a general version, since a kernel that takes long gets others.
const PARED_GENERAL_LENGTH: f64 = 500.0;
/// The factor by which the cost model may be wrong. Plans within it of the best are worth timing.
const UNCERTAINTY: f64 = 4.0;
/// The instructions that all candidates of a version may have together, beyond the first two.
const CANDIDATES_SIZE: usize = 4000;
const MAX_CANDIDATES: usize = 4;
/// Sub-groups in a row, below which a folded group may give wider steps.
const FEW_SUB_GROUPS: u32 = 4;

pub struct Kernel<'a> {
    pub info: &'a KernelInfo,
    /// What one work-item does.
    pub body: Function,
    /// The plan of every region, if it is known already that none may be widened.
    pub scalar_plan: Option<Plan>,
    pub goal: Goal<'a>,
}

#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// The only code that the kernel will have, for a runtime that is told nothing of lanes.
    Sole,
    General,
    /// A general version that builds quickly, for one of many kernels, of which few will take long.
    Lean,
    /// Several candidates, for real launches to choose from.
    Versions(&'a Assumptions),
}

/// One way to run a kernel.
pub struct Candidate {
    base: Rc<Base>,
    arrangement: Rc<Arrangement>,
    plans: Vec<Plan>,
}

/// The cost model's choice comes first, and is the only one unless the goal is versions.
///
/// Fails only for a kernel that has barriers or sub-groups, and whose control flow is irreducible.
pub fn plan_kernel(
    kernel: Kernel,
    callees: &Callees<'_>,
    finished: Observer,
) -> Result<Vec<Candidate>, Irreducible> {
    let goal = kernel.goal;
    let base = Rc::new(prepare(kernel, callees.machine, finished));
    let mut arrange = |map| base.arrange(map, callees, finished).map(Rc::new);
    let maps = lane_maps(&base, goal, callees.machine);
    let mut arrangements = vec![arrange(maps[0])?];
    let is_guess = base.room(0).is_none();
    let is_ruled_out = |it: &Arrangement| is_guess && maps.len() > 1 && it.has_colliding_stores();
    if !is_guess || arrangements[0].is_irregular() || is_ruled_out(&arrangements[0]) {
        for &map in &maps[1..] {
            arrangements.push(arrange(map)?);
        }
    }
    let rank = |it: &Rc<Arrangement>| {
        let share = if is_guess && it.map != maps[0] { SIDEWAYS_SHARE } else { 1.0 };
        let cost = |bias| (it.slots(bias) / share).to_bits();
        (is_ruled_out(it), cost(Bias::None), cost(Bias::Vector))
    };
    arrangements.sort_by_cached_key(rank);
    finished("plan", &functions(&arrangements[0].regions));

    let length = arrangements[0].length();
    let thrift = match goal {
        Goal::Sole if length > PARED_LENGTH => Thrift::LongRegions,
        Goal::General if length > PARED_GENERAL_LENGTH => Thrift::LongRegions,
        Goal::Lean => Thrift::Most,
        _ => Thrift::None,
    };
    let candidate = |(arrangement, bias): (&Rc<Arrangement>, Bias)| Candidate {
        base: base.clone(),
        arrangement: arrangement.clone(),
        plans: arrangement
            .assessments
            .iter()
            .map(|it| it.plan(bias, thrift, callees.machine))
            .collect(),
    };
    let best = &arrangements[0];
    let mut candidates = vec![candidate((best, Bias::None))];
    if let Goal::Versions(_) = goal {
        let of_best = |bias| (best, bias);
        let doubts = [Bias::Scalar, Bias::Vector].map(of_best).into_iter();
        let other_maps = arrangements[1..].iter().map(|other| (other, Bias::Vector));
        let others = doubts.chain(other_maps).chain([Bias::Wider, Bias::Narrower].map(of_best));
        let most = (CANDIDATES_SIZE / base.body.placed().count().max(1)).clamp(2, MAX_CANDIDATES);
        for other in others
            .filter(|(it, bias)| it.slots(*bias) <= UNCERTAINTY * best.slots(Bias::None))
            .map(candidate)
        {
            if candidates.len() < most && !candidates.iter().any(|known| known.is_same_as(&other)) {
                candidates.push(other);
            }
        }
    }
    Ok(candidates)
}

fn prepare(
    Kernel { info, body, scalar_plan, goal }: Kernel,
    machine: &Machine,
    finished: Observer,
) -> Base {
    let mut body = specialise(reveal_quotients(body), machine.floats);
    let assumed = if let Goal::Versions(assumed) = goal { Some(assumed) } else { None };
    let required = info.required_local_size.filter(|_| info.needs_uniform_groups);
    let local_size = assumed.and_then(|assumed| assumed.local_size).or(required);
    if let Some(sizes) = local_size {
        let may_merge = assumed.is_some() && !works_in_groups(&body);
        body = fix_local_size(body, sizes, may_merge);
    }
    finished("specialise", &[&body]);

    let mut layout = PrivateLayout::default();
    let (body, stops_callee) = record_stops(body, &mut layout);
    let body = place_arrays(body, &mut layout);
    finished("arrays", &[&body]);

    let is_off = (machine.forced_lanes == Some(1)).then(|| Plan::Scalar(Reason::TurnedOff, vec![]));
    let extents = assumed.map(|assumed| assumed.extents);
    // A version gets the groups that the runtime made for the general one.
    let may_take_turns = machine.has_independent_progress
        && !info.may_block
        && (assumed.is_none() || info.observes_groups);
    let mut base = Base {
        takes_turns: may_take_turns && !polled_values(&body).is_empty(),
        sub_group_size: uses_sub_groups(&body).then(|| info.sub_group_size() as u8),
        body,
        layout,
        stops_callee,
        local_size,
        extents,
        scalar_plan: scalar_plan.or(is_off),
    };
    // The runtime may then cut the range as it likes.
    if base.ignores_groups() && assumed.is_none_or(|assumed| assumed.local_size.is_none()) {
        base.local_size = None;
    }
    base
}

/// At least one.
fn lane_maps(base: &Base, goal: Goal, machine: &Machine) -> Vec<LaneMap> {
    if let Some(size) = base.sub_group_size {
        // Sub-groups follow the work-items' linear order, and no step may be cut where ids wrap.
        let is_aligned = |[width, height, depth]: [u32; 3]| {
            width.is_multiple_of(size.into()) || height * depth == 1
        };
        let has_whole_rows = base.extents.is_some() && base.local_size.is_some_and(is_aligned);
        let has_short_rows = base.local_size.is_some_and(|[width, height, depth]| {
            width < FEW_SUB_GROUPS * u32::from(size) && height * depth > 1
        });
        let folded = LaneMap { is_folded: true, ..LaneMap::along(0) };
        return match (has_whole_rows, has_short_rows) {
            (true, true) => vec![LaneMap::along(0), folded],
            (true, false) => vec![LaneMap::along(0)],
            (false, _) => vec![folded],
        };
    }
    // A runtime that knows nothing of lanes makes its own groups long in dimension 0.
    let is_open = !matches!(goal, Goal::Sole) || !base.ignores_groups();
    // The findings of a checked kernel name work-items by their slot.
    let keeps_order = base.scalar_plan.is_some() || base.stops_callee.is_some() || !is_open;
    let is_wide = |&dim: &u8| tells_neighbours_apart(&base.body, dim) && base.room(dim) != Some(1);
    let mut maps = Vec::from_iter((0..3).filter(is_wide).map(LaneMap::along));
    if keeps_order || maps.is_empty() {
        return vec![LaneMap::along(0)];
    }
    let is_narrow =
        |map: &LaneMap| base.room(map.order[0]).is_some_and(|room| room < machine.lanes().into());
    if base.local_size.is_some() && base.observes_groups() && maps.len() > 1 && is_narrow(&maps[0])
    {
        maps.push(LaneMap { is_folded: true, ..maps[0] });
    }
    maps
}

impl Candidate {
    pub fn lane_dimension(&self) -> u8 {
        self.arrangement.map.order[0]
    }

    /// Whether no result can depend on the size of the groups, in any dimension.
    pub fn ignores_groups(&self) -> bool {
        self.base.ignores_groups()
    }

    pub fn widest(&self) -> u8 {
        self.plans.iter().map(Plan::widest).max().unwrap_or(1)
    }

    /// Completes the description of the kernel. `files` are what the body's locations name.
    pub fn describe(&self, info: &KernelInfo, machine: &Machine, files: &[String]) -> KernelInfo {
        let Arrangement { regions, map, bytes_per_slot: bytes, .. } = &*self.arrangement;
        let (has_barriers, widest) = (regions.len() > 1, self.widest());
        let remark = |(number, (region, plan)): (usize, (&Region, &Plan))| {
            let text = describe(&region.func, plan, *map, machine, files);
            match number {
                0 if has_barriers => format!("from the start: {text}"),
                0 => text,
                _ => format!(
                    "after barrier {number}{}: {text}",
                    lines(region.start.as_slice(), files)
                ),
            }
        };
        let is_per_item = self.arrangement.has_slot_per_item();
        KernelInfo {
            vector_width: widest.into(),
            private_bytes_per_item: if is_per_item { *bytes } else { 0 },
            private_bytes_fixed: if is_per_item { 0 } else { bytes.saturating_mul(widest.into()) },
            has_barriers,
            observes_groups: self.base.observes_groups(),
            remarks: regions.iter().zip(&self.plans).enumerate().map(remark).collect(),
            ..info.clone()
        }
    }

    /// An entry point as `coprthr_abi::call` describes it.
    pub fn emit(&self, callees: &Callees<'_>) -> Function {
        let arrangement = &*self.arrangement;
        let tiling = if self.base.observes_groups() {
            Tiling::Groups
        } else if self.lane_dimension() == 0 && has_loop(&arrangement.regions[0].func) {
            Tiling::Columns(self.widest())
        } else {
            Tiling::WholeRow
        };
        let (ids_may_wrap, stops_callee) = (self.base.extents.is_none(), self.base.stops_callee);
        let mut entry = EntryPoint {
            arrangement,
            plans: &self.plans,
            tiling,
            ids_may_wrap,
            stops_callee,
            callees,
        }
        .emit();
        clean(&mut entry);
        entry
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.arrangement.map == other.arrangement.map && self.plans == other.plans
    }
}

fn has_loop(func: &Function) -> bool {
    let cfg = Cfg::new(func);
    let jumps_back =
        |from: Block| func[from].exit.targets().iter().any(|&to| cfg.is_back_edge(from, to));
    cfg.order.iter().copied().any(jumps_back)
}
