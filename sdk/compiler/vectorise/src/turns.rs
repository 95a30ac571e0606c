//! Lets a sub-group wait for a later one of its group, though one core runs them all.
//!
//! The step of a region that polls memory is made a coroutine. After some polls it saves its live
//! values in a *frame* and gives way to the next step. The group then goes over its rows again,
//! until every step has ended. This is done to widened code, so masks are saved like any value,
//! and a sub-group stays in lock-step.

use crate::Callees;
use crate::analysis::shape::{Lanes, Shapes};
use crate::analysis::waiting::polled_values;
use crate::passes::states::stored_type;
use crate::passes::{PrivateLayout, barrier_blocks, end_blocks_at_barriers};
use crate::widen::{Bindings, copy_scalar, widen};
use coprthr_abi::call::SLOT_MULTIPLE;
use coprthr_ir::analysis::liveness::Liveness;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::passes::copy::Copier;
use coprthr_ir::passes::{canonicalise, promote_variables};
use coprthr_ir::{Arith, Array, Block, Builder, Exit, Function, Op, Type, Value, Variable};

/// Polls in one turn. Enough that a loop which only takes its next job seldom gives way.
const POLLS_PER_TURN: i64 = 64;
/// Of a frame, and of each value in it. The first is the number of the pause, or 0 at the end.
const ALIGN: u64 = 16;

/// Where a region's frames are in private memory. A step's is the storage of its first slots.
#[derive(Clone, Copy)]
pub struct Frames {
    offset: u64,
    pitch: u64,
}

/// One pass of a group over its rows.
#[derive(Clone, Copy)]
pub struct Round {
    pub frames: Frames,
    pub is_first: Value,
    /// Set by a step that gives way.
    pub needs_another: Variable,
}

/// A step, whose leaves are still those of its region. Its mask is parameter 0.
pub struct Resumable {
    step: Function,
    lanes: u8,
    order: Vec<Block>,
    pauses: Vec<Pause>,
    frame_bytes: u64,
}

/// The end of a block, where the step may give way.
struct Pause {
    block: Block,
    /// Each with its offset in the frame.
    live: Vec<(Value, u64)>,
}

impl Resumable {
    pub fn new(region: &Function, lanes: u8, callees: &Callees<'_>) -> Self {
        let mut step = lower(&with_pauses(region.clone()), lanes, callees);
        promote_variables(&mut step);
        end_blocks_at_barriers(&mut step);
        canonicalise(&mut step);
        let structure = Structure::new(&step).expect("widening keeps loops reducible");
        let (liveness, mut frame_bytes) = (Liveness::new(&step, &structure), ALIGN);
        let pause = |block: Block| {
            let mut end = ALIGN;
            let place = |value: Value| {
                let bytes = step.bytes(stored_type(&step, step[value].ty.element()));
                let next = end + u64::from(bytes) * u64::from(step[value].ty.lanes);
                (value, std::mem::replace(&mut end, next.next_multiple_of(ALIGN)))
            };
            let live = liveness.at_end(&step, block).into_iter().map(place).collect();
            frame_bytes = frame_bytes.max(end);
            Pause { block, live }
        };
        let pauses = barrier_blocks(&step).into_iter().map(pause).collect();
        Self { step, lanes, order: structure.cfg.order, pauses, frame_bytes }
    }

    pub fn frames(&self, layout: &mut PrivateLayout) -> Frames {
        // A group's last step may have no more slots than this.
        let slots = usize::from(self.lanes).min(SLOT_MULTIPLE) as u64;
        let pitch = self.frame_bytes.div_ceil(slots).next_multiple_of(ALIGN);
        Frames { offset: layout.reserve(Array { bytes: pitch, align: ALIGN as u32 }), pitch }
    }

    /// One turn, at `out`'s position. `place` is that of the first work-item, as
    /// [`PrivateLayout::address_at`] takes it.
    pub fn emit(
        &self,
        out: &mut Builder,
        bindings: &Bindings,
        mask: Value,
        place: [Value; 3],
        round: Round,
    ) {
        let frame = PrivateLayout::address_at(out, place, round.frames.offset, round.frames.pitch);
        let (step, mut copier) = (&self.step, self.copier(out, bindings, mask));
        let polls = out.constant(Type::I32, POLLS_PER_TURN);
        let (polls_left, done) = (out.variable(polls), out.func.add_block());
        let end_turn = |out: &mut Builder, pause: i64| {
            let pause = out.constant(Type::I32, pause);
            out.store(frame, pause);
            out.finish_block(Exit::Jump(done));
        };
        self.resume(out, &mut copier, frame, round.is_first, done);
        for &block in &self.order {
            copier.body(out, block, |out, value, args| match step[value].op {
                Op::Barrier => out.constant(Type::VOID, 0),
                Op::Publish(number) => {
                    bindings.publish(out, number, args[0]);
                    args[0]
                }
                op => out.emit(op, step[value].ty, args),
            });
            if let Some((number, pause)) = (1..).zip(&self.pauses).find(|it| it.1.block == block) {
                let left = out.get(polls_left);
                let left = out.with_constant(Arith::Sub, left, 1);
                out.set(polls_left, left);
                let goes_on = out.with_constant(Arith::Ne, left, 0);
                let goes_on = out.pure(Arith::Likely, &[goes_on]);
                let targets = [copier.block(out, self.after(pause)), out.func.add_block()];
                out.finish_block(Exit::Branch(goes_on, targets));
                out.switch_to(targets[1]);
                self.save(out, &copier, pause, frame);
                out.set_constant(round.needs_another, 1);
                end_turn(out, number);
            } else if let Exit::Return(_) = step[block].exit {
                end_turn(out, 0);
            } else {
                copier.exit(out, block);
            }
        }
        out.switch_to(done);
    }

