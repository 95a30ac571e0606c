//! Finds guards such as `if (lid < s)` that leave the rest of a row with nothing to do.

use super::shape::Shapes;
use coprthr_ir::analysis::cfg::reverse_post_order;
use coprthr_ir::{Arith, Block, Exit, Function, Op, Query, Value};

/// Bits of the narrowest usual type that holds every local id, also as a signed number.
const ID_BITS: u32 = 16;

/// The side of the branch at the end of `block` such that, once a whole step has taken it, every
/// later step of the row would take it too and change nothing.
pub fn idle_side(shapes: &Shapes<'_>, block: Block) -> Option<bool> {
    let func = shapes.func;
    let Exit::Branch(condition, targets) = func[block].exit else { return None };
    let (Op::Pure(compare, _), &[left, right]) = (func[condition].op, &func[condition].args[..])
    else {
        return None;
    };
    let is_uniform = |value| shapes.is_uniform(value, block);
    let is_less = matches!(compare, Arith::ULt | Arith::ULe | Arith::SLt | Arith::SLe);
    let side = match compare {
        _ if is_less && is_position(func, left) && is_uniform(right) => false,
        _ if is_less && is_uniform(left) && is_position(func, right) => true,
        Arith::Eq | Arith::Ne if is_position(func, left) && func.as_int(right) == Some(0) => {
            compare == Arith::Ne
        }
        _ => return None,
    };
    // Publishing again what an earlier step has published changes nothing.
    let is_harmless = |op: Op| matches!(op, Op::Publish(_)) || !op.has_effect();
    let has_no_effect = |block: Block| {
        func[block].insts.iter().all(|&value| is_harmless(func[value].op))
            && !shapes.branch_varies(block)
    };
    let cfg = &shapes.structure.cfg;
    let before = cfg.leading_to(cfg.predecessors(block));
    let after = reverse_post_order(func, targets[usize::from(!side)], |_| true);
    before.into_iter().chain(after).all(has_no_effect).then_some(side)
}

/// The local id along the row, in a type that holds it whole.
fn is_position(func: &Function, value: Value) -> bool {
    match func[value].op {
        Op::Pure(Arith::Trunc, _) => {
            func.bits(func[value].ty) >= ID_BITS && is_position(func, func[value].args[0])
        }
        op => op == Op::Query(Query::LocalId, 0),
    }
}
