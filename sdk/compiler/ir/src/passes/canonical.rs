//! Gives control flow the form that the structure and shape analyses read:
//!
//! - each target of a branch has that branch as its only predecessor;
//! - each loop header has two predecessors, a preheader and a latch, which both jump to it.

use crate::analysis::cfg::Cfg;
use crate::{Block, Exit, Function, Op};

pub fn canonicalise(func: &mut Function) {
    super::clean(func);
    let cfg = Cfg::new(func);
    for &block in &cfg.order {
        let (latches, entries): (Vec<Block>, Vec<Block>) =
            cfg.predecessors(block).iter().partition(|&&from| cfg.is_back_edge(from, block));
        if !latches.is_empty() {
            for sources in [entries, latches].iter().filter(|sources| sources.len() > 1) {
                split_predecessors(func, sources, block);
            }
        }
    }
    let cfg = Cfg::new(func);
    for &block in &cfg.order {
        match func[block].exit {
            Exit::Branch(_, [first, second]) if first == second => {
                func[block].exit = Exit::Jump(first)
            }
            Exit::Branch(_, targets) => {
                let is_join = |&target: &Block| cfg.predecessors(target).len() > 1;
                for target in targets.into_iter().filter(is_join) {
                    split_predecessors(func, &[block], target);
                }
            }
            _ => {}
        }
    }
    super::clean(func);
}

/// Leads the edges from `sources` to `target` through one new block.
fn split_predecessors(func: &mut Function, sources: &[Block], target: Block) {
    let middle = func.add_block();
    func[middle].exit = Exit::Jump(target);
    for &source in sources {
        let targets = func[source].exit.targets_mut().iter_mut();
        targets.filter(|to| **to == target).for_each(|to| *to = middle);
    }
    for phi in func.phis(target).collect::<Vec<_>>() {
        let incoming = func[phi].args.iter().copied().zip(func[phi].from.iter().copied());
        let (moved, mut kept): (Vec<_>, Vec<_>) =
            incoming.partition(|(_, from)| sources.contains(from));
        let merged = func.add_inst(Op::Phi, func[phi].ty, &[]);
        (func[merged].args, func[merged].from) = moved.into_iter().unzip();
        func[merged].location = func[phi].location;
        func[middle].insts.push(merged);
        kept.push((merged, middle));
        (func[phi].args, func[phi].from) = kept.into_iter().unzip();
    }
}
