//! Reaching a driver: every OpenCL object starts with a pointer to its table of functions.

use opencl_sys::{CL_DEVICE_NAME, cl_device_id};

#[doc(hidden)]
pub use opencl_sys::{CL_INVALID_OPERATION, cl_icd::_cl_icd_dispatch as Table};

/// Calls `name` in the driver of `object`. Gives `Err` with a status if that cannot be done.
#[macro_export]
macro_rules! forward {
    ($object:expr, $invalid:expr, $name:ident($($argument:expr),*)) => {{
        let object: *mut std::ffi::c_void = $object;
        if object.is_null() {
            Err($invalid)
        } else {
            // Older drivers have shorter tables, so no reference to a whole one is made.
            match (**object.cast::<*const $crate::driver::Table>()).$name {
                Some(function) => Ok(function($($argument),*)),
                None => Err($crate::driver::CL_INVALID_OPERATION),
            }
        }
    }};
}

/// Asks the driver of `object` for a number or a handle, through its `clGet...Info` call `name`.
#[macro_export]
macro_rules! query {
    ($name:ident($object:expr, $what:expr) -> $type:ty) => {{
        let (object, what, mut answer) = ($object, $what, <$type>::default());
        let (room, value, size) = (size_of::<$type>(), &raw mut answer, std::ptr::null_mut());
        let status = $crate::forward!(object, -1, $name(object, what, room, value.cast(), size));
        (status == Ok(0)).then_some(answer)
    }};
}

/// As [`query`], for a name of less than 1 KiB.
#[macro_export]
macro_rules! query_name {
    ($name:ident($object:expr, $what:expr)) => {{
        let (object, what, mut bytes) = ($object, $what, [0u8; 1024]);
        let (room, value, size) = (bytes.len(), bytes.as_mut_ptr(), std::ptr::null_mut());
        let status = $crate::forward!(object, -1, $name(object, what, room, value.cast(), size));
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
