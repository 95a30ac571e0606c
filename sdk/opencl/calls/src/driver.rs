//! Reaching a driver: every OpenCL object starts with a pointer to its table of functions.

use opencl_sys::{CL_DEVICE_NAME, cl_device_id};
use std::ffi::c_void;

#[doc(hidden)]
pub use opencl_sys::{CL_INVALID_OPERATION, cl_icd::_cl_icd_dispatch as Table};

/// A function pointer that is only passed on.
pub type Callback = *const c_void;

/// Calls `name` in the driver of `object`. Gives `Err` with a status if that cannot be done.
#[macro_export]
macro_rules! forward {
    ($object:expr, $invalid:expr, $name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {{
        let object: *mut std::ffi::c_void = $object;
        if object.is_null() {
            Err($invalid)
        } else {
            // Older drivers have shorter tables, so no reference to a whole one is made.
            let table = *object.cast::<*const $crate::driver::Table>();
            let slot = (&raw const (*table).$name).cast::<Option<unsafe extern "system" fn($($type),*) -> $result>>();
            (*slot).map(|function| function($($argument),*)).ok_or($crate::driver::CL_INVALID_OPERATION)
        }
    }};
}

/// Asks the driver of `object` for a number or a handle, through its `clGet...Info` call `name`.
#[macro_export]
macro_rules! query {
    ($name:ident($object:expr, $what:expr) -> $type:ty) => {{
        let (object, what, mut answer) = ($object, $what, <$type>::default());
        let (room, value, size) = (size_of::<$type>(), &raw mut answer, std::ptr::null_mut());
        let status = $crate::forward!(object, (-1), $name(object: *mut std::ffi::c_void, what: u32, room: usize, value: *mut $type, size: *mut usize) -> i32);
        (status == Ok(0)).then_some(answer)
    }};
}

/// As [`query`], for a name of less than 1 KiB.
#[macro_export]
macro_rules! query_name {
    ($name:ident($object:expr, $what:expr)) => {{
        let (object, what, mut bytes) = ($object, $what, [0u8; 1024]);
        let (room, value, size) = (bytes.len(), bytes.as_mut_ptr(), std::ptr::null_mut());
        let status = $crate::forward!(object, (-1), $name(object: *mut std::ffi::c_void, what: u32, room: usize, value: *mut u8, size: *mut usize) -> i32);
        let text = std::ffi::CStr::from_bytes_until_nul(&bytes).ok().filter(|_| status == Ok(0));
        text.map(|text| text.to_string_lossy().trim().to_owned())
    }};
}

/// # Safety
/// `device` is null or a device.
pub unsafe fn device_name(device: cl_device_id) -> Option<String> {
    // SAFETY: the caller's promise.
    unsafe { query_name!(clGetDeviceInfo(device, CL_DEVICE_NAME)) }
}