    fn copier(&self, out: &mut Builder, bindings: &Bindings, mask: Value) -> Copier<'_> {
        let mut copier = Copier::new(&self.step);
        for (value, inst) in (0..).map(Value).zip(&self.step.insts) {
            let bound = match inst.op {
                Op::Param(_) => Some(mask),
                Op::Array(number) => Some(out.func.add_array(self.step.arrays[number as usize])),
                op => bindings.leaves.get(&(op, inst.ty)).copied(),
            };
            copier.values.extend(bound.map(|bound| (value, bound)));
        }
        for &(value, _) in self.pauses.iter().flat_map(|pause| &pause.live) {
            let variable = || out.func.add_variable(self.step[value].ty);
            copier.carried.entry(value).or_insert_with(variable);
        }
        copier
    }

    fn after(&self, pause: &Pause) -> Block {
        self.step[pause.block].exit.targets()[0]
    }

    fn save(&self, out: &mut Builder, copier: &Copier<'_>, pause: &Pause, frame: Value) {
        for &(value, offset) in &pause.live {
            let (copy, address) = (copier.value(out, value), out.offset(frame, offset as i64));
            let stored = stored_type(&self.step, self.step[value].ty.element());
            let copy = out.cast(Arith::ZExt, copy, stored);
            out.store(address, copy);
        }
    }

    /// Goes to the start, to where the step gave way, or to `done` if it has ended.
    fn resume(
        &self,
        out: &mut Builder,
        copier: &mut Copier<'_>,
        frame: Value,
        is_first: Value,
        done: Block,
    ) {
        let targets = [copier.block(out, Function::ENTRY), out.func.add_block()];
        let is_first = out.pure(Arith::Likely, &[is_first]);
        out.finish_block(Exit::Branch(is_first, targets));
        out.switch_to(targets[1]);
        let stopped_at = out.load(Type::I32, frame);
        for (number, pause) in (1..).zip(&self.pauses) {
            let is_here = out.with_constant(Arith::Eq, stopped_at, number);
            let elsewhere = out.func.add_block();
            out.continue_if(is_here, elsewhere);
            for &(value, offset) in &pause.live {
                let (ty, address) = (self.step[value].ty, out.offset(frame, offset as i64));
                let stored = stored_type(&self.step, ty.element()).with_lanes(ty.lanes);
                let loaded = out.load(stored, address);
                let loaded = out.cast(Arith::Trunc, loaded, ty);
                out.set(copier.carried[&value], loaded);
            }
            let next = copier.block(out, self.after(pause));
            out.finish_block(Exit::Jump(next));
            out.switch_to(elsewhere);
        }
        out.finish_block(Exit::Jump(done));
    }
}

/// A region has no barriers, so they can mark the pauses: one after each poll.
fn with_pauses(region: Function) -> Function {
    let polls = polled_values(&region);
    let mut out = Builder::new(region);
    for block in out.func.block_ids() {
        out.rewrite(block, |out, value| {
            out.keep(value);
            if polls.contains(&value) {
                out.emit(Op::Barrier, Type::VOID, &[]);
            }
        });
    }
    out.func
}

fn lower(region: &Function, lanes: u8, callees: &Callees<'_>) -> Function {
    let mut out = Builder::new(Function::new(region.pointer_bits));
    let bindings = &mut Bindings::default();
    if lanes == 1 {
        copy_scalar(&mut out, region, callees, bindings);
    } else {
        let structure = Structure::new(region).expect("only reducible regions are widened");
        let shapes = Shapes::new(region, &structure, Lanes::Masked(lanes));
        let mask = out.func.leaf(Op::Param(0), Type::BOOL.with_lanes(lanes));
        let never_taken = out.func.add_block();
        widen(&mut out, &shapes, callees, bindings, mask, never_taken);
    }
    out.func
}
