//! Arithmetic, comparisons and conversions.

use super::{Parts, Reader, Result, unsupported, wide};
use crate::llvm::{IntPredicate, Opcode, RealPredicate, Val};
use crate::opcodes::{BINARY, UNARY, from_llvm};
use coprthr_ir::{Arith, Flags, Op, Type, Value};

impl Reader<'_> {
    pub(super) fn arithmetic(&mut self, value: Val, opcode: Opcode) -> Result<Parts> {
        use Opcode::*;
        if opcode == LLVMBitCast {
            let (parts, types) = (self.parts(value.operand(0))?, self.scalars(value.ty())?);
            return Ok(self.repack(&parts, types[0].1, types.len()));
        }
        let (result, operands) = (self.scalar(value.ty().scalar())?, value.operands());
        if opcode == LLVMSelect || (opcode == LLVMFNeg && value.ty().is_half()) {
            return self.each_component(&operands, |this, args| match *args {
                [half] => this.out.with_constant(Arith::Xor, half, 0x8000),
                _ => this.select(args),
            });
        }
        let can_wrap = matches!(opcode, LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc)
            && !value.is_constant();
        let mut flags = Flags {
            nsw: can_wrap && value.has_nsw(),
            nuw: can_wrap && value.has_nuw(),
            fast: value.allows_reassociation(),
        };
        let arith = match opcode {
            LLVMICmp => {
                return self.each_component(&operands, |this, args| {
                    this.compare_ints(value.int_predicate(), args[0], args[1])
                });
            }
            LLVMFCmp => {
                return self.on_floats(value, &operands, |this, args| {
                    this.compare_floats(value.real_predicate(), args[0], args[1])
                });
            }
            LLVMFRem => {
                return self
                    .on_floats(value, &operands, |this, args| this.call_maths("fmod", args));
            }
            LLVMPtrToInt | LLVMIntToPtr => {
                return self
                    .each_component(&operands, |this, args| this.cast_address(args[0], result));
            }
            // Converting to and from half is all that these need, and `on_floats` does that.
            LLVMFPTrunc | LLVMFPExt
                if value.ty().is_half() || opcode == LLVMFPExt && result == Type::F32 =>
            {
                return self.on_floats(value, &operands, |_, args| args[0]);
            }
            LLVMOr if value.is_disjoint() => {
                flags = Flags { nsw: true, nuw: true, fast: false };
                Arith::Add
            }
            LLVMZExt if value.is_non_negative() => Arith::SExt,
            _ => from_llvm(&BINARY, opcode)
                .or(from_llvm(&UNARY, opcode))
                .ok_or_else(|| unsupported(value))?,
        };
        let computed = if value.ty().is_half() { Type::F32 } else { result };
        self.on_floats(value, &operands, |this, args| {
            wide::convert(&mut this.out, arith, args[0], computed)
                .unwrap_or_else(|| this.out.emit(Op::Pure(arith, flags), computed, args))
        })
    }

    /// A scalar operand goes with every component of the others.
    pub(super) fn each_component(
        &mut self,
        operands: &[Val],
        mut component: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Result<Parts> {
        let operands: Vec<Parts> =
            operands.iter().map(|&operand| self.parts(operand)).collect::<Result<_>>()?;
        let components = operands.iter().map(Vec::len).max().unwrap_or(1);
        let args = |at: usize| Vec::from_iter(operands.iter().map(|parts| parts[at % parts.len()]));
        Ok((0..components).map(|at| component(self, &args(at))).collect())
    }

    /// As [`Self::each_component`], but halves are computed as floats and rounded back.
    pub(super) fn on_floats(
        &mut self,
        result: Val,
        operands: &[Val],
        mut component: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Result<Parts> {
        self.each_component(operands, |this, args| {
            let widen = |(&arg, operand): (&Value, &Val)| {
                if operand.ty().is_half() {
                    this.out.cast(Arith::HalfToFloat, arg, Type::F32)
                } else {
                    arg
                }
            };
            let args: Parts = args.iter().zip(operands).map(widen).collect();
            let computed = component(this, &args);
            if result.ty().is_half() { this.round_to_half(computed) } else { computed }
        })
    }

    fn round_to_half(&mut self, value: Value) -> Value {
        let single = if self.out.ty(value) == Type::F64 { self.round_to_odd(value) } else { value };
        self.out.cast(Arith::FloatToHalf, single, Type::I16)
    }

    /// To a float whose last bit says whether anything was lost, so that rounding again is exact.
    fn round_to_odd(&mut self, double: Value) -> Value {
        let out = &mut self.out;
        let nearest = out.cast(Arith::FNarrow, double, Type::F32);
        let back = out.cast(Arith::FExt, nearest, Type::F64);
        let sizes = [double, back].map(|value| out.pure(Arith::FAbs, &[value]));
        let [too_large, inexact] = [Arith::FLt, Arith::FNe].map(|compare| {
            let holds = out.pure(compare, &sizes);
            out.cast(Arith::ZExt, holds, Type::I32)
        });
        let bits = out.to_bits(nearest);
        let truncated = out.pure(Arith::Sub, &[bits, too_large]);
        let odd = out.pure(Arith::Or, &[truncated, inexact]);
        out.from_bits(odd, Type::F32)
    }

    /// `a && b` and `a || b` arrive as selections, to stop poison, which our form does not have.
    fn select(&mut self, args: &[Value]) -> Value {
        let constant =
            |value: Value| self.out.func.as_int(value).filter(|_| self.out.ty(value).is_bool());
        match (constant(args[1]), constant(args[2])) {
            (_, Some(0)) => self.out.pure(Arith::And, &args[..2]),
            (Some(-1), _) => self.out.pure(Arith::Or, &[args[0], args[2]]),
            _ => self.out.pure(Arith::Select, args),
        }
    }

    fn cast_address(&mut self, value: Value, to: Type) -> Value {
        let bits = self.out.to_bits(value);
        let sized = self.out.resize(Arith::ZExt, bits, Type::int(self.out.func.bits(to)));
        self.out.from_bits(sized, to)
    }

    fn compare_ints(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        use IntPredicate::*;
        let arith = match predicate {
            LLVMIntEQ => Arith::Eq,
            LLVMIntNE => Arith::Ne,
            LLVMIntULT | LLVMIntUGT => Arith::ULt,
            LLVMIntULE | LLVMIntUGE => Arith::ULe,
            LLVMIntSLT | LLVMIntSGT => Arith::SLt,
            LLVMIntSLE | LLVMIntSGE => Arith::SLe,
        };
        let swapped = matches!(predicate, LLVMIntUGT | LLVMIntUGE | LLVMIntSGT | LLVMIntSGE);
        self.out.pure(arith, &if swapped { [right, left] } else { [left, right] })
    }

    fn compare_floats(&mut self, predicate: RealPredicate, left: Value, right: Value) -> Value {
        use RealPredicate::*;
        let (arith, args) = match predicate {
            LLVMRealPredicateFalse | LLVMRealPredicateTrue => {
                return self.out.constant(Type::BOOL, (predicate == LLVMRealPredicateTrue).into());
            }
            LLVMRealOEQ | LLVMRealUNE => (Arith::FEq, [left, right]),
            LLVMRealONE | LLVMRealUEQ => (Arith::FNe, [left, right]),
            LLVMRealOLT | LLVMRealUGE => (Arith::FLt, [left, right]),
            LLVMRealOLE | LLVMRealUGT => (Arith::FLe, [left, right]),
            LLVMRealOGT | LLVMRealULE => (Arith::FLt, [right, left]),
            LLVMRealOGE | LLVMRealULT => (Arith::FLe, [right, left]),
            LLVMRealORD | LLVMRealUNO => (Arith::FOrdered, [left, right]),
        };
        let ordered = self.out.pure(arith, &args);
        if predicate as u32 >= LLVMRealUNO as u32 { self.out.not(ordered) } else { ordered }
    }

    /// The same bits as `count` values of type `to`, lowest first.
    pub(super) fn repack(&mut self, parts: &[Value], to: Type, count: usize) -> Parts {
        if self.out.ty(parts[0]) == to {
            return parts.to_vec();
        }
        let from_bits = self.out.func.bits(self.out.ty(parts[0])) as usize;
        let to_bits = self.out.func.bits(to) as usize;
        let integer = Type::int(to_bits as u32);
        let mut piece = |start: usize| {
            let mut bits = self.out.constant(integer, 0);
            let overlapping = start / from_bits..(start + to_bits).div_ceil(from_bits);
            for (at, &part) in parts.iter().enumerate().filter(|(at, _)| overlapping.contains(at)) {
                let down = start.saturating_sub(at * from_bits) as i64;
                let up = (at * from_bits).saturating_sub(start) as i64;
                let whole = self.out.to_bits(part);
                let wanted = self.out.with_constant(Arith::LShr, whole, down);
                let sized = self.out.resize(Arith::ZExt, wanted, integer);
                let placed = self.out.with_constant(Arith::Shl, sized, up);
                bits = self.out.pure(Arith::Or, &[bits, placed]);
            }
            self.out.from_bits(bits, to)
        };
        (0..count).map(|number| piece(number * to_bits)).collect()
    }
}
