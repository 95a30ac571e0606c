//! What a kernel's parameters take, and how a host value becomes one.

use crate::error::{Error, Result};
use std::any::TypeId;

/// What a host value is, as far as its language tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// A struct, an array or anything else, of which only the size is checked.
    Bytes,
    Pointer,
    /// A memory object or a sampler of OpenCL's.
    Handle,
    Signed,
    Unsigned,
    Real,
    Vector(Element),
}

/// A scalar type by its size. Plain C does not tell whether an integer has a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Integer(usize),
    Real(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Takes {
    Number(Element),
    Vector(Element),
    /// A buffer, an image or a sampler.
    Object,
    Local,
    Struct,
    /// A value whose type has a name of the program's own, and has not been found out.
    Alias,
    Unknown,
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub takes: Takes,
    pub type_name: String,
    pub is_read_only: bool,
}

/// The bytes that a number has become.
pub(crate) struct Converted([u8; 8], usize);

enum Number {
    Integer(i128),
    Real(f64),
}

impl ValueKind {
    pub(crate) fn of<T: 'static>() -> Self {
        let id = TypeId::of::<T>();
        macro_rules! find {
            ($($kind:ident $element:ident: $($type:ty)*;)*) => {$($(
                if id == TypeId::of::<$type>() {
                    return Self::$kind;
                }
                let arrays = [
                    TypeId::of::<[$type; 2]>(), TypeId::of::<[$type; 4]>(),
                    TypeId::of::<[$type; 8]>(), TypeId::of::<[$type; 16]>(),
                ];
                // Bytes stand for any type.
                if arrays.contains(&id) && TypeId::of::<$type>() != TypeId::of::<u8>() {
                    return Self::Vector(Element::$element(size_of::<$type>()));
                }
            )*)*};
        }
        find! {
            Signed Integer: i8 i16 i32 i64 isize;
            Unsigned Integer: u8 u16 u32 u64 usize;
            Real Real: f32 f64;
        }
        Self::Bytes
    }
}

impl Takes {
    /// From the name of a type that is passed by value.
    pub fn named(name: &str) -> Self {
        let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let element = match scalar.strip_prefix("unsigned ").unwrap_or(scalar) {
            "char" | "uchar" => Element::Integer(1),
            "short" | "ushort" => Element::Integer(2),
            "int" | "uint" => Element::Integer(4),
            "long" | "ulong" => Element::Integer(8),
            "half" => Element::Real(2),
            "float" => Element::Real(4),
            "double" => Element::Real(8),
            "sampler_t" | "image2d_t" | "image3d_t" => return Self::Object,
            _ if matches!(name.split(' ').next(), Some("struct" | "union")) => return Self::Struct,
            _ => return Self::Alias,
        };
        match &name[scalar.len()..] {
            "" => Self::Number(element),
            "2" | "3" | "4" | "8" | "16" => Self::Vector(element),
            // Such as `int32`.
            _ => Self::Alias,
        }
    }
}

impl Parameter {
    /// Checks a value, and returns what must be passed in its place, if anything.
    #[inline]
    pub fn admit(&self, kind: ValueKind, bytes: &[u8]) -> Result<Option<Converted>> {
        use ValueKind::{Bytes, Handle, Pointer, Real, Signed, Unsigned, Vector};
        // The host's type for a half is an integer.
        let is_like = |given, wanted| {
            given == wanted || (given, wanted) == (Element::Integer(2), Element::Real(2))
        };
        let suits = match (kind, self.takes) {
            (Bytes, _) | (_, Takes::Unknown) | (Pointer, Takes::Object) => true,
            // It may stand for a sampler.
            (Handle, Takes::Object | Takes::Alias) => true,
            (Pointer | Handle, _) | (_, Takes::Local) => false,
            (_, Takes::Alias) | (Vector(_), Takes::Struct) => true,
            (Vector(given), Takes::Vector(wanted)) => is_like(given, wanted),
            (Signed | Unsigned | Real, Takes::Number(wanted)) => {
                let size = bytes.len();
                let given = if kind == Real { Element::Real(size) } else { Element::Integer(size) };
                let convert = || self.convert(kind, bytes, wanted);
                return (!is_like(given, wanted)).then(convert).transpose();
            }
            // This is NULL in C++.
            (Signed | Unsigned, Takes::Object) => bytes == [0; size_of::<usize>()],
            _ => false,
        };
        if suits { Ok(None) } else { Err(self.refusal(kind)) }
    }

    #[cold]
    fn refusal(&self, kind: ValueKind) -> Error {
        let given = match kind {
            ValueKind::Pointer => "a pointer",
            ValueKind::Handle => "an OpenCL object",
            ValueKind::Vector(_) => "a vector of another type",
            _ => "a number",
        };
        Error::invalid(match self.takes {
            Takes::Local => format!("it takes a size of local memory, not {given}"),
            _ => format!("it takes `{}`, not {given}", self.type_name),
        })
    }

    fn convert(&self, kind: ValueKind, bytes: &[u8], wanted: Element) -> Result<Converted> {
        let name = &self.type_name;
        let no_way =
            || Error::invalid(format!("this number's type cannot be converted to `{name}`"));
        let number = Number::read(kind, bytes).ok_or_else(no_way)?;
        let misfit = || {
            Error::invalid(match number {
                Number::Integer(whole) => format!("{whole} does not fit `{name}`"),
                Number::Real(real) => format!("{real:?} does not fit `{name}`"),
            })
        };
        let (bits, size) = match (wanted, &number) {
            (Element::Real(4), &Number::Integer(whole)) => ((whole as f32).to_bits().into(), 4),
            (Element::Real(4), &Number::Real(real)) => {
                if real.is_finite() && (real as f32).is_infinite() {
                    return Err(misfit());
                }
                ((real as f32).to_bits().into(), 4)
            }
            (Element::Real(8), &Number::Integer(whole)) => ((whole as f64).to_bits(), 8),
            (Element::Real(8), &Number::Real(real)) => (real.to_bits(), 8),
            (Element::Real(_), _) => return Err(no_way()),
            (Element::Integer(size), _) => {
                let whole = match number {
                    Number::Integer(whole) => Some(whole),
                    Number::Real(real) => (real.fract() == 0.0).then_some(real as i128),
                };
                // With or without a sign, as in C, where -1 is a common way to set every bit.
                let range = -(1 << (8 * size - 1))..1 << (8 * size);
                (whole.filter(|whole| range.contains(whole)).ok_or_else(misfit)? as u64, size)
            }
        };
        Ok(Converted(bits.to_le_bytes(), size))
    }
}

impl Converted {
    pub fn bytes(&self) -> &[u8] {
        &self.0[..self.1]
    }
}

impl Number {
    fn read(kind: ValueKind, bytes: &[u8]) -> Option<Self> {
        let mut wide = [0; 8];
        wide.get_mut(..bytes.len()).filter(|part| !part.is_empty())?.copy_from_slice(bytes);
        let (bits, unused) = (u64::from_le_bytes(wide), 64 - 8 * bytes.len());
        Some(match (kind, bytes.len()) {
            (ValueKind::Real, 4) => Self::Real(f32::from_bits(bits as u32).into()),
            (ValueKind::Real, 8) => Self::Real(f64::from_bits(bits)),
            (ValueKind::Real, _) => return None,
            (ValueKind::Signed, _) => Self::Integer(((bits << unused) as i64 >> unused).into()),
            _ => Self::Integer(bits.into()),
        })
    }
}
