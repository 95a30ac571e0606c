//! Reaching a driver: every OpenCL object starts with a pointer to its table of functions.

use opencl_sys::{CL_DEVICE_NAME, CL_INVALID_DEVICE, CL_SUCCESS, cl_device_id, cl_int, cl_uint};
use std::ffi::{CStr, c_void};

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

/// # Safety
/// `device` is null or a device.
pub unsafe fn device_name(device: cl_device_id) -> Option<String> {
    let mut name = [0u8; 1024];
    let (what, room, value, size) =
        (CL_DEVICE_NAME, name.len(), name.as_mut_ptr(), std::ptr::null_mut());
    // SAFETY: the caller's promise.
    let status = unsafe {
        forward!(device, CL_INVALID_DEVICE, clGetDeviceInfo(device: cl_device_id, what: cl_uint, room: usize, value: *mut u8, size: *mut usize) -> cl_int)
    };
    let name = CStr::from_bytes_until_nul(&name).ok().filter(|_| status == Ok(CL_SUCCESS))?;
    Some(name.to_string_lossy().trim().into())
}
