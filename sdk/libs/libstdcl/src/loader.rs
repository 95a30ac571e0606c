//! Opening programs and finding their kernels. A program's handle is its id, never an address.

use crate::context::Cp;
use crate::errors::{or_null, status};
use crate::{c_bytes, c_text, flags};
use coprthr_support::sync::unpoisoned;
use opencl_sys::cl_kernel;
use std::ffi::{c_char, c_int, c_void};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::{ptr, slice};
use stdcl::{Error, ProgramId};

type ProgramHandle = *mut c_void;

fn handle(id: ProgramId) -> ProgramHandle {
    ptr::without_provenance_mut(id.0.get())
}

fn id(handle: ProgramHandle) -> Option<ProgramId> {
    NonZeroUsize::new(handle.addr()).map(ProgramId)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clopen(cp: Cp<'_>, file: *const c_char, flags: c_int) -> ProgramHandle {
    or_null("clopen", || {
        let context = cp.get()?;
        // SAFETY: it is a C string or null. Fortran has no null string, and passes an empty one.
        let Some(file) = unsafe { c_bytes(file) }.filter(|file| !file.is_empty()) else {
            context.load_embedded();
            return Ok(ptr::null_mut());
        };
        context.open(path(file), flags::build(flags)).map(handle)
    })
}

#[cfg(unix)]
fn path(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clsopen(cp: Cp<'_>, source: *const c_char, flags: c_int) -> ProgramHandle {
    // SAFETY: it is a C string or null.
    let source = unsafe { c_bytes(source) }.unwrap_or_default();
    or_null("clsopen", || cp.get()?.load_source(source, flags::build(flags)).map(handle))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clload(
    cp: Cp<'_>,
    source: *const c_char,
    size: usize,
    flags: c_int,
) -> ProgramHandle {
    // SAFETY: it has `size` bytes; as in OpenCL, size 0 means a C string.
    let source = unsafe {
        if size == 0 || source.is_null() {
            c_bytes(source).unwrap_or_default()
        } else {
            slice::from_raw_parts(source.cast(), size)
        }
    };
    or_null("clload", || cp.get()?.load_source(source, flags::build(flags)).map(handle))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clloadb(
    cp: Cp<'_>,
    count: c_int,
    binaries: *const *const u8,
    sizes: *const usize,
    flags: c_int,
) -> ProgramHandle {
    or_null("clloadb", || {
        let copy = |index: usize| {
            // SAFETY: both lists have `count` entries, and each binary has its size.
            unsafe {
                if binaries.is_null() || sizes.is_null() || (*binaries.add(index)).is_null() {
                    return Err(Error::invalid(format!("binary {index} is NULL")));
                }
                Ok(slice::from_raw_parts(*binaries.add(index), *sizes.add(index)).to_vec())
            }
        };
        let binaries = (0..count.max(0) as usize).map(copy).collect::<Result<_, _>>()?;
        cp.get()?.load_binaries(binaries, flags::build(flags)).map(handle)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clbuild(
    cp: Cp<'_>,
    program: ProgramHandle,
    options: *const c_char,
    _flags: c_int,
) -> *mut c_void {
    // SAFETY: it is a C string or null.
    let options = unsafe { c_text(options) };
    or_null("clbuild", || cp.get()?.build(id(program), options.trim()).map(|()| ptr::null_mut()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clsym(
    cp: Cp<'_>,
    program: ProgramHandle,
    name: *const c_char,
    _flags: c_int,
) -> cl_kernel {
    // SAFETY: it is a C string or null.
    let name = unsafe { c_text(name) };
    or_null("clsym", || Ok(cp.get()?.kernel(id(program), &name)?.raw()))
}

/// The kernel behind a symbol of `clcc -k`, looked up once for each context.
#[unsafe(no_mangle)]
unsafe extern "C" fn __stdcl_bound_kernel(cp: Cp<'_>, symbol: *const c_char) -> cl_kernel {
    // SAFETY: the symbol holds a C string.
    let binding = unsafe { c_bytes(symbol) }.unwrap_or_default();
    or_null("clexec", || {
        let cp = cp.whole()?;
        if let Some(kernel) = unpoisoned(cp.bound.read()).get(binding) {
            return Ok(kernel.raw());
        }
        let kernel = cp.context.bound_kernel(&String::from_utf8_lossy(binding))?;
        Ok(unpoisoned(cp.bound.write()).entry(binding.into()).or_insert(kernel).raw())
    })
}

#[unsafe(no_mangle)]
extern "C" fn clclose(cp: Cp<'_>, program: ProgramHandle) -> c_int {
    // Programs pass the NULL that opening the embedded kernels gave them, which is no fault.
    id(program).map_or(-1, |program| status("clclose", || cp.get()?.close(program)))
}
