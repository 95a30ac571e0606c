//! The loops of a function in LLVM's IR, which its C API does not tell.

use crate::llvm::{BasicBlock, Val};
use coprthr_ir::analysis::reachable;
use coprthr_ir::{Map, Set};

pub struct Loop {
    pub header: BasicBlock,
    pub blocks: Set<BasicBlock>,
}

pub fn loops(function: Val) -> Vec<Loop> {
    let blocks = function.blocks();
    let mut predecessors: Map<BasicBlock, Vec<BasicBlock>> = Map::default();
    let mut latches: Map<BasicBlock, Vec<BasicBlock>> = Map::default();
    let (mut seen, mut finished) = (Set::from_iter([blocks[0]]), Set::default());
    let mut path = vec![(blocks[0], blocks[0].successors())];
    while let Some((block, rest)) = path.last_mut() {
        let (block, Some(next)) = (*block, rest.pop()) else {
            finished.extend(path.pop().map(|(block, _)| block));
            continue;
        };
        predecessors.entry(next).or_default().push(block);
        if seen.insert(next) {
            path.push((next, next.successors()));
        } else if !finished.contains(&next) {
            latches.entry(next).or_default().push(block);
        }
    }
    let around = |header: BasicBlock| {
        let earlier = |block| predecessors.get(&block).filter(|_| block != header).cloned();
        let mut blocks =
            reachable(latches.remove(&header)?, |block| earlier(block).unwrap_or_default());
        blocks.insert(header);
        Some(Loop { header, blocks })
    };
    blocks.into_iter().filter_map(around).collect()
}
