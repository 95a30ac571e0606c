//! Loads, stores and atomics.

use super::function::Printer;
use super::{Error, Result};
use coprthr_ir::{Access, Atomic, Ordering, Type};

pub const FENCE: &str = "__coprthr_fence();";

impl Printer<'_, '_> {
    pub(super) fn load(&self, ty: Type, address: &str, access: Access) -> String {
        let loaded = self.place(ty, address, access).unwrap_or_else(|| {
            let (c_type, bytes) = (self.int(ty).c_type(), self.func.bytes(ty));
            self.cast_from_bits(ty, &format!("load_{c_type}({address}, {bytes})"))
        });
        if self.func.bits(ty).is_multiple_of(8) { loaded } else { self.int(ty).wrap(&loaded) }
    }

    pub(super) fn store(&self, ty: Type, address: &str, value: &str, access: Access) -> String {
        let (c_type, bytes) = (self.int(ty).c_type(), self.func.bytes(ty));
        match self.place(ty, address, access) {
            Some(place) => format!("{place} = {value};"),
            None => format!("store_{c_type}({address}, {bytes}, {});", self.bits_of(ty, value)),
        }
    }

    /// A block that leaves the old value in `result`. `args` start with the address.
    pub(super) fn atomic(
        &self,
        (atomic, ordering): (Atomic, Ordering),
        ty: Type,
        args: &[String],
        result: Option<&str>,
    ) -> Result<String> {
        let (address, c_type, bytes) = (&args[0], self.c_type(ty), self.func.bytes(ty));
        if bytes > 8 {
            return Err(Error::WideAtomic);
        }
        let access = Access { volatile: ordering != Ordering::Group, ..Access::aligned(bytes) };
        let read = format!("old = {};", self.load(ty, address, access));
        let new = match (atomic, atomic.arith()) {
            (Atomic::Load, _) => "old".into(),
            (Atomic::CompareExchange, _) => format!("old == {} ? {} : old", args[1], args[2]),
            (_, Some(arith)) => self.arithmetic(arith, ty, ty, &["old".into(), args[1].clone()])?,
            (_, None) => args[1].clone(),
        };
        let exchange = |expected: &str, replacement: &str| match bytes {
            4 | 8 => {
                format!("__coprthr_cas{}(POINTER({address}), {expected}, {replacement})", 8 * bytes)
            }
            _ => format!(
                "cas_part({address}, {expected}, {replacement}, {})",
                (1 << (8 * bytes)) - 1
            ),
        };
        let steps = match (atomic, ordering) {
            (Atomic::Load, Ordering::Sequential) => format!("{read} {FENCE}"),
            (Atomic::Load, _) => read,
            (_, Ordering::Group) => format!("{read} {}", self.store(ty, address, &new, access)),
            (Atomic::CompareExchange, _) => format!("old = {};", exchange(&args[1], &args[2])),
            // Stores too, since a device may make its exchange atomic with a lock.
            _ => {
                let [old, new] = ["old", &new].map(|value| self.bits_of(ty, value));
                format!("do {read} while ({} != {old});", exchange(&old, &new))
            }
        };
        let keep = result.map(|result| format!(" {result} = old;")).unwrap_or_default();
        Ok(format!("{{ {c_type} old; {steps}{keep} }}"))
    }

    /// An lvalue, unless the access must go byte by byte.
    fn place(&self, ty: Type, address: &str, access: Access) -> Option<String> {
        let bytes = self.func.bytes(ty);
        let kind = if ty.is_float() { 'f' } else { 'u' };
        let at = if access.volatile { "VOLATILE_AT" } else { "AT" };
        (matches!(bytes, 1 | 2 | 4 | 8) && u32::from(access.align) >= bytes)
            .then(|| format!("{at}({kind}{}, {address})", 8 * bytes))
    }
}
