//! The cost model: how many work-items each step of a region runs.

use crate::analysis::access::{Pattern, group_accesses};
use crate::analysis::liveness::Liveness;
use crate::analysis::shape::{Lanes, Shape, Shapes};
use crate::analysis::structure::{Node, Structure};
use crate::ir::{Arith, Atomic, Block, Function, Op, Ordering, Query, Value};
use crate::{Machine, Map, Set};
use std::fmt;

/// Above this many instructions, a region gets only its masked step, to bound compile time.
const SINGLE_STEP_SIZE: usize = 3000;
/// Above this many, a step is one vector wide.
const SINGLE_VECTOR_SIZE: usize = 1200;
/// How much more often the body of a loop is taken to run than what surrounds it.
const LOOP_WEIGHT: f64 = 16.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    Scalar(Reason),
    /// Tried in this order; the last is masked and takes whatever the others leave.
    Steps(Vec<Lanes>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    TurnedOff,
    MayBlock,
    Irreducible,
    MaySpin,
    NoGain,
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::TurnedOff => "widening is turned off",
            Self::MayBlock => "it calls the host or polls memory, and may block",
            Self::Irreducible => "it has a loop with more than one entry",
            Self::MaySpin => "a loop waits on an atomic or volatile value, which could hang in lock-step",
            Self::NoGain => "most of its work is gathers, scatters, atomics or calls, so vectors would be slower",
        })
    }
}

impl Plan {
    pub fn widest(&self) -> u8 {
        match self {
            Self::Scalar(_) => 1,
            Self::Steps(steps) => steps[0].count(),
        }
    }
}

pub fn plan_region(func: &Function, machine: &Machine) -> Plan {
    if machine.forced_lanes == Some(1) {
        return Plan::Scalar(Reason::TurnedOff);
    }
    let Ok(structure) = Structure::new(func) else { return Plan::Scalar(Reason::Irreducible) };
    if may_spin(func, &structure) {
        return Plan::Scalar(Reason::MaySpin);
    }
    let native = machine.lanes();
    if let Some(lanes) = machine.forced_lanes {
        return Plan::Steps(vec![Lanes::Full(lanes), Lanes::Masked(lanes.min(native))]);
    }
    let shapes = Shapes::new(func, &structure, Lanes::Full(native));
    let costs = Costs::new(&shapes, machine);
    if costs.vector >= costs.scalar * f64::from(native) {
        return Plan::Scalar(Reason::NoGain);
    }
    let size = func.placed().count();
    // Groups that are indexed in two dimensions are tiles, whose rows are short.
    let is_tiled = func.operands().any(|value| func[value].op == Op::Query(Query::LocalId, 1));
    let vectors = if size > SINGLE_VECTOR_SIZE || (is_tiled && native >= 16) {
        1
    } else {
        vectors_per_step(&shapes, machine, &costs)
    };
    let mut steps = vec![];
    if vectors > 1 {
        steps.push(Lanes::Full(native * vectors));
    }
    // Where masks cost nothing, the masked step serves short rows as well as a full one would.
    if size <= SINGLE_STEP_SIZE && (vectors == 1 || !machine.simd.has_masks()) {
        steps.push(Lanes::Full(native));
    }
    steps.push(Lanes::Masked(native));
    Plan::Steps(steps)
}

/// Whether a loop's exit depends on a value that another work-item may have to change.
fn may_spin(func: &Function, structure: &Structure) -> bool {
    let in_loop = |block: &Block| structure.loops.innermost(*block).is_some();
    let mut pending: Vec<Value> =
        func.block_ids().filter(in_loop).filter_map(|block| func[block].exit.operand()).collect();
    let mut seen = Set::default();
    while let Some(value) = pending.pop() {
        if structure.home(value).as_ref().is_some_and(in_loop) && seen.insert(value) {
            match func[value].op {
                Op::Atomic(..) => return true,
                Op::Load(access) if access.volatile => return true,
                _ => pending.extend(&func[value].args),
            }
        }
    }
    false
}

/// A branch that only calls the C library is how a built-in handles its rare arguments.
pub fn is_rare(func: &Function, structure: &Structure, block: Block) -> bool {
    let is_conditional =
        block != Function::ENTRY && structure.inevitable_after(Node::Block(block)).is_none();
    is_conditional
        && matches!(func[block].insts[..], [only] if matches!(func[only].op, Op::Call(call) if call.pure))
}

fn weight(structure: &Structure, block: Block) -> f64 {
    LOOP_WEIGHT.powi(structure.loops.around(block).count() as i32)
}

