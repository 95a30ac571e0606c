//! `OpGenericCastToPtrExplicit` gives null for a pointer into another space. That choice would hide
//! from the vectoriser that addresses are consecutive. Nothing may be accessed through null, so
//! accesses use a twin of the pointer that was cast without the check. LLVM removes the unused one.

use super::Body;
use crate::constants::Value;
use crate::error::Result;
use crate::operands::Operands;
use crate::types::Type;
use spirv::Op;

impl Body<'_> {
    /// The next operand, through which memory is accessed.
    pub(super) fn address(&mut self, operands: &mut Operands) -> Result<Value> {
        let id = operands.word()?;
        self.unchecked.get(&id).cloned().map_or_else(|| self.value(id), Ok)
    }

    /// Gives the current result a twin, if it is such a cast or is derived from one.
    pub(super) fn derive_unchecked(
        &mut self,
        op: Op,
        ty: &Type,
        mut operands: Operands,
    ) -> Result<()> {
        use Op::*;
        let has_twin = operands.0.first().is_some_and(|id| self.unchecked.contains_key(id));
        if ty.space().is_none() || !has_twin && op != GenericCastToPtrExplicit {
            return Ok(());
        }
        let base = self.address(&mut operands)?;
        let twin = match op {
            GenericCastToPtrExplicit
            | GenericCastToPtr
            | PtrCastToGeneric
            | Bitcast
            | CopyObject => self.reinterpret(&base, ty)?,
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
                let values = [vec![base], self.all(operands)?].concat();
                let (keyword, arguments) = self.module.element_address(op, &values)?;
                self.emit(ty, format_args!("{keyword} {arguments}"))
            }
            _ => return Ok(()),
        };
        self.unchecked.insert(self.result, Value { ty: ty.clone(), text: twin.text });
        Ok(())
    }
}
