//! The kernel's entry point: loops over groups, regions and work-items around the steps.

mod regions;

use crate::Callees;
use crate::analysis::ids::is_id32;
use crate::analysis::shape::{Lanes, Shapes};
use crate::arrangement::Arrangement;
use crate::plan::{Plan, SHORT_ROW};
use crate::widen::{Bindings, copy_scalar, widen};
use coprthr_abi::call::{GroupRow, Launch};
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::{
    Access, Arith, Block, Builder, Exit, Function, Map, Op, Query, Type, Value, Variable,
};
use std::mem::offset_of;

/// How the row of groups is cut into the pieces that the work-item loops cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiling {
    Groups,
    /// The kernel cannot tell its groups apart along dimension 0, so they run as one.
    WholeRow,
    /// Likewise, but in columns of at least this width, which keeps the reuse between the rows of
    /// a group that loops over memory have.
    Columns(u8),
}

pub struct EntryPoint<'a> {
    pub arrangement: &'a Arrangement,
    pub plans: &'a [Plan],
    pub tiling: Tiling,
    /// Whether a global id may reach 2^31.
    pub ids_may_wrap: bool,
    /// In a checked kernel, the runtime's function that looks at where the work-items stopped.
    pub stops_callee: Option<Op>,
    pub callees: &'a Callees<'a>,
}

/// Dimensions here are numbered as the lane map has them.
struct Emitter<'a> {
    out: Builder,
    entry: &'a EntryPoint<'a>,
    bindings: Bindings,
    /// The queries whose answers are known at the current depth of the loops.
    answers: Map<(Query, u8), Value>,
    /// Global id of the current tile's first work-item.
    origin: Vec<Value>,
}

/// The position along a row.
#[derive(Clone, Copy)]
struct Cursor {
    x: Variable,
    end: Value,
    first_slot: Value,
}

impl EntryPoint<'_> {
    pub fn emit(&self) -> Function {
        let out = Builder::new(Function::new(self.arrangement.regions[0].func.pointer_bits));
        let mut emitter = Emitter {
            out,
            entry: self,
            bindings: Bindings::default(),
            answers: Map::default(),
            origin: vec![],
        };
        emitter.tiles();
        emitter.out.func
    }
}

