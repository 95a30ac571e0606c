//! OpenCL C's `printf`, and where its output goes.

mod float;
mod format;

use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};

/// Reads the C string at a kernel's address.
pub type Strings<'a> = &'a dyn Fn(u64) -> Option<Vec<u8>>;

/// What a launch's `printf_sink` points to.
#[derive(Debug)]
pub struct PrintfSink {
    captured: Option<Mutex<Vec<u8>>>,
}

impl PrintfSink {
    /// Writes to C's `stdout`, so that a kernel's lines stay in order with the program's own.
    pub const fn stdout() -> Self {
        Self { captured: None }
    }

    /// Keeps the output for [`Self::take`].
    pub const fn capturing() -> Self {
        Self { captured: Some(Mutex::new(Vec::new())) }
    }

    pub fn as_ptr(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    /// What was captured since the last call.
    pub fn take(&self) -> Vec<u8> {
        let Some(captured) = &self.captured else { return Vec::new() };
        std::mem::take(&mut captured.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// One call of `printf`. `None` if the format is malformed or a string cannot be read.
    pub fn print(&self, format: &[u8], cells: &[u64], string_at: Strings) -> Option<()> {
        format::format(format, cells, string_at).map(|output| self.write(&output))
    }

    pub fn flush(&self) {
        if self.captured.is_none() {
            // SAFETY: `stdout` is a stream for the life of the process.
            unsafe { libc::fflush(c_stdout()) };
        }
    }

    pub fn write(&self, text: &[u8]) {
        match &self.captured {
            Some(captured) => captured.lock().unwrap_or_else(PoisonError::into_inner).extend(text),
            // SAFETY: as in `flush`. One call takes the stream's lock once, so threads do not mix.
            None => _ = unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), c_stdout()) },
        }
    }
}

#[cfg(unix)]
fn c_stdout() -> *mut libc::FILE {
    unsafe extern "C" {
        #[cfg_attr(target_os = "freebsd", link_name = "__stdoutp")]
        static mut stdout: *mut libc::FILE;
    }
    // SAFETY: the C library sets it before any of our code runs.
    unsafe { stdout }
}

#[cfg(windows)]
fn c_stdout() -> *mut libc::FILE {
    unsafe extern "C" {
        safe fn __acrt_iob_func(index: u32) -> *mut libc::FILE;
    }
    __acrt_iob_func(1)
}
