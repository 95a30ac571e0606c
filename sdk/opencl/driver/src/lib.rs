//! The OpenCL 3.0 API over [`coprthr_runtime`], as an installable client driver.
//!
//! An entry point checks and converts its arguments, calls the runtime, and maps the error. Its
//! pointer parameters have the types in [`ffi`], which carry the promises that the API asks of C
//! callers, so entry points themselves are mostly safe code. They are reached only through the
//! dispatch table in [`icd`].

// Entry points have OpenCL's names and parameters.
#![allow(non_snake_case, clippy::too_many_arguments)]

#[macro_use]
mod ffi;

mod absent;
mod context;
mod device;
mod enqueue;
mod event;
mod icd;
mod kernel;
mod kernel_info;
mod memory;
mod platform;
mod program;
mod program_info;
mod queue;
mod sampler;

pub use icd::{DISPATCH, clGetExtensionFunctionAddress, clIcdGetPlatformIDsKHR};
pub use platform::offer_instead;
