//! Several sub-groups in one step, which hides latency as several vectors do in other kernels.
//!
//! This is known as unroll and jam. The blocks that all work-items of the step run are emitted
//! once, with each instruction repeated for each sub-group. Whatever runs under a mask is emitted
//! for one sub-group after another, so there too no block runs without an active lane.

use super::Widener;
use super::control::Predicate;
use super::values::{WideVariable, Widened};
use coprthr_ir::{Block, Function, Map, Op, Type, Value};

/// What one sub-group has to itself. Any other step is a single part.
#[derive(Default)]
pub(super) struct Part {
    pub leaves: Map<(Op, Type), Value>,
    pub values: Map<Value, Widened>,
    pub phis: Map<Value, WideVariable>,
    /// For a value used after loops that contain it: a variable for each outermost such loop.
    pub loop_results: Map<Value, Vec<(Block, WideVariable)>>,
    /// By mask owner.
    pub masks: Map<Block, Value>,
    pub predicates: Map<Block, Predicate>,
}

impl Part {
    pub fn new(leaves: Map<(Op, Type), Value>, mask: Value) -> Self {
        Self { leaves, masks: Map::from_iter([(Function::ENTRY, mask)]), ..Self::default() }
    }
}

impl Widener<'_> {
    /// Runs `emit` for each part in turn, as if it were the only one.
    pub(super) fn each(&mut self, mut emit: impl FnMut(&mut Self)) {
        let mut others = std::mem::take(&mut self.others);
        emit(self);
        for other in &mut others {
            std::mem::swap(&mut self.own, other);
            emit(self);
            std::mem::swap(&mut self.own, other);
        }
        self.others = others;
    }
}
