//! How a value differs between the lanes of one step.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Not reached by the analysis yet.
    Unknown,
    Uniform,
    Strided(Strided),
    Varying,
}

/// Lane `k` holds lane 0's value plus `k * stride`, wrapping at the type's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Strided {
    pub stride: i64,
    /// The lanes do not step from the greatest signed number to the least, or back.
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    /// The formula holds in every lane whatever the tests say, so no vector has to be kept.
    pub exact: bool,
    /// All of this is true only if a test at run time says so.
    pub needs_test: bool,
    /// It rests on the source's promise not to overflow, which inactive lanes need not keep,
    /// so it needs a test where lane 0 may be inactive.
    pub needs_test_if_masked: bool,
}

impl Strided {
    /// A counter that is known not to wrap.
    pub const fn exact(stride: i64) -> Self {
        Self {
            stride,
            no_signed_wrap: true,
            no_unsigned_wrap: true,
            exact: true,
            needs_test: false,
            needs_test_if_masked: false,
        }
    }

    /// Whether the first lane and the stride say all.
    pub fn needs_no_test(self) -> bool {
        self.exact && !self.needs_test && !self.needs_test_if_masked
    }

    /// What holds of both, with this one's stride.
    pub fn weakened_by(self, other: Self) -> Self {
        Self {
            stride: self.stride,
            no_signed_wrap: self.no_signed_wrap && other.no_signed_wrap,
            no_unsigned_wrap: self.no_unsigned_wrap && other.no_unsigned_wrap,
            exact: self.exact && other.exact,
            needs_test: self.needs_test || other.needs_test,
            needs_test_if_masked: self.needs_test_if_masked || other.needs_test_if_masked,
        }
    }
}

impl Shape {
    /// A uniform value counts as stride 0.
    pub fn strided(self) -> Option<Strided> {
        match self {
            Self::Uniform => Some(Strided::exact(0)),
            Self::Strided(strided) => Some(strided),
            Self::Unknown | Self::Varying => None,
        }
    }

    /// Whether all lanes are sure to hold the same.
    pub fn is_one_value(self) -> bool {
        self.strided().is_some_and(|strided| strided.stride == 0 && strided.needs_no_test())
    }

    pub fn join(self, other: Self) -> Self {
        match (self, other, self.strided(), other.strided()) {
            (Self::Unknown, known, ..) | (known, Self::Unknown, ..) => known,
            (Self::Uniform, Self::Uniform, ..) => Self::Uniform,
            (.., Some(left), Some(right)) if left.stride == right.stride => {
                Self::Strided(left.weakened_by(right))
            }
            _ => Self::Varying,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => out.write_str("unknown"),
            Self::Uniform => out.write_str("uniform"),
            Self::Varying => out.write_str("varying"),
            Self::Strided(Strided { stride, needs_test: true, .. }) => {
                write!(out, "stride {stride} if tested")
            }
            Self::Strided(Strided { stride, needs_test_if_masked: true, .. }) => {
                write!(out, "stride {stride} if unmasked")
            }
            Self::Strided(Strided { stride, .. }) => write!(out, "stride {stride}"),
        }
    }
}
