//! Setting a kernel's arguments and launching it.

use crate::buffer::Buffer;
use crate::context::Context;
use crate::error::{Error, Result, check};
use crate::library::Handles;
use crate::memory::Block;
use crate::program::kernel_name;
use crate::queue::{Completion, Kinds, Ownership, Queue};
use crate::{ffi, lock};
use bytemuck::Pod;
use opencl_sys::{cl_event, cl_kernel, cl_mem, cl_uint};
use std::ffi::c_void;
use std::ptr;
use std::sync::{Mutex, MutexGuard};

/// An index space. The layout is C's `clndrange_t`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Range {
    pub dimensions: usize,
    pub offset: [usize; 4],
    pub global: [usize; 4],
    /// If the first is 0, the driver chooses.
    pub local: [usize; 4],
}

impl Range {
    /// From an offset, a global size and a local size for each of up to four dimensions.
    pub fn new<const N: usize>(dimensions: [[usize; 3]; N]) -> Self {
        const { assert!(N >= 1 && N <= 4, "a range has 1 to 4 dimensions") };
        let column = |at: usize| {
            std::array::from_fn(|axis| dimensions.get(axis).map_or(0, |triple| triple[at]))
        };
        Self { dimensions: N, offset: column(0), global: column(1), local: column(2) }
    }
}

impl From<usize> for Range {
    fn from(items: usize) -> Self {
        [items].into()
    }
}

impl<const N: usize> From<[usize; N]> for Range {
    fn from(global: [usize; N]) -> Self {
        Self::new(global.map(|items| [0, items, 0]))
    }
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub(crate) context: Context,
    pub(crate) handles: Handles,
}

/// What can be passed to a kernel: a number or an array of them, a [`Buffer`], or [`Local`] memory.
pub trait Argument {
    fn set(&self, arguments: &Arguments<'_>, index: u32) -> Result<()>;
}

/// So many bytes of `__local` memory for each work-group.
#[derive(Clone, Copy, Debug)]
pub struct Local(pub usize);

impl<T: Pod> Argument for T {
    fn set(&self, arguments: &Arguments<'_>, index: u32) -> Result<()> {
        // SAFETY: the bytes are readable. `Kernel::launch`'s caller vouches for their type.
        unsafe { arguments.set_value(index, ptr::from_ref(self).cast(), size_of::<T>()) }
    }
}

impl<T: Pod> Argument for Buffer<T> {
    fn set(&self, arguments: &Arguments<'_>, index: u32) -> Result<()> {
        arguments.set_memory(index, self.block())
    }
}

impl Argument for Local {
    fn set(&self, arguments: &Arguments<'_>, index: u32) -> Result<()> {
        // SAFETY: no value is read.
        unsafe { arguments.set_value(index, ptr::null(), self.0) }
    }
}

impl Kernel {
    /// Sets the arguments and enqueues the kernel on a device. Commands run in order, so
    /// [`Buffer::to_host`] on that device sees the result.
    ///
    /// # Safety
    /// The arguments have the kernel's types and the kernel stays within its buffers. It is
    /// foreign code, and on a CPU device it runs in this process.
    pub unsafe fn launch(
        &self,
        device: usize,
        range: impl Into<Range>,
        values: &[&dyn Argument],
    ) -> Result<()> {
        // SAFETY: the kernel is alive, and is this context's.
        let arguments = unsafe { Arguments::of(&self.context, self.raw()) }?;
        for (index, value) in (0..).zip(values) {
            value.set(&arguments, index)?;
        }
        // SAFETY: the caller vouches for the kernel.
        unsafe { arguments.launch(device, &range.into(), Completion::Pending) }.map(drop)
    }

    /// The OpenCL kernel, on the context's first platform.
    pub fn raw(&self) -> cl_kernel {
        self.handles[0].raw()
    }
}

/// The sole right to change and launch a kernel, which OpenCL leaves to its callers to arrange.
pub struct Arguments<'a> {
    context: &'a Context,
    kernel: cl_kernel,
    /// Present if the context spans platforms.
    siblings: Option<Handles>,
    turn: MutexGuard<'static, ()>,
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// `kernel` is null, or an OpenCL kernel that outlives the result.
    #[inline]
    pub unsafe fn of(context: &'a Context, kernel: cl_kernel) -> Result<Self> {
        // Kernels made by raw OpenCL calls are allowed too, so the lock is chosen by address.
        static TURNS: [Mutex<()>; 61] = [const { Mutex::new(()) }; 61];
        if kernel.is_null() {
            return Err(Error::invalid("the kernel is NULL; check what clsym returned"));
        }
        let siblings =
            match context.groups() {
                [_] => None,
                _ => Some(context.0.library.siblings(kernel).ok_or_else(|| {
                    Error::invalid("the kernel is not from clsym on this context")
                })?),
            };
        Ok(Self { context, kernel, siblings, turn: lock(&TURNS[kernel as usize % TURNS.len()]) })
    }

