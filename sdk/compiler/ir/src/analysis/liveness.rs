//! Which values are still needed where.

use super::structure::Structure;
use crate::{Block, Function, Op, Value};

pub struct Liveness {
    at_start: Vec<Vec<Value>>,
}

impl Liveness {
    pub fn new(func: &Function, structure: &Structure) -> Self {
        let mut uses: Vec<(Value, Block)> = vec![];
        for &block in &structure.cfg.order {
            for inst in func[block].insts.iter().map(|&value| &func[value]) {
                let user = |at: usize| if inst.op == Op::Phi { inst.from[at] } else { block };
                uses.extend(inst.args.iter().enumerate().map(|(at, &arg)| (arg, user(at))));
            }
            uses.extend(func[block].exit.operand().map(|value| (value, block)));
        }
        uses.sort_unstable();
        let mut at_start = vec![vec![]; func.blocks.len()];
        for (value, user) in uses {
            let Some(home) = structure.def_block(value) else { continue };
            let mut pending = vec![user];
            while let Some(block) = pending.pop() {
                let live: &mut Vec<Value> = &mut at_start[block.index()];
                if block != home && live.last() != Some(&value) {
                    live.push(value);
                    pending.extend(structure.cfg.predecessors(block));
                }
            }
        }
        Self { at_start }
    }

    /// The values from earlier blocks that `block` or a later one uses, leaves aside.
    pub fn at_start(&self, block: Block) -> &[Value] {
        &self.at_start[block.index()]
    }

    pub fn at_end(&self, func: &Function, block: Block) -> Vec<Value> {
        let mut live: Vec<Value> = func[block].exit.operand().into_iter().collect();
        for &target in func[block].exit.targets() {
            live.extend(self.at_start(target));
            live.extend(func.phis(target).map(|phi| func[phi].incoming(block)));
        }
        live
    }
}
