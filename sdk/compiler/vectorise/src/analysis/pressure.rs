//! Register pressure.

use super::shape::{Shape, Shapes};
use coprthr_ir::analysis::liveness::Liveness;
use coprthr_ir::{Block, Op, Set, Value};

/// The most vector registers that are live at once in `block`, at one vector a step.
pub fn registers_needed(shapes: &Shapes<'_>, liveness: &Liveness, block: Block) -> u32 {
    let func = shapes.func;
    let registers = |value: Value| match func[value].ty {
        _ if shapes.seen_from(value, block) != Shape::Varying => 0,
        ty if ty.is_bool() => 0,
        ty => func.bits(ty).div_ceil(32),
    };
    let mut live: Set<Value> = liveness.at_end(func, block).into_iter().collect();
    let mut now: u32 = live.iter().map(|&value| registers(value)).sum();
    let mut most = now;
    for &value in func[block].insts.iter().rev().filter(|&&value| func[value].op != Op::Phi) {
        if live.remove(&value) {
            now -= registers(value);
        }
        let newly_live = func[value].args.iter().filter(|&&arg| live.insert(arg));
        now += newly_live.map(|&arg| registers(arg)).sum::<u32>();
        most = most.max(now);
    }
    most
}
