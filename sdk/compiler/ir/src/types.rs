//! Value types. OpenCL's vectors and structs are split into scalars before they get here, so
//! more than one lane always means one value for each of several work-items.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Void,
    /// Of this many bits. A `half` travels as its 16 bits.
    Int(u16),
    F32,
    F64,
    Ptr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Type {
    pub const VOID: Self = Self::of(Scalar::Void);
    pub const BOOL: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const F32: Self = Self::of(Scalar::F32);
    pub const F64: Self = Self::of(Scalar::F64);
    pub const PTR: Self = Self::of(Scalar::Ptr);

    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }

    pub const fn int(bits: u32) -> Self {
        Self::of(Scalar::Int(bits as u16))
    }

    pub const fn with_lanes(self, lanes: u8) -> Self {
        Self { lanes, ..self }
    }

    pub const fn element(self) -> Self {
        self.with_lanes(1)
    }

    pub const fn is_wide(self) -> bool {
        self.lanes > 1
    }

    pub const fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::F32 | Scalar::F64)
    }

    pub fn is_bool(self) -> bool {
        self.scalar == Scalar::Int(1)
    }
}

/// The low `bits` of `value` as a signed number.
pub fn sign_extend(value: u64, bits: u32) -> i64 {
    let unused = 64u32.saturating_sub(bits);
    (value << unused) as i64 >> unused
}
