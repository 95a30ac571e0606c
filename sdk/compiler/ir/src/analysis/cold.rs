//! Finds blocks that seldom run.

use super::structure::{Node, Structure};
use crate::{Block, Function, Op};

/// A branch that only calls the C library is how a built-in handles its rare arguments.
pub fn is_cold(func: &Function, structure: &Structure, block: Block) -> bool {
    let is_conditional =
        block != Function::ENTRY && structure.post_dominated_parent(Node::Block(block)).is_none();
    is_conditional
        && matches!(func[block].insts[..], [only] if matches!(func[only].op, Op::Call(call) if call.pure))
}
