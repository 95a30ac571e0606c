//! Which copies of the kernel's blocks a region has.
//!
//! A region that starts inside a loop, after a barrier that may be skipped, enters that loop in the
//! middle. With one copy of each block, it may then have a loop with two entries, or two loops may
//! become one, in which a sub-group would not stay together. *Peeling* gives the rest of that first
//! round a copy of its own, so that each loop is entered at its header.

use super::ends_at_barrier;
use coprthr_ir::analysis::cfg::reverse_post_order;
use coprthr_ir::analysis::loops::Loops;
use coprthr_ir::analysis::reachable;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::passes::copy::Copier;
use coprthr_ir::{Block, Builder, Exit, Function, Map};

/// A block, and the loop around the start whose later rounds this copy of it is for.
type Place = (Block, Option<Block>);

pub struct Copies<'a> {
    kernel: &'a Function,
    first: Block,
    /// Only if they are peeled.
    loops: Option<&'a Loops>,
    /// Each comes after those that dominate it.
    pending: std::vec::IntoIter<Place>,
    made: Map<Place, Block>,
}

impl<'a> Copies<'a> {
    pub fn one_each(kernel: &'a Function, first: Block) -> Self {
        let blocks = reverse_post_order(kernel, first, |block| !ends_at_barrier(kernel, block));
        let pending = Vec::from_iter(blocks.into_iter().map(|block| (block, None))).into_iter();
        Self { kernel, first, loops: None, pending, made: Map::default() }
    }

    /// `None` if that too would give one copy of each.
    pub fn peeled(kernel: &'a Function, structure: &'a Structure, first: Block) -> Option<Self> {
        structure.loops.innermost(first)?;
        let plain = Self { loops: Some(&structure.loops), ..Self::one_each(kernel, first) };
        let found = reachable([(first, None)], |place| plain.successors(place));
        let mut places = Vec::from_iter(found);
        places.sort_by_key(|&(block, round)| (structure.cfg.position(block), round));
        (places.len() > plain.pending.len()).then(|| Self { pending: places.into_iter(), ..plain })
    }

    /// Jumps to the first block.
    pub fn begin(&mut self, out: &mut Builder, copier: &mut Copier<'_>) {
        // What may have several definitions goes through a variable.
        if let Some(loops) = self.loops {
            let outermost = loops.around(self.first).last().expect("it starts in a loop");
            let blocks = self.kernel.block_ids().filter(|&block| loops.contains(outermost, block));
            for &value in blocks.flat_map(|block| &self.kernel[block].insts) {
                let variable = || out.func.add_variable(self.kernel[value].ty);
                copier.carried.entry(value).or_insert_with(variable);
            }
        }
        let copy = self.copy(out, (self.first, None));
        out.finish_block(Exit::Jump(copy));
    }

    /// Tells `copier` where the next block and its successors go.
    pub fn next(&mut self, out: &mut Builder, copier: &mut Copier<'_>) -> Option<Block> {
        let place = self.pending.next()?;
        for place in [place].into_iter().chain(self.successors(place)) {
            copier.blocks.insert(place.0, self.copy(out, place));
        }
        Some(place.0)
    }

    fn copy(&mut self, out: &mut Builder, place: Place) -> Block {
        *self.made.entry(place).or_insert_with(|| out.func.add_block())
    }

    fn successors(&self, (block, round): Place) -> Vec<Place> {
        let round_at = |target: Block| {
            let loops = self.loops?;
            let is_entered = loops.is_header(target) && loops.contains(target, self.first);
            round.filter(|&header| loops.contains(header, target)).or(is_entered.then_some(target))
        };
        let goes_on = !ends_at_barrier(self.kernel, block);
        let targets = self.kernel[block].exit.targets().iter().filter(|_| goes_on);
        targets.map(|&target| (target, round_at(target))).collect()
    }
}
