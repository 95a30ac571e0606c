//! Ownership of OpenCL objects, and the two-step queries that all of them answer.

use crate::error::{Result, check};
use crate::ffi;
use bytemuck::Pod;
use opencl_sys::{cl_int, cl_uint};
use std::ffi::c_void;
use std::ptr;

type Release = unsafe extern "system" fn(*mut c_void) -> cl_int;

/// One reference to an OpenCL object.
#[derive(Debug)]
pub struct Handle {
    raw: *mut c_void,
    release: Release,
}

// SAFETY: OpenCL objects may be used from any thread. The exception, setting a kernel's
// arguments, is behind the lock of `Arguments`.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    /// Takes over the result of `create`, which is given the place for its status.
    ///
    /// # Safety
    /// On success `create` returns a reference that `release` gives back.
    pub unsafe fn create(
        call: &'static str,
        release: Release,
        create: impl FnOnce(&mut cl_int) -> *mut c_void,
    ) -> Result<Self> {
        let mut status = 0;
        let raw = create(&mut status);
        check(call, status).map(|()| Self { raw, release })
    }

    /// # Safety
    /// `raw` is a reference to a kernel, which the caller gives up.
    pub unsafe fn kernel(raw: *mut c_void) -> Self {
        Self { raw, release: ffi::clReleaseKernel }
    }

    pub fn raw(&self) -> *mut c_void {
        self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this is the one reference that the handle holds.
        unsafe { (self.release)(self.raw) };
    }
}

/// Runs a `clGet*Info` query, first for its size and then for its values.
pub fn query<T: Pod>(
    call: &'static str,
    get: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<Vec<T>> {
    let mut bytes = 0;
    check(call, get(0, ptr::null_mut(), &mut bytes))?;
    let mut values = vec![T::zeroed(); bytes.div_ceil(size_of::<T>())];
    if bytes > 0 {
        check(call, get(bytes, values.as_mut_ptr().cast(), ptr::null_mut()))?;
    }
    Ok(values)
}

/// A query for text. One that fails reads as empty.
pub fn query_text(get: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> String {
    let bytes = query::<u8>("", get).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_end_matches('\0').into()
}

/// Runs a call that lists objects, first for their number and then for them.
pub fn list(
    call: &'static str,
    get: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int,
) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
    check(call, get(0, ptr::null_mut(), &mut count))?;
    let mut objects = vec![ptr::null_mut(); count as usize];
    if count > 0 {
        check(call, get(count, objects.as_mut_ptr(), ptr::null_mut()))?;
    }
    Ok(objects)
}
