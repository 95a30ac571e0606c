//! What a loader sees: the dispatch table that every object points to.

use crate::ffi::{Handle, Mirrors, Text};
use crate::platform::{ClPlatform, Driver, Library};
use coprthr_opencl_calls::signature::Word;
use coprthr_opencl_calls::types::cl_icd::cl_icd_dispatch;
use coprthr_opencl_calls::types::*;
use coprthr_opencl_calls::{every_call, signature};

/// For all objects but platforms, which have their own [`Driver`]'s.
pub static DISPATCH: cl_icd_dispatch = dispatch_table::<NoPlatforms>();

struct NoPlatforms;

impl Library for NoPlatforms {
    fn driver() -> &'static Driver {
        static DRIVER: Driver = Driver::new::<NoPlatforms>(Vec::new);
        &DRIVER
    }
}

/// Each call of the table finds the function of its name here.
mod calls {
    pub use super::{clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform};
    pub use crate::enqueue::{
        buffer::*, image::*, kernel::*, map::*, marker::*, svm::*, transfer::*,
    };
    pub use crate::kernel_info::clGetKernelSubGroupInfo as clGetKernelSubGroupInfoKHR;
    pub use crate::memory::{image::*, image_info::*, svm::*, *};
    pub use crate::{absent::*, context::*, device::*, event::*, kernel::*, kernel_info::*};
    pub use crate::{platform::*, program::*, program_info::*, queue::*, sampler::*, spirv::*};

    macro_rules! counted {
        ($($kind:ty: $retain:ident $release:ident;)*) => {$(
            pub fn $retain(object: super::Handle<$kind>) -> super::cl_int {
                crate::ffi::retain(object)
            }

            pub unsafe fn $release(object: super::Handle<$kind>) -> super::cl_int {
                // SAFETY: the caller's promise.
                unsafe { crate::ffi::release(object) }
            }
        )*};
    }

    counted! {
        ClContext: clRetainContext clReleaseContext;
        ClDevice: clRetainDevice clReleaseDevice;
        ClEvent: clRetainEvent clReleaseEvent;
        ClKernel: clRetainKernel clReleaseKernel;
        ClMemory: clRetainMemObject clReleaseMemObject;
        ClProgram: clRetainProgram clReleaseProgram;
        ClQueue: clRetainCommandQueue clReleaseCommandQueue;
        ClSampler: clRetainSampler clReleaseSampler;
    }
}

/// A function with C's types, which gives each argument the driver's type for it.
macro_rules! entry {
    (platform $name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {{
        #[allow(unused_unsafe, reason = "a call may have no arguments")]
        unsafe extern "C" fn entry<L: Library>($($argument: $type),*) -> $result {
            // SAFETY: the C caller keeps OpenCL's contract, which is what those types stand for.
            unsafe { calls::$name(L::driver() $(, Mirrors::from_c($argument))*) }.into_c()
        }
        entry::<L>
    }};
    // Loaders pass these on without asking whether a driver has them.
    (sharing $name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {{
        unsafe extern "C" fn entry($($argument: $type),*) -> $result {
            let place = const { signature!($name($($argument: $type),*) -> $result).status_place() };
            // SAFETY: as above.
            Word::from_word(unsafe { place.refuse(&[$($argument.to_word()),*], CL_INVALID_OPERATION) })
        }
        entry
    }};
    ($by_object:ident $name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {{
        unsafe extern "C" fn entry($($argument: $type),*) -> $result {
            // SAFETY: as above.
            unsafe { calls::$name($(Mirrors::from_c($argument)),*) }.into_c()
        }
        entry
    }};
}

macro_rules! dispatch_table {
    (
        $($route:ident $version:literal $name:ident $parameters:tt -> $result:ty;)*
        @direct3d $($other:ident $other_parameters:tt -> $other_result:ty;)*
    ) => {
        pub const fn dispatch_table<L: Library>() -> cl_icd_dispatch {
            cl_icd_dispatch {
                $($name: Some(entry!($route $name $parameters -> $result)),)*
                $($other: Some(entry!(sharing $other $other_parameters -> $other_result)),)*
            }
        }
    };
}

every_call!(dispatch_table);

/// No address here is of an exported function, which the dynamic linker could bind to a loader's.
pub fn clGetExtensionFunctionAddress(driver: &Driver, name: Text) -> *mut c_void {
    macro_rules! address {
        ($name:ident) => {
            driver.dispatch.$name.map_or(std::ptr::null_mut(), |function| function as *mut c_void)
        };
    }
    match name.bytes().unwrap_or_default() {
        b"clIcdGetPlatformIDsKHR" => address!(clGetPlatformIDs),
        b"clGetPlatformInfo" => address!(clGetPlatformInfo),
        b"clCreateCommandQueueWithPropertiesKHR" => address!(clCreateCommandQueueWithProperties),
        b"clCreateProgramWithILKHR" => address!(clCreateProgramWithIL),
        b"clGetKernelSubGroupInfoKHR" => address!(clGetKernelSubGroupInfo),
        b"clGetKernelSuggestedLocalWorkSizeKHR" => address!(clGetKernelSuggestedLocalWorkSize),
        name => crate::extension_calls::address(name),
    }
}

pub fn clGetExtensionFunctionAddressForPlatform(
    driver: &'static Driver,
    platform: Handle<ClPlatform>,
    name: Text,
) -> *mut c_void {
    let is_ours = !platform.is_null() && driver.find(platform.address()).is_ok();
    if is_ours { clGetExtensionFunctionAddress(driver, name) } else { std::ptr::null_mut() }
}
