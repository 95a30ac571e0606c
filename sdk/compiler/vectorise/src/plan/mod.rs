//! Decides how many work-items each step of a region runs.

mod costs;
mod vectors;

use crate::Machine;
use crate::analysis::shape::{Lanes, Shapes};
use coprthr_ir::analysis::reachable;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::{Access, Block, Function, Location, Op, Query, Value};
use costs::Costs;
use std::fmt;
use vectors::vectors_per_step;

/// Instructions of a kernel, above which its long regions get only their masked step. Each kind of
/// step is another copy for LLVM to compile.
const SINGLE_STEP_SIZE: usize = 2500;
/// Instructions of a region, up to which its copies add little to the compile time.
const SHORT_REGION: usize = 300;
/// Instructions of a region, above which a step is one vector wide, also to bound compile time.
const SINGLE_VECTOR_SIZE: usize = 1200;
/// Work-items in a row of the most common one-dimensional groups.
const USUAL_ROW: u8 = 64;
/// Work-items in a row of the most common two-dimensional groups.
const USUAL_TILE_ROW: u8 = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    /// With the lines that are the cause, as far as they are known.
    Scalar(Reason, Vec<Location>),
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
            Self::Scalar(..) => 1,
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
    let scalar = |reason, causes: &[Value]| {
        Plan::Scalar(reason, causes.iter().filter_map(|&value| func[value].location).collect())
    };
    if machine.forced_lanes == Some(1) {
        return scalar(Reason::TurnedOff, &[]);
    }
    let structure = match Structure::new(func) {
        Ok(structure) => structure,
        Err(cycle) => return scalar(Reason::Irreducible, &func[cycle.entry].insts),
    };
    let awaited = awaited_values(func, &structure);
    if !awaited.is_empty() {
        return scalar(Reason::MaySpin, &awaited);
    }
    if row == Some(1) {
        return scalar(Reason::NoNeighbours, &[]);
    }
    let longest = row.unwrap_or(u32::MAX).min(u8::MAX.into()) as u8;
    let native = longest.min(machine.lanes()).next_power_of_two();
    if let Some(lanes) = machine.forced_lanes {
        return Plan::Steps(vec![Lanes::Full(lanes), Lanes::Masked(lanes.min(native))]);
    }
    let shapes = Shapes::new(func, &structure, Lanes::Full(native));
    let costs = Costs::new(&shapes, machine);
    if costs.vector >= costs.scalar * f64::from(native) {
        return scalar(Reason::NoGain, &costs.irregular_values);
    }
    let size = func.placed().count();
    if kernel_size > SINGLE_STEP_SIZE && size > SHORT_REGION {
        return Plan::Steps(vec![Lanes::Masked(native)]);
    }
    // Groups that are indexed in two dimensions are tiles, whose rows are short.
    let is_tiled = func.operands().any(|value| func[value].op == Op::Query(Query::LocalId, 1));
    let vectors =
        if size > SINGLE_VECTOR_SIZE || (is_tiled && native >= USUAL_TILE_ROW && row.is_none()) {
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

/// The values that a loop's exit depends on and that another work-item may have to change.
fn awaited_values(func: &Function, structure: &Structure) -> Vec<Value> {
    let in_loop = |block: Block| structure.loops.innermost(block).is_some();
    let is_in_loop = |value: &Value| structure.def_block(*value).is_some_and(in_loop);
    let conditions = func
        .block_ids()
        .filter(|&block| in_loop(block))
        .filter_map(|block| func[block].exit.operand());
    let sources = reachable(conditions.filter(is_in_loop), |value| {
        func[value].args.iter().copied().filter(is_in_loop)
    });
    let may_change = |value: &Value| {
        matches!(func[*value].op, Op::Atomic(..) | Op::Load(Access { volatile: true, .. }))
    };
    sources.into_iter().filter(may_change).collect()
}
