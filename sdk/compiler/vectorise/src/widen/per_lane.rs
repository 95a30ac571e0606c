//! Operations that happen once for each active lane: atomics, volatile accesses and calls.

use super::Widener;
use super::values::Widened;
use crate::analysis::shape::Shape;
use coprthr_abi::version::MAX_LANES;
use coprthr_ir::{Arith, Array, Block, CrossLane, Op, Type, Value};

/// Room for the widest step of the widest type.
const LANE_BUFFER: Array = Array { bytes: MAX_LANES as u64 * 8, align: 64 };
/// Up to this many lanes, all active, get a copy of the operation each and no loop.
const MAX_UNROLLED_LANES: u8 = 16;
/// Lanes whose operands are read together. A load after a store may have to wait for its address.
const READ_AHEAD: usize = 8;

/// How one lane of an operand is obtained.
enum Source {
    Uniform(Value),
    Spilled(Value, Type),
    Extended(Arith, Type, Box<Source>),
    Indexed(Value, i64, Box<Source>),
}

impl Widener<'_> {
    pub(super) fn lane_by_lane(&mut self, value: Value, block: Block) -> Widened {
        let inst = &self.func[value];
        let operands = self.operands(value, block);
        let uniform: Option<Vec<Value>> =
            operands.iter().map(|operand| operand.as_uniform()).collect();
        let once = self.shapes.of(value) == Shape::Uniform
            || matches!(inst.op, Op::Publish(_) | Op::Fence(_));
        if let Some(args) = uniform.filter(|_| once) {
            return Widened::strided(self.one_lane(value, &args), 0);
        }
        if let Op::Atomic(atomic, _) = inst.op
            && let (Some(address), Some(arith)) = (operands[0].as_uniform(), atomic.arith())
            && !inst.ty.is_float()
        {
            return self.folded_atomic(inst.op, arith, address, operands[1], block);
        }
        // Collecting results costs as much as a local atomic itself.
        let result = if self.used.contains(&value) { inst.ty } else { Type::VOID };
        let body = |this: &mut Self, args: &[Value]| this.one_lane(value, args);
        Widened::varying(self.each_active_lane(block, &operands, result, body))
    }

    fn one_lane(&mut self, value: Value, args: &[Value]) -> Value {
        match self.func[value].op {
            Op::Publish(number) => {
                self.bindings.publish(self.out, number, args[0]);
                args[0]
            }
            op => self.out.emit(op, self.func[value].ty, args),
        }
    }

    /// One atomic for all lanes; each gets the old value combined with the lanes before it.
    fn folded_atomic(
        &mut self,
        atomic: Op,
        arith: Arith,
        address: Value,
        operand: Widened,
        block: Block,
    ) -> Widened {
        let ty =
            self.out.ty(operand.first.or(operand.vector).expect("a value has some form")).element();
        let least_signed = i64::MIN >> (64 - self.func.bits(ty));
        let neutral = match arith {
            Arith::And | Arith::UMin => -1,
            Arith::SMin => !least_signed,
            Arith::SMax => least_signed,
            _ => 0,
        };
        let neutral = self.out.constant(ty, neutral);
        let running = self.out.variable(neutral);
        let before = self.each_active_lane(block, &[operand], ty, |this, args| {
            let before = this.out.get(running);
            let combine = if arith == Arith::Sub { Arith::Add } else { arith };
            let after = this.out.pure(combine, &[before, args[0]]);
            this.out.set(running, after);
            before
        });
        let total = self.out.get(running);
        let old = self.out.emit(atomic, ty, &[address, total]);
        let old = self.out.splat(old, self.lanes);
        Widened::varying(self.out.pure(arith, &[old, before]))
    }

    /// Runs `body` for the active lanes, in order. Returns the results as one vector.
    fn each_active_lane(
        &mut self,
        block: Block,
        operands: &[Widened],
        result: Type,
        mut body: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let source = |(number, &operand)| self.lane_source(number, operand);
        let sources: Vec<Source> = operands.iter().enumerate().map(source).collect();
        let results = self.lane_buffer(operands.len());
        let read = |this: &mut Self, lane: Value| -> Vec<Value> {
            sources.iter().map(|source| this.read_lane(source, lane)).collect()
        };
        let mut one = |this: &mut Self, lane: Value, args: &[Value]| {
            let value = body(this, args);
            if result != Type::VOID {
                let address = this.out.index(results, lane, this.func.bytes(result).into());
                this.spill(address, value);
            }
        };
        if self.shapes.is_full(block) && self.lanes <= MAX_UNROLLED_LANES {
            let lanes: Vec<Value> =
                (0..self.lanes).map(|lane| self.out.size(lane.into())).collect();
            for batch in lanes.chunks(READ_AHEAD) {
                let args: Vec<_> = batch.iter().map(|&lane| read(self, lane)).collect();
                batch.iter().zip(&args).for_each(|(&lane, args)| one(self, lane, args));
            }
        } else {
            self.loop_over_lanes(self.mask(block), |this, lane| {
                let args = read(this, lane);
                one(this, lane, &args)
            });
        }
        if result == Type::VOID {
            self.out.constant(result, 0)
        } else {
            self.reload(results, result.with_lanes(self.lanes))
        }
    }

    /// Spills what an operand was extended or indexed from, since scalar code does both for free.
    fn lane_source(&mut self, number: usize, operand: Widened) -> Source {
        if let Some(value) = operand.as_uniform() {
            return Source::Uniform(value);
        }
        let vector = self.vector(operand);
        let inst = self.out.func[vector].clone();
        match inst.op {
            Op::Pure(extend @ (Arith::ZExt | Arith::SExt), _) => {
                let narrow = self.lane_source(number, Widened::varying(inst.args[0]));
                Source::Extended(extend, inst.ty.element(), Box::new(narrow))
            }
            Op::Index(scale) if let Some(base) = self.splatted(inst.args[0]) => {
                let index = self.lane_source(number, Widened::varying(inst.args[1]));
                Source::Indexed(base, scale, Box::new(index))
            }
            _ => {
                let buffer = self.lane_buffer(number);
                self.spill(buffer, vector);
                Source::Spilled(buffer, inst.ty.element())
            }
        }
    }

    fn splatted(&self, vector: Value) -> Option<Value> {
        let inst = &self.out.func[vector];
        (inst.op == Op::CrossLane(CrossLane::Splat)).then(|| inst.args[0])
    }

    fn read_lane(&mut self, source: &Source, lane: Value) -> Value {
        match *source {
            Source::Uniform(value) => value,
            Source::Spilled(buffer, ty) => {
                let address = self.out.index(buffer, lane, self.func.bytes(ty).into());
                self.reload(address, ty)
            }
            Source::Extended(extend, ty, ref narrow) => {
                let narrow = self.read_lane(narrow, lane);
                self.out.cast(extend, narrow, ty)
            }
            Source::Indexed(base, scale, ref index) => {
                let index = self.read_lane(index, lane);
                self.out.index(base, index, scale)
            }
        }
    }

    fn loop_over_lanes(&mut self, mask: Value, body: impl FnOnce(&mut Self, Value)) {
        let active =
            self.out.emit(Op::CrossLane(CrossLane::Bits), Type::int(self.lanes.into()), &[mask]);
        let active = self.out.resize(Arith::ZExt, active, Type::int(u32::from(self.lanes).max(32)));
        let remaining = self.out.variable(active);
        let header = self.out.enter_new_block();
        let left = self.out.get(remaining);
        let lane = self.out.pure(Arith::TrailingZeros, &[left]);
        let lane = self.out.resize(Arith::ZExt, lane, self.out.func.size_type());
        body(self, lane);
        let below = self.out.with_constant(Arith::Sub, left, 1);
        let left = self.out.pure(Arith::And, &[left, below]);
        self.out.set(remaining, left);
        let done = self.out.with_constant(Arith::Eq, left, 0);
        self.out.continue_if(done, header);
    }

    fn spill(&mut self, address: Value, value: Value) {
        let stored = if self.out.ty(value).is_bool() {
            self.out.cast(Arith::ZExt, value, Type::I8)
        } else {
            value
        };
        self.out.store(address, stored);
    }

    fn reload(&mut self, address: Value, ty: Type) -> Value {
        let loaded =
            self.out.load(if ty.is_bool() { Type::I8.with_lanes(ty.lanes) } else { ty }, address);
        self.out.cast(Arith::Trunc, loaded, ty)
    }

    fn lane_buffer(&mut self, number: usize) -> Value {
        while self.bindings.lane_buffers.len() <= number {
            self.bindings.lane_buffers.push(self.out.func.add_array(LANE_BUFFER));
        }
        self.bindings.lane_buffers[number]
    }
}
