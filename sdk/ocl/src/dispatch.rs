//! Forwarding: every OpenCL object starts with a pointer to its driver's table of functions.

use opencl_sys::cl_int;
use std::ffi::c_void;

/// A function pointer that is only passed on.
pub type Callback = *const c_void;

/// Calls `name` in the driver of `object`. Gives `Err` with a status if that cannot be done.
macro_rules! forward {
    ($object:expr, $invalid:expr, $name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {{
        let object: *mut std::ffi::c_void = $object;
        if object.is_null() {
            Err($invalid)
        } else {
            // Older drivers have shorter tables, so no reference to a whole one is made.
            let table = *object.cast::<*const opencl_sys::cl_icd::_cl_icd_dispatch>();
            let slot = (&raw const (*table).$name).cast::<Option<unsafe extern "system" fn($($type),*) -> $result>>();
            (*slot).map(|function| function($($argument),*)).ok_or(opencl_sys::CL_INVALID_OPERATION)
        }
    }};
}

/// Defines calls that return a status. Each row says which object chooses the driver, and which
/// status it gives when it is null.
macro_rules! status_calls {
    ($($name:ident($($argument:ident: $type:ty),*) by $object:expr, $invalid:ident;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "system" fn $name($($argument: $type),*) -> cl_int {
            // SAFETY: OpenCL's contract: a handle is null or an object of some driver.
            unsafe { forward!($object, $invalid, $name($($argument: $type),*) -> cl_int) }.unwrap_or_else(|status| status)
        }
    )*};
}

/// As `status_calls`, for calls that return a pointer and take a last argument for their status.
macro_rules! pointer_calls {
    ($($name:ident($($argument:ident: $type:ty),*) by $object:expr, $invalid:ident;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "system" fn $name($($argument: $type,)* errcode_ret: *mut cl_int) -> *mut c_void {
            // SAFETY: OpenCL's contract: a handle is null or an object of some driver.
            unsafe {
                forward!($object, $invalid, $name($($argument: $type,)* errcode_ret: *mut cl_int) -> *mut c_void)
                    .unwrap_or_else(|status| $crate::dispatch::fail(status, errcode_ret))
            }
        }
    )*};
}

pub(crate) use {forward, pointer_calls, status_calls};

/// # Safety
/// `errcode_ret` is null or writable.
pub unsafe fn fail(status: cl_int, errcode_ret: *mut cl_int) -> *mut c_void {
    // SAFETY: the caller's promise.
    if let Some(errcode) = unsafe { errcode_ret.as_mut() } {
        *errcode = status;
    }
    std::ptr::null_mut()
}
