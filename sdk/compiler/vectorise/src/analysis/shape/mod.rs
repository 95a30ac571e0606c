//! Shape analysis: how each value varies across lanes, and which lanes reach each block.
//!
//! Every block has a *mask owner*: the block where the set of lanes that run it was last decided.
//! Blocks with the same owner run for the same lanes or not at all. So a phi varies if its
//! predecessors have different owners, and a loop diverges if its header and latch do.

mod lattice;
mod rules;
mod side_exits;

pub use lattice::{Shape, Strided};
pub use rules::{Sign, Test};

use crate::analysis::access::can_use_stride;
use coprthr_ir::analysis::reachable;
use coprthr_ir::analysis::structure::{Node, Structure};
use coprthr_ir::{Block, Exit, Function, Map, Op, Query, Set, SubGroup, Value};
use side_exits::SideExits;

/// Which work-items are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// All of a group. Tells only uniform from varying.
    Group,
    /// Up to this many neighbours in a row, of which the first is active.
    Masked(u8),
    /// Any of this many neighbours, as a helper is called.
    Called(u8),
    /// This many neighbours, all active. Code may take a side exit before its first effect, and
    /// so can speculate on the usual case.
    Full(u8),
    /// Several whole sub-groups that follow each other, each with vectors of its own. Shapes are
    /// those within one of them, but only what all of them share is uniform.
    Jammed { size: u8, count: u8 },
}

impl Lanes {
    /// Enough to find strides, before the width is known.
    pub const NEIGHBOURS: Self = Self::Masked(2);

    pub fn count(self) -> u8 {
        match self {
            Self::Group => u8::MAX,
            Self::Masked(count) | Self::Called(count) | Self::Full(count) => count,
            Self::Jammed { size, .. } => size,
        }
    }

    /// The work-items of a step.
    pub fn width(self) -> u8 {
        if let Self::Jammed { size, count } = self { size * count } else { self.count() }
    }

    pub fn are_all_active(self) -> bool {
        matches!(self, Self::Full(_) | Self::Jammed { .. })
    }

    /// The shape of what the work-items of a sub-group share.
    fn sub_group_shape(self) -> Shape {
        match self {
            Self::Group => Shape::Varying,
            Self::Jammed { .. } => Shape::Strided(Strided::exact(0)),
            _ => Shape::Uniform,
        }
    }
}

pub struct Shapes<'a> {
    pub func: &'a Function,
    pub structure: &'a Structure,
    pub lanes: Lanes,
    shapes: Vec<Shape>,
    owner: Vec<Block>,
    divergent_loops: Set<Block>,
    tests: Map<Value, Test>,
    side_exits: SideExits,
    /// From the first round: the values whose tests pay for themselves.
    worth_testing: Option<Set<Value>>,
    /// Blocks whose branch is a boundary test.
    boundary_tests: Set<Block>,
    /// Values that vary whatever their operands are.
    varying: Set<Value>,
    /// Those of a helper. Without them, parameters are uniform.
    parameters: Vec<Shape>,
}

impl<'a> Shapes<'a> {
    /// Runs twice: speculating on every stride, then only on those that led to an address.
    pub fn new(func: &'a Function, structure: &'a Structure, lanes: Lanes) -> Self {
        Self::solved(func, structure, lanes, Set::default(), vec![])
    }

    /// For [`Lanes::Group`], given some values that differ between work-items.
    pub fn of_group(func: &'a Function, structure: &'a Structure, varying: Set<Value>) -> Self {
        Self::solved(func, structure, Lanes::Group, varying, vec![])
    }

    pub fn of_call(
        func: &'a Function,
        structure: &'a Structure,
        lanes: u8,
        parameters: Vec<Shape>,
    ) -> Self {
        Self::solved(func, structure, Lanes::Called(lanes), Set::default(), parameters)
    }

    fn solved(
        func: &'a Function,
        structure: &'a Structure,
        lanes: Lanes,
        varying: Set<Value>,
        parameters: Vec<Shape>,
    ) -> Self {
        let mut shapes = Self {
            func,
            structure,
            lanes,
            shapes: vec![],
            owner: vec![],
            divergent_loops: Set::default(),
            tests: Map::default(),
            side_exits: SideExits::new(func, structure),
            worth_testing: None,
            boundary_tests: Set::default(),
            varying,
            parameters,
        };
        shapes.solve();
        if lanes != Lanes::Group {
            shapes.worth_testing = Some(shapes.feeding_addresses());
            shapes.solve();
        }
        shapes
    }

