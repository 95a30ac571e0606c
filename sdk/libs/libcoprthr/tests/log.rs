//! Programs print and free the log after any failure, so every failure must set it.

use coprthr_libcoprthr as _;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

unsafe extern "C" {
    fn coprthr_dcompile(
        dd: c_int,
        source: *const c_char,
        bytes: usize,
        options: *const c_char,
        log: *mut *mut c_char,
    ) -> *mut c_void;
}

#[test]
fn a_descriptor_that_is_not_open_is_named_in_the_log() {
    let mut log = null_mut();
    // SAFETY: the source is a C string, and so is a log that has been set.
    unsafe {
        assert!(coprthr_dcompile(-1, c"void f(void) {}".as_ptr(), 0, null(), &mut log).is_null());
        assert!(!log.is_null());
        assert_eq!(CStr::from_ptr(log), c"error: -1 is not an open device descriptor\n");
        libc::free(log.cast());
    }
}
