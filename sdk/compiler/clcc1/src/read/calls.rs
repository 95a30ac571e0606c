//! Calls: the built-in library's hooks, `printf` and real functions.

use super::{Parts, Reader, Result};
use crate::ProgramError::Restricted;
use crate::assume::{IMAGE_FIELD, MAKE_SAMPLER, UNWRAP};
use crate::debug::STATEMENT;
use crate::helpers::is_helper;
use crate::llvm::Val;
use crate::polling::POLL;
use crate::prepare::{BARRIER, query_of};
use crate::sub_groups;
use coprthr_abi::call::{CYCLES_IMPORT, PAUSE_IMPORT, PRINTF_IMPORT};
use coprthr_builtins::source_name;
use coprthr_ir::{Arith, Array, Call, Op, Ordering, Query, Type, Value};

impl Reader<'_> {
    pub(super) fn call(&mut self, call: Val) -> Result<Parts> {
        if call.callee().is_assembly() {
            return self.assembly(call);
        }
        if is_helper(call.callee()) {
            return self.invoke(call);
        }
        let name =
            call.callee_name().filter(|_| call.callee().is_declaration()).unwrap_or_default();
        if let Some(intrinsic) = name.strip_prefix("llvm.") {
            return self.intrinsic(intrinsic, call);
        }
        if matches!(name.as_str(), BARRIER | "printf")
            && !self.is_kernel
            && !self.symbols.allows_host
        {
            return Err(Restricted("barriers and printf cannot be used here"));
        }
        if name == "printf" && self.is_kernel {
            return self.printf(call);
        }
        if let Some(result) = self.check_hook(&name, call)? {
            return Ok(vec![result]);
        }
        let args = self.singles(&call.arguments())?;
        let result = self.scalar(call.ty())?;
        Ok(vec![match name.as_str() {
            BARRIER if self.is_kernel => self.out.emit(Op::Barrier, Type::VOID, &[]),
            CYCLES_IMPORT => self.call_for_effect(CYCLES_IMPORT, result, &[]),
            STATEMENT => self.call_for_effect(STATEMENT, result, &args),
            POLL => {
                self.call_for_effect(PAUSE_IMPORT, result, &[]);
                self.out.emit(Op::Fence(Ordering::Relaxed), Type::VOID, &[])
            }
            // Images and samplers are opaque in OpenCL C, and plain addresses and bits to us.
            _ if source_name(&name) == UNWRAP => args[0],
            _ if source_name(&name) == IMAGE_FIELD => {
                let offset = self.out.resize(Arith::SExt, args[1], self.out.func.size_type());
                let address = self.out.index(args[0], offset, 1);
                self.out.load(result, address)
            }
            _ if let Some((query, dim)) = query_of(&name) => {
                self.out.func.leaf(Op::Query(query, dim), result)
            }
            _ if let Some(operation) = sub_groups::operation(&name) => {
                self.out.emit(Op::SubGroup(operation), result, &args)
            }
            "__coprthr_group_cell" => self.local_storage(call.callee(), 8, 8)?,
            _ if let Some(operation) = source_name(&name).strip_prefix("__coprthr_op_")
                && let Some(arith) = Arith::from_name(operation) =>
            {
                self.out.pure(arith, &args)
            }
            MAKE_SAMPLER => {
                let bits = self.out.resize(Arith::ZExt, args[0], self.out.func.size_type());
                self.out.from_bits(bits, Type::PTR)
            }
            _ if let Some(function) = name.strip_prefix("__coprthr_libm_") => {
                self.call_runtime(function, result, &args)
            }
            _ if (0..args.len() as u32).any(|index| call.passes_struct(index)) => {
                return Err(Restricted(
                    "a struct is passed by value to a function that cannot be inlined; pass a pointer",
                ));
            }
            _ => {
                let callee = self.single(call.callee())?;
                let variadic_after = call.called_type().variadic_after().map(|named| named as u8);
                self.out.call(Call { variadic_after, pure: false }, result, callee, &args)
            }
        }])
    }

    pub(super) fn call_runtime(&mut self, name: &str, result: Type, args: &[Value]) -> Value {
        let pure = args.iter().all(|&arg| self.out.ty(arg) != Type::PTR);
        self.call_import(name, Call { variadic_after: None, pure }, result, args)
    }

    /// As [`Self::call_runtime`], for a function that is more than its result.
    pub(super) fn call_for_effect(&mut self, name: &str, result: Type, args: &[Value]) -> Value {
        self.call_import(name, Call { variadic_after: None, pure: false }, result, args)
    }

    fn call_import(&mut self, name: &str, call: Call, result: Type, args: &[Value]) -> Value {
        let callee = self.out.func.leaf(Op::Symbol(self.symbols.runtime_import(name)), Type::PTR);
        self.out.call(call, result, callee, args)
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
}
