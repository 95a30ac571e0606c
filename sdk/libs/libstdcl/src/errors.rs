//! How a failure reaches C: a message, `clerrno`, `oclerrno` and `clerror`.

use crate::c_text;
use coprthr_support::message::{self, Level};
use coprthr_support::sync::lock;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_int, c_uint};
use std::io::Write;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use stdcl::{Error, Result};

#[unsafe(no_mangle)]
#[allow(non_upper_case_globals)]
static oclerrno: AtomicI32 = AtomicI32::new(0);

#[unsafe(no_mangle)]
#[allow(non_upper_case_globals)]
static clerrno: AtomicI32 = AtomicI32::new(0);

thread_local! {
    /// The text of the thread's last failure, and whether `clerror` has yet to return it.
    static LAST: RefCell<(CString, bool)> = RefCell::default();
    static FAILURES: Cell<c_uint> = const { Cell::new(0) };
}

/// How many of this thread's calls have failed. cltrace cannot tell that from their results.
#[unsafe(no_mangle)]
extern "C" fn __stdcl_failures() -> c_uint {
    FAILURES.get()
}

/// Runs the body of the entry point `name`. A failure is reported, and gives its errno value or -1.
#[inline]
#[track_caller]
pub fn attempt<T>(name: &str, body: impl FnOnce() -> Result<T>) -> Result<T, c_int> {
    let outcome = catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|_| Err(Error::invalid("internal error; please report it")));
    match outcome {
        Ok(value) => Ok(value),
        Err(error) => Err(report(name, &error)),
    }
}

/// As [`attempt`], for an entry point that returns NULL on failure.
#[inline]
#[track_caller]
pub fn or_null<T>(name: &str, body: impl FnOnce() -> Result<*mut T>) -> *mut T {
    attempt(name, body).unwrap_or(ptr::null_mut())
}

/// As [`attempt`], for an entry point that returns 0 or -1.
#[inline]
#[track_caller]
pub fn status(name: &str, body: impl FnOnce() -> Result<()>) -> c_int {
    attempt(name, body).map_or(-1, |()| 0)
}

#[cold]
#[track_caller]
fn report(name: &str, error: &Error) -> c_int {
    let level = match error {
        // Asking whether a device exists is what healthy programs do.
        Error::NoDevices => Level::Info,
        Error::NoKernel { .. } => Level::Warning,
        _ => Level::Error,
    };
    let text = format!("{name}: {error}");
    if message::is_shown(level) {
        let caller = Location::caller();
        message::write(level, caller.file(), caller.line(), format_args!("{text}"));
    }
    FAILURES.set(FAILURES.get().wrapping_add(1));
    let _ = LAST.try_with(|last| last.replace((CString::new(text).unwrap_or_default(), true)));
    if let Some(status) = error.status() {
        oclerrno.store(status, Relaxed);
    }
    set_clerrno(errno(error))
}

pub fn set_clerrno(code: c_int) -> c_int {
    clerrno.store(code, Relaxed);
    code
}

fn errno(error: &Error) -> c_int {
    match error {
        Error::Argument { cause, .. } => errno(cause),
        Error::File { cause, .. } => cause.raw_os_error().unwrap_or(libc::EIO),
        Error::NoKernel { .. } => libc::ENOENT,
        Error::NoDevices | Error::NoDevice { .. } => libc::ENODEV,
        Error::OutOfMemory(_) => libc::ENOMEM,
        Error::ForeignPointer(_) => libc::EFAULT,
        Error::Attached | Error::Invalid(_) => libc::EINVAL,
        _ => -1,
    }
}

#[unsafe(no_mangle)]
extern "C" fn clerror() -> *const c_char {
    let take = |last: &RefCell<(CString, bool)>| {
        let (text, is_new) = &mut *last.borrow_mut();
        if std::mem::take(is_new) { text.as_ptr() } else { ptr::null() }
    };
    LAST.try_with(take).unwrap_or(ptr::null())
}

#[unsafe(no_mangle)]
extern "C" fn oclerror_str(status: c_int) -> *const c_char {
    static TEXTS: Mutex<BTreeMap<&str, CString>> = Mutex::new(BTreeMap::new());
    let name = stdcl::status_name(status).unwrap_or("(error undefined)");
    let mut texts = lock(&TEXTS);
    texts
        .entry(name)
        .or_insert_with(|| CString::new(format!("OpenCL: {name}")).unwrap_or_default())
        .as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn clerror_str(code: c_int) -> *const c_char {
    if code == -1 { c"CL: CL_ERROR" } else { c"CL: (error undefined)" }.as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn oclperror(prefix: *const c_char) {
    // SAFETY: both are C strings or null.
    unsafe { print(prefix, oclerror_str(oclerrno.load(Relaxed))) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clperror(prefix: *const c_char) {
    // SAFETY: both are C strings or null.
    unsafe { print(prefix, clerror_str(clerrno.load(Relaxed))) };
}

unsafe fn print(prefix: *const c_char, text: *const c_char) {
    // SAFETY: both are C strings or null.
    let (prefix, text) = unsafe { (c_text(prefix), c_text(text)) };
    let line = if prefix.is_empty() { format!("{text}\n") } else { format!("{prefix}: {text}\n") };
    let _ = std::io::stderr().write_all(line.as_bytes());
}
