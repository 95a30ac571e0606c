//! libstdcl: the functions and variables of `include/stdcl.h` and of the Fortran module.
//!
//! Each entry point converts its arguments, calls the `stdcl` crate and maps the error. All have
//! one safety contract, the header's: a pointer is NULL or points to what its type says.

mod clete;
mod containers;
mod context;
mod device_info;
mod errors;
mod flags;
mod fortran;
mod gl;
mod launch;
mod loader;
mod memory;

use std::ffi::{CStr, c_char};

/// # Safety
/// `text` is null or ends in a NUL.
unsafe fn c_bytes<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// Null reads as empty.
///
/// # Safety
/// As for [`c_bytes`].
unsafe fn c_text<'a>(text: *const c_char) -> std::borrow::Cow<'a, str> {
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { c_bytes(text) }.unwrap_or_default())
}
