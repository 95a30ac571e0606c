//! Reorders arithmetic that needs more registers than the machine has.
//!
//! Code on `float16` becomes sixteen independent chains, which take turns at every operation. Run a
//! batch at a time, they spill between batches and not between operations.

use crate::Machine;
use crate::analysis::pressure::registers_needed;
use crate::analysis::shape::{Lanes, Shape, Shapes};
use coprthr_ir::analysis::liveness::Liveness;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::{Function, Map, Op, Value};

/// With fewer operations for each live value, there is little spilling to save.
const MIN_OPERATIONS_PER_VALUE: usize = 3;

pub fn batch_chains(mut func: Function, machine: &Machine) -> Function {
    let Ok(structure) = Structure::new(&func) else { return func };
    let shapes = Shapes::new(&func, &structure, Lanes::NEIGHBOURS);
    let liveness = Liveness::new(&func, &structure);
    let is_pure = |value: &Value| matches!(func[*value].op, Op::Pure(..));
    let mut blocks = func.blocks.clone();
    for block in func.block_ids() {
        let needed = registers_needed(&shapes, &liveness, block) as usize;
        let batches = needed.div_ceil(machine.vector_registers as usize);
        let runs =
            blocks[block.index()].insts.chunk_by_mut(|left, right| is_pure(left) && is_pure(right));
        for run in runs.filter(|run| batches > 1 && run.len() >= MIN_OPERATIONS_PER_VALUE * needed)
        {
            let (chain, count) = chains(&shapes, run);
            // Uniform values are in no chain, and come before all.
            run.sort_by_key(|value| chain.get(value).map(|number| number * batches / count));
        }
    }
    func.blocks = blocks;
    func
}

/// Numbers the sets of values that are linked by their operands, in order of their first member.
fn chains(shapes: &Shapes<'_>, run: &[Value]) -> (Map<Value, usize>, usize) {
    let members = || run.iter().copied().filter(|&value| shapes.of(value) != Shape::Uniform);
    let mut links: Map<Value, Vec<Value>> = members().map(|value| (value, vec![])).collect();
    for value in members() {
        for &arg in &shapes.func[value].args {
            if let Some(users) = links.get_mut(&arg) {
                users.push(value);
                links.entry(value).or_default().push(arg);
            }
        }
    }
    let (mut chain, mut count) = (Map::default(), 0);
    for first in members() {
        if !links.contains_key(&first) {
            continue;
        }
        let mut pending = vec![first];
        count += 1;
        while let Some(value) = pending.pop() {
            chain.insert(value, count - 1);
            pending.extend(links.remove(&value).unwrap_or_default());
        }
    }
    (chain, count)
}
