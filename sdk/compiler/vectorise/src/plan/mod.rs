//! Decides how many work-items each step of a region runs.

mod costs;
mod vectors;

pub use costs::Costs;

use crate::analysis::shape::{Lanes, Shapes};
use crate::analysis::waiting::awaited_values;
use crate::{Callees, Machine};
use coprthr_abi::version::MAX_LANES;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::{Function, Location, Op, Query, Value};
use std::fmt;
use vectors::{sub_groups_per_step, vectors_per_step};

/// The [length](Costs::length) of a region, up to which its copies add little to the compile time.
const SHORT_REGION: f64 = 150.0;
/// The length up to which a region does little but move data, which masks slow down most.
const TINY_REGION: f64 = 40.0;
/// Instructions of a region, above which a step is one vector wide, also to bound compile time.
const SINGLE_VECTOR_SIZE: usize = 1200;
/// Work-items in a row of the most common one-dimensional groups.
const USUAL_ROW: u8 = 64;
/// Work-items in a row of the most common two-dimensional groups.
const USUAL_TILE_ROW: u8 = 16;
/// Work-items in a row, up to which scalar code is faster than a masked step.
pub const SHORT_ROW: u8 = 2;

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    /// With the lines that are the cause, as far as they are known.
    Scalar(Reason, Vec<Location>),
    Steps {
        /// Tried in this order; the last is masked and takes whatever the others leave.
        steps: Vec<Lanes>,
        /// Whether a [`SHORT_ROW`] runs as scalar code instead.
        has_scalar_step: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    TurnedOff,
    /// This also leaves out every pass that a kernel can do without.
    Unoptimised,
    MayBlock,
    /// This also leaves those passes out.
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
            Self::Unoptimised => "it is built with -cl-opt-disable",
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
            Self::Steps { steps, .. } => steps[0].width(),
        }
    }
}

/// What a region's plan depends on besides its own code.
#[derive(Clone, Copy)]
pub struct Context {
    /// The work-items in each row, if that is known.
    pub row: Option<u32>,
    /// About how many a row has, if that is known.
    pub room: Option<u32>,
    /// Whether rows may well be short, since the source's author did not lay work out along them.
    pub is_sideways: bool,
}

/// How a plan departs from the cost model's, for a real launch to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bias {
    None,
    Scalar,
    Vector,
    /// Half the vectors in a step.
    Narrower,
    Wider,
}

/// Which regions get only their masked step, to build faster.
#[derive(Clone, Copy, PartialEq)]
pub enum Thrift {
    None,
    LongRegions,
    /// All but the tiny ones, and those get one vector in a step.
    Most,
}

/// What the cost model finds of a region.
pub struct Assessment {
    /// Slots for each work-item.
    pub scalar: f64,
    pub vector: f64,
    pub length: f64,
    /// Whether a part of it is done lane by lane.
    pub is_irregular: bool,
    /// The plan if there is no choice.
    forced: Option<Plan>,
    irregular_lines: Vec<Location>,
    /// Whether a "vector" is a sub-group, of `native` work-items.
    keeps_sub_groups: bool,
    native: u8,
    vectors: u8,
    most_vectors: u8,
    has_loop: bool,
    size: usize,
    context: Context,
}

impl Assessment {
    pub fn new(func: &Function, context: Context, callees: &Callees<'_>) -> Self {
        let machine = callees.machine;
        let lines =
            |causes: &[Value]| causes.iter().filter_map(|&value| func[value].location).collect();
        let mut found = Self::of_size(func, context, machine);
        let structure = match Structure::new(func) {
            Ok(structure) => structure,
            Err(cycle) => {
                return found
                    .forced_to(Plan::Scalar(Reason::Irreducible, lines(&func[cycle.entry].insts)));
            }
        };
        let shapes = Shapes::new(func, &structure, Lanes::Full(found.native));
        let costs = Costs::new(&shapes, callees);
        let room = context.room.unwrap_or(found.native.into());
        let steps_per_item = f64::from(room.div_ceil(found.native.into())) / f64::from(room);
        (found.scalar, found.vector) = (costs.scalar, costs.vector * steps_per_item);
        (found.is_irregular, found.irregular_lines) =
            (costs.irregular > 0.0, lines(&costs.irregular_values));
        found.length = costs.length;
        found.has_loop = func.block_ids().any(|block| structure.loops.is_header(block));

        let awaited = awaited_values(func, &structure);
        if !awaited.is_empty() {
            return found.forced_to(Plan::Scalar(Reason::MaySpin, lines(&awaited)));
        }
        if context.room == Some(1) {
            return found.forced_to(Plan::Scalar(Reason::NoNeighbours, vec![]));
        }
        if let Some(lanes) = machine.forced_lanes {
            let steps = vec![Lanes::Full(lanes), Lanes::Masked(lanes.min(found.native))];
            return found.forced_to(Plan::Steps { steps, has_scalar_step: false });
        }
        // Groups that are indexed in two dimensions are tiles, whose rows are short.
        let is_tiled = func.operands().any(|value| func[value].op == Op::Query(Query::LocalId, 1));
        let fills_tile = is_tiled && found.native >= USUAL_TILE_ROW && context.room.is_none();
        if fills_tile || !found.may_have_several_vectors(func) {
            found.most_vectors = 1;
        } else {
            found.vectors = vectors_per_step(&shapes, callees, &costs, found.most_vectors);
        }
        found
    }

