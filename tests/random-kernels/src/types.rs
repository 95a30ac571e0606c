//! OpenCL C's scalar and vector types, and values of them.

use Scalar::*;
use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    pub scalar: Scalar,
    pub components: usize,
}

pub const INT: Type = Int.times(1);
pub const UINT: Type = Uint.times(1);
pub const ULONG: Type = Ulong.times(1);
pub const FLOAT: Type = Float.times(1);

#[derive(Clone, Copy)]
pub struct Value {
    pub ty: Type,
    /// The bits of each component, extended with zeros.
    pub components: [u64; 16],
}

impl Scalar {
    pub const INTEGERS: [Self; 8] = [Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong];

    pub const fn times(self, components: usize) -> Type {
        Type { scalar: self, components }
    }

    pub fn bytes(self) -> usize {
        match self {
            Char | Uchar => 1,
            Short | Ushort => 2,
            Int | Uint | Float => 4,
            Long | Ulong | Double => 8,
        }
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }

    pub fn is_real(self) -> bool {
        matches!(self, Float | Double)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Char | Short | Int | Long)
    }

    /// The signed integer of the same size.
    pub fn signed(self) -> Self {
        Self::INTEGERS[2 * self.bytes().ilog2() as usize]
    }

    pub fn unsigned(self) -> Self {
        Self::INTEGERS[2 * self.bytes().ilog2() as usize + 1]
    }

    pub fn least(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    pub fn greatest(self) -> i128 {
        self.least() + (1 << self.bits()) - 1
    }

    pub fn integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.is_signed() { ((bits << unused) as i64 >> unused).into() } else { bits.into() }
    }

    pub fn real(self, bits: u64) -> f64 {
        if self == Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// The bits of a number, which wraps or is rounded to fit.
    pub fn encode_integer(self, number: i128) -> u64 {
        match self {
            Float => (number as f32).to_bits().into(),
            Double => (number as f64).to_bits(),
            _ => number as u64 & u64::MAX >> (64 - self.bits()),
        }
    }

    pub fn encode_real(self, number: f64) -> u64 {
        if self == Float { (number as f32).to_bits().into() } else { number.to_bits() }
    }
}

impl Type {
    pub fn is_vector(self) -> bool {
        self.components > 1
    }

    /// The size and the alignment.
    pub fn bytes(self) -> usize {
        self.scalar.bytes() * self.components.next_power_of_two()
    }

    pub fn of(self, scalar: Scalar) -> Self {
        scalar.times(self.components)
    }

    /// What a comparison gives.
    pub fn truth(self) -> Self {
        if self.is_vector() { self.of(self.scalar.signed()) } else { INT }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&format!("{:?}", self.scalar).to_lowercase())?;
        if self.is_vector() { write!(out, "{}", self.components) } else { Ok(()) }
    }
}

impl Value {
    pub fn new(ty: Type, mut component: impl FnMut(usize) -> u64) -> Self {
        let mut components = [0; 16];
        (0..ty.components).for_each(|at| components[at] = component(at));
        Self { ty, components }
    }

    pub fn number(ty: Type, number: i128) -> Self {
        Self::new(ty, |_| ty.scalar.encode_integer(number))
    }

    pub fn integer(&self, component: usize) -> i128 {
        self.ty.scalar.integer(self.components[component])
    }

    pub fn real(&self, component: usize) -> f64 {
        self.ty.scalar.real(self.components[component])
    }

    pub fn load(ty: Type, memory: &[u8]) -> Self {
        let size = ty.scalar.bytes();
        Self::new(ty, |component| {
            let mut bytes = [0; 8];
            bytes[..size].copy_from_slice(&memory[component * size..][..size]);
            u64::from_le_bytes(bytes)
        })
    }

    pub fn store(&self, memory: &mut [u8]) {
        let size = self.ty.scalar.bytes();
        for component in 0..self.ty.components {
            memory[component * size..][..size]
                .copy_from_slice(&self.components[component].to_le_bytes()[..size]);
        }
    }
}
