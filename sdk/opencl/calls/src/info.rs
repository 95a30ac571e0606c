//! The answering side of a query.

use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS, cl_int};

/// Answers a query as OpenCL's `clGet...Info` calls do.
///
/// # Safety
/// `value` is null or has `room` bytes, and `size` is null or writable.
pub unsafe fn answer(bytes: &[u8], room: usize, value: *mut u8, size: *mut usize) -> cl_int {
    if !value.is_null() && room < bytes.len() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the caller's promise.
    unsafe {
        if !value.is_null() {
            value.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        if let Some(size) = size.as_mut() {
            *size = bytes.len();
        }
    }
    CL_SUCCESS
}
