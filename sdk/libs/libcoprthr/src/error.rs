//! Failures: an `errno` value for the program, and a reason for the log.

use coprthr_runtime::ErrorKind;
use std::ffi::c_int;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    pub code: c_int,
    pub reason: String,
}

/// `failure!(EINVAL, "...")`
macro_rules! failure {
    ($code:ident, $($reason:tt)*) => {
        $crate::error::Failure { code: libc::$code, reason: format!($($reason)*) }
    };
}

/// Returns a [`failure`].
macro_rules! bail {
    ($($failure:tt)*) => {
        return Err($crate::error::failure!($($failure)*))
    };
}

/// Returns a [`failure`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($failure:tt)*) => {
        if !$condition {
            return Err($crate::error::failure!($($failure)*));
        }
    };
}

pub(crate) use {bail, ensure, failure};

impl Failure {
    /// Puts what failed before the reason.
    pub fn of(self, subject: impl std::fmt::Display) -> Self {
        Self { reason: format!("{subject}: {}", self.reason), ..self }
    }
}

impl From<coprthr_runtime::Error> for Failure {
    fn from(error: coprthr_runtime::Error) -> Self {
        let code = match error.kind {
            ErrorKind::InvalidDevice => libc::ENODEV,
            ErrorKind::OutOfMemory => libc::ENOMEM,
            ErrorKind::InvalidBinary => libc::ENOEXEC,
            ErrorKind::OutOfResources | ErrorKind::DependencyFailed | ErrorKind::Foreign(_) => {
                libc::EIO
            }
            _ => libc::EINVAL,
        };
        Self { code, reason: error.to_string() }
    }
}
