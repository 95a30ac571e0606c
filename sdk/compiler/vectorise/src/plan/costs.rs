//! The cost model: what a region takes as scalar code and in vectors.
//!
//! The unit is the *slot*: the time to issue one scalar integer instruction. The figures are
//! estimates for an out-of-order CPU, and only their ratios matter.

use crate::analysis::access::{Pattern, group_accesses};
use crate::analysis::shape::{Shape, Shapes};
use crate::{Callees, Machine};
use Widening::{LaneByLane, Once, PerElement, PerRegister};
use coprthr_ir::analysis::cold::is_cold;
use coprthr_ir::{Arith, Block, Exit, Map, Op, Ordering, Value};

/// The slots of an operation for one work-item, and what it takes for a vector of them.
struct Cost(f64, Widening);

enum Widening {
    /// Slots, whatever the type and the width.
    Once(f64),
    /// Slots for each register that the vector fills: two for a 64-bit type.
    PerRegister(f64),
    /// Slots for each lane of each register, in a unit that is narrower than a register.
    PerElement(f64),
    /// Slots for each lane, of work that vectors cannot share.
    LaneByLane(f64),
}

/// A jump, a phi, a hint or a published value becomes no instruction.
const FREE: Cost = Cost(0.0, Once(0.0));
/// Uniform and strided values stay scalar, and often leave the loop over work-items.
const NOT_VARYING: Cost = Cost(0.5, Once(0.5));
/// Scalar code folds indexing and extension into its addressing modes.
const ADDRESSING: Cost = Cost(0.25, Once(1.0));
/// A CPU has about half as many vector units as scalar integer ones.
const INTEGER_ARITHMETIC: Cost = Cost(1.0, PerRegister(2.0));
/// Scalar floats already use the vector units.
const FLOAT_ARITHMETIC: Cost = Cost(2.0, PerRegister(2.0));
/// No CPU divides integer vectors, so they go through floating point.
const INTEGER_DIVISION: Cost = Cost(10.0, PerElement(3.0));
/// The divider takes a few lanes at a time. Square roots use it too.
const FLOAT_DIVISION: Cost = Cost(8.0, PerElement(2.0));
/// A uniform, consecutive or reversed access is one instruction.
const REGULAR_ACCESS: Cost = Cost(1.0, PerRegister(1.0));
/// Each field needs shuffles besides its share of the access.
const RECORD_ACCESS: Cost = Cost(1.0, PerRegister(4.0));
/// A gather instruction still does one load for each lane.
const GATHER: Cost = Cost(1.0, LaneByLane(2.0));
/// Without the instruction: extract the address, load, and insert the value.
const EMULATED_GATHER: Cost = Cost(1.0, LaneByLane(3.0));
/// Scalar code streams through a row of a sparse matrix; lanes each wait for the longest row.
const GATHER_ALONG_ROWS: Cost = Cost(1.0, LaneByLane(6.0));
/// Both the address and the value of each lane are extracted.
const SCATTER: Cost = Cost(2.0, LaneByLane(4.0));
/// With one address, the lanes are combined and only the total takes the locked instruction.
const COMBINED_ATOMIC: Cost = Cost(20.0, LaneByLane(4.0));
/// On local memory an atomic is a plain load, operation and store.
const LOCAL_ATOMIC: Cost = Cost(3.0, LaneByLane(3.0));
/// A short function of the C library. Its operands and result pass through memory.
const CALL: Cost = Cost(40.0, LaneByLane(44.0));
/// Other atomics, fences and volatile accesses run in a loop over the active lanes.
const OTHER_EFFECT: Cost = Cost(4.0, LaneByLane(10.0));
/// A shuffle, or a ballot's comparison and its move to a scalar register.
const ACROSS_LANES: Cost = Cost(1.0, PerRegister(2.0));
const UNIFORM_BRANCH: Cost = Cost(1.0, Once(1.0));
/// Each side needs a mask, and a test for an active lane.
const DIVERGENT_BRANCH: Cost = Cost(1.0, Once(4.0));

/// Runs of a loop's body for each run of what surrounds it. Trip counts are seldom known.
const LOOP_FREQUENCY: f64 = 16.0;
/// How much longer a divergent loop runs for a vector than for one work-item: until its last lane ends.
const DIVERGENT_LOOP_FACTOR: f64 = 1.5;
/// Runs of a cold block for each run of what surrounds it.
const COLD_FREQUENCY: f64 = 0.01;

/// Slots for one work-item, and for one vector of them.
#[derive(Default)]
pub struct Costs {
    pub scalar: f64,
    pub vector: f64,
    /// The part of `vector` that is done lane by lane.
    pub irregular: f64,
    /// Slots of the vector code if each instruction ran once, which is a measure of its compile time.
    pub length: f64,
    /// The instructions that make up `irregular`.
    pub irregular_values: Vec<Value>,
}

