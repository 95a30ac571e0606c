//! Keeps regions from overlapping without bound.
//!
//! After each of `n` barriers that may be skipped, all later code can run, so the regions would
//! hold `n * n` blocks. Where the whole group comes by anyway, a further barrier changes nothing
//! for the kernel, and ends all those regions.

use super::crossings::is_convergent;
use super::{barrier_blocks, end_blocks_at_barriers, ends_at_barrier};
use crate::analysis::shape::{Lanes, Shapes};
use coprthr_ir::analysis::liveness::Liveness;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::passes::canonicalise;
use coprthr_ir::{Block, Function, Op, Type};

/// The regions that may hold a copy of one block.
const MAX_COPIES: usize = 3;

/// `None` if there is no need, or if the group is not proved convergent.
pub fn with_bounded_overlap(func: &Function, structure: &Structure) -> Option<Function> {
    let (group, cfg) = (Shapes::new(func, structure, Lanes::Group), &structure.cfg);
    // For each block, where the regions start that reach its end.
    let mut starts: Vec<Vec<Block>> = vec![vec![]; func.blocks.len()];
    let mut cuts = vec![];
    for &block in &cfg.order {
        let mut reaching: Vec<Block> = cfg
            .predecessors(block)
            .iter()
            .flat_map(|from| &starts[from.index()])
            .copied()
            .collect();
        reaching.sort_unstable();
        reaching.dedup();
        let is_cut = reaching.len() > MAX_COPIES && group.has_entry_mask(block);
        cuts.extend(is_cut.then_some(block));
        reaching.truncate(MAX_COPIES + 1);
        let is_start = is_cut || block == Function::ENTRY || ends_at_barrier(func, block);
        starts[block.index()] = if is_start { vec![block] } else { reaching };
    }
    let mut cut = (!cuts.is_empty()).then(|| func.clone())?;
    for block in cuts {
        let barrier = cut.add_inst(Op::Barrier, Type::VOID, &[]);
        cut[block].insts.insert(func.phis(block).count(), barrier);
    }
    end_blocks_at_barriers(&mut cut);
    canonicalise(&mut cut);
    let structure = Structure::new(&cut).ok()?;
    let (group, liveness) =
        (Shapes::new(&cut, &structure, Lanes::Group), Liveness::new(&cut, &structure));
    is_convergent(&group, &liveness, &barrier_blocks(&cut)).then_some(cut)
}
