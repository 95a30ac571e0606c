//! The Rust types that a device has, and how they are written in OpenCL C.

use super::Types;
use super::bounds::Bounds;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

/// How a reduction joins two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Add,
    Multiply,
    And,
    Or,
    Xor,
    Min,
    Max,
    /// As `if new < old { old = new }`, which keeps a NaN that it starts from.
    Less,
    Greater,
}

/// # Safety
/// The declared type has the size and the fields of this one, which holds nothing but numbers.
#[diagnostic::on_unimplemented(
    message = "a device has no `{Self}`",
    note = "offload! takes integers of up to 64 bits, `f32`, `f64`, `bool`, arrays, tuples, and structs that are marked `#[stdcl::device]`"
)]
pub unsafe trait DeviceType: Copy + 'static {
    /// Returns its name in OpenCL C.
    fn declare(types: &mut Types) -> String;

    fn as_integer(self) -> Option<i128> {
        None
    }
}

#[diagnostic::on_unimplemented(message = "on a device this needs a number, and `{Self}` is none")]
pub trait Scalar: DeviceType + PartialOrd {
    const CLASS: Class;
    const BITS: usize = size_of::<Self>() * 8;
    /// Of an integer.
    const BOUNDS: Bounds = match Self::CLASS {
        Class::Signed => Bounds(-1 << (Self::BITS - 1), (1 << (Self::BITS - 1)) - 1),
        _ => Bounds(0, (1 << Self::BITS) - 1),
    };

    /// Its bit pattern, extended by its sign if it has one.
    fn bits(self) -> i128;

    fn from_bytes(bytes: &[u8]) -> Self;

    /// The value that changes nothing when it is folded in.
    fn neutral(fold: Fold) -> Self;

    fn fold(self, fold: Fold, other: Self) -> Self;

    fn name() -> &'static str {
        match Self::CLASS {
            Class::Float => ["float", "double"][Self::BITS / 64],
            Class::Signed => ["char", "short", "int", "long"][size_of::<Self>().ilog2() as usize],
            Class::Bool | Class::Unsigned => Self::unsigned_name(),
        }
    }

    fn unsigned_name() -> &'static str {
        ["uchar", "ushort", "uint", "ulong"][size_of::<Self>().ilog2() as usize]
    }

    /// An unsigned type that C does not promote to `int`, so that arithmetic in it wraps.
    fn wrapping_name() -> &'static str {
        if Self::BITS == 64 { "ulong" } else { "uint" }
    }

    fn literal(self) -> String {
        let pattern = format!("({}){:#x}UL", Self::unsigned_name(), self.bits() as u64);
        format!("as_{}({pattern})", Self::name())
    }
}

pub trait Integer: Scalar {
    type Unsigned: Integer;
}

pub trait Float: Scalar {
    type Bits: Integer;
}

macro_rules! scalar {
    ($type:ty, $class:ident, $($methods:tt)*) => {
        // SAFETY: OpenCL C's type of that name has this size.
        unsafe impl DeviceType for $type {
            fn declare(types: &mut Types) -> String {
                types.uses_double |= Self::name() == "double";
                Self::name().into()
            }

            fn as_integer(self) -> Option<i128> {
                (Self::CLASS != Class::Float).then(|| self.bits())
            }
        }

        impl Scalar for $type {
            const CLASS: Class = Class::$class;

            $($methods)*
        }
    };
}

macro_rules! integers {
    ($class:ident: $($type:ty => $unsigned:ty),*) => {$(
        impl Integer for $type {
            type Unsigned = $unsigned;
        }

        scalar! {
            $type, $class,
            fn bits(self) -> i128 {
                self as i128
            }

            fn from_bytes(bytes: &[u8]) -> Self {
                bytemuck::pod_read_unaligned(bytes)
            }

            fn neutral(fold: Fold) -> Self {
                match fold {
                    Fold::Add | Fold::Or | Fold::Xor => 0,
                    Fold::Multiply => 1,
                    Fold::And => !0,
                    Fold::Min | Fold::Less => Self::MAX,
                    Fold::Max | Fold::Greater => Self::MIN,
                }
            }

            fn fold(self, fold: Fold, other: Self) -> Self {
                match fold {
                    Fold::Add => self.wrapping_add(other),
                    Fold::Multiply => self.wrapping_mul(other),
                    Fold::And => self & other,
                    Fold::Or => self | other,
                    Fold::Xor => self ^ other,
                    Fold::Min | Fold::Less => self.min(other),
                    Fold::Max | Fold::Greater => self.max(other),
                }
            }
        }
    )*};
}

macro_rules! floats {
    ($($type:ty => $bits:ty),*) => {$(
        impl Float for $type {
            type Bits = $bits;
        }

        scalar! {
            $type, Float,
            fn bits(self) -> i128 {
                self.to_bits().into()
            }

            fn from_bytes(bytes: &[u8]) -> Self {
                bytemuck::pod_read_unaligned(bytes)
            }

            fn neutral(fold: Fold) -> Self {
                match fold {
                    Fold::Multiply => 1.0,
                    Fold::Min | Fold::Max => Self::NAN,
                    Fold::Less => Self::INFINITY,
                    Fold::Greater => Self::NEG_INFINITY,
                    _ => -0.0,
                }
            }

            fn fold(self, fold: Fold, other: Self) -> Self {
                match fold {
                    Fold::Multiply => self * other,
                    Fold::Min => self.min(other),
                    Fold::Max => self.max(other),
                    Fold::Less if other < self => other,
                    Fold::Greater if other > self => other,
                    Fold::Less | Fold::Greater => self,
                    _ => self + other,
                }
            }
        }
    )*};
}

integers!(Signed: i8 => u8, i16 => u16, i32 => u32, i64 => u64, isize => usize);
integers!(Unsigned: u8 => u8, u16 => u16, u32 => u32, u64 => u64, usize => usize);
floats!(f32 => u32, f64 => u64);

scalar! {
    bool, Bool,
    fn bits(self) -> i128 {
        self.into()
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }

    fn neutral(fold: Fold) -> Self {
        u8::neutral(fold) != 0
    }

    fn fold(self, fold: Fold, other: Self) -> Self {
        u8::from(self).fold(fold, other.into()) != 0
    }
}