    /// Of a region whose steps must each hold whole sub-groups.
    pub fn of_sub_groups(
        func: &Function,
        structure: &Structure,
        size: u8,
        context: Context,
        callees: &Callees<'_>,
    ) -> Self {
        let alone = Shapes::new(func, structure, Lanes::Full(size));
        let length = Costs::new(&alone, callees).length;
        let plain = Self::of_size(func, context, callees.machine);
        let mut found =
            Self { keeps_sub_groups: true, native: size, most_vectors: 1, length, ..plain };
        if found.may_have_several_vectors(func)
            && let Some(count) = sub_groups_per_step(&alone, callees)
        {
            let room = context.room.unwrap_or(u32::MAX).min(USUAL_ROW.into()) as u8;
            found.most_vectors = 1 << (room / size).max(1).ilog2();
            found.vectors = count.min(found.most_vectors);
        }
        found
    }

    /// Without looking at the code.
    pub fn of_size(func: &Function, context: Context, machine: &Machine) -> Self {
        let longest = context.room.unwrap_or(u32::MAX).min(MAX_LANES.into()) as u8;
        let native = longest.clamp(2, machine.lanes()).next_power_of_two();
        let size = func.placed().count();
        Self {
            scalar: size as f64,
            vector: size as f64,
            length: size as f64,
            is_irregular: false,
            forced: None,
            irregular_lines: vec![],
            keeps_sub_groups: false,
            native,
            vectors: 1,
            most_vectors: 1 << (longest / native).max(1).ilog2(),
            has_loop: false,
            size,
            context,
        }
    }

    pub fn forced_to(self, plan: Plan) -> Self {
        let vector = if plan.widest() == 1 { self.scalar } else { self.vector };
        Self { forced: Some(plan), vector, ..self }
    }

    /// Slots for each work-item under that plan.
    pub fn slots(&self, bias: Bias) -> f64 {
        if self.is_scalar(bias) { self.scalar } else { self.vector }
    }

    pub fn plan(&self, bias: Bias, thrift: Thrift, machine: &Machine) -> Plan {
        if let Some(plan) = &self.forced {
            return plan.clone();
        }
        if self.is_scalar(bias) {
            return Plan::Scalar(Reason::NoGain, self.irregular_lines.clone());
        }
        let (native, Context { row, room, is_sideways }) = (self.native, self.context);
        let is_short = self.length <= SHORT_REGION;
        // A work-item with a long loop to itself is how programs for CPUs use few of them.
        let has_scalar_step = room.is_none()
            && !self.keeps_sub_groups
            && (is_sideways
                || (is_short && self.has_loop && self.is_irregular && thrift != Thrift::Most));
        let is_pared = match thrift {
            Thrift::None => false,
            Thrift::LongRegions => !is_short,
            Thrift::Most => self.length > TINY_REGION,
        };
        if is_pared {
            return Plan::Steps { steps: vec![Lanes::Masked(native)], has_scalar_step };
        }
        let vectors = match bias {
            _ if thrift == Thrift::Most => 1,
            Bias::Narrower => self.vectors.div_ceil(2),
            Bias::Wider => (self.vectors * 2).min(self.most_vectors),
            _ => self.vectors,
        };
        let mut steps = vec![];
        if vectors > 1 && self.keeps_sub_groups {
            steps.push(Lanes::Jammed { size: native, count: vectors });
        } else if vectors > 1 {
            steps.push(Lanes::Full(native * vectors));
        }
        // Rows of 64 are common, and would otherwise lose all that several vectors gain.
        if native * vectors > USUAL_ROW && row.is_none() {
            steps.push(Lanes::Full(USUAL_ROW));
        }
        // Where masks cost nothing, the masked step serves short rows as well as a full one would.
        let fits = row.is_none_or(|row| row >= native.into());
        if fits && (vectors == 1 || !machine.simd.has_masks()) {
            steps.push(Lanes::Full(native));
        }
        steps.push(Lanes::Masked(native));
        Plan::Steps { steps, has_scalar_step }
    }

    fn is_scalar(&self, bias: Bias) -> bool {
        let is_wished =
            bias == Bias::Scalar || (bias != Bias::Vector && self.vector >= self.scalar);
        is_wished && !self.keeps_sub_groups
    }

    fn may_have_several_vectors(&self, func: &Function) -> bool {
        let has_calls = func.placed().any(|value| matches!(func[value].op, Op::Invoke(_)));
        self.size <= SINGLE_VECTOR_SIZE && !has_calls
    }
}