    /// At its definition.
    pub fn of(&self, value: Value) -> Shape {
        self.shapes[value.index()]
    }

    /// As `user` sees it: lanes leave a divergent loop with the values of different iterations.
    pub fn seen_from(&self, value: Value, user: Block) -> Shape {
        if self.leaves_divergent_loop(value, user) { Shape::Varying } else { self.of(value) }
    }

    pub fn is_uniform(&self, value: Value, user: Block) -> bool {
        self.seen_from(value, user) == Shape::Uniform
    }

    pub fn leaves_divergent_loop(&self, value: Value, user: Block) -> bool {
        self.structure.loops_left(value, user).any(|header| self.loop_diverges(header))
    }

    pub fn mask_owner(&self, block: Block) -> Block {
        self.owner[block.index()]
    }

    pub fn has_entry_mask(&self, block: Block) -> bool {
        self.mask_owner(block) == Function::ENTRY
    }

    /// Whether lane 0 is known to be active.
    pub fn has_first_lane(&self, block: Block) -> bool {
        self.has_entry_mask(block) && !matches!(self.lanes, Lanes::Called(_))
    }

    pub fn loop_diverges(&self, header: Block) -> bool {
        self.divergent_loops.contains(&header)
    }

    /// Whether lanes may go both ways at the end of `block`.
    pub fn branch_diverges(&self, block: Block) -> bool {
        self.branch_varies(block) && !self.assumes_lanes_agree(block)
    }

    /// Whether the code takes the side exit if lanes go both ways at the end of `block`.
    pub fn assumes_lanes_agree(&self, block: Block) -> bool {
        self.branch_varies(block)
            && self.boundary_tests.contains(&block)
            && self.is_full(block)
            && self.side_exits.allowed_at_end(block)
    }

    /// Whether lanes can arrive at `block` by different edges in one step.
    pub fn join_diverges(&self, block: Block) -> bool {
        let owners =
            self.structure.cfg.predecessors(block).iter().map(|&from| self.mask_owner(from));
        !self.structure.loops.is_header(block) && owners.clone().min() != owners.max()
    }

    pub fn test(&self, value: Value) -> Option<Test> {
        self.tests.get(&value).copied()
    }

    /// Whether a failed test of `value` takes the side exit, rather than being passed on as a flag.
    pub fn side_exits_at(&self, value: Value) -> bool {
        self.side_exits.allowed_at(value)
            && self.structure.def_block(value).is_some_and(|home| self.is_full(home))
    }

    pub fn is_full(&self, block: Block) -> bool {
        self.lanes.are_all_active() && self.has_entry_mask(block)
    }

    pub fn branch_varies(&self, block: Block) -> bool {
        matches!(self.func[block].exit, Exit::Branch(condition, _) if !self.is_uniform(condition, block))
    }

