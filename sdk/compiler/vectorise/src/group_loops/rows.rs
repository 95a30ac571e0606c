//! The loops over a group's work-items, around the steps of one region.

use super::Emitter;
use crate::analysis::ids::{is_id32, uses_sub_groups};
use crate::analysis::shape::{Lanes, Shapes};
use crate::plan::{Plan, SHORT_ROW};
use crate::turns::{Resumable, Round};
use crate::widen::{copy_scalar, widen};
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::{Arith, Block, Exit, Function, Op, Query, Type, Value, Variable};

/// The position along a row.
#[derive(Clone, Copy)]
struct Cursor {
    x: Variable,
    end: Value,
    first_slot: Value,
    /// If the steps take turns.
    round: Option<Round>,
}

impl Emitter<'_> {
    /// Runs a region for the whole group.
    pub(super) fn work_items(&mut self, number: usize) {
        let (region, plan) =
            (&self.entry.arrangement.regions[number].func, &self.entry.plans[number]);
        let Some(frames) = self.entry.arrangement.frames[number] else {
            return self.rows(region, plan, None);
        };
        let no = self.out.constant(Type::BOOL, 0);
        let needs_another = self.out.variable(no);
        let again = self.out.enter_new_block();
        let is_later = self.out.get(needs_another);
        let is_first = self.out.not(is_later);
        self.out.set(needs_another, no);
        self.rows(region, plan, Some(Round { frames, is_first, needs_another }));
        let goes_on = self.out.get(needs_another);
        let has_ended = self.out.not(goes_on);
        self.out.continue_if(has_ended, again);
    }

    fn rows(&mut self, region: &Function, plan: &Plan, round: Option<Round>) {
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
            round,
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
    fn bind_step(&mut self, region: &Function, cursor: Cursor, x: Value, step: Lanes) {
        for offset in (step.count()..step.width()).step_by(step.count().into()) {
            self.bind_part(region, cursor, x, offset, step.width());
            self.bindings.further_leaves.push(self.bindings.leaves.clone());
        }
        self.bind_part(region, cursor, x, 0, step.width());
    }

    /// Likewise for the part of it that starts `offset` work-items further.
    fn bind_part(&mut self, region: &Function, cursor: Cursor, x: Value, offset: u8, width: u8) {
        let x = self.out.with_constant(Arith::Add, x, offset.into());
        self.set_position(0, x);
        if let Some(size) = self.entry.arrangement.sub_group_size {
            let first = self.out.pure(Arith::Add, &[cursor.first_slot, x]);
            let id = self.out.with_constant(Arith::LShr, first, size.ilog2().into());
            let lane = self.out.size(0);
            self.answers.extend([((Query::SubGroupId, 0), id), ((Query::SubGroupLane, 0), lane)]);
        }
        let slot = if self.entry.arrangement.has_slot_per_item() {
            self.out.pure(Arith::Add, &[cursor.first_slot, x])
        } else {
            self.answers.insert((Query::Slots, 0), self.out.size(width.into()));
            self.out.size(offset.into())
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
        self.bind_step(region, cursor, x, Lanes::Full(1));
        if let Some(round) = cursor.round {
            let active = self.out.constant(Type::BOOL, 1);
            self.turn(region, active, round);
        } else {
            copy_scalar(&mut self.out, region, self.entry.callees, &mut self.bindings);
        }
        self.out.end_loop(items, one, cursor.end);
    }

    fn turn(&mut self, region: &Function, mask: Value, round: Round) {
        let place = [Query::PrivateMemory, Query::Slots, Query::Slot].map(|it| self.answer(it, 0));
        let step = Resumable::new(region, self.out.ty(mask).lanes, self.entry.callees);
        step.emit(&mut self.out, &self.bindings, mask, place, round);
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
            let mut width = self.out.size(step.width().into());
            let always_fits = !may_wrap
                && self.entry.arrangement.loops[0]
                    .is_some_and(|row| row.is_multiple_of(step.width().into()));
            let mask = if step.are_all_active() {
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
            self.bind_step(region, cursor, x, step);
            let no = self.out.constant(Type::BOOL, 0);
            let row_is_done = self.out.variable(no);
            // What is uniform in one sub-group says nothing of the next.
            self.bindings.row_is_done = Some(row_is_done).filter(|_| !uses_sub_groups(region));
            let has_side_exit = if let Some(round) = cursor.round {
                self.turn(region, mask, round);
                false
            } else {
                let (shapes, callees) = (Shapes::new(region, &structure, step), self.entry.callees);
                widen(&mut self.out, &shapes, callees, &mut self.bindings, mask, next_kind)
            };
            let done = self.out.get(row_is_done);
            let more = self.out.not(done);
            self.out.continue_if(more, finished);
            let after = self.out.pure(Arith::Add, &[x, width]);
            self.out.set(cursor.x, after);
            let repeats = number == 0 && step.are_all_active();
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
