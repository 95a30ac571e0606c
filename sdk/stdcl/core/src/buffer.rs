//! Typed memory for Rust programs.

use crate::context::Context;
use crate::error::{Error, Result};
use crate::memory::{Block, Contents, Direction, Shape};
use crate::queue::Completion;
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// A slice on the host with a copy on the context's devices. Data moves only when asked.
#[derive(Debug)]
pub struct Buffer<T> {
    block: Block,
    context: Context,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Both copies start as `values`.
    pub fn from_slice(context: &Context, values: &[T]) -> Result<Self> {
        Self::from_fn(context, values.len(), |index| values[index])
    }

    /// Both copies start as zeros.
    pub fn zeroed(context: &Context, len: usize) -> Result<Self> {
        Self::from_fn(context, len, |_| T::zeroed())
    }

    /// Both copies start as `value(0)`, `value(1)` and so on.
    pub fn from_fn(
        context: &Context,
        len: usize,
        mut value: impl FnMut(usize) -> T,
    ) -> Result<Self> {
        const { assert!(align_of::<T>() <= Block::ALIGN) };
        let bytes = len.checked_mul(size_of::<T>()).ok_or(Error::OutOfMemory(usize::MAX))?;
        let block = Block::new(bytes, Shape::Buffer)?;
        for index in 0..len {
            // SAFETY: the block has room for `len` elements, and is aligned for them.
            unsafe { block.host().cast::<T>().add(index).write(value(index)) };
        }
        block.attach(context, Contents::FromHost)?;
        Ok(Self { block, context: context.clone(), len, element: PhantomData })
    }

    /// Copies the host's values to a device, and waits for that.
    pub fn to_device(&self, device: usize) -> Result<()> {
        // SAFETY: the host copy is only read, and only during this borrow.
        unsafe { self.block.sync(&self.context, device, Direction::ToDevice, Completion::Wait) }
            .map(drop)
    }

    /// Waits for the device's earlier commands, then copies its values to the host.
    pub fn to_host(&mut self, device: usize) -> Result<()> {
        // SAFETY: the host copy is written only during this exclusive borrow.
        unsafe { self.block.sync(&self.context, device, Direction::ToHost, Completion::Wait) }
            .map(drop)
    }

    pub(crate) fn block(&self) -> &Block {
        &self.block
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are initialised, and no transfer outlives its borrow.
        unsafe { std::slice::from_raw_parts(self.block.host().cast(), self.len) }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.block.host().cast(), self.len) }
    }
}