impl Costs {
    pub fn new(shapes: &Shapes<'_>, callees: &Callees<'_>) -> Self {
        let (func, structure, machine) = (shapes.func, shapes.structure, callees.machine);
        let lanes = f64::from(shapes.lanes.count().min(machine.lanes()));
        let mut costs = Self::default();
        for block in func.block_ids() {
            let mut patterns: Map<Value, (Pattern, usize)> = Map::default();
            for group in group_accesses(shapes, block, machine) {
                patterns.extend(
                    group
                        .members
                        .iter()
                        .map(|&member| (member, (group.pattern, group.members.len()))),
                );
            }
            let frequency = LOOP_FREQUENCY.powi(structure.loops.around(block).count() as i32)
                * if is_cold(func, structure, block) { COLD_FREQUENCY } else { 1.0 };
            let diverges = structure.loops.around(block).any(|header| shapes.loop_diverges(header));
            let frequency =
                [frequency, frequency * if diverges { DIVERGENT_LOOP_FACTOR } else { 1.0 }];
            let branch = match func[block].exit {
                Exit::Branch(..) if shapes.branch_diverges(block) => DIVERGENT_BRANCH,
                Exit::Branch(..) => UNIFORM_BRANCH,
                _ => FREE,
            };
            costs.add(branch, frequency, lanes, 1.0);
            for &value in &func[block].insts {
                if let Op::Invoke(helper) = func[value].op {
                    let inner = callees.costs(callees.signature(helper, shapes, value, block));
                    costs.scalar += frequency[0] * inner.scalar;
                    costs.vector += frequency[1] * inner.vector;
                    costs.irregular += frequency[1] * inner.irregular;
                    costs.length += inner.length;
                }
                let cost = match patterns.get(&value) {
                    Some(&(Pattern::Scattered, fields @ 2..)) => scattered_field(fields),
                    Some(&(pattern, _)) => of_access(shapes, machine, value, pattern),
                    None => of_operation(shapes, value, block),
                };
                if matches!(cost.1, LaneByLane(_)) {
                    costs.irregular_values.push(value);
                }
                let registers = func.bytes(func.accessed_type(value)).div_ceil(4).max(1);
                costs.add(cost, frequency, lanes, registers.into());
            }
        }
        costs
    }

    /// `frequency` is that of the scalar code, and that of the vector code.
    fn add(
        &mut self,
        Cost(scalar, widening): Cost,
        frequency: [f64; 2],
        lanes: f64,
        registers: f64,
    ) {
        let (regular, irregular) = match widening {
            Once(slots) => (slots, 0.0),
            PerRegister(slots) => (slots * registers, 0.0),
            PerElement(slots) => (slots * lanes * registers, 0.0),
            LaneByLane(slots) => (0.0, slots * lanes),
        };
        self.scalar += frequency[0] * scalar;
        self.vector += frequency[1] * (regular + irregular);
        self.length += regular + irregular;
        self.irregular += frequency[1] * irregular;
    }
}

/// The fields share each lane's access, and each needs shuffles.
fn scattered_field(fields: usize) -> Cost {
    Cost(1.0, LaneByLane(0.4 + 2.4 / fields as f64))
}

fn of_access(shapes: &Shapes<'_>, machine: &Machine, access: Value, pattern: Pattern) -> Cost {
    let inst = &shapes.func[access];
    match pattern {
        Pattern::Uniform
            if inst.args.get(1).is_some_and(|&stored| shapes.of(stored) != Shape::Uniform) =>
        {
            SCATTER
        }
        Pattern::Uniform | Pattern::Consecutive | Pattern::Reversed => REGULAR_ACCESS,
        Pattern::Records(_) => RECORD_ACCESS,
        Pattern::Scattered if matches!(inst.op, Op::Store(_)) => SCATTER,
        Pattern::Scattered if follows_divergent_counter(shapes, inst.args[0]) => GATHER_ALONG_ROWS,
        Pattern::Scattered if machine.gathers(shapes.func.bytes(inst.ty)) => GATHER,
        Pattern::Scattered => EMULATED_GATHER,
    }
}

fn of_operation(shapes: &Shapes<'_>, value: Value, block: Block) -> Cost {
    let inst = &shapes.func[value];
    let has_one_address = || shapes.is_uniform(inst.args[0], block);
    match inst.op {
        Op::Phi | Op::Hint(_) | Op::Publish(_) => FREE,
        Op::Invoke(_) | Op::Yield => {
            let slots = 2.0 * inst.args.len() as f64;
            Cost(slots, Once(slots))
        }
        Op::Field(_) => REGULAR_ACCESS,
        Op::SubGroup(_) => ACROSS_LANES,
        _ if shapes.of(value) != Shape::Varying => NOT_VARYING,
        Op::Index(_) | Op::Pure(Arith::SExt | Arith::ZExt | Arith::Trunc, _) => ADDRESSING,
        Op::Pure(arith, _) if arith.is_integer_division() => INTEGER_DIVISION,
        Op::Pure(Arith::FDiv | Arith::Sqrt, _) => FLOAT_DIVISION,
        Op::Pure(..) if inst.ty.is_float() => FLOAT_ARITHMETIC,
        Op::Pure(..) => INTEGER_ARITHMETIC,
        Op::Atomic(atomic, _) if atomic.arith().is_some() && has_one_address() => COMBINED_ATOMIC,
        Op::Atomic(_, Ordering::Group) => LOCAL_ATOMIC,
        Op::Call(_) => CALL,
        _ => OTHER_EFFECT,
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
