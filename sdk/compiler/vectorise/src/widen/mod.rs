//! The whole-function vectoriser: emits a region so that one pass over it runs several work-items.
//!
//! Uniform values stay scalar and uniform branches stay branches. The two sides of a divergent
//! branch run one after the other, under masks. A block is entered only if some lane is active in
//! it, so uniform loads, divisions and loops need no guard of their own.

mod calls;
mod control;
mod jam;
mod memory;
mod per_lane;
mod roots;
mod scalar;
mod stride_tests;
mod sub_groups;
mod values;

pub(crate) use calls::{instance_slot, load_slot};
pub(crate) use scalar::copy_scalar;

use crate::analysis::shape::Shapes;
use crate::{Callees, Machine};
use coprthr_ir::analysis::structure::Node;
use coprthr_ir::{Block, Builder, Function, Map, Op, Set, Type, Value, Variable};
use jam::Part;

/// What surrounds one step.
#[derive(Default)]
pub struct Bindings {
    /// What each leaf is for the first lane, or for all if it varies. Others are copied as they are.
    pub leaves: Map<(Op, Type), Value>,
    /// Likewise for each further sub-group of a [jammed](jam) step.
    pub further_leaves: Vec<Map<(Op, Type), Value>>,
    pub published: Map<u32, Variable>,
    /// A step sets this to true if the rest of its row has nothing to do.
    pub row_is_done: Option<Variable>,
    /// Arrays in which single lanes are read and written; shared by all steps of a function.
    lane_buffers: Vec<Value>,
    /// The array in which a helper gets its arguments and leaves its results; likewise shared.
    frame: Option<Value>,
}

/// Emits at `out`'s position, and leaves that at the end of the step. Code for
/// [`Full`](crate::analysis::shape::Lanes::Full) lanes may instead jump to `side_exit`, with no
/// effect done; the result says whether it has such a jump.
pub fn widen(
    out: &mut Builder,
    shapes: &Shapes<'_>,
    callees: &Callees<'_>,
    bindings: &mut Bindings,
    mask: Value,
    side_exit: Block,
) -> bool {
    let part = |leaves| Part::new(leaves, mask);
    let own = part(bindings.leaves.clone());
    let others = bindings.further_leaves.drain(..).map(part).collect();
    let mut widener = Widener {
        out,
        func: shapes.func,
        shapes,
        machine: callees.machine,
        callees,
        bindings,
        lanes: shapes.lanes.count(),
        side_exit,
        has_side_exit: false,
        used: shapes.func.operands().collect(),
        own,
        others,
        headers: Map::default(),
    };
    widener.each(Widener::prepare_loop_results);
    widener.node(Node::Block(Function::ENTRY));
    widener.has_side_exit
}

struct Widener<'a> {
    out: &'a mut Builder,
    func: &'a Function,
    shapes: &'a Shapes<'a>,
    machine: &'a Machine,
    callees: &'a Callees<'a>,
    bindings: &'a mut Bindings,
    lanes: u8,
    side_exit: Block,
    has_side_exit: bool,
    used: Set<Value>,
    own: Part,
    /// The other sub-groups that run the code which is being emitted.
    others: Vec<Part>,
    /// Where each open loop starts in the output.
    headers: Map<Block, Block>,
}

impl Bindings {
    pub fn publish(&self, out: &mut Builder, number: u32, value: Value) {
        match self.published.get(&number) {
            Some(&variable) => out.set(variable, value),
            None => drop(out.emit(Op::Publish(number), Type::VOID, &[value])),
        }
    }
}
