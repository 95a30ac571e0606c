//! Block order, predecessors and dominators.

use crate::{Block, Function, Set};

pub struct Cfg {
    /// The reachable blocks in reverse post-order.
    pub order: Vec<Block>,
    position: Vec<usize>,
    predecessors: Vec<Vec<Block>>,
    dominator: Vec<Block>,
}

const UNREACHED: usize = usize::MAX;

impl Cfg {
    pub fn new(func: &Function) -> Self {
        let order = reverse_post_order(func, Function::ENTRY, |_| true);
        let count = func.blocks.len();
        let mut cfg = Self {
            order,
            position: vec![UNREACHED; count],
            predecessors: vec![vec![]; count],
            dominator: vec![],
        };
        for (position, &block) in cfg.order.iter().enumerate() {
            cfg.position[block.index()] = position;
            for target in func[block].exit.targets() {
                cfg.predecessors[target.index()].push(block);
            }
        }
        cfg.find_dominators();
        cfg
    }

    pub fn position(&self, block: Block) -> usize {
        self.position[block.index()]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position(block) != UNREACHED
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    /// `blocks`, and every block from which one of them can be reached.
    pub fn leading_to(&self, blocks: &[Block]) -> Set<Block> {
        super::reachable(blocks.to_vec(), |block| self.predecessors(block).iter().copied())
    }

    /// The nearest block that every path to `block` passes first; the entry for itself.
    pub fn dominator(&self, block: Block) -> Block {
        self.dominator[block.index()]
    }

    pub fn dominates(&self, above: Block, mut below: Block) -> bool {
        while self.position(below) > self.position(above) {
            below = self.dominator(below);
        }
        below == above
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.position(to) <= self.position(from)
    }

    /// Cooper, Harvey and Kennedy's iteration.
    fn find_dominators(&mut self) {
        let mut known: Vec<Option<Block>> = vec![None; self.position.len()];
        known[0] = Some(Function::ENTRY);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let sources = self.predecessors(block).iter().copied();
                let seen = sources.filter(|from| known[from.index()].is_some());
                let common = seen.reduce(|mut left, mut right| {
                    while left != right {
                        let is_left_later = self.position(left) > self.position(right);
                        let later = if is_left_later { &mut left } else { &mut right };
                        *later = known[later.index()].expect("dominators of a seen block are seen");
                    }
                    left
                });
                changed |= std::mem::replace(&mut known[block.index()], common) != common;
            }
        }
        self.dominator = known.into_iter().map(|block| block.unwrap_or(Function::ENTRY)).collect();
    }
}

/// The blocks that `start` reaches, leaving only those for which `passable` holds.
pub fn reverse_post_order(
    func: &Function,
    start: Block,
    passable: impl Fn(Block) -> bool,
) -> Vec<Block> {
    let targets =
        |block: Block| if passable(block) { func[block].exit.targets() } else { &[] }.iter();
    let mut seen = vec![false; func.blocks.len()];
    seen[start.index()] = true;
    let mut path = vec![(start, targets(start))];
    let mut order = vec![];
    while let Some((block, rest)) = path.last_mut() {
        match rest.next_back() {
            Some(&next) if !std::mem::replace(&mut seen[next.index()], true) => {
                path.push((next, targets(next)))
            }
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
