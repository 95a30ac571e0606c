//! The cost model: what a region takes as scalar code and in vectors.

use crate::Machine;
use crate::analysis::access::{Pattern, group_accesses};
use crate::analysis::shape::{Shape, Shapes};
use coprthr_ir::analysis::cold::is_cold;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::{Arith, Atomic, Block, Map, Op, Ordering, Value};

/// How much more often the body of a loop is taken to run than what surrounds it.
const LOOP_WEIGHT: f64 = 16.0;

fn weight(structure: &Structure, block: Block) -> f64 {
    LOOP_WEIGHT.powi(structure.loops.around(block).count() as i32)
}

/// Rough instruction slots for one work-item, and for one vector of them.
#[derive(Default)]
pub struct Costs {
    pub scalar: f64,
    pub vector: f64,
    /// The part of `vector` that is done lane by lane.
    pub irregular: f64,
}

impl Costs {
    pub fn new(shapes: &Shapes<'_>, machine: &Machine) -> Self {
        let (func, lanes) = (shapes.func, f64::from(shapes.lanes.count().min(machine.lanes())));
        let mut costs = Self::default();
        for block in func.block_ids() {
            let patterns: Map<Value, Pattern> = group_accesses(shapes, block, machine)
                .into_iter()
                .flat_map(|group| {
                    group.members.into_iter().map(move |member| (member, group.pattern))
                })
                .collect();
            let weight = weight(shapes.structure, block)
                * if is_cold(func, shapes.structure, block) { 0.01 } else { 1.0 };
            costs.scalar += weight;
            costs.vector += weight * if shapes.branch_diverges(block) { 4.0 } else { 1.0 };
            for &value in &func[block].insts {
                let bytes = func.bytes(func.accessed_type(value));
                let registers = f64::from(bytes.div_ceil(4).max(1));
                let (scalar, regular, irregular) = match (func[value].op, patterns.get(&value)) {
                    // Scalar code streams through such data; lanes would each wait for the longest run.
                    (Op::Load(_), Some(Pattern::Scattered))
                        if follows_divergent_counter(shapes, func[value].args[0]) =>
                    {
                        (1.0, 0.0, lanes * 6.0)
                    }
                    (Op::Load(_), Some(Pattern::Scattered)) => {
                        (1.0, 0.0, lanes * if machine.gathers(bytes) { 2.0 } else { 3.0 })
                    }
                    (Op::Store(_), Some(Pattern::Scattered)) => (2.0, 0.0, lanes * 4.0),
                    (_, Some(Pattern::Records(_))) => (1.0, 4.0 * registers, 0.0),
                    (_, Some(_)) => (1.0, registers, 0.0),
                    (Op::Phi | Op::Hint(_) | Op::Publish(_), _) => (0.0, 0.0, 0.0),
                    (_, _) if shapes.of(value) != Shape::Varying => (0.5, 0.5, 0.0),
                    (Op::Index(_) | Op::Pure(Arith::SExt | Arith::ZExt | Arith::Trunc, _), _) => {
                        (0.25, 1.0, 0.0)
                    }
                    (Op::Pure(arith, _), _) if arith.is_integer_division() => {
                        (10.0, lanes * 3.0 * registers, 0.0)
                    }
                    (Op::Pure(Arith::FDiv | Arith::Sqrt, _), _) => {
                        (8.0, 2.0 * lanes * registers, 0.0)
                    }
                    (Op::Pure(..), _) => {
                        (if func[value].ty.is_float() { 2.0 } else { 1.0 }, 2.0 * registers, 0.0)
                    }
                    (Op::Atomic(atomic, _), _) if is_folded(shapes, value, atomic, block) => {
                        (20.0, 0.0, lanes * 4.0)
                    }
                    (Op::Atomic(_, Ordering::Group), _) => (3.0, 0.0, lanes * 3.0),
                    (Op::Call(_), _) => (40.0, 0.0, lanes * 44.0),
                    _ => (4.0, 0.0, lanes * 10.0),
                };
                costs.scalar += weight * scalar;
                costs.vector += weight * (regular + irregular);
                costs.irregular += weight * irregular;
            }
        }
        costs
    }
}

/// Whether an address follows the counter of a divergent loop, as along a row of a sparse matrix.
fn follows_divergent_counter(shapes: &Shapes<'_>, address: Value) -> bool {
    let func = shapes.func;
    match func[address].op {
        Op::Index(_) | Op::Pure(Arith::SExt | Arith::ZExt, _) => {
            func[address].args.iter().any(|&part| follows_divergent_counter(shapes, part))
        }
        Op::Phi => {
            let steps = |next: Value| {
                func[next].args.first() == Some(&address)
                    && func[next].args.get(1).is_some_and(|&step| func.as_int(step).is_some())
            };
            shapes.structure.def_block(address).is_some_and(|header| shapes.loop_diverges(header))
                && func[address].args.iter().any(|&next| steps(next))
        }
        _ => false,
    }
}

fn is_folded(shapes: &Shapes<'_>, value: Value, atomic: Atomic, block: Block) -> bool {
    atomic.arith().is_some()
        && shapes.seen_from(shapes.func[value].args[0], block) == Shape::Uniform
}
