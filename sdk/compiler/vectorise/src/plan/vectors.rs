//! How many vectors one step runs.

use super::costs::Costs;
use crate::Machine;
use crate::analysis::pressure::registers_needed;
use crate::analysis::shape::{Lanes, Shape, Shapes};
use coprthr_ir::analysis::liveness::Liveness;
use coprthr_ir::{Block, Map, Op, Value};

/// Several vectors a step hide latency and share uniform work, as long as they fit the registers.
pub fn vectors_per_step(shapes: &Shapes<'_>, machine: &Machine, costs: &Costs, room: u8) -> u8 {
    let (func, structure) = (shapes.func, shapes.structure);
    let has_loop = func.block_ids().any(|block| structure.loops.is_header(block));
    // The processor overlaps short steps by itself.
    if (!has_loop && costs.vector < 64.0) || costs.irregular > 0.5 * costs.vector {
        return 1;
    }
    let liveness = Liveness::new(func, structure);
    let hot =
        func.block_ids().filter(|&block| !has_loop || structure.loops.innermost(block).is_some());
    let pressure =
        hot.map(|block| registers_needed(shapes, &liveness, block)).max().unwrap_or(0).max(1);
    // Lanes wait for the slowest of their step, so divergence favours narrow ones.
    let diverges = func.block_ids().any(|block| shapes.loop_diverges(block));
    let most = if diverges {
        2
    } else if costs.irregular == 0.0 && is_latency_bound(shapes) {
        8
    } else {
        4
    };
    // An index such as `i % 32` is consecutive in a narrow step and not in a wide one.
    let stays_regular = |vectors: u8| {
        let wider = Shapes::new(func, structure, Lanes::Full(machine.lanes() * vectors));
        Costs::new(&wider, machine).irregular <= costs.irregular
    };
    let fits = |vectors: u8| u32::from(vectors) * pressure <= machine.vector_registers;
    [8, 4, 2]
        .into_iter()
        .find(|&vectors| vectors <= room.min(most) && fits(vectors) && stays_regular(vectors))
        .unwrap_or(1)
}

/// Whether a loop is so nearly one chain of floating-point operations that four copies of it would
/// leave the processor's units idle.
fn is_latency_bound(shapes: &Shapes<'_>) -> bool {
    const FLOAT_LATENCY: u32 = 4;
    const UNITS: u32 = 2;
    let (func, structure) = (shapes.func, shapes.structure);
    let is_chain = |header: Block| {
        let body = structure
            .cfg
            .order
            .iter()
            .filter(|&&block| structure.loops.innermost(block) == Some(header));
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
        cycles * UNITS > 5 * operations
    };
    func.block_ids().filter(|&block| structure.loops.is_header(block)).any(is_chain)
}