    /// Passes `size` bytes by value; with a null `value`, local memory or a null buffer.
    ///
    /// # Safety
    /// `value` is null or readable, and is of the parameter's type.
    #[inline]
    pub unsafe fn set_value(&self, index: u32, value: *const c_void, size: usize) -> Result<()> {
        self.in_each_group(index, |_, kernel| {
            // SAFETY: the caller's promise.
            check("clSetKernelArg", unsafe { ffi::clSetKernelArg(kernel, index, size, value) })
        })
    }

    #[inline]
    pub fn set_memory(&self, index: u32, block: &Block) -> Result<()> {
        let state = block.state();
        self.in_each_group(index, |group, kernel| {
            let memory = state.memory_in(&self.context.groups()[group])?;
            // SAFETY: the value is a live memory object.
            check("clSetKernelArg", unsafe {
                ffi::clSetKernelArg(kernel, index, size_of::<cl_mem>(), (&raw const memory).cast())
            })
        })
    }

    /// Enqueues the kernel with the arguments that it has now.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    #[inline]
    pub unsafe fn launch(
        self,
        device: usize,
        range: &Range,
        completion: Completion,
    ) -> Result<cl_event> {
        let queue = self.context.queue(device)?;
        let dimensions = range.dimensions;
        if !(1..=4).contains(&dimensions) {
            return Err(Error::invalid(format!("a range has 1 to 4 dimensions, not {dimensions}")));
        }
        // OpenCL 1.0 drivers refuse any list of offsets.
        let offset = if range.offset[..dimensions].iter().all(|&at| at == 0) {
            ptr::null()
        } else {
            range.offset.as_ptr()
        };
        let local = if range.local[0] == 0 { ptr::null() } else { range.local.as_ptr() };
        let (kernel, mut event) = (self.in_group(queue.group), ptr::null_mut());
        // An event would add a tenth to the cost of a small launch, so one is made only to be used.
        let wanted = if completion == Completion::Wait { ptr::null_mut() } else { &raw mut event };
        // SAFETY: the lists have `dimensions` entries, and the caller vouches for the kernel.
        check("clEnqueueNDRangeKernel", unsafe {
            ffi::clEnqueueNDRangeKernel(
                queue.raw(),
                kernel,
                dimensions as cl_uint,
                offset,
                range.global.as_ptr(),
                local,
                0,
                ptr::null(),
                wanted,
            )
        })?;
        drop(self.turn);
        if completion == Completion::Wait {
            return queue.finish().map(|()| event);
        }
        // SAFETY: the event was just made on this queue.
        unsafe { queue.complete(event, Kinds::Kernels, completion) }
    }

    /// Launches and waits. Only the kernel's own event is sure to tell if it failed to run.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    pub unsafe fn run(self, device: usize, range: &Range) -> Result<()> {
        // SAFETY: the caller's promise; the kept event is ours to release.
        unsafe {
            Queue::wait_for_event(
                self.launch(device, range, Completion::WaitAndKeep)?,
                Ownership::Release,
            )
        }
    }

    /// Says which argument of which kernel `cause` is about.
    #[cold]
    pub fn blame(&self, index: u32, cause: Error) -> Error {
        // SAFETY: the kernel outlives `self`.
        let kernel = unsafe { kernel_name(self.kernel) };
        Error::Argument { kernel, index, cause: Box::new(cause) }
    }

    #[inline]
    fn in_group(&self, group: usize) -> cl_kernel {
        self.siblings.as_ref().map_or(self.kernel, |all| all[group].raw())
    }

    #[inline]
    fn in_each_group(
        &self,
        index: u32,
        set: impl Fn(usize, cl_kernel) -> Result<()>,
    ) -> Result<()> {
        (0..self.context.groups().len())
            .try_for_each(|group| set(group, self.in_group(group)))
            .map_err(|cause| self.blame(index, cause))
    }
}
