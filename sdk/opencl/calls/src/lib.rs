//! OpenCL's calls as [one table](every_call), and what follows from it. The driver's dispatch
//! table, the libraries' exports, the tracer and the client's bindings are all made from it.
//!
//! This crate exports no symbol, so all can link it.

pub mod driver;
pub mod hook;
pub mod info;
pub mod signature;
pub mod status;
mod table;

/// The types that the table names, with OpenCL's constants.
pub mod types {
    pub use opencl_sys::*;
    pub use std::ffi::{c_char, c_void};

    pub const CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS: cl_device_info = 0x12B9;
    pub const CL_DEVICE_SPIRV_EXTENSIONS: cl_device_info = 0x12BA;
    pub const CL_DEVICE_SPIRV_CAPABILITIES: cl_device_info = 0x12BB;

    pub type ContextCallback =
        Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;
    pub type EventCallback = Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>;
    pub type FreeCallback =
        Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>;
    pub type NativeKernel = Option<unsafe extern "C" fn(*mut c_void)>;
    pub type ObjectCallback = Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>;
}

macro_rules! signatures {
    ($($route:ident $version:literal $name:ident $parameters:tt -> $result:ty;)* @$($rest:tt)*) => {
        /// All that a loader exports, each with the OpenCL version of its symbol.
        pub const EXPORTS: &[(&str, signature::Signature)] =
            &[$(($version, signature!($name $parameters -> $result))),*];
    };
}

every_call!(signatures);
