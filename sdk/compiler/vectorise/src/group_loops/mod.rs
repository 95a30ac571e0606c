//! The kernel's entry point: loops over groups, regions and work-items around the steps.

mod regions;

use crate::Machine;
use crate::analysis::ids::is_id32;
use crate::analysis::shape::{Lanes, Shapes};
use crate::passes::Region;
use crate::passes::states::ItemStates;
use crate::plan::Plan;
use crate::widen::{Bindings, widen};
use coprthr_abi::call::{GroupRow, Launch};
use coprthr_ir::analysis::cfg::Cfg;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::passes::copy::Copier;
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
    pub regions: &'a [Region],
    pub plans: &'a [Plan],
    /// `None` if the group is proved convergent.
    pub states: Option<&'a ItemStates>,
    pub tiling: Tiling,
    /// The work-items in every row of a tile, if that is known.
    pub row: Option<u32>,
    /// Whether private storage has a slot for each work-item, rather than for each lane.
    pub slots_per_item: bool,
    pub bytes_per_slot: u64,
    /// In a checked kernel, the runtime's function that looks at where the work-items stopped.
    pub stops_callee: Option<Op>,
    pub machine: &'a Machine,
}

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
        let out = Builder::new(Function::new(self.regions[0].func.pointer_bits));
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
        for dim in 0..3 {
            let group =
                self.word(groups, offset_of!(GroupRow, first), dim, self.out.func.size_type());
            let start = self.out.pure(Arith::Mul, &[group, self.answer(Query::EnqueuedSize, dim)]);
            let left = self.out.pure(Arith::Sub, &[self.answer(Query::GlobalSize, dim), start]);
            let size = self.out.pure(Arith::UMin, &[left, self.answer(Query::EnqueuedSize, dim)]);
            self.origin
                .push(self.out.pure(Arith::Add, &[start, self.answer(Query::GlobalOffset, dim)]));
            self.answers.extend([((Query::GroupId, dim), group), ((Query::LocalSize, dim), size)]);
        }
        let group_width = self.answer(Query::EnqueuedSize, 0);
        let count = self.word(groups, offset_of!(GroupRow, count), 0, self.out.func.size_type());
        let whole = self.out.pure(Arith::Mul, &[count, group_width]);
        let range = [Query::GlobalOffset, Query::GlobalSize].map(|query| self.answer(query, 0));
        let range_end = self.out.pure(Arith::Add, &range);
        let left = self.out.pure(Arith::Sub, &[range_end, self.origin[0]]);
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
        let (group, zero) = (self.out.variable(self.answer(Query::GroupId, 0)), self.out.size(0));
        let (tiles, done) = self.out.begin_loop(zero);
        let left = self.out.pure(Arith::Sub, &[row_width, done]);
        let width = match self.entry.row {
            Some(row) => self.out.size(row.into()),
            None => self.out.pure(Arith::UMin, &[left, tile_width]),
        };
        let this_group = self.out.get(group);
        self.answers.extend([((Query::GroupId, 0), this_group), ((Query::LocalSize, 0), width)]);
        self.origin[0] = self.out.pure(Arith::Add, &[self.origin[0], done]);
        self.regions();
        let next_group = self.out.with_constant(Arith::Add, this_group, 1);
        self.out.set(group, next_group);
        self.out.end_loop(tiles, tile_width, row_width);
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
                let answer = self.word(launch, field, dim, ty);
                self.answers.insert((query, dim), answer);
            }
        }
        let private_offset = self.word(launch, offset_of!(Launch, private_offset), 0, size_type);
        let private = self.out.index(scratch, private_offset, 1);
        let places = [
            (Query::Launch, launch),
            (Query::LocalMemory, scratch),
            (Query::PrivateMemory, private),
        ];
        self.answers.extend(places.map(|(query, place)| ((query, 0), place)));
    }

    fn read_arguments(&mut self, args: Value) {
        self.answers.insert((Query::Arguments, 0), args);
        for inst in self.entry.regions.iter().flat_map(|region| &region.func.insts) {
            if let Op::Arg(offset) = inst.op {
                let address = self.out.offset(args, offset.into());
                let access = Access::aligned(1 << offset.trailing_zeros().min(3));
                let value = self.out.emit(Op::Load(access), inst.ty, &[address]);
                self.bindings.leaves.insert((inst.op, inst.ty), value);
            }
        }
    }

    fn rows(&mut self, region: &Function, plan: &Plan) {
        let [width, height, depth] = [0, 1, 2].map(|dim| self.answer(Query::LocalSize, dim));
        let (zero, one) = (self.out.size(0), self.out.size(1));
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
            Plan::Steps(steps) => self.vector_row(region, steps, cursor),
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
        let slot = if self.entry.slots_per_item {
            self.out.pure(Arith::Add, &[cursor.first_slot, x])
        } else {
            self.answers.insert((Query::Slots, 0), self.out.size(lanes.into()));
            self.out.size(0)
        };
        let (memory, slots) = (self.answer(Query::PrivateMemory, 0), self.answer(Query::Slots, 0));
        let end = self.out.index(memory, slots, self.entry.bytes_per_slot as i64);
        self.answers.extend([((Query::Slot, 0), slot), ((Query::PrivateEnd, 0), end)]);
        for inst in &region.insts {
            if let Op::Query(query, dim) = inst.op {
                self.bindings.leaves.insert((inst.op, inst.ty), self.answer(query, dim));
            }
        }
    }

    fn scalar_row(&mut self, region: &Function, cursor: Cursor) {
        let (zero, one) = (self.out.size(0), self.out.size(1));
        let (items, x) = self.out.begin_loop(zero);
        self.bind_step(region, cursor, x, 1);
        let mut copier = Copier::new(region);
        for (number, inst) in region.insts.iter().enumerate() {
            if let Some(&bound) = self.bindings.leaves.get(&(inst.op, inst.ty)) {
                copier.values.insert(Value(number as u32), bound);
            }
        }
        let (start, done) =
            (copier.block(&mut self.out, Function::ENTRY), self.out.func.add_block());
        self.out.finish_block(Exit::Jump(start));
        for block in Cfg::new(region).order {
            copier.body(&mut self.out, block, |out, value, args| match region[value].op {
                Op::Hint(_) => args[0],
                Op::Publish(number) => {
                    self.bindings.publish(out, number, args[0]);
                    args[0]
                }
                op => out.emit(op, region[value].ty, args),
            });
            match region[block].exit {
                Exit::Return(_) => self.out.finish_block(Exit::Jump(done)),
                _ => copier.exit(&mut self.out, block),
            }
        }
        self.out.switch_to(done);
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
        let may_wrap = region.placed().any(|value| is_id32(region, value));
        let end = if may_wrap { self.before_ids_wrap(x, cursor.end) } else { cursor.end };
        let when_done = if may_wrap { top } else { finished };
        for (number, &step) in steps.iter().enumerate() {
            let (again, next_kind, lanes) =
                (self.out.enter_new_block(), self.out.func.add_block(), step.count());
            let x = self.out.get(cursor.x);
            let left = self.out.pure(Arith::Sub, &[end, x]);
            let mut width = self.out.size(lanes.into());
            let always_fits =
                !may_wrap && self.entry.row.is_some_and(|row| row.is_multiple_of(lanes.into()));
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
            let row_is_done = *self.bindings.row_is_done.insert(self.out.variable(no));
            let (out, machine) = (&mut self.out, self.entry.machine);
            let has_side_exit = widen(out, &shapes, machine, &mut self.bindings, mask, next_kind);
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
