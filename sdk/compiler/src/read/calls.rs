//! Calls: LLVM's intrinsics, the built-in library's hooks, `printf` and real functions.

use super::{Parts, Reader, unsupported};
use crate::Result;
use crate::llvm::Val;
use crate::polling::POLL;
use crate::prepare::BARRIER;
use coprthr_abi::call::{PAUSE_IMPORT, PRINTF_IMPORT};
use coprthr_ssa::ir::{Arith, Array, Call, Flags, Op, Ordering, Query, Type, Value};

/// Intrinsics that only inform the optimiser. A trap is left out too: no kernel may end its host.
const NO_EFFECT: [&str; 8] = [
    "assume",
    "lifetime",
    "dbg",
    "experimental.noalias",
    "invariant",
    "prefetch",
    "donothing",
    "trap",
];
/// Intrinsics that are calls to the C library's function of the same name.
const C_MATHS: [&str; 11] =
    ["sin", "cos", "tan", "exp", "exp2", "exp10", "log", "log2", "log10", "pow", "ldexp"];

impl Reader<'_> {
    pub(super) fn call(&mut self, call: Val) -> Result<Parts> {
        let name =
            call.callee_name().filter(|_| call.callee().is_declaration()).unwrap_or_default();
        if let Some(intrinsic) = name.strip_prefix("llvm.") {
            return self.intrinsic(intrinsic, call);
        }
        if matches!(name.as_str(), BARRIER | "printf")
            && !self.is_kernel
            && !self.symbols.allows_host
        {
            return Err("barriers and printf cannot be used here".into());
        }
        if name == "printf" && self.is_kernel {
            return self.printf(call);
        }
        if let Some(result) = self.check_hook(&name, call)? {
            return Ok(vec![result]);
        }
        let args: Parts = call
            .arguments()
            .into_iter()
            .map(|argument| self.single(argument))
            .collect::<Result<_>>()?;
        let result = self.scalar(call.ty())?;
        Ok(vec![match name.as_str() {
            BARRIER if self.is_kernel => self.out.emit(Op::Barrier, Type::VOID, &[]),
            POLL => {
                self.polls = true;
                let pause = Op::Symbol(self.symbols.runtime_import(PAUSE_IMPORT));
                let pause = self.out.func.leaf(pause, Type::PTR);
                self.out.emit(
                    Op::Call(Call { variadic_after: None, pure: false }),
                    result,
                    &[pause],
                );
                self.out.emit(Op::Fence(Ordering::Relaxed), Type::VOID, &[])
            }
            // Images and samplers are opaque in OpenCL C, and plain addresses and bits to us.
            _ if crate::mangling::source_name(&name) == "__coprthr_unwrap" => args[0],
            "__coprthr_group_cell" => self.local_storage(call.callee(), 8, 8)?,
            _ if let Some(operation) =
                crate::mangling::source_name(&name).strip_prefix("__coprthr_op_")
                && let Some(arith) = Arith::from_name(operation) =>
            {
                self.out.pure(arith, &args)
            }
            "__translate_sampler_initializer" => {
                let bits = self.out.resize(Arith::ZExt, args[0], self.out.func.size_type());
                self.out.from_bits(bits, Type::PTR)
            }
            _ if let Some(function) = name.strip_prefix("__coprthr_libm_") => {
                self.call_runtime(function, result, &args)
            }
            _ if (0..args.len() as u32).any(|index| call.passes_struct(index)) => {
                return Err("a struct is passed by value to a function that cannot be inlined; pass a pointer".into());
            }
            _ => {
                let callee = self.single(call.callee())?;
                let variadic_after = call.called_type().variadic_after().map(|named| named as u8);
                self.out.emit(
                    Op::Call(Call { variadic_after, pure: false }),
                    result,
                    &[&[callee], &args[..]].concat(),
                )
            }
        }])
    }

    pub(super) fn call_runtime(&mut self, name: &str, result: Type, args: &[Value]) -> Value {
        let callee = self.out.func.leaf(Op::Symbol(self.symbols.runtime_import(name)), Type::PTR);
        let pure = args.iter().all(|&arg| self.out.ty(arg) != Type::PTR);
        self.out.emit(
            Op::Call(Call { variadic_after: None, pure }),
            result,
            &[&[callee], args].concat(),
        )
    }

    pub(super) fn call_maths(&mut self, name: &str, args: &[Value]) -> Value {
        let ty = self.out.ty(args[0]);
        self.call_runtime(&format!("{name}{}", if ty == Type::F32 { "f" } else { "" }), ty, args)
    }

    fn printf(&mut self, call: Val) -> Result<Parts> {
        let mut cells = vec![];
        for argument in call.arguments().into_iter().skip(1) {
            for mut part in self.parts(argument)? {
                if argument.ty().is_half() {
                    part = self.out.cast(Arith::HalfToFloat, part, Type::F32);
                }
                if self.out.ty(part) == Type::F32 {
                    part = self.out.cast(Arith::FExt, part, Type::F64);
                }
                let bits = self.out.to_bits(part);
                cells.push(self.out.resize(Arith::ZExt, bits, Type::I64));
            }
        }
        let array =
            self.out.func.add_array(Array { bytes: 8 * cells.len().max(1) as u64, align: 8 });
        for (number, &cell) in cells.iter().enumerate() {
            let address = self.out.offset(array, 8 * number as i64);
            self.out.store(address, cell);
        }
        let args = [
            self.query(Query::PrintfSink),
            self.single(call.operand(0))?,
            array,
            self.out.size(cells.len() as i64),
        ];
        Ok(vec![self.call_runtime(PRINTF_IMPORT, Type::I32, &args)])
    }

    fn intrinsic(&mut self, name: &str, call: Val) -> Result<Parts> {
        if NO_EFFECT.iter().any(|start| name.starts_with(start)) {
            return Ok(vec![]);
        }
        let arguments = call.arguments();
        let words: Vec<&str> = name.split('.').collect();
        let flags = Flags { fast: call.allows_reassociation(), ..Flags::default() };
        let (arith, operands) = match words[..] {
            ["expect", ..] => return self.parts(arguments[0]),
            ["memcpy" | "memmove" | "memset", ..] => {
                return self.block_operation(words[0], call).map(|()| vec![]);
            }
            ["is", "fpclass", ..] => {
                return self.each_lane(&arguments[..1], |this, args| {
                    this.is_class(args[0], arguments[1].as_int().unwrap_or(0))
                });
            }
            [operation, "with", "overflow", ..] => {
                return self.with_overflow(operation, &arguments);
            }
            ["scmp" | "ucmp", ..] => {
                return self
                    .three_way(if words[0] == "scmp" { Arith::SLt } else { Arith::ULt }, call);
            }
            ["vector", "reduce", operation, ..]
                if let (Some(arith), &[vector]) = (Arith::from_name(operation), &arguments[..]) =>
            {
                return Ok(self
                    .parts(vector)?
                    .into_iter()
                    .reduce(|left, right| self.out.pure(arith, &[left, right]))
                    .into_iter()
                    .collect());
            }
            [function, ..] if C_MATHS.contains(&function) => {
                return self
                    .on_floats(call, &arguments, |this, args| this.call_maths(function, args));
            }
            ["fabs", ..] if call.ty().is_half() => {
                return self.each_lane(&arguments, |this, args| {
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

    fn three_way(&mut self, less: Arith, call: Val) -> Result<Parts> {
        let result = self.scalar(call.ty().scalar())?;
        self.each_lane(&call.arguments(), |this, args| {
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
        let arith = Arith::from_name(name)
            .ok_or_else(|| format!("llvm.{operation}.with.overflow is unknown"))?;
        let extend = if sign == "s" { Arith::SExt } else { Arith::ZExt };
        let results = self.each_lane(arguments, |this, args| this.out.pure(arith, args))?;
        let overflows = self.each_lane(arguments, |this, args| {
            let (result, double) = (
                this.out.pure(arith, args),
                Type::int(2 * this.out.func.bits(this.out.ty(args[0]))),
            );
            if sign == "u" && arith != Arith::Mul {
                return this.out.pure(
                    Arith::ULt,
                    &if arith == Arith::Add { [result, args[0]] } else { [args[0], args[1]] },
                );
            }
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
