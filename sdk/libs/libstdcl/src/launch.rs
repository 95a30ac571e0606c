//! Kernel arguments, launches and waiting.

use crate::context::Cp;
use crate::errors::{attempt, or_null, status};
use crate::flags;
use crate::memory::Allocation;
use opencl_sys::{cl_event, cl_kernel};
use std::ffi::{c_int, c_uint, c_void};
use std::{ptr, slice};
use stdcl::{Arguments, Element, Error, Queue, Range, Result, ValueKind};

/// `struct __stdcl_arg`: one argument of `clforka`.
#[repr(C)]
pub struct Argument {
    pub value: *const c_void,
    pub size: usize,
    kind: c_int,
}

// The header's `__STDCL_KIND_` constants.
const POINTER: c_int = 1;
const HANDLE: c_int = 2;
pub const SIGNED: c_int = 3;
const UNSIGNED: c_int = 4;
pub const REAL: c_int = 5;
/// To these the size of an element is added.
const INTEGERS: c_int = 0x10;
const REALS: c_int = 0x20;

impl Argument {
    fn kind(&self) -> ValueKind {
        let element = self.kind as usize & 0xf;
        match self.kind {
            POINTER => ValueKind::Pointer,
            HANDLE => ValueKind::Handle,
            SIGNED => ValueKind::Signed,
            UNSIGNED => ValueKind::Unsigned,
            REAL => ValueKind::Real,
            INTEGERS..REALS => ValueKind::Vector(Element::Integer(element)),
            REALS.. => ValueKind::Vector(Element::Real(element)),
            _ => ValueKind::Bytes,
        }
    }

    /// # Safety
    /// `value` points to `size` bytes.
    pub unsafe fn pointer(&self) -> Option<*const c_void> {
        // SAFETY: the caller's promise.
        (self.kind() == ValueKind::Pointer)
            .then(|| unsafe { self.value.cast::<*const c_void>().read_unaligned() })
    }

    /// # Safety
    /// `value` points to `size` bytes, and is of its parameter's type if that is not known.
    #[inline]
    unsafe fn pass(&self, arguments: &Arguments<'_>, index: c_uint) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            let Some(pointer) = self.pointer().filter(|pointer| !pointer.is_null()) else {
                return arguments.pass(
                    index,
                    self.kind(),
                    slice::from_raw_parts(self.value.cast(), self.size),
                );
            };
            let (found, offset) =
                Allocation::reaching(pointer).map_err(|cause| arguments.blame(index, cause))?;
            arguments.pass_block(index, &found.block, offset)
        }
    }
}

/// `clarg_set`, with what the compiler knows of the value's type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __stdcl_arg_pass(
    cp: Cp<'_>,
    kernel: cl_kernel,
    index: c_uint,
    size: usize,
    value: *const c_void,
    kind: c_int,
) -> c_int {
    let mut argument = Argument { value, size, kind };
    // SAFETY: the header's macro passes a value with its size.
    status("clarg_set", || unsafe {
        // Here a pointer to no block may be one of OpenCL's objects, under another type.
        if argument.pointer().is_some_and(|pointer| Allocation::reaching(pointer).is_err()) {
            argument.kind = HANDLE;
        }
        argument.pass(&Arguments::of(cp.get()?, kernel)?, index)
    })
}

/// `clarg_set`, from a compiler that tells only the value's size.
#[unsafe(no_mangle)]
unsafe extern "C" fn __stdcl_arg_set(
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
        if pointer.is_null() {
            // SAFETY: OpenCL takes a null memory object.
            return unsafe { arguments.pass(index, ValueKind::Pointer, &0usize.to_ne_bytes()) }
                .map(|()| 0);
        }
        // The kernel gets the block's start, and the program is told what to add.
        let found = Allocation::around(pointer).map_err(|cause| arguments.blame(index, cause))?;
        arguments.pass_block(index, &found.block, 0)?;
        Ok(pointer.addr() - found.block.host().addr())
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
        let mut list = slice::from_raw_parts(list, count).iter().zip(0..);
        list.try_for_each(|(argument, index)| argument.pass(&arguments, index))?;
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
