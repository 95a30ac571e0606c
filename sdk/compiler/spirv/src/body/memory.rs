//! Variables, loads, stores and copies.

use super::Body;
use super::calls::{Argument, signed, unsigned};
use crate::constants::Value;
use crate::error::{Result, invalid};
use crate::mangling::CType;
use crate::module::Item;
use crate::operands::Operands;
use crate::types::{BOOL, I32, Space, Type};
use spirv::{MemoryAccess, Op};
use std::fmt::Write;

#[derive(Clone, Copy, Default)]
struct Access {
    is_volatile: bool,
    align: Option<u32>,
}

impl Access {
    /// `None` if the instruction has no more operands.
    fn read(operands: &mut Operands) -> Result<Option<Self>> {
        let Some(mask) = operands.optional().map(MemoryAccess::from_bits_retain) else {
            return Ok(None);
        };
        let align = mask.contains(MemoryAccess::ALIGNED).then(|| operands.word()).transpose()?;
        let with_an_id = MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK;
        (mask & with_an_id).iter().try_for_each(|_| operands.word().map(drop))?;
        Ok(Some(Self {
            is_volatile: mask.contains(MemoryAccess::VOLATILE),
            align: align.filter(|&align| align != 0),
        }))
    }

    /// What stands before a load's or a store's operands, and what after them.
    fn words(self) -> (&'static str, String) {
        (
            if self.is_volatile { " volatile" } else { "" },
            self.align.map(|it| format!(", align {it}")).unwrap_or_default(),
        )
    }
}

impl Body<'_> {
    pub(super) fn memory(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Result<Value> {
        if op == Op::Variable {
            return self.variable(ty, operands);
        }
        let module = self.module;
        // Asked here, as in source, the answer can be simplified by the conditions that lead here.
        if op == Op::Load
            && let Some(Item::BuiltIn(which, pointer)) =
                operands.0.first().and_then(|id| module.items.get(id))
            && module.pointee(pointer)? == ty
        {
            return self.ask(*which, ty);
        }
        let pointer =
            if op == Op::Load { self.address(&mut operands) } else { self.next(&mut operands) }?;
        let pointee_bytes =
            || Ok::<_, crate::Error>(module.layout(module.pointee(&pointer.ty)?)?.bytes);
        match op {
            Op::Load => {
                let (volatile, align) = Access::read(&mut operands)?.unwrap_or_default().words();
                Ok(self.emit(ty, format_args!("load{volatile} {ty}, {pointer}{align}")))
            }
            Op::SizeOf => Ok(Value::new(ty, pointee_bytes()?)),
            Op::PtrDiff => {
                let (other, size) = (self.next(&mut operands)?, module.size_type());
                let (end, start) =
                    (self.reinterpret(&pointer, &size)?, self.reinterpret(&other, &size)?);
                let bytes = self.binary("sub", &end, &start);
                let elements = self.with_number("sdiv", &bytes, pointee_bytes()? as i64);
                self.resize(&elements, ty, true)
            }
            // The semantics for local and global memory are OpenCL C's flags for them, a byte higher.
            _ => {
                let pointer = self.generic(&pointer, CType::Basic("v"), "")?;
                let flags = self.built_in("get_fence", &I32, [pointer]);
                Ok(self.with_number("shl", &flags, 8))
            }
        }
    }

    pub(super) fn write_memory(&mut self, op: Op, mut operands: Operands) -> Result<()> {
        let (target, source) = (self.address(&mut operands)?, self.next(&mut operands)?);
        let size = self.module.size_type();
        let (bytes, usual_align) = match op {
            Op::Store => {
                let (volatile, align) = Access::read(&mut operands)?.unwrap_or_default().words();
                self.effect(format_args!("store{volatile} {source}, {target}{align}"));
                return Ok(());
            }
            Op::CopyMemory => {
                let layout = self.module.layout(self.module.pointee(&target.ty)?)?;
                (Value::new(&size, layout.bytes), layout.align as u32)
            }
            _ => {
                let bytes = self.next(&mut operands)?;
                (self.resize(&bytes, &size, false)?, 1)
            }
        };
        let to = Access::read(&mut operands)?.unwrap_or_default();
        let from = Access::read(&mut operands)?.unwrap_or(to);
        let (Some(to_space), Some(from_space)) = (target.ty.space(), source.ty.space()) else {
            return Err(invalid("a pointer was expected"));
        };
        let symbol = format!("@llvm.memcpy.p{}.p{}.{size}", to_space as u32, from_space as u32);
        self.output.declare(&symbol, || {
            format!("declare void {symbol}({}, {}, {size}, i1)", target.ty, source.ty)
        });
        let [target, source] =
            [(&target, to), (&source, from)].map(|(Value { ty, text }, access)| {
                format!("{ty} align {} {text}", access.align.unwrap_or(usual_align))
            });
        let is_volatile = Value::new(&BOOL, to.is_volatile || from.is_volatile);
        self.effect(format_args!("call void {symbol}({target}, {source}, {bytes}, {is_volatile})"));
        Ok(())
    }

    pub(super) fn async_copy(&mut self, event: &Type, mut operands: Operands) -> Result<Value> {
        let _scope = operands.word()?;
        let [target, source, count, stride, earlier] = &self.all(operands)?[..] else {
            return Err(invalid("a copy has five operands after its scope"));
        };
        let element = CType::of(self.module.pointee(&target.ty)?, true)?;
        let pointer = |value: &Value, qualifier| match value.ty.space() {
            Some(space @ (Space::Global | Space::Local)) => {
                Ok(Argument { value: value.clone(), ty: element.clone().pointer(space, qualifier) })
            }
            _ => Err(invalid("a copy must be between global and local memory")),
        };
        let size = self.module.size_type();
        let (count, stride) =
            (self.resize(count, &size, false)?, self.resize(stride, &size, false)?);
        let arguments = [
            pointer(target, "")?,
            pointer(source, "K")?,
            unsigned(&count)?,
            unsigned(&stride)?,
            signed(earlier)?,
        ];
        Ok(self.built_in("async_work_group_strided_copy", event, arguments))
    }

    pub(super) fn wait_for_copies(&mut self, mut operands: Operands) -> Result<()> {
        let _scope = operands.word()?;
        let (count, events) = (self.next(&mut operands)?, self.next(&mut operands)?);
        let arguments =
            [signed(&count)?, self.generic(&events, CType::of(&Type::Event, true)?, "")?];
        self.built_in("wait_group_events", &Type::Void, arguments);
        Ok(())
    }

    fn variable(&mut self, pointer: &Type, mut operands: Operands) -> Result<Value> {
        if Space::read(&mut operands)? != Space::Private {
            return Err(invalid("a function's variable must have the storage class Function"));
        }
        let (id, ty) = (self.result, self.module.pointee(pointer)?);
        let variable = Value::new(pointer, format!("%{}", self.module.unique_name(id)));
        _ = writeln!(
            self.prologue,
            "{} = alloca {ty}, align {}",
            variable.text,
            self.module.alignment(id, ty)?
        );
        if let Some(initial) = operands.optional() {
            let initial = self.value(initial)?;
            self.effect(format_args!(
                "store {initial}, {variable}, align {}",
                self.module.alignment(id, ty)?
            ));
        }
        Ok(variable)
    }
}
