//! LLVM's intrinsics, which its optimiser and clang's `__builtin_` functions both make.

use super::{Parts, Reader, Result, unsupported, wide};
use crate::llvm::Val;
use coprthr_abi::call::{CYCLES_IMPORT, TRAP_IMPORT};
use coprthr_ir::{Arith, Array, Flags, Op, Type, Value};

/// Intrinsics that only inform the optimiser.
const NO_EFFECT: [&str; 9] = [
    "assume",
    "lifetime",
    "dbg",
    "experimental.noalias",
    "invariant",
    "prefetch",
    "donothing",
    "sideeffect",
    "stackrestore",
];
/// Intrinsics that are calls to the C library's function of the same name.
const C_MATHS: &str =
    "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow ldexp";
/// As `FLT_ROUNDS` says it.
const TO_NEAREST: i64 = 1;

impl Reader<'_> {
    pub(super) fn intrinsic(&mut self, name: &str, call: Val) -> Result<Parts> {
        if NO_EFFECT.iter().any(|start| name.starts_with(start)) {
            return Ok(vec![]);
        }
        let arguments = call.arguments();
        let words: Vec<&str> = name.split('.').collect();
        let flags = Flags { fast: call.allows_reassociation(), ..Flags::default() };
        let (arith, operands) = match words[..] {
            ["expect" | "annotation" | "canonicalize" | "arithmetic", ..] => {
                return self.parts(arguments[0]);
            }
            ["trap" | "debugtrap" | "ubsantrap"] => {
                return Ok(vec![self.call_for_effect(TRAP_IMPORT, Type::VOID, &[])]);
            }
            ["readcyclecounter" | "readsteadycounter"] => {
                return Ok(vec![self.call_for_effect(CYCLES_IMPORT, Type::I64, &[])]);
            }
            // Arrays of constant length are all that is left, and they live as long as the call.
            ["stacksave", ..] => return Ok(vec![self.out.constant(Type::PTR, 0)]),
            ["get", "rounding"] => return Ok(vec![self.out.constant(Type::I32, TO_NEAREST)]),
            ["ptrmask", ..] => {
                return self.each_component(&arguments, |this, args| {
                    let bits = this.out.to_bits(args[0]);
                    let masked = this.out.pure(Arith::And, &[bits, args[1]]);
                    this.out.from_bits(masked, Type::PTR)
                });
            }
            ["lround" | "llround", ..] => return self.round_to_integer(Arith::Round, call),
            ["lrint" | "llrint", ..] => return self.round_to_integer(Arith::Rint, call),
            ["minimum" | "maximum" | "minimumnum" | "maximumnum", ..] => {
                return self.on_floats(call, &arguments, |this, args| this.extreme(words[0], args));
            }
            ["powi", ..] => return self.on_floats(call, &arguments, Self::whole_power),
            ["frexp", ..] if !arguments[0].ty().is_half() => return self.frexp(arguments[0]),
            ["modf", ..] if !arguments[0].ty().is_half() => return self.modf(arguments[0]),
            ["sincos", ..] if !arguments[0].ty().is_half() => {
                let x = self.single(arguments[0])?;
                return Ok(["sin", "cos"].map(|function| self.call_maths(function, &[x])).into());
            }
            ["memcpy" | "memmove" | "memset", ..] => {
                return self.block_operation(words[0], call).map(|()| vec![]);
            }
            ["is", "fpclass", ..] => {
                return self.each_component(&arguments[..1], |this, args| {
                    this.is_class(args[0], arguments[1].as_int().unwrap_or(0))
                });
            }
            [operation, "with", "overflow", ..] => {
                return self.with_overflow(operation, &arguments);
            }
            ["scmp", ..] => return self.three_way(Arith::SLt, call),
            ["ucmp", ..] => return self.three_way(Arith::ULt, call),
            ["vector", "reduce", operation, ..]
                if let Some(arith) = Arith::from_name(match operation {
                    "fmin" => "minnum",
                    "fmax" => "maxnum",
                    same => same,
                }) && let &[vector] = &arguments[..]
                    && !vector.ty().is_half() =>
            {
                let components = self.parts(vector)?.into_iter();
                let combine = |left, right| self.out.pure(arith, &[left, right]);
                return Ok(Vec::from_iter(components.reduce(combine)));
            }
            [function, ..] if C_MATHS.split(' ').any(|known| known == function) => {
                return self
                    .on_floats(call, &arguments, |this, args| this.call_maths(function, args));
            }
            ["fabs", ..] if call.ty().is_half() => {
                return self.each_component(&arguments, |this, args| {
                    this.out.with_constant(Arith::And, args[0], 0x7fff)
                });
            }
            [operation, "sat", ..] => (Arith::from_name(&format!("{operation}_sat")), 2),
            ["trunc", ..] => (Some(Arith::FTrunc), 1),
            ["nearbyint" | "roundeven", ..] => (Some(Arith::Rint), 1),
            // Their second argument only says where the result may be poison.
            ["abs" | "ctlz" | "cttz", ..] => (Arith::from_name(words[0]), 1),
            _ => (Arith::from_name(words[0]), arguments.len()),
        };
        let arith = arith.ok_or_else(|| unsupported(call))?;
        self.on_floats(call, &arguments[..operands], |this, args| {
            this.out.emit(Op::Pure(arith, flags), this.out.ty(args[0]), args)
        })
    }

    fn round_to_integer(&mut self, rounding: Arith, call: Val) -> Result<Parts> {
        let result = self.scalar(call.ty().scalar())?;
        self.on_floats(call, &call.arguments(), |this, args| {
            let whole = this.out.pure(rounding, args);
            wide::convert(&mut this.out, Arith::FloatToSInt, whole, result)
                .unwrap_or_else(|| this.out.cast(Arith::FloatToSInt, whole, result))
        })
    }

    /// Unlike `fmin` and `fmax`, these take -0 to be below 0. Those without `num` pass a NaN on.
    fn extreme(&mut self, name: &str, args: &[Value]) -> Value {
        let out = &mut self.out;
        let (usual, of_signs) = if name.starts_with("min") {
            (Arith::FMin, Arith::Or)
        } else {
            (Arith::FMax, Arith::And)
        };
        let bits = [args[0], args[1]].map(|value| out.to_bits(value));
        let tie = out.pure(of_signs, &bits);
        let tie = out.from_bits(tie, out.ty(args[0]));
        let [is_tie, is_ordered, chosen, nan] =
            [Arith::FEq, Arith::FOrdered, usual, Arith::FAdd].map(|arith| out.pure(arith, args));
        let number = out.pure(Arith::Select, &[is_tie, tie, chosen]);
        let unordered = if name.ends_with("num") { chosen } else { nan };
        out.pure(Arith::Select, &[is_ordered, number, unordered])
    }

    /// In doubles, which hold every exponent exactly.
    fn whole_power(&mut self, args: &[Value]) -> Value {
        let is_single = self.out.ty(args[0]) == Type::F32;
        let base = if is_single { self.out.cast(Arith::FExt, args[0], Type::F64) } else { args[0] };
        let exponent = self.out.cast(Arith::SIntToFloat, args[1], Type::F64);
        let power = self.call_maths("pow", &[base, exponent]);
        if is_single { self.out.cast(Arith::FNarrow, power, Type::F32) } else { power }
    }

    fn frexp(&mut self, x: Val) -> Result<Parts> {
        let (x, exponent) =
            (self.single(x)?, self.out.func.add_array(Array { bytes: 4, align: 4 }));
        let fraction = self.call_maths("frexp", &[x, exponent]);
        Ok(vec![fraction, self.out.load(Type::I32, exponent)])
    }

    fn modf(&mut self, x: Val) -> Result<Parts> {
        let (x, whole) = (self.single(x)?, self.out.func.add_array(Array { bytes: 8, align: 8 }));
        let fraction = self.call_maths("modf", &[x, whole]);
        Ok(vec![fraction, self.out.load(self.out.ty(x), whole)])
    }

    fn three_way(&mut self, less: Arith, call: Val) -> Result<Parts> {
        let result = self.scalar(call.ty().scalar())?;
        self.each_component(&call.arguments(), |this, args| {
            let [above, below] = [[args[1], args[0]], [args[0], args[1]]].map(|sides| {
                let holds = this.out.pure(less, &sides);
                this.out.cast(Arith::ZExt, holds, result)
            });
            this.out.pure(Arith::Sub, &[above, below])
        })
    }

    /// The results, and then whether each overflowed.
    fn with_overflow(&mut self, operation: &str, arguments: &[Val]) -> Result<Parts> {
        let (sign, name) = operation.split_at(1);
        let arith = Arith::from_name(name).expect("LLVM has only add, sub and mul with overflow");
        let extend = if sign == "s" { Arith::SExt } else { Arith::ZExt };
        let results = self.each_component(arguments, |this, args| this.out.pure(arith, args))?;
        let overflows = self.each_component(arguments, |this, args| {
            let result = this.out.pure(arith, args);
            match (sign, arith) {
                ("u", Arith::Add) => return this.out.pure(Arith::ULt, &[result, args[0]]),
                ("u", Arith::Sub) => return this.out.pure(Arith::ULt, args),
                _ => {}
            }
            let double = Type::int(2 * this.out.func.bits(this.out.ty(result)));
            let [left, right, wrapped] =
                [args[0], args[1], result].map(|value| this.out.cast(extend, value, double));
            let exact = this.out.pure(arith, &[left, right]);
            this.out.pure(Arith::Ne, &[exact, wrapped])
        })?;
        Ok([results, overflows].concat())
    }

    /// `classes` has LLVM's bits: signalling and quiet NaN, then from negative to positive infinity.
    fn is_class(&mut self, value: Value, classes: u64) -> Value {
        let bits = self.out.to_bits(value);
        let width = self.out.func.bits(self.out.ty(bits));
        let fraction = [10, 23, 52][width.ilog2() as usize - 4];
        let (sign, normal) = (1u64 << (width - 1), 1u64 << fraction);
        let (infinity, quiet) = (sign - normal, sign - normal / 2);
        // Each class is a range of the magnitude's bits.
        let sizes = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)];
        let nans = [(0, (infinity + 1, quiet)), (1, (quiet, sign))]
            .into_iter()
            .flat_map(|(bit, range)| [(bit, 0, range), (bit, sign, range)]);
        let numbers = sizes
            .into_iter()
            .enumerate()
            .flat_map(|(rank, range)| [(6 + rank, 0, range), (5 - rank, sign, range)]);
        let mut found = self.out.constant(Type::BOOL, 0);
        for (_, sign, (start, end)) in
            nans.chain(numbers).filter(|(bit, ..)| classes >> bit & 1 != 0)
        {
            let distance = self.out.with_constant(Arith::Sub, bits, (sign + start) as i64);
            let inside = self.out.with_constant(Arith::ULt, distance, (end - start) as i64);
            found = self.out.pure(Arith::Or, &[found, inside]);
        }
        found
    }
}
