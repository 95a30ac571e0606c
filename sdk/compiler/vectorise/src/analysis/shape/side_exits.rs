//! Where a full step may take a *side exit*: stop, and leave its work-items to a more general step.
//!
//! That is correct until the first effect, and cheap until the first loop has run. It lets
//! `if (i < n)` and `clamp(x - 1, 0, w)` cost one test in all but the steps at an edge.

use super::{Shape, Shapes};
use coprthr_ir::analysis::reachable;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::{Arith, Block, Exit, Function, Op, Query, Set, Value};

/// Levels of `&&` and `||` that a boundary test may have: two bounds in each of three dimensions.
const MAX_CONDITION_DEPTH: u32 = 6;

pub struct SideExits {
    values: Set<Value>,
    exits: Set<Block>,
}

impl SideExits {
    pub fn new(func: &Function, structure: &Structure) -> Self {
        let has_effect = |value: &Value| func[*value].op.has_effect();
        let mut pending: Vec<Block> = vec![];
        for &block in &structure.cfg.order {
            let effect = func[block].insts.iter().any(has_effect);
            let ends_loops = |to: &Block| {
                structure.loops.innermost(block).is_some()
                    && structure.loops.innermost(*to).is_none()
            };
            pending.extend(func[block].exit.targets().iter().filter(|to| effect || ends_loops(to)));
        }
        let closed = reachable(pending, |block| func[block].exit.targets().iter().copied());
        let open = || structure.cfg.order.iter().copied().filter(|block| !closed.contains(block));
        let before_effects =
            |block: Block| func[block].insts.iter().copied().take_while(|value| !has_effect(value));
        Self {
            values: open().flat_map(before_effects).collect(),
            exits: open().filter(|&block| !func[block].insts.iter().any(has_effect)).collect(),
        }
    }

    pub fn allowed_at(&self, value: Value) -> bool {
        self.values.contains(&value)
    }

    pub fn allowed_at_end(&self, block: Block) -> bool {
        self.exits.contains(&block)
    }
}

/// Whether the branch that ends `block` compares positions with fixed bounds, so that most steps
/// lie wholly on one side.
pub fn is_boundary_test(shapes: &Shapes<'_>, block: Block) -> bool {
    let Exit::Branch(condition, targets) = shapes.func[block].exit else { return false };
    let ends_loop =
        targets.iter().any(|&to| shapes.structure.loops.left_between(block, to).next().is_some());
    !ends_loop && is_boundary_condition(shapes, condition, block, MAX_CONDITION_DEPTH)
}

fn is_boundary_condition(shapes: &Shapes<'_>, condition: Value, block: Block, depth: u32) -> bool {
    let inst = &shapes.func[condition];
    let loops = &shapes.structure.loops;
    let outermost = loops.around(block).last();
    // A bound that moves with the loop, as in `j != i`, passes through every step sooner or later.
    let moves = |value: Value| {
        outermost
            .zip(shapes.structure.def_block(value))
            .is_some_and(|(header, home)| loops.contains(header, home))
    };
    match inst.op {
        _ if shapes.seen_from(condition, block).strided().is_some() => true,
        Op::Pure(Arith::Likely, _) => true,
        Op::Pure(Arith::And | Arith::Or | Arith::Xor | Arith::Select, _) => {
            let is_boundary = |&part| is_boundary_condition(shapes, part, block, depth - 1);
            depth > 0 && inst.args.iter().all(is_boundary)
        }
        Op::Pure(arith, _) if arith.is_comparison() => {
            inst.args.iter().all(|&side| match shapes.seen_from(side, block) {
                Shape::Uniform => !moves(side),
                shape => shape.strided().is_some() && !is_lane(shapes.func, side),
            })
        }
        _ => false,
    }
}

/// Whether this is the place in the sub-group. Every step has all places, so tests of it never agree.
fn is_lane(func: &Function, value: Value) -> bool {
    match func[value].op {
        Op::Pure(Arith::Trunc | Arith::ZExt | Arith::SExt, _) => is_lane(func, func[value].args[0]),
        op => op == Op::Query(Query::SubGroupLane, 0),
    }
}
