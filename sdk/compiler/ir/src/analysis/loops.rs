//! Natural loops, each named by its header.

use super::cfg::Cfg;
use crate::{Block, Function};

/// A cycle that can be entered at more than one block.
#[derive(Debug)]
pub struct Irreducible {
    /// One of those blocks.
    pub entry: Block,
}

pub struct Loops {
    innermost: Vec<Option<Block>>,
    /// By header.
    parent: Vec<Option<Block>>,
}

impl Loops {
    pub fn new(func: &Function, cfg: &Cfg) -> Result<Self, Irreducible> {
        let none = vec![None; func.blocks.len()];
        let mut loops = Self { innermost: none.clone(), parent: none };
        // Inner loops come later in the order, so they are found first.
        for &header in cfg.order.iter().rev() {
            let mut pending = cfg.predecessors(header).to_vec();
            pending.retain(|&from| cfg.is_back_edge(from, header));
            if pending.iter().any(|&latch| !cfg.dominates(header, latch)) {
                return Err(Irreducible { entry: header });
            }
            if !pending.is_empty() {
                loops.innermost[header.index()] = Some(header);
            }
            while let Some(block) = pending.pop() {
                match loops.around(block).last() {
                    Some(outermost) if outermost == header => {}
                    Some(inner) => {
                        loops.parent[inner.index()] = Some(header);
                        pending.extend(cfg.predecessors(inner));
                    }
                    None => {
                        loops.innermost[block.index()] = Some(header);
                        pending.extend(cfg.predecessors(block));
                    }
                }
            }
        }
        Ok(loops)
    }

    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.innermost[block.index()]
    }

    pub fn parent(&self, header: Block) -> Option<Block> {
        self.parent[header.index()]
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block) == Some(block)
    }

    /// The loops that contain `block`, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost(block), |&header| self.parent(header))
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.around(block).any(|outer| outer == header)
    }

    /// The loops that contain `from` but not `to`, innermost first.
    pub fn left_between(&self, from: Block, to: Block) -> impl Iterator<Item = Block> {
        self.around(from).take_while(move |&header| !self.contains(header, to))
    }
}
