//! Parts of a block's device copy, and whether it is newer than the host's copy.

use super::{Block, Direction, Extent, Place, Shape, State};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::group::Group;
use crate::queue::{Completion, Kinds};
use coprthr_opencl_client::{Memory, Object};
use opencl_sys::*;
use std::collections::btree_map::Entry;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

impl Block {
    /// Copies the first bytes of the device copy to the host, after all of its context's commands.
    ///
    /// # Safety
    /// `host` has room for them, and nothing else uses it.
    pub unsafe fn read_device(&self, host: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer_start(Direction::ToHost, host, bytes) }
    }

    /// Copies the first bytes of the device copy to another's, which may be in another context.
    pub fn copy_start_to(&self, target: &Self, bytes: usize) -> Result<()> {
        let ((context, device, from), (other, _, to)) = (self.start(bytes)?, target.start(bytes)?);
        if !context.shares_memory_with(&other) || context.groups().len() > 1 {
            let mut staged = vec![0; bytes];
            // SAFETY: there is room for the bytes.
            return unsafe {
                self.read_device(staged.as_mut_ptr(), bytes)?;
                target.transfer_start(Direction::ToDevice, staged.as_mut_ptr(), bytes)
            };
        }
        let queue = context.queue(device)?;
        // SAFETY: both blocks are borrowed, and the copy is waited for.
        unsafe { queue.complete(from.copy_to(to, queue)?, Kinds::Transfers, Completion::Wait) }
            .map(drop)
    }

    unsafe fn transfer_start(
        &self,
        direction: Direction,
        host: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        let (context, device, extent) = self.start(bytes)?;
        let queue = context.queue(device)?;
        // SAFETY: the caller's promise; the transfer is waited for.
        unsafe {
            queue.complete(
                extent.transfer(queue, direction, host)?,
                Kinds::Transfers,
                Completion::Wait,
            )
        }
        .map(drop)
    }

    /// Waits for the context, and gives the first bytes on the device that last got the block.
    fn start(&self, bytes: usize) -> Result<(Context, usize, Extent)> {
        let state = self.state();
        let context =
            state.context().ok_or_else(|| Error::invalid("the memory is detached"))?.clone();
        let device = match state.synced_to {
            Some(Place::Device(device)) if device < context.queues().len() => device,
            _ => 0,
        };
        let whole = self.extent(&state, &context.groups()[context.queue(device)?.group])?;
        if whole.shape != Shape::Buffer && bytes < whole.bytes {
            return Err(Error::invalid("an image can be copied only as a whole"));
        }
        drop(state);
        context.finish()?;
        Ok((context, device, Extent { bytes: bytes.min(whole.bytes), ..whole }))
    }
}

impl State {
    /// Whether the device copy holds a result that the host has not fetched.
    pub fn has_device_result(&self) -> bool {
        self.attachment.as_ref().is_some_and(|attachment| attachment.has_result)
    }

    /// Whether a kernel that can write it was launched since the last sync.
    pub fn kernel_may_have_written(&self) -> bool {
        self.attachment.as_ref().is_some_and(|attachment| attachment.is_written.load(Relaxed))
    }

    /// With `false`, the host has all that the device copy has.
    pub fn set_device_result(&mut self, has_result: bool) {
        if let Some(attachment) = &mut self.attachment {
            attachment.has_result = has_result;
            attachment.is_written.store(false, Relaxed);
        }
    }

    /// What a launch sets for [`Self::kernel_may_have_written`].
    #[inline]
    pub(crate) fn written_flag(&self) -> Option<&Arc<AtomicBool>> {
        self.attachment.as_ref().map(|attachment| &attachment.is_written)
    }

    /// A sub-buffer from `offset` to the end. It lasts as long as the attachment, since a kernel
    /// does not keep its arguments alive.
    pub(crate) fn part_in(&mut self, group: &Group, offset: usize, len: usize) -> Result<cl_mem> {
        let whole = self.memory_in(group)?;
        let parts = &mut self.attachment.as_mut().expect("it has a memory object").parts;
        let place = match parts.entry((whole as usize, offset)) {
            Entry::Occupied(known) => return Ok(known.get().raw()),
            Entry::Vacant(place) => place,
        };
        let bits = group
            .devices
            .iter()
            .map(|device| device.value::<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN));
        let alignment = (bits.max().unwrap_or(0) as usize / 8).max(1);
        if !offset.is_multiple_of(alignment) || offset == len {
            return Err(Error::invalid(format!(
                "the pointer is {offset} bytes into its block, and '{}' takes only multiples of \
                 {alignment} inside it; pass the block's start and an index",
                group.platform.name()
            )));
        }
        // SAFETY: the attachment keeps the buffer alive.
        let part = unsafe { Memory::borrow_raw(whole) }.sub_buffer(offset, len - offset)?;
        Ok(place.insert(part).raw())
    }
}
