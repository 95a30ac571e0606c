//! Error codes with reasons, and the wrappers that keep errors and panics from crossing into C.

use super::Out;
use coprthr_runtime::{Error, ErrorKind};
use coprthr_support::clmesg;
use opencl_sys::*;
use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type ClResult<T> = Result<T, ClError>;

#[derive(Debug)]
pub struct ClError {
    pub code: cl_int,
    reason: Cow<'static, str>,
}

/// An error with a code and a formatted reason.
macro_rules! error {
    ($code:expr, $($reason:tt)*) => {
        $crate::ffi::ClError::new($code, format_args!($($reason)*))
    };
}

/// Returns an [`error!`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(error!($($error)*));
        }
    };
}

/// Makes entry points of functions that create an object, by adding the place for the error code.
macro_rules! constructors {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) -> ClResult<$made:ty> $body:block)*) => {$(
        pub unsafe fn $name($($parameter: $type,)* code: Out<cl_int>) -> $made {
            created(code, || $body)
        }
    )*};
}

/// Runs the body of an entry point that returns a status.
pub fn status(body: impl FnOnce() -> ClResult<()>) -> cl_int {
    guarded(body).err().unwrap_or(CL_SUCCESS)
}

/// Runs the body of an entry point that returns a handle or an address, which is null on failure.
pub fn created<T: Default>(code: Out<cl_int>, body: impl FnOnce() -> ClResult<T>) -> T {
    let result = guarded(body);
    code.set(*result.as_ref().err().unwrap_or(&CL_SUCCESS));
    result.unwrap_or_default()
}

/// C gets only the code, so the reason goes to the log.
pub fn guarded<T, F: FnOnce() -> ClResult<T>>(body: F) -> Result<T, cl_int> {
    let result = catch_unwind(AssertUnwindSafe(body));
    let result =
        result.unwrap_or_else(|_| Err(error!(CL_OUT_OF_HOST_MEMORY, "the driver has a fault")));
    result.map_err(|error| error.log(std::any::type_name::<F>()))
}

impl ClError {
    #[cold]
    pub fn new(code: cl_int, reason: std::fmt::Arguments) -> Self {
        Self {
            code,
            reason: reason.as_str().map_or_else(|| reason.to_string().into(), Cow::Borrowed),
        }
    }

    pub fn with_code(self, code: cl_int) -> Self {
        Self { code, ..self }
    }

    /// The name of a closure's type includes the function that it is in.
    #[cold]
    fn log(self, closure: &str) -> cl_int {
        let function = closure.rsplit("::").find(|part| !part.starts_with('{')).unwrap_or(closure);
        clmesg!(Info, "{function} returns {}: {}", self.code, self.reason);
        self.code
    }
}

impl From<Error> for ClError {
    fn from(error: Error) -> Self {
        Self { code: code_of(error.kind), reason: error.reason }
    }
}

pub fn code_of(kind: ErrorKind) -> cl_int {
    match kind {
        ErrorKind::InvalidValue => CL_INVALID_VALUE,
        ErrorKind::InvalidOperation => CL_INVALID_OPERATION,
        ErrorKind::InvalidDevice => CL_INVALID_DEVICE,
        ErrorKind::OutOfMemory => CL_MEM_OBJECT_ALLOCATION_FAILURE,
        ErrorKind::OutOfResources => CL_OUT_OF_RESOURCES,
        ErrorKind::InvalidOptions => CL_INVALID_BUILD_OPTIONS,
        ErrorKind::InvalidBinary => CL_INVALID_BINARY,
        ErrorKind::BuildFailed => CL_BUILD_PROGRAM_FAILURE,
        ErrorKind::NotBuilt => CL_INVALID_PROGRAM_EXECUTABLE,
        ErrorKind::UnknownKernel => CL_INVALID_KERNEL_NAME,
        ErrorKind::InconsistentKernel => CL_INVALID_KERNEL_DEFINITION,
        ErrorKind::ArgumentIndex => CL_INVALID_ARG_INDEX,
        ErrorKind::ArgumentSize => CL_INVALID_ARG_SIZE,
        ErrorKind::ArgumentValue => CL_INVALID_ARG_VALUE,
        ErrorKind::ArgumentsUnset => CL_INVALID_KERNEL_ARGS,
        ErrorKind::ReleasedBuffer => CL_INVALID_MEM_OBJECT,
        ErrorKind::GlobalSize => CL_INVALID_GLOBAL_WORK_SIZE,
        ErrorKind::GlobalOffset => CL_INVALID_GLOBAL_OFFSET,
        ErrorKind::GroupSize => CL_INVALID_WORK_GROUP_SIZE,
        ErrorKind::GroupExtent => CL_INVALID_WORK_ITEM_SIZE,
        ErrorKind::DependencyFailed => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        ErrorKind::Foreign(code) => code,
    }
}
