//! How many vectors one step runs.

use super::costs::Costs;
use crate::analysis::pressure::registers_needed;
use crate::analysis::shape::{Lanes, Shape, Shapes};
use crate::{Callees, Machine};
use coprthr_ir::analysis::liveness::Liveness;
use coprthr_ir::{Block, Map, Op, Value};

/// Slots of a step without loops, below which the processor overlaps neighbouring steps by itself.
const SELF_OVERLAPPING_SLOTS: f64 = 64.0;
/// The share of a step's slots that may be lane by lane. Such work gains nothing from more vectors.
const MAX_IRREGULAR_SHARE: f64 = 0.5;
/// Vectors in a step with a divergent loop, where all lanes wait for the slowest.
const DIVERGENT_VECTORS: u8 = 2;
/// Vectors in a step as a rule: enough to hide the latency of loads and of short chains.
const USUAL_VECTORS: u8 = 4;
/// Cycles from a floating-point operation to its result. Others are taken to need one.
const FLOAT_LATENCY: u32 = 4;
/// Vector operations that the processor can start in a cycle.
const VECTOR_UNITS: u32 = 2;
/// Vectors that keep every unit busy with a single chain of floating-point operations.
const LATENCY_BOUND_VECTORS: u8 = (FLOAT_LATENCY * VECTOR_UNITS) as u8;
/// Copies of a loop that must fit in its units' idle time before it counts as latency-bound.
const MIN_IDLE_COPIES: u32 = USUAL_VECTORS as u32 + 1;
/// What a sub-group may cost in a jammed step, where its id is not uniform, over one of its own.
const MAX_JAMMED_COST: f64 = 1.25;

/// Several vectors a step hide latency and share uniform work, as long as they fit the registers.
pub fn vectors_per_step(shapes: &Shapes<'_>, callees: &Callees<'_>, costs: &Costs, room: u8) -> u8 {
    // An index such as `i % 32` is consecutive in a narrow step and not in a wide one.
    let stays_regular = |&vectors: &u8| {
        let lanes = Lanes::Full(callees.machine.lanes() * vectors);
        let wider = Shapes::new(shapes.func, shapes.structure, lanes);
        Costs::new(&wider, callees).irregular <= costs.irregular
    };
    let most = useful_vectors(shapes, callees.machine, costs).min(room).max(1);
    (1..=most.ilog2()).rev().map(|power| 1 << power).find(stays_regular).unwrap_or(1)
}

/// Likewise in a region whose steps hold whole sub-groups. `None` if they gain nothing from each
/// other: they share no loop, or each is much better off alone.
pub fn sub_groups_per_step(alone: &Shapes<'_>, callees: &Callees<'_>) -> Option<u8> {
    let (func, structure, size) = (alone.func, alone.structure, alone.lanes.count());
    let jammed = Shapes::new(func, structure, Lanes::Jammed { size, count: 2 });
    let is_shared_loop = |block| structure.loops.is_header(block) && jammed.has_entry_mask(block);
    func.block_ids().find(|&block| is_shared_loop(block))?;
    let costs = Costs::new(&jammed, callees);
    let vectors = useful_vectors(&jammed, callees.machine, &costs);
    let pays = costs.vector <= MAX_JAMMED_COST * Costs::new(alone, callees).vector;
    pays.then(|| (vectors / size.div_ceil(callees.machine.lanes())).max(1))
}

/// A power of two.
fn useful_vectors(shapes: &Shapes<'_>, machine: &Machine, costs: &Costs) -> u8 {
    let (func, structure) = (shapes.func, shapes.structure);
    let has_loop = func.block_ids().any(|block| structure.loops.is_header(block));
    let is_short = !has_loop && costs.vector < SELF_OVERLAPPING_SLOTS;
    if is_short || costs.irregular > MAX_IRREGULAR_SHARE * costs.vector {
        return 1;
    }
    let liveness = Liveness::new(func, structure);
    let hot =
        func.block_ids().filter(|&block| !has_loop || structure.loops.innermost(block).is_some());
    let pressure =
        hot.map(|block| registers_needed(shapes, &liveness, block)).max().unwrap_or(0).max(1);
    let diverges = func.block_ids().any(|block| shapes.loop_diverges(block));
    let most = if diverges {
        DIVERGENT_VECTORS
    } else if costs.irregular == 0.0 && is_latency_bound(shapes) {
        LATENCY_BOUND_VECTORS
    } else {
        USUAL_VECTORS
    };
    1 << (machine.vector_registers / pressure).clamp(1, most.into()).ilog2()
}

/// Whether a loop is so nearly one chain of floating-point operations that four copies of it would
/// leave the processor's units idle.
fn is_latency_bound(shapes: &Shapes<'_>) -> bool {
    let (func, structure) = (shapes.func, shapes.structure);
    let is_chain = |header: Block| {
        let blocks = structure.cfg.order.iter();
        let body = blocks.filter(|&&block| structure.loops.innermost(block) == Some(header));
        let mut finish: Map<Value, u32> = func.phis(header).map(|phi| (phi, 0)).collect();
        let mut operations = 0;
        for &value in body.flat_map(|&block| &func[block].insts) {
            if shapes.of(value) == Shape::Varying && func[value].op != Op::Phi {
                let start = func[value].args.iter().filter_map(|arg| finish.get(arg)).max();
                let latency = if func[value].ty.is_float() { FLOAT_LATENCY } else { 1 };
                finish.extend(start.map(|start| (value, start + latency)));
                operations += 1;
            }
        }
        let carried = func.phis(header).flat_map(|phi| &func[phi].args);
        let cycles = carried.filter_map(|next| finish.get(next)).max().unwrap_or(&0);
        cycles * VECTOR_UNITS > MIN_IDLE_COPIES * operations
    };
    func.block_ids().filter(|&block| structure.loops.is_header(block)).any(is_chain)
}
