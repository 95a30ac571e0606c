//! Pure operations. None may trap or give poison, since inactive lanes run them on anything,
//! and a guard such as `x < INT_MAX && x + 1 > y` no longer keeps its second half from running.

use super::{Emitter, element_type};
use crate::llvm::{IntPredicate, Opcode, RealPredicate, Ty, Val};
use crate::opcodes::{BINARY, UNARY, to_llvm};
use coprthr_abi::target::{Arch, Simd};
use coprthr_ir::{Arith, Flags, Inst, Scalar};

/// `_MM_FROUND_CUR_DIRECTION`
const CURRENT_ROUNDING: u64 = 4;

impl Emitter<'_> {
    pub(super) fn arithmetic(&self, inst: &Inst, arith: Arith, flags: Flags, parts: &[Val]) -> Val {
        // These work on masks in either form.
        let as_stored = |at: usize| {
            matches!(arith, Arith::And | Arith::Or | Arith::Xor)
                || (arith == Arith::Select && at > 0)
        };
        let operand = |(at, &part): (usize, &Val)| {
            if as_stored(at) { part } else { self.unpack(self.func[inst.args[at]].ty, part) }
        };
        let args: Vec<Val> = parts.iter().enumerate().map(operand).collect();
        let result = self.operation(inst, arith, &args);
        let result = if flags.fast { result.relax() } else { result };
        if as_stored(1) { result } else { self.pack(inst.ty, result) }
    }

    pub(super) fn combine(&self, arith: Arith, left: Val, right: Val) -> Val {
        match to_llvm(&BINARY, arith) {
            Some(opcode) => self.out.binary(opcode, left, right),
            None => self.out.intrinsic(arith.name(), &[left.ty()], &[left, right]),
        }
    }

    fn operation(&self, inst: &Inst, arith: Arith, args: &[Val]) -> Val {
        use Arith::*;
        let out = &self.out;
        let cast = |opcode| out.cast(opcode, args[0], element_type(inst.ty.scalar));
        let ints = |predicate| out.compare(predicate, args[0], args[1]);
        let floats = |predicate| out.compare_floats(predicate, args[0], args[1]);
        let intrinsic = |name: &str, extra: &[Val]| {
            out.intrinsic(name, &[args[0].ty()], &[args, extra].concat())
        };
        let rounding = || Ty::int(32).constant(CURRENT_ROUNDING);
        let divisor = || self.func.as_int(inst.args[1]);
        match arith {
            UDiv | SDiv | URem | SRem
                if divisor().is_none_or(|divisor| divisor == 0 || divisor == -1) =>
            {
                self.divide(arith, args[0], args[1])
            }
            Shl | LShr | AShr if !args[1].is_constant() => {
                out.freeze(self.combine(arith, args[0], args[1]))
            }
            _ if to_llvm(&BINARY, arith).is_some() => self.combine(arith, args[0], args[1]),
            Rsqrt => {
                let is_single = inst.ty.scalar == Scalar::F32;
                let one = if is_single { 1f32.to_bits().into() } else { 1f64.to_bits() };
                out.binary(Opcode::LLVMFDiv, args[0].ty().constant(one), intrinsic("sqrt", &[]))
            }
            _ if let Some(signs) = arith.dot_signs() => self.dot_bytes(args, signs),
            RsqrtEstimate => self.on_whole_registers("rsqrt14", args, &[]),
            Scale => self.on_whole_registers("mask.scalef", args, &[rounding()]),
            FNeg => out.negate_float(args[0]),
            Select => out.select(args[0], args[1], args[2]),
            Likely => intrinsic("expect", &[Ty::int(1).constant(1)]),
            Eq => ints(IntPredicate::LLVMIntEQ),
            Ne => ints(IntPredicate::LLVMIntNE),
            SLt => ints(IntPredicate::LLVMIntSLT),
            SLe => ints(IntPredicate::LLVMIntSLE),
            ULt => ints(IntPredicate::LLVMIntULT),
            ULe => ints(IntPredicate::LLVMIntULE),
            FEq => floats(RealPredicate::LLVMRealOEQ),
            FNe => floats(RealPredicate::LLVMRealONE),
            FLt => floats(RealPredicate::LLVMRealOLT),
            FLe => floats(RealPredicate::LLVMRealOLE),
            FOrdered => floats(RealPredicate::LLVMRealORD),
            Bitcast => cast(Opcode::LLVMBitCast),
            PtrToInt => cast(Opcode::LLVMPtrToInt),
            IntToPtr => cast(Opcode::LLVMIntToPtr),
            FloatToSInt => out.freeze(cast(Opcode::LLVMFPToSI)),
            FloatToUInt => out.freeze(cast(Opcode::LLVMFPToUI)),
            _ if let Some(opcode) = to_llvm(&UNARY, arith) => cast(opcode),
            HalfToFloat => self.half_to_float(args[0]),
            FloatToHalf => self.float_to_half(args[0]),
            Abs | LeadingZeros | TrailingZeros => intrinsic(arith.name(), &[Ty::int(1).zero()]),
            FTrunc => intrinsic("trunc", &[]),
            _ => intrinsic(&arith.name().replace('_', "."), &[]),
        }
    }

    pub(super) fn index(&self, pointer: Val, index: Val, scale: i64) -> Val {
        match scale as u64 {
            bytes @ (1 | 2 | 4 | 8) => self.out.index(Ty::int(8).array(bytes), pointer, index),
            bytes => {
                self.out.index(Ty::int(8), pointer, self.out.by(Opcode::LLVMMul, index, bytes))
            }
        }
    }

    fn divide(&self, arith: Arith, dividend: Val, divisor: Val) -> Val {
        use Opcode::*;
        let (out, ty) = (&self.out, dividend.ty());
        let (bits, signed) = (ty.scalar().int_bits(), matches!(arith, Arith::SDiv | Arith::SRem));
        if ty.is_vector() && bits <= 32 {
            // No CPU divides integer vectors, but a float with enough digits truncates exactly.
            let float = if bits <= 16 { Ty::float() } else { Ty::double() };
            let (to_float, to_int) =
                if signed { (LLVMSIToFP, LLVMFPToSI) } else { (LLVMUIToFP, LLVMFPToUI) };
            let [left, right] = [dividend, divisor].map(|value| out.cast(to_float, value, float));
            let ratio = out.binary(LLVMFDiv, left, right);
            let quotient = out.freeze(out.cast(to_int, ratio, ty.scalar()));
            let is_quotient = matches!(arith, Arith::SDiv | Arith::UDiv);
            return if is_quotient {
                quotient
            } else {
                out.binary(LLVMSub, dividend, out.binary(LLVMMul, quotient, divisor))
            };
        }
        let (dividend, divisor, one) = (out.freeze(dividend), out.freeze(divisor), ty.constant(1));
        let equals = |left, right| out.compare(IntPredicate::LLVMIntEQ, left, right);
        let mut traps = equals(divisor, ty.zero());
        if signed {
            let least = out.by(LLVMShl, one, u64::from(bits) - 1);
            let minus_one = out.binary(LLVMSub, ty.zero(), one);
            let overflows =
                out.binary(LLVMAnd, equals(dividend, least), equals(divisor, minus_one));
            traps = out.binary(LLVMOr, traps, overflows);
        }
        self.combine(arith, dividend, out.select(traps, one, divisor))
    }

    /// An AVX-512 intrinsic, whose operands must each fill one register exactly.
    fn on_whole_registers(&self, name: &str, args: &[Val], settings: &[Val]) -> Val {
        let (out, ty) = (&self.out, args[0].ty());
        let (suffix, width) = if ty.scalar() == Ty::float() { ("ps", 16) } else { ("pd", 8) };
        let lanes = ty.width();
        let register = |first: u32| {
            let fill = |&arg: &Val| match lanes {
                1 => out.splat(arg, width),
                _ => out.shuffle(arg, arg, (first..first + width).map(|lane| lane % lanes)),
            };
            let unmasked = [ty.scalar().times(width).zero(), Ty::int(width).constant(u64::MAX)];
            let operands: Vec<Val> =
                args.iter().map(fill).chain(unmasked).chain(settings.iter().copied()).collect();
            out.intrinsic(&format!("x86.avx512.{name}.{suffix}.512"), &[], &operands)
        };
        let low = register(0);
        match lanes {
            1 => out.extract_lane(low, 0),
            _ => out.shuffle(low, if lanes > width { register(width) } else { low }, 0..lanes),
        }
    }

    fn converts_halves(&self) -> bool {
        self.unit.target.arch == Arch::Aarch64
            || matches!(self.unit.target.simd, Simd::Avx2 | Simd::Avx512 | Simd::KnightsLanding)
    }

    fn below(&self, value: Val, limit: u64) -> Val {
        self.out.compare(IntPredicate::LLVMIntULT, value, value.ty().constant(limit))
    }

    fn half_to_float(&self, half: Val) -> Val {
        use Opcode::*;
        let out = &self.out;
        if self.converts_halves() {
            return out.cast(LLVMFPExt, out.cast(LLVMBitCast, half, Ty::half()), Ty::float());
        }
        let bits = out.cast(LLVMZExt, half, Ty::int(32));
        let size = out.by(LLVMAnd, bits, 0x7fff);
        let shifted = out.by(LLVMShl, size, 13);
        let units = out.cast(LLVMSIToFP, size, Ty::float());
        let scaled = out.by(LLVMFMul, units, 2f32.powi(-24).to_bits().into());
        let is_subnormal = self.below(size, 0x400);
        let subnormal = out.cast(LLVMBitCast, scaled, Ty::int(32));
        let finite = out.select(is_subnormal, subnormal, out.by(LLVMAdd, shifted, 112 << 23));
        let magnitude =
            out.select(self.below(size, 0x7c00), finite, out.by(LLVMOr, shifted, 0x7f80_0000));
        let sign = out.by(LLVMShl, out.by(LLVMAnd, bits, 0x8000), 16);
        out.cast(LLVMBitCast, out.binary(LLVMOr, magnitude, sign), Ty::float())
    }

    /// To nearest, ties to even.
    fn float_to_half(&self, float: Val) -> Val {
        use Opcode::*;
        let out = &self.out;
        if self.converts_halves() {
            return out.cast(LLVMBitCast, out.cast(LLVMFPTrunc, float, Ty::half()), Ty::int(16));
        }
        let bits = out.cast(LLVMBitCast, float, Ty::int(32));
        let size = out.by(LLVMAnd, bits, 0x7fff_ffff);
        // Adding 0.5 makes the hardware round to a multiple of the least subnormal half.
        let one_half = u64::from(0.5f32.to_bits());
        let aligned = out.by(LLVMFAdd, out.cast(LLVMBitCast, size, Ty::float()), one_half);
        let subnormal = out.by(LLVMSub, out.cast(LLVMBitCast, aligned, Ty::int(32)), one_half);
        let odd = out.by(LLVMAnd, out.by(LLVMLShr, size, 13), 1);
        let rebiased = out.by(LLVMSub, size, (112 << 23) - 0xfff);
        let normal = out.by(LLVMLShr, out.binary(LLVMAdd, rebiased, odd), 13);
        let finite = out.select(self.below(size, 113 << 23), subnormal, normal);
        let [infinity, nan] = [0x7c00, 0x7e00].map(|half| size.ty().constant(half));
        let huge = out.select(self.below(size, 0x7f80_0001), infinity, nan);
        let magnitude = out.select(self.below(size, 143 << 23), finite, huge);
        let sign = out.by(LLVMAnd, out.by(LLVMLShr, bits, 16), 0x8000);
        out.cast(LLVMTrunc, out.binary(LLVMOr, magnitude, sign), Ty::int(16))
    }
}
