//! The kernel's entry point: loops over groups, regions and work-items around the steps.

mod regions;
mod rows;

use crate::Callees;
use crate::arrangement::Arrangement;
use crate::plan::Plan;
use crate::widen::Bindings;
use coprthr_abi::call::{GroupRow, Launch};
use coprthr_ir::{Access, Arith, Builder, Function, Map, Op, Query, Type, Value};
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
}