impl Emitter<'_> {
    fn tiles(&mut self) {
        let [args, launch, groups, scratch] =
            [0, 1, 2, 3].map(|number| self.out.func.leaf(Op::Param(number), Type::PTR));
        self.read_launch(launch, scratch);
        self.read_arguments(args);
        let Arrangement { map, loops, .. } = *self.entry.arrangement;
        for (dim, real) in (0..).zip(map.order) {
            let group =
                self.word(groups, offset_of!(GroupRow, first), real, self.out.func.size_type());
            let start = self.out.pure(Arith::Mul, &[group, self.answer(Query::EnqueuedSize, dim)]);
            let left = self.out.pure(Arith::Sub, &[self.answer(Query::GlobalSize, dim), start]);
            let size =
                self.extent(loops[usize::from(dim)], left, self.answer(Query::EnqueuedSize, dim));
            self.origin
                .push(self.out.pure(Arith::Add, &[start, self.answer(Query::GlobalOffset, dim)]));
            self.answers.extend([((Query::GroupId, dim), group), ((Query::LocalSize, dim), size)]);
        }
        // The groups of one call follow each other along the real dimension 0.
        let dim = map.position(0);
        let origin = self.origin[usize::from(dim)];
        let group_width = self.answer(Query::EnqueuedSize, dim);
        let count = self.word(groups, offset_of!(GroupRow, count), 0, self.out.func.size_type());
        let whole = self.out.pure(Arith::Mul, &[count, group_width]);
        let range = [Query::GlobalOffset, Query::GlobalSize].map(|query| self.answer(query, dim));
        let range_end = self.out.pure(Arith::Add, &range);
        let left = self.out.pure(Arith::Sub, &[range_end, origin]);
        let row_width = self.out.pure(Arith::UMin, &[whole, left]);
        let tile_width = match self.entry.tiling {
            Tiling::Groups => group_width,
            Tiling::WholeRow => row_width,
            Tiling::Columns(lanes) => {
                let rounded_up =
                    self.out.with_constant(Arith::Add, group_width, i64::from(lanes) - 1);
                self.out.with_constant(Arith::And, rounded_up, -i64::from(lanes))
            }
        };
        let (group, zero) = (self.out.variable(self.answer(Query::GroupId, dim)), self.out.size(0));
        let (tiles, done) = self.out.begin_loop(zero);
        let left = self.out.pure(Arith::Sub, &[row_width, done]);
        let width = self.extent(loops[usize::from(dim)], left, tile_width);
        let this_group = self.out.get(group);
        self.answers
            .extend([((Query::GroupId, dim), this_group), ((Query::LocalSize, dim), width)]);
        self.origin[usize::from(dim)] = self.out.pure(Arith::Add, &[origin, done]);
        self.regions();
        let next_group = self.out.with_constant(Arith::Add, this_group, 1);
        self.out.set(group, next_group);
        self.out.end_loop(tiles, tile_width, row_width);
    }

    /// The work-items of a tile in one dimension, of which the range has some `left`.
    fn extent(&mut self, known: Option<u32>, left: Value, most: Value) -> Value {
        match known {
            Some(extent) => self.out.size(extent.into()),
            None => self.out.pure(Arith::UMin, &[left, most]),
        }
    }

    fn answer(&self, query: Query, dim: u8) -> Value {
        self.answers[&(query, dim)]
    }

    /// A word of a struct that has only words. `field` is its offset on the compiler's own host.
    fn word(&mut self, base: Value, field: usize, index: u8, ty: Type) -> Value {
        let words = (field / size_of::<usize>()) as i64 + i64::from(index);
        let address = self.out.offset(base, words * i64::from(self.out.func.pointer_bits / 8));
        self.out.load(ty, address)
    }

    fn read_launch(&mut self, launch: Value, scratch: Value) {
        let size_type = self.out.func.size_type();
        let fields = [
            (Query::WorkDim, offset_of!(Launch, work_dim), 1, size_type),
            (Query::GlobalSize, offset_of!(Launch, global_size), 3, size_type),
            (Query::GlobalOffset, offset_of!(Launch, global_offset), 3, size_type),
            (Query::EnqueuedSize, offset_of!(Launch, local_size), 3, size_type),
            (Query::GroupCount, offset_of!(Launch, group_count), 3, size_type),
            (Query::Slots, offset_of!(Launch, item_slots), 1, size_type),
            (Query::PrintfSink, offset_of!(Launch, printf_sink), 1, Type::PTR),
        ];
        for (query, field, dims, ty) in fields {
            for dim in 0..dims {
                let real =
                    if dims == 1 { 0 } else { self.entry.arrangement.map.order[usize::from(dim)] };
                let answer = self.word(launch, field, real, ty);
                self.answers.insert((query, dim), answer);
            }
        }
        let private_offset = self.word(launch, offset_of!(Launch, private_offset), 0, size_type);
        let private = self.out.index(scratch, private_offset, 1);
        let places = [
            (Query::Launch, launch),
            (Query::LocalMemory, scratch),
            (Query::LocalEnd, private),
            (Query::PrivateMemory, private),
        ];
        self.answers.extend(places.map(|(query, place)| ((query, 0), place)));
    }

    fn read_arguments(&mut self, args: Value) {
        self.answers.insert((Query::Arguments, 0), args);
        for inst in self.entry.arrangement.regions.iter().flat_map(|region| &region.func.insts) {
            if let Op::Arg(offset) = inst.op {
                let address = self.out.offset(args, offset.into());
                let access = Access::aligned(1 << offset.trailing_zeros().min(3));
                let value = self.out.emit(Op::Load(access), inst.ty, &[address]);
                self.bindings.leaves.insert((inst.op, inst.ty), value);
            }
        }
    }

    fn rows(&mut self, region: &Function, plan: &Plan) {
        let [mut width, mut height, mut depth] =
            [0, 1, 2].map(|dim| self.answer(Query::LocalSize, dim));
        let (zero, one) = (self.out.size(0), self.out.size(1));
        if self.entry.arrangement.map.is_folded {
            let plane = self.out.pure(Arith::Mul, &[width, height]);
            (width, height, depth) = (self.out.pure(Arith::Mul, &[plane, depth]), one, one);
        }
        let (planes, z) = self.out.begin_loop(zero);
        let (rows, y) = self.out.begin_loop(zero);
        self.set_position(2, z);
        self.set_position(1, y);
        let rows_before = self.out.pure(Arith::Mul, &[z, height]);
        let row = self.out.pure(Arith::Add, &[rows_before, y]);
        let cursor = Cursor {
            x: self.out.variable(zero),
            end: width,
            first_slot: self.out.pure(Arith::Mul, &[row, width]),
        };
        match plan {
            Plan::Scalar(..) => self.scalar_row(region, cursor),
            Plan::Steps { steps, has_scalar_step: false } => self.vector_row(region, steps, cursor),
            Plan::Steps { steps, has_scalar_step: true } => {
                let [long, done] = [(); 2].map(|()| self.out.func.add_block());
                let is_short = self.out.with_constant(Arith::ULe, width, SHORT_ROW.into());
                self.out.continue_if(is_short, long);
                self.scalar_row(region, cursor);
                self.out.finish_block(Exit::Jump(done));
                self.out.switch_to(long);
                self.vector_row(region, steps, cursor);
                self.out.enter(done);
            }
        }
        self.out.end_loop(rows, one, height);
        self.out.end_loop(planes, one, depth);
    }

    fn set_position(&mut self, dim: u8, local_id: Value) {
        let global_id = self.out.pure(Arith::Add, &[self.origin[usize::from(dim)], local_id]);
        self.answers
            .extend([((Query::LocalId, dim), local_id), ((Query::GlobalId, dim), global_id)]);
    }

    /// Binds the region's queries for a step that starts at `x`.
    fn bind_step(&mut self, region: &Function, cursor: Cursor, x: Value, lanes: u8) {
        self.set_position(0, x);
        if let Some(size) = self.entry.arrangement.sub_group_size {
            let first = self.out.pure(Arith::Add, &[cursor.first_slot, x]);
            let id = self.out.with_constant(Arith::LShr, first, size.ilog2().into());
            let lane = self.out.size(0);
            self.answers.extend([((Query::SubGroupId, 0), id), ((Query::SubGroupLane, 0), lane)]);
        }
        // With barriers, private storage has a slot for each work-item, and otherwise for each lane.
        let slot = if self.entry.arrangement.regions.len() > 1 {
            self.out.pure(Arith::Add, &[cursor.first_slot, x])
        } else {
            self.answers.insert((Query::Slots, 0), self.out.size(lanes.into()));
            self.out.size(0)
        };
        let (memory, slots) = (self.answer(Query::PrivateMemory, 0), self.answer(Query::Slots, 0));
        let end = self.out.index(memory, slots, self.entry.arrangement.bytes_per_slot as i64);
        self.answers.extend([((Query::Slot, 0), slot), ((Query::PrivateEnd, 0), end)]);
        for inst in &region.insts {
            // A kernel without sub-groups may still have their leaves, unused.
            if let Op::Query(query, dim) = inst.op
                && let Some(&answer) = self.answers.get(&(query, dim))
            {
                self.bindings.leaves.insert((inst.op, inst.ty), answer);
            }
        }
    }

    fn scalar_row(&mut self, region: &Function, cursor: Cursor) {
        let (zero, one) = (self.out.size(0), self.out.size(1));
        let (items, x) = self.out.begin_loop(zero);
        self.bind_step(region, cursor, x, 1);
        copy_scalar(&mut self.out, region, self.entry.callees, &mut self.bindings);
        self.out.end_loop(items, one, cursor.end);
    }

    /// Each kind of step runs if it fits, and otherwise, or by its side exit, goes to the next kind.
    /// The first repeats in a loop of its own, which keeps the hot code short.
    fn vector_row(&mut self, region: &Function, steps: &[Lanes], cursor: Cursor) {
        let structure = Structure::new(region).expect("only reducible regions are widened");
        let (top, finished) = (self.out.enter_new_block(), self.out.func.add_block());
        let x = self.out.get(cursor.x);
        let more = self.out.pure(Arith::ULt, &[x, cursor.end]);
        self.out.continue_if(more, finished);
        let may_wrap =
            self.entry.ids_may_wrap && region.placed().any(|value| is_id32(region, value));
        let end = if may_wrap { self.before_ids_wrap(x, cursor.end) } else { cursor.end };
        let when_done = if may_wrap { top } else { finished };
        for (number, &step) in steps.iter().enumerate() {
            let (again, next_kind, lanes) =
                (self.out.enter_new_block(), self.out.func.add_block(), step.count());
            let x = self.out.get(cursor.x);
            let left = self.out.pure(Arith::Sub, &[end, x]);
            let mut width = self.out.size(lanes.into());
            let always_fits = !may_wrap
                && self.entry.arrangement.loops[0]
                    .is_some_and(|row| row.is_multiple_of(lanes.into()));
            let mask = if step == Lanes::Full(lanes) {
                let fits = self.out.pure(Arith::ULe, &[width, left]);
                let otherwise = if number == 0 {
                    self.or_finished(left, next_kind, when_done)
                } else {
                    next_kind
                };
                self.out.continue_if(fits, otherwise);
                self.out.constant(Type::BOOL.with_lanes(lanes), -1)
            } else if always_fits {
                self.out.constant(Type::BOOL.with_lanes(lanes), -1)
            } else {
                width = self.out.pure(Arith::UMin, &[left, width]);
                let active = self.out.cast(Arith::Trunc, width, Type::I32);
                let active = self.out.splat(active, lanes);
                let numbers = self.out.lane_numbers(Type::I32.with_lanes(lanes));
                self.out.pure(Arith::SLt, &[numbers, active])
            };
            self.bind_step(region, cursor, x, lanes);
            let shapes = Shapes::new(region, &structure, step);
            let no = self.out.constant(Type::BOOL, 0);
            let row_is_done = self.out.variable(no);
            // What is uniform in one sub-group says nothing of the next.
            self.bindings.row_is_done =
                Some(row_is_done).filter(|_| self.entry.arrangement.sub_group_size.is_none());
            let (out, callees) = (&mut self.out, self.entry.callees);
            let has_side_exit = widen(out, &shapes, callees, &mut self.bindings, mask, next_kind);
            let done = self.out.get(row_is_done);
            let more = self.out.not(done);
            self.out.continue_if(more, finished);
            let after = self.out.pure(Arith::Add, &[x, width]);
            self.out.set(cursor.x, after);
            let repeats = number == 0 && step == Lanes::Full(lanes);
            self.out.finish_block(Exit::Jump(if repeats { again } else { top }));
            self.out.switch_to(next_kind);
            if always_fits && !has_side_exit {
                break;
            }
        }
        self.out.switch_to(finished);
    }

    /// `end`, or the place before it where the global id reaches a multiple of 2^31.
    fn before_ids_wrap(&mut self, x: Value, end: Value) -> Value {
        let id = self.out.pure(Arith::Add, &[self.origin[0], x]);
        let inverse = self.out.not(id);
        let room = self.out.with_constant(Arith::And, inverse, i32::MAX.into());
        let last = self.out.pure(Arith::Add, &[x, room]);
        let cut = self.out.with_constant(Arith::Add, last, 1);
        self.out.pure(Arith::UMin, &[cut, end])
    }

    /// A block that goes to `next` if any work-items are `left`.
    fn or_finished(&mut self, left: Value, next: Block, finished: Block) -> Block {
        let (current, test) = (self.out.block(), self.out.func.add_block());
        self.out.switch_to(test);
        let none = self.out.with_constant(Arith::Eq, left, 0);
        self.out.finish_block(Exit::Branch(none, [finished, next]));
        self.out.switch_to(current);
        test
    }
}
