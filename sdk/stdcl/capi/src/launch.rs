//! Kernel arguments, launches and waiting.

use crate::context::Cp;
use crate::errors::{attempt, or_null, status};
use crate::flags;
use crate::memory::Allocation;
use opencl_sys::{cl_event, cl_kernel, cl_mem};
use std::ffi::{c_int, c_uint, c_void};
use std::{ptr, slice};
use stdcl::{Arguments, Error, Queue, Range, Result};

/// `struct __stdcl_arg`: one argument of `clforka`.
#[repr(C)]
pub struct Argument {
    value: *const c_void,
    size: usize,
    is_pointer: c_int,
}

impl Argument {
    /// # Safety
    /// `value` points to `size` bytes.
    pub unsafe fn pointer(&self) -> Option<*const c_void> {
        // SAFETY: the caller's promise.
        (self.is_pointer != 0)
            .then(|| unsafe { self.value.cast::<*const c_void>().read_unaligned() })
    }
}

/// # Safety
/// Each value points to its size in bytes, and is of its parameter's type.
#[inline]
pub unsafe fn set_all(arguments: &Arguments<'_>, list: &[Argument]) -> Result<()> {
    // SAFETY: the caller's promise.
    (0..).zip(list).try_for_each(|(index, argument)| unsafe {
        match argument.pointer() {
            Some(pointer) => set_global(arguments, index, pointer).map(drop),
            None => arguments.set_value(index, argument.value, argument.size),
        }
    })
}

/// Binds the block around `pointer`, and returns the pointer's offset in it.
#[inline]
fn set_global(arguments: &Arguments<'_>, index: c_uint, pointer: *const c_void) -> Result<usize> {
    if pointer.is_null() {
        // SAFETY: OpenCL takes no value as a null buffer.
        return unsafe { arguments.set_value(index, ptr::null(), size_of::<cl_mem>()) }.map(|()| 0);
    }
    Allocation::with_around(pointer, |found| {
        arguments.set_memory(index, &found.block)?;
        Ok(pointer.addr() - found.block.host().addr())
    })
    .map_err(|cause| arguments.blame(index, cause))?
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __stdcl_arg_set(
    cp: Cp<'_>,
    kernel: cl_kernel,
    index: c_uint,
    size: usize,
    value: *const c_void,
) -> c_int {
    // SAFETY: the header's macro passes a value with its size.
    status("clarg_set", || unsafe {
        Arguments::of(cp.get()?, kernel)?.set_value(index, value, size)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clarg_set_local(
    cp: Cp<'_>,
    kernel: cl_kernel,
    index: c_uint,
    bytes: usize,
) -> c_int {
    // SAFETY: the header's contract.
    status("clarg_set_local", || unsafe {
        Arguments::of(cp.get()?, kernel)?.set_value(index, ptr::null(), bytes)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clarg_set_global(
    cp: Cp<'_>,
    kernel: cl_kernel,
    index: c_uint,
    pointer: *const c_void,
) -> usize {
    attempt("clarg_set_global", || {
        // SAFETY: the header's contract.
        let arguments = unsafe { Arguments::of(cp.get()?, kernel) }?;
        set_global(&arguments, index, pointer)
    })
    .unwrap_or(usize::MAX)
}

fn range(range: Option<&Range>) -> Result<&Range> {
    range.ok_or_else(|| Error::invalid("the range is NULL"))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clfork(
    cp: Cp<'_>,
    device: c_uint,
    kernel: cl_kernel,
    ndr: Option<&Range>,
    flags: c_int,
) -> cl_event {
    // SAFETY: the program vouches for its kernel.
    or_null("clfork", || unsafe {
        Arguments::of(cp.get()?, kernel)?.launch(
            device as usize,
            range(ndr)?,
            flags::launch_completion(flags),
        )
    })
}

/// `clforka`. No other thread comes between the arguments and the launch.
#[unsafe(no_mangle)]
unsafe extern "C" fn __stdcl_fork_with(
    cp: Cp<'_>,
    device: c_uint,
    kernel: cl_kernel,
    ndr: Option<&Range>,
    flags: c_int,
    count: usize,
    list: *const Argument,
) -> cl_event {
    // SAFETY: the header's macro passes `count` values, each with its size.
    or_null("clforka", || unsafe {
        let arguments = Arguments::of(cp.get()?, kernel)?;
        set_all(&arguments, slice::from_raw_parts(list, count))?;
        arguments.launch(device as usize, range(ndr)?, flags::launch_completion(flags))
    })
}

#[unsafe(no_mangle)]
extern "C" fn clwait(cp: Cp<'_>, device: c_uint, flags: c_int) -> cl_event {
    or_null("clwait", || {
        cp.get()?.queue(device as usize)?.wait(flags::kinds(flags), flags::ownership(flags))?;
        Ok(ptr::null_mut())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clwaitev(
    cp: Cp<'_>,
    device: c_uint,
    event: cl_event,
    flags: c_int,
) -> cl_event {
    // A blocking or skipped command gave NULL, and there is nothing left to wait for.
    if event.is_null() {
        return event;
    }
    or_null("clwaitev", || {
        let context = cp.get()?;
        // It must not be released twice even if the program names the wrong device.
        [context.queue(device as usize)?]
            .into_iter()
            .chain(context.queues())
            .any(|queue| queue.disown(event));
        // SAFETY: either the queue has just given up its reference, or it is the program's own.
        unsafe { Queue::wait_for_event(event, flags::ownership(flags)) }.map(|()| event)
    })
}

#[unsafe(no_mangle)]
extern "C" fn clflush(cp: Cp<'_>, device: c_uint, _flags: c_int) -> c_int {
    status("clflush", || cp.get()?.queue(device as usize)?.flush())
}
