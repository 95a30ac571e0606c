//! The Rust types that a device has, and how they are written in OpenCL C.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[diagnostic::on_unimplemented(
    message = "a device has no `{Self}`",
    note = "offload! takes integers of up to 64 bits, `f32`, `f64` and `bool`; write `*x` for a reference"
)]
pub trait Scalar: Copy + sealed::Sealed {
    const CLASS: Class;
    const BITS: usize = size_of::<Self>() * 8;

    /// Its bit pattern, extended by its sign if it has one.
    fn bits(self) -> i128;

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

    fn bytes(self) -> Vec<u8> {
        // Every target is little-endian.
        self.bits().to_le_bytes()[..size_of::<Self>()].into()
    }
}

pub trait Integer: Scalar {}
pub trait Float: Scalar {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! scalars {
    ($class:ident $(+ $marker:ident)?, |$value:ident| $bits:expr, $type:ty $(, $more:ty)*) => {
        impl sealed::Sealed for $type {}
        $(impl $marker for $type {})?
        impl Scalar for $type {
            const CLASS: Class = Class::$class;

            fn bits(self) -> i128 {
                let $value = self;
                $bits as i128
            }
        }
        scalars!($class $(+ $marker)?, |$value| $bits $(, $more)*);
    };
    ($class:ident $(+ $marker:ident)?, |$value:ident| $bits:expr) => {};
}

scalars!(Bool, |value| value, bool);
scalars!(Signed + Integer, |value| value, i8, i16, i32, i64, isize);
scalars!(Unsigned + Integer, |value| value, u8, u16, u32, u64, usize);
scalars!(Float + Float, |value| value.to_bits(), f32, f64);