/// Rough instruction slots for one work-item, and for one vector of them.
#[derive(Default)]
struct Costs {
    scalar: f64,
    vector: f64,
    /// The part of `vector` that is done lane by lane.
    irregular: f64,
}

impl Costs {
    fn new(shapes: &Shapes<'_>, machine: &Machine) -> Self {
        let (func, lanes) = (shapes.func, f64::from(machine.lanes()));
        let mut costs = Self::default();
        for block in func.block_ids() {
            let patterns: Map<Value, Pattern> = group_accesses(shapes, block, machine)
                .into_iter()
                .flat_map(|group| {
                    group.members.into_iter().map(move |member| (member, group.pattern))
                })
                .collect();
            let weight = weight(shapes.structure, block)
                * if is_rare(func, shapes.structure, block) { 0.01 } else { 1.0 };
            costs.scalar += weight;
            costs.vector += weight * if shapes.branch_diverges(block) { 4.0 } else { 1.0 };
            for &value in &func[block].insts {
                let bytes = func.bytes(func.accessed_type(value));
                let registers = f64::from(bytes.div_ceil(4).max(1));
                let (scalar, regular, irregular) = match (func[value].op, patterns.get(&value)) {
                    // Scalar code streams through such data; lanes would each wait for the longest run.
                    (Op::Load(_), Some(Pattern::Scattered))
                        if walks_own_run(shapes, func[value].args[0]) =>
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
fn walks_own_run(shapes: &Shapes<'_>, address: Value) -> bool {
    let func = shapes.func;
    match func[address].op {
        Op::Index(_) | Op::Pure(Arith::SExt | Arith::ZExt, _) => {
            func[address].args.iter().any(|&part| walks_own_run(shapes, part))
        }
        Op::Phi => {
            let steps = |next: Value| {
                func[next].args.first() == Some(&address)
                    && func[next].args.get(1).is_some_and(|&step| func.as_int(step).is_some())
            };
            shapes.structure.home(address).is_some_and(|header| shapes.loop_diverges(header))
                && func[address].args.iter().any(|&next| steps(next))
        }
        _ => false,
    }
}

fn is_folded(shapes: &Shapes<'_>, value: Value, atomic: Atomic, block: Block) -> bool {
    atomic.arith().is_some()
        && shapes.seen_from(shapes.func[value].args[0], block) == Shape::Uniform
}

/// Several vectors a step hide latency and share uniform work, as long as they fit the registers.
fn vectors_per_step(shapes: &Shapes<'_>, machine: &Machine, costs: &Costs) -> u8 {
    let (func, structure) = (shapes.func, shapes.structure);
    let has_loop = func.block_ids().any(|block| structure.loops.is_header(block));
    // The processor overlaps short steps by itself.
    if (!has_loop && costs.vector < 64.0) || costs.irregular > 0.5 * costs.vector {
        return 1;
    }
    let liveness = Liveness::new(func, structure);
    let hot =
        func.block_ids().filter(|&block| !has_loop || structure.loops.innermost(block).is_some());
    let pressure =
        hot.map(|block| registers_needed(shapes, &liveness, block)).max().unwrap_or(0).max(1);
    // Lanes wait for the slowest of their step, so divergence favours narrow ones.
    let diverges = func.block_ids().any(|block| shapes.loop_diverges(block));
    let most = if diverges { 2 } else { 4 };
    [4, 2]
        .into_iter()
        .find(|&vectors| {
            vectors <= most && u32::from(vectors) * pressure <= machine.vector_registers
        })
        .unwrap_or(1)
}

fn registers_needed(shapes: &Shapes<'_>, liveness: &Liveness, block: Block) -> u32 {
    let func = shapes.func;
    let registers = |value: Value| match func[value].ty {
        _ if shapes.seen_from(value, block) != Shape::Varying => 0,
        ty if ty.is_bool() => 0,
        ty => func.bits(ty).div_ceil(32),
    };
    let mut live: Set<Value> = liveness.at_end(func, block).into_iter().collect();
    let mut now: u32 = live.iter().map(|&value| registers(value)).sum();
    let mut most = now;
    for &value in func[block].insts.iter().rev().filter(|&&value| func[value].op != Op::Phi) {
        if live.remove(&value) {
            now -= registers(value);
        }
        now += func[value]
            .args
            .iter()
            .filter(|&&arg| live.insert(arg))
            .map(|&arg| registers(arg))
            .sum::<u32>();
        most = most.max(now);
    }
    most
}
