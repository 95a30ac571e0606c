//! Conversions between numbers, and between pointers.

use super::Body;
use super::calls::with_sign;
use crate::constants::Value;
use crate::error::{Result, invalid, unsupported};
use crate::types::{Space, Type};
use spirv::{Decoration, Op};
use std::cmp::Ordering;

/// What ends a built-in's name for an `FPRoundingMode`.
pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    let suffixes = ["_rte", "_rtz", "_rtp", "_rtn"];
    suffixes
        .get(mode as usize)
        .copied()
        .ok_or_else(|| invalid(format!("there is no rounding mode {mode}")))
}

impl Body<'_> {
    pub(super) fn convert(&mut self, op: Op, ty: &Type, from: &Value) -> Result<Value> {
        use Op::*;
        let (is_from_signed, is_to_signed) = match op {
            Bitcast | PtrCastToGeneric | GenericCastToPtr => return self.reinterpret(from, ty),
            ConvertPtrToU => return Ok(self.cast("ptrtoint", from, ty)),
            ConvertUToPtr => return Ok(self.cast("inttoptr", from, ty)),
            GenericCastToPtrExplicit => {
                let symbol = match ty.space() {
                    Some(Space::Global) => "@__to_global",
                    Some(Space::Local) => "@__to_local",
                    Some(Space::Private) => "@__to_private",
                    _ => return Err(invalid("a generic pointer cannot become that")),
                };
                let generic = self.reinterpret(from, &Space::Generic.pointer())?;
                return Ok(self.call(symbol, ty, &[generic]));
            }
            UConvert | ConvertUToF | ConvertFToU => (false, false),
            SConvert | ConvertSToF | ConvertFToS | FConvert => (true, true),
            SatConvertSToU => (true, false),
            SatConvertUToS => (false, true),
            _ => return Err(unsupported("an instruction")),
        };
        let decorations = &self.module.decorations;
        let saturates = is_from_signed != is_to_signed
            || decorations.has(self.result, Decoration::SaturatedConversion);
        let rounding = decorations
            .word(self.result, Decoration::FPRoundingMode)
            .map(rounding_suffix)
            .transpose()?;
        if saturates || rounding.is_some() {
            let to =
                ty.c_name(is_to_signed).ok_or_else(|| unsupported(format!("rounding to {ty}")))?;
            let name = format!(
                "convert_{to}{}{}",
                if saturates { "_sat" } else { "" },
                rounding.unwrap_or("")
            );
            return Ok(self.built_in(&name, ty, [with_sign(from, is_from_signed)?]));
        }
        let name = match op {
            ConvertFToU => "fptoui",
            ConvertFToS => "fptosi",
            ConvertUToF => "uitofp",
            ConvertSToF => "sitofp",
            FConvert => match ty.bits()?.cmp(&from.ty.bits()?) {
                Ordering::Less => "fptrunc",
                Ordering::Equal => "bitcast",
                Ordering::Greater => "fpext",
            },
            _ => return self.resize(from, ty, is_from_signed),
        };
        Ok(self.cast(name, from, ty))
    }

    /// An integer, or each of a vector's, with as many bits as those of `to`.
    pub(super) fn resize(&mut self, from: &Value, to: &Type, is_signed: bool) -> Result<Value> {
        let name = match to.bits()?.cmp(&from.ty.bits()?) {
            Ordering::Equal => return Ok(from.clone()),
            Ordering::Less => "trunc",
            Ordering::Greater if is_signed => "sext",
            Ordering::Greater => "zext",
        };
        Ok(self.cast(name, from, &from.ty.of(to.scalar().clone())))
    }

    /// The same bits as another type.
    pub(super) fn reinterpret(&mut self, from: &Value, to: &Type) -> Result<Value> {
        let address = self.module.size_type();
        Ok(match (from.ty.space(), to.space()) {
            (Some(old), Some(new)) if old == new => from.clone(),
            (Some(_), Some(_)) => self.cast("addrspacecast", from, to),
            (Some(_), None) => {
                let bits = self.cast("ptrtoint", from, &address);
                self.reinterpret(&bits, to)?
            }
            (None, Some(_)) => {
                let bits = self.reinterpret(from, &address)?;
                self.cast("inttoptr", &bits, to)
            }
            (None, None) if from.ty == *to => from.clone(),
            (None, None) if from.ty.bits()? * from.ty.width() == to.bits()? * to.width() => {
                self.cast("bitcast", from, to)
            }
            (None, None) => return Err(invalid("the two types differ in size")),
        })
    }

    fn cast(&mut self, name: &str, from: &Value, to: &Type) -> Value {
        self.emit(to, format_args!("{name} {from} to {to}"))
    }
}
