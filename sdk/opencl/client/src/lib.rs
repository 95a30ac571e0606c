//! The one wrapper through which STDCL, `clrpcd`, `cldoctor` and the benchmark use OpenCL.
//!
//! Each object owns one reference. A method is unsafe where the driver would trust a pointer or run
//! a kernel. Calls that have no method are made with [`call!`], [`create!`] and [`enqueue!`].

mod answer;
mod context;
mod object;
mod platform;
mod program;
mod queue;

pub use answer::Answer;
pub use object::{Context, Event, Kernel, Memory, Object, Program, Queue, Sampler};
pub use platform::{Device, Platform};

use coprthr_opencl_calls::status::status_name;
use coprthr_opencl_calls::types::{CL_SUCCESS, cl_int};

/// OpenCL's functions. They are left undefined, so that whoever links the program chooses the
/// loader, and a C program's own calls go to the same one as STDCL's.
pub mod bindings {
    use coprthr_opencl_calls::types::*;

    macro_rules! declare {
        ($($route:ident $version:literal $name:ident $parameters:tt -> $result:ty;)* @$($rest:tt)*) => {
            unsafe extern "C" { $(pub fn $name $parameters -> $result;)* }
        };
    }

    coprthr_opencl_calls::every_call!(declare);
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{call} failed with {} ({status})", status_name(*status).unwrap_or("an unknown status"))]
pub struct Error {
    pub call: &'static str,
    pub status: cl_int,
}

#[inline]
pub fn check(call: &'static str, status: cl_int) -> Result<()> {
    if status == CL_SUCCESS { Ok(()) } else { Err(Error { call, status }) }
}

/// Makes a call that returns a status.
#[macro_export]
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::check(stringify!($name), $crate::bindings::$name($($argument),*))
    };
}

/// Makes a call that returns an object. Its last argument, the place for a status, is left out.
#[macro_export]
macro_rules! create {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 0;
        let raw = $crate::bindings::$name($($argument,)* &mut status);
        $crate::check(stringify!($name), status).map(|()| $crate::Object::from_raw(raw))
    }};
}

/// Puts a command that waits for no event on a [`Queue`], and gives its [`Event`]. The first
/// argument and the last three are left out.
#[macro_export]
macro_rules! enqueue {
    ($queue:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let mut event = std::ptr::null_mut();
        $crate::call!($name($queue.raw(), $($argument,)* 0, std::ptr::null(), &mut event))
            .map(|()| <$crate::Event as $crate::Object>::from_raw(event))
    }};
}

/// OpenCL wants null for an empty list.
pub fn or_null<T>(list: &[T]) -> *const T {
    if list.is_empty() { std::ptr::null() } else { list.as_ptr() }
}
