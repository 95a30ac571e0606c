//! The OpenCL API over [`coprthr_runtime`], as an installable client driver.
//!
//! An entry point checks and converts its arguments, calls the runtime, and maps the error. Its
//! pointer parameters have the types in [`ffi`], which carry the promises that the API asks of C
//! callers. One that must also trust a count or a size is an `unsafe fn`, whose one condition is
//! OpenCL's contract for that call. They are reached only through the dispatch table in [`icd`].

// Entry points have OpenCL's names and parameters.
#![allow(non_snake_case, clippy::too_many_arguments)]

#[macro_use]
mod ffi;

mod absent;
mod command_buffer;
mod context;
mod device;
mod enqueue;
mod event;
mod extension_calls;
mod foreign;
mod icd;
mod kernel;
mod kernel_info;
mod memory;
mod platform;
mod program;
mod program_info;
mod queue;
mod sampler;
mod spirv;

pub use foreign::{Answer, ForeignDevice};
pub use memory::image::object_type as image_object_type;
pub use platform::{Devices, Driver, Library, Platform};
pub use sampler::settings as sampler_settings;

/// Makes a library the OpenCL driver of the platforms that `$discover` finds: defines `DRIVER`,
/// and the two functions that a loader looks for.
#[macro_export]
macro_rules! define_driver {
    ($discover:expr) => {
        pub static DRIVER: $crate::Driver = {
            use std::ffi::{c_char, c_void};
            struct ThisLibrary;

            impl $crate::Library for ThisLibrary {
                fn driver() -> &'static $crate::Driver {
                    &DRIVER
                }
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn clIcdGetPlatformIDsKHR(
                room: u32,
                list: *mut *mut c_void,
                count: *mut u32,
            ) -> i32 {
                // SAFETY: the caller keeps OpenCL's contract.
                unsafe {
                    DRIVER.dispatch.clGetPlatformIDs.expect("the table is full")(room, list, count)
                }
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
                // SAFETY: as above.
                unsafe {
                    DRIVER.dispatch.clGetExtensionFunctionAddress.expect("the table is full")(name)
                }
            }

            $crate::Driver::new::<ThisLibrary>($discover)
        };
    };
}