    fn solve(&mut self) {
        let (func, structure) = (self.func, self.structure);
        self.shapes = func.insts.iter().map(|inst| self.of_leaf(inst.op)).collect();
        self.owner = vec![Function::ENTRY; func.blocks.len()];
        self.divergent_loops.clear();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &structure.cfg.order {
                self.owner[block.index()] = self.find_owner(block);
                for &value in &func[block].insts {
                    let shape = self.of(value).join(self.evaluate(value, block));
                    changed |= std::mem::replace(&mut self.shapes[value.index()], shape) != shape;
                }
                if self.worth_testing.is_none() {
                    if side_exits::is_boundary_test(self, block) {
                        self.boundary_tests.insert(block);
                    } else {
                        self.boundary_tests.remove(&block);
                    }
                }
                if let Exit::Jump(header) = func[block].exit
                    && structure.cfg.is_back_edge(block, header)
                    && self.mask_owner(block) != self.mask_owner(header)
                {
                    changed |= self.divergent_loops.insert(header);
                }
            }
        }
    }

    fn of_leaf(&self, op: Op) -> Shape {
        use Query::{GlobalId, LocalId, Slot, SubGroupId, SubGroupLane};
        match (op, self.lanes) {
            (Op::Query(SubGroupId, _), _) => self.lanes.sub_group_shape(),
            (Op::Query(GlobalId | LocalId | Slot | SubGroupLane, _), Lanes::Group) => {
                Shape::Varying
            }
            (Op::Query(GlobalId | LocalId | Slot | SubGroupLane, 0), _) => {
                Shape::Strided(Strided::exact(1))
            }
            (Op::Param(number), Lanes::Called(_)) => self.parameters[number as usize],
            _ if op.is_leaf() => Shape::Uniform,
            _ => Shape::Unknown,
        }
    }

    fn find_owner(&self, block: Block) -> Block {
        let structure = self.structure;
        if structure.loops.is_header(block) {
            let preheader = structure.preheader(block);
            return if self.loop_diverges(block) { block } else { self.mask_owner(preheader) };
        }
        match (
            structure.post_dominated_parent(Node::Block(block)),
            structure.cfg.predecessors(block),
        ) {
            (Some(Node::Block(parent)), _) => self.mask_owner(parent),
            (Some(Node::Loop(header)), _) => self.mask_owner(structure.preheader(header)),
            (None, &[from, ..]) => {
                let mut left = structure.loops.left_between(from, block);
                let leaves_divergent_loop = left.any(|header| self.loop_diverges(header));
                let same_lanes = !self.branch_diverges(from)
                    && !self.join_diverges(block)
                    && !leaves_divergent_loop;
                if same_lanes { self.mask_owner(from) } else { block }
            }
            (None, []) => block,
        }
    }

    fn evaluate(&mut self, value: Value, block: Block) -> Shape {
        let inst = &self.func[value];
        if inst.op == Op::Phi {
            if self.join_diverges(block) {
                return Shape::Varying;
            }
            let incoming =
                inst.args.iter().zip(&inst.from).map(|(&arg, &from)| self.seen_from(arg, from));
            return incoming.fold(Shape::Unknown, Shape::join);
        }
        let operands: Vec<Shape> =
            inst.args.iter().map(|&arg| self.seen_from(arg, block)).collect();
        let is_shared = match inst.op {
            Op::SubGroup(SubGroup::Shuffle) => operands.iter().any(|shape| shape.is_one_value()),
            op => op == Op::SubGroup(SubGroup::Ballot),
        };
        if is_shared {
            return self.lanes.sub_group_shape();
        }
        if inst.op.has_effect() || self.varying.contains(&value) {
            return Shape::Varying;
        }
        if operands.iter().all(|&shape| shape == Shape::Uniform) {
            return Shape::Uniform;
        }
        self.tests.remove(&value);
        let Some(rule) = rules::strided_result(self.func, inst, &operands, self.lanes.count())
        else {
            return Shape::Varying;
        };
        let mut result = rule.result;
        let Some(test) = rule.test else { return Shape::Strided(result) };
        if self.worth_testing.as_ref().is_some_and(|worth| !worth.contains(&value)) {
            return if test == Test::ResultInRange {
                Shape::Strided(Strided { no_signed_wrap: false, ..result })
            } else {
                Shape::Varying
            };
        }
        self.tests.insert(value, test);
        if matches!(test, Test::Promised(_)) {
            result.needs_test_if_masked = true;
            result.exact = false;
        } else if !self.side_exits_at(value) {
            result.needs_test = true;
            result.exact &= test == Test::ResultInRange;
        }
        Shape::Strided(result)
    }

    /// The strided values from which a strided address is computed.
    fn feeding_addresses(&self) -> Set<Value> {
        let func = self.func;
        let strided = func.accesses().filter(|&access| {
            self.structure
                .def_block(access)
                .is_some_and(|block| can_use_stride(self, access, block))
        });
        let is_strided = |value: &Value| matches!(self.of(*value), Shape::Strided(_));
        let addresses = strided.map(|access| func[access].args[0]).filter(is_strided);
        reachable(addresses, |value| func[value].args.iter().copied().filter(is_strided))
    }
}
