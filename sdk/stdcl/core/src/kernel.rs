//! Kernels, their ranges, and what Rust programs pass to them.

use crate::arguments::Arguments;
use crate::buffer::Buffer;
use crate::context::Context;
use crate::error::Result;
use crate::library::Handles;
use crate::parameter::ValueKind;
use crate::queue::Completion;
use bytemuck::Pod;
use opencl_sys::cl_kernel;
use std::ptr;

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
        // SAFETY: `Kernel::launch`'s caller vouches for what cannot be checked.
        unsafe { arguments.pass(index, ValueKind::of::<T>(), bytemuck::bytes_of(self)) }
    }
}

impl<T: Pod> Argument for Buffer<T> {
    fn set(&self, arguments: &Arguments<'_>, index: u32) -> Result<()> {
        arguments.pass_block(index, self.block(), 0)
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
    /// [`Buffer::to_host`] on that device sees the result. A number is converted to its parameter's
    /// type, and is an error if it does not fit.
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
        unsafe { arguments.launch(device, &range.into(), Completion::Unseen) }.map(drop)
    }

    /// The OpenCL kernel, on the context's first platform.
    pub fn raw(&self) -> cl_kernel {
        self.handles[0].handle.raw()
    }
}
