//! Decides how many work-items each step of a region runs.

mod costs;
mod vectors;

use crate::Machine;
use crate::analysis::shape::{Lanes, Shapes};
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::{Block, Function, Op, Query, Set, Value};
use costs::Costs;
use std::fmt;
use vectors::vectors_per_step;

/// In a kernel of more instructions, all but short regions get only their masked step, to bound
/// compile time.
const SINGLE_STEP_SIZE: usize = 2500;
const SHORT_REGION: usize = 300;
/// In a region of more, a step is one vector wide.
const SINGLE_VECTOR_SIZE: usize = 1200;
const USUAL_ROW: u8 = 64;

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
    /// This also leaves out every pass that a kernel can do without.
    PassFailed,
    Irreducible,
    MaySpin,
    NoNeighbours,
    NoGain,
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::TurnedOff => "widening is turned off",
            Self::MayBlock => "it calls the host or polls memory, and may block",
            Self::PassFailed => "the vectoriser failed on it",
            Self::Irreducible => "it has a loop with more than one entry",
            Self::MaySpin => "a loop waits on an atomic or volatile value, which could hang in lock-step",
            Self::NoNeighbours => "its groups are one work-item wide",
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

/// What a region's plan depends on besides its own code.
#[derive(Clone, Copy)]
pub struct Context {
    /// The work-items in each row, if that is known.
    pub row: Option<u32>,
    /// The instructions of all the kernel's regions.
    pub kernel_size: usize,
}

pub fn plan_region(func: &Function, context: Context, machine: &Machine) -> Plan {
    let Context { row, kernel_size } = context;
    if machine.forced_lanes == Some(1) {
        return Plan::Scalar(Reason::TurnedOff);
    }
    let Ok(structure) = Structure::new(func) else { return Plan::Scalar(Reason::Irreducible) };
    if may_spin(func, &structure) {
        return Plan::Scalar(Reason::MaySpin);
    }
    if row == Some(1) {
        return Plan::Scalar(Reason::NoNeighbours);
    }
    let longest = row.unwrap_or(u32::MAX).min(u8::MAX.into()) as u8;
    let native = longest.min(machine.lanes()).next_power_of_two();
    if let Some(lanes) = machine.forced_lanes {
        return Plan::Steps(vec![Lanes::Full(lanes), Lanes::Masked(lanes.min(native))]);
    }
    let shapes = Shapes::new(func, &structure, Lanes::Full(native));
    let costs = Costs::new(&shapes, machine);
    if costs.vector >= costs.scalar * f64::from(native) {
        return Plan::Scalar(Reason::NoGain);
    }
    let size = func.placed().count();
    if kernel_size > SINGLE_STEP_SIZE && size > SHORT_REGION {
        return Plan::Steps(vec![Lanes::Masked(native)]);
    }
    // Groups that are indexed in two dimensions are tiles, whose rows are short.
    let is_tiled = func.operands().any(|value| func[value].op == Op::Query(Query::LocalId, 1));
    let vectors = if size > SINGLE_VECTOR_SIZE || (is_tiled && native >= 16 && row.is_none()) {
        1
    } else {
        vectors_per_step(&shapes, machine, &costs, longest / native)
    };
    let mut steps = vec![];
    if vectors > 1 {
        steps.push(Lanes::Full(native * vectors));
    }
    // Rows of 64 are common, and would otherwise lose all that several vectors gain.
    if native * vectors > USUAL_ROW && row.is_none() {
        steps.push(Lanes::Full(USUAL_ROW));
    }
    // Where masks cost nothing, the masked step serves short rows as well as a full one would.
    if vectors == 1 || !machine.simd.has_masks() {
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
        if structure.def_block(value).as_ref().is_some_and(in_loop) && seen.insert(value) {
            match func[value].op {
                Op::Atomic(..) => return true,
                Op::Load(access) if access.volatile => return true,
                _ => pending.extend(&func[value].args),
            }
        }
    }
    false
}
