//! The C entry points. Each converts its arguments, calls the core, and maps the failure.
//!
//! Their one safety condition is C's: pointers are null or valid, as the headers describe them, and
//! kernels keep to the memory that they are given.

#![allow(clippy::missing_safety_doc)]

mod attributes;
mod compiler;
mod device;
mod stream;
mod sync;
mod thread;

use crate::error::{Failure, Result, ensure, failure};
use crate::handles::Handle;
use crate::launch::{self, Style};
use crate::memory::Block;
use crate::open_device::OpenDevice;
use crate::path::Path;
use crate::program::Symbol;
use coprthr_abi::kernel::ArgKind;
use coprthr_runtime::{Arg, BoxLayout, HostMemory, Operation, Place};
use coprthr_support::clmesg;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// A "path" below this is a `COPRTHR_DEVICE_` constant.
const FIRST_REAL_PATH: usize = 256;

/// Where a call puts the handle that it makes, or finds the one that it ends.
type Out<'a> = Option<&'a mut Handle>;

/// Runs an entry point. A failure is logged and put in `errno`, and is the `Err`.
fn attempt<T>(call: &str, body: impl FnOnce() -> Result<T>) -> std::result::Result<T, c_int> {
    let result = catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|_| Err(failure!(EIO, "an internal error")));
    result.map_err(|Failure { code, reason }| {
        let call = call.trim_start_matches("coprthr_");
        // A busy lock is an answer, not a fault.
        if matches!(call, "devlock" | "dopen") && code == libc::EAGAIN {
            clmesg!(Info, "coprthr_{call}: {reason}");
        } else {
            clmesg!(Error, "coprthr_{call}: {reason}");
        }
        set_errno(code);
        code
    })
}

/// For calls that return 0 or an `errno` value.
fn status(call: &str, body: impl FnOnce() -> Result<()>) -> c_int {
    attempt(call, body).err().unwrap_or(0)
}

/// For calls that fail with NULL or 0.
fn or_zero<T: Default>(call: &str, body: impl FnOnce() -> Result<T>) -> T {
    attempt(call, body).unwrap_or_default()
}

#[cfg(unix)]
fn set_errno(code: c_int) {
    errno::set_errno(errno::Errno(code));
}

#[cfg(windows)]
fn set_errno(code: c_int) {
    unsafe extern "C" {
        safe fn _set_errno(code: c_int) -> c_int;
    }
    _set_errno(code);
}

fn given<T>(place: Option<T>) -> Result<T> {
    place.ok_or_else(|| failure!(EFAULT, "a pointer is NULL"))
}

unsafe fn text(start: *const c_char) -> Option<String> {
    // SAFETY: the module's condition.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned())
}

unsafe fn list<'a, T>(start: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    ensure!(!start.is_null(), EFAULT, "a pointer is NULL");
    // SAFETY: the module's condition.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}

unsafe fn find_device(path: *const c_char) -> Result<Handle> {
    OpenDevice::find(match path.addr() {
        id @ ..FIRST_REAL_PATH => Path::from_id(id)?,
        // SAFETY: the module's condition.
        _ => Path::from_name(&unsafe { text(path) }.unwrap_or_default())?,
    })
}

fn in_block(device: &Arc<OpenDevice>, block: Handle, offset: usize) -> Result<Place> {
    Ok(Block::on(device, block)?.buffer().at(offset))
}

/// The bytes must stay valid until the transfer has finished.
unsafe fn in_host(address: *const c_void, bytes: usize) -> Result<Place> {
    ensure!(!address.is_null(), EFAULT, "the host's buffer is NULL");
    // SAFETY: as above.
    Ok(unsafe { HostMemory::new(address.cast_mut().cast(), bytes) }
        .into_place(BoxLayout::default()))
}

fn copy(from: Result<Place>, to: Result<Place>, bytes: usize) -> Result<Operation> {
    Ok(Operation::copy(from?, to?, [bytes, 1, 1])?)
}

fn between_blocks(
    device: &Arc<OpenDevice>,
    from: (Handle, usize),
    to: (Handle, usize),
    bytes: usize,
) -> Result<Operation> {
    let overlaps = from.0 == to.0 && from.1.abs_diff(to.1) < bytes;
    ensure!(!overlaps, EINVAL, "the two ranges overlap; copy through another block");
    copy(in_block(device, from.0, from.1), in_block(device, to.0, to.1), bytes)
}

/// Captures the arguments. Each is given by its address, and the kernel's signature has the sizes.
unsafe fn execution(
    device: &Arc<OpenDevice>,
    symbol: Handle,
    addresses: &[*const c_void],
    threads: usize,
) -> Result<Operation> {
    let kernel = symbol.get::<Symbol>()?.kernel_on(device)?;
    let (parameters, name) = (launch::parameters(&kernel), &kernel.signature().name);
    let (wanted, given) = (parameters.len(), addresses.len());
    ensure!(wanted == given, EINVAL, "'{name}' takes {wanted} arguments, not {given}");
    let mut args = vec![];
    for (parameter, &address) in parameters.iter().zip(addresses) {
        // SAFETY: the module's condition.
        let arg = unsafe { argument(device, parameter.kind, parameter.bytes as usize, address) };
        args.push(arg.map_err(|why| why.of(format!("argument '{}' of '{name}'", parameter.name)))?);
    }
    // SAFETY: the module's condition.
    unsafe { launch::prepare(device, &kernel, args, threads, Style::Stream) }
}

unsafe fn argument(
    device: &Arc<OpenDevice>,
    kind: ArgKind,
    bytes: usize,
    address: *const c_void,
) -> Result<Arg> {
    ensure!(!address.is_null(), EFAULT, "its address is NULL");
    // SAFETY: the module's condition: it is the address of a handle, a size or the value.
    unsafe {
        match kind {
            ArgKind::Value => Ok(Arg::Value(list(address.cast::<u8>(), bytes)?.into())),
            ArgKind::Local => Ok(Arg::Local(address.cast::<usize>().read_unaligned())),
            ArgKind::Global | ArgKind::Constant => {
                match address.cast::<Handle>().read_unaligned() {
                    Handle::NULL => Ok(Arg::Null),
                    block => Ok(Arg::Buffer(Block::on(device, block)?.buffer())),
                }
            }
            ArgKind::Image(_) | ArgKind::Sampler => {
                Err(failure!(ENOTSUP, "images and samplers need OpenCL or STDCL"))
            }
        }
    }
}
