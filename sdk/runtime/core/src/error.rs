//! Errors: a kind for programs to act on, and a reason for people.

use coprthr_abi::envelope::FormatError;
use std::borrow::Cow;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Error {
    pub kind: ErrorKind,
    pub reason: Cow<'static, str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    InvalidValue,
    InvalidOperation,
    InvalidDevice,
    /// A buffer could not be allocated.
    OutOfMemory,
    OutOfResources,
    InvalidOptions,
    InvalidBinary,
    /// The build log says why.
    BuildFailed,
    NotBuilt,
    UnknownKernel,
    /// A kernel's signature differs between devices.
    InconsistentKernel,
    ArgumentIndex,
    ArgumentSize,
    ArgumentValue,
    ArgumentsUnset,
    ReleasedBuffer,
    GlobalSize,
    GlobalOffset,
    GroupSize,
    /// A group is too long in one dimension.
    GroupExtent,
    DependencyFailed,
    /// A code that came from outside: from a user event, or from another vendor's driver.
    Foreign(i32),
}

impl ErrorKind {
    #[cold]
    pub fn because(self, reason: impl Into<Cow<'static, str>>) -> Error {
        Error { kind: self, reason: reason.into() }
    }
}

impl From<FormatError> for Error {
    fn from(error: FormatError) -> Self {
        ErrorKind::InvalidBinary.because(error.to_string())
    }
}

/// Returns an error of a kind, with a formatted reason, unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $kind:ident, $($reason:tt)*) => {
        if !$condition {
            return Err($crate::ErrorKind::$kind.because(format!($($reason)*)).into());
        }
    };
}
