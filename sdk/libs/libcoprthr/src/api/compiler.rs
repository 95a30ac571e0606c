//! The calls that make programs, with or without a device.

use super::{given, list, or_zero, text};
use crate::descriptor::Descriptor;
use crate::error::{Failure, Result, ensure, failure};
use crate::handles::Handle;
use crate::open_device::OpenDevice;
use crate::program::{self, Program};
use coprthr_runtime::Built;
use std::ffi::{CStr, c_char, c_int};
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

const MAX_BINARY_BYTES: u64 = 1 << 30;

type Log<'a> = Option<&'a mut *mut c_char>;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_dcompile(
    dd: c_int,
    source: *const c_char,
    bytes: usize,
    options: *const c_char,
    log: Log,
) -> Handle {
    // SAFETY: the module's condition.
    or_zero("dcompile", || unsafe {
        compile_on(Descriptor::device(dd), source, bytes, options, log)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_devcompile(
    device: Handle,
    source: *const c_char,
    bytes: usize,
    options: *const c_char,
    log: Log,
) -> Handle {
    // SAFETY: the module's condition.
    or_zero("devcompile", || unsafe { compile_on(device.get(), source, bytes, options, log) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_cc(
    source: *const c_char,
    bytes: usize,
    options: *const c_char,
    log: Log,
) -> Handle {
    or_zero("cc", || {
        // SAFETY: the module's condition.
        let (source, options) =
            unsafe { (source_text(source, bytes), text(options).unwrap_or_default()) };
        if let Some(answer) = program::describe_compiler(&options) {
            hand_over(&answer, log);
            return Ok(Handle::NULL);
        }
        let built = source.and_then(|source| program::cross_compile(source, &options));
        conclude(built, log, |_| Ok(()))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_cc_write_bin(
    file: *const c_char,
    program: Handle,
    _flags: c_int,
) -> usize {
    or_zero("cc_write_bin", || {
        // SAFETY: the module's condition.
        let (file, program) = (unsafe { path(file) }?, program.get::<Program>()?);
        std::fs::write(&file, &program.binary)
            .map_err(|error| file_failure("write", &file, error))?;
        Ok(program.binary.len())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_cc_read_bin(file: *const c_char, _flags: c_int) -> Handle {
    or_zero("cc_read_bin", || {
        // SAFETY: the module's condition.
        let (file, mut binary) = (unsafe { path(file) }?, vec![]);
        let read = std::fs::File::open(&file)
            .and_then(|open| open.take(MAX_BINARY_BYTES + 1).read_to_end(&mut binary));
        let bytes = read.map_err(|error| file_failure("read", &file, error))?;
        ensure!(bytes as u64 <= MAX_BINARY_BYTES, EFBIG, "{} is over 1 GiB", file.display());
        Program::from_binary(binary.into()).map(Handle::new).map_err(|why| why.of(file.display()))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_getsym(program: Handle, name: *const c_char) -> Handle {
    // SAFETY: the module's condition.
    or_zero("getsym", || program.get::<Program>()?.symbol(&given(unsafe { text(name) })?))
}

unsafe fn compile_on(
    device: Result<Arc<OpenDevice>>,
    source: *const c_char,
    bytes: usize,
    options: *const c_char,
    log: Log,
) -> Result<Handle> {
    // SAFETY: the module's condition.
    let (source, options) =
        unsafe { (source_text(source, bytes), text(options).unwrap_or_default()) };
    let device = match device {
        Ok(device) => device,
        Err(failure) => return conclude(Err(failure), log, |_| Ok(())),
    };
    let built = source.and_then(|source| program::compile(&device, source, &options));
    conclude(built, log, |program| program.load_on(&device).map(drop))
}

/// Whatever goes wrong is in the log. Without a place for that, it is the failure's reason.
fn conclude(
    built: Result<Built>,
    log: Log,
    check: impl FnOnce(&Program) -> Result<()>,
) -> Result<Handle> {
    let mut text = String::new();
    let program = built.and_then(|built| {
        text = built.log;
        let program = built.binary.map(|binary| Program::from_binary(binary.bytes)).transpose()?;
        program.map(|program| check(&program).map(|()| program)).transpose()
    });
    if let Err(Failure { reason, .. }) = &program {
        text += &format!("error: {reason}\n");
    }
    let details =
        if log.is_some() { "; see the log".into() } else { format!(":\n{}", text.trim_end()) };
    hand_over(&text, log);
    program?.map(Handle::new).ok_or_else(|| failure!(EINVAL, "the source did not compile{details}"))
}

/// The program frees the text with `free`.
fn hand_over(text: &str, log: Log) {
    let Some(log) = log else { return };
    // SAFETY: the block is new, with room for the text and the zero after it.
    unsafe {
        *log = libc::calloc(text.len() + 1, 1).cast();
        if !log.is_null() {
            log.copy_from_nonoverlapping(text.as_ptr().cast(), text.len());
        }
    }
}

/// A length of 0 means a C string. Any other may count the final zero.
unsafe fn source_text<'a>(start: *const c_char, bytes: usize) -> Result<&'a [u8]> {
    ensure!(!start.is_null(), EFAULT, "the source is NULL");
    let most = if bytes == 0 { isize::MAX as usize } else { bytes };
    // SAFETY: the module's condition.
    unsafe { list(start.cast(), libc::strnlen(start, most)) }
}

unsafe fn path(name: *const c_char) -> Result<PathBuf> {
    ensure!(!name.is_null(), EFAULT, "the file name is NULL");
    // SAFETY: the module's condition.
    let name = unsafe { CStr::from_ptr(name) };
    #[cfg(unix)]
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name.to_bytes());
    #[cfg(not(unix))]
    let name = name.to_string_lossy().into_owned();
    Ok(name.into())
}

fn file_failure(verb: &str, file: &std::path::Path, error: std::io::Error) -> Failure {
    let code = error.raw_os_error().filter(|_| cfg!(unix)).unwrap_or(libc::EIO);
    Failure { code, reason: format!("cannot {verb} {}: {error}", file.display()) }
}
