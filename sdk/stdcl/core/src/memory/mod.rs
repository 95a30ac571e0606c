//! Untyped memory, as the C interface sees it: a host block and, while attached, its device copy.

mod device_copy;
mod shape;

pub(crate) use shape::Extent;
pub use shape::{Image, Shape};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::group::Group;
use crate::queue::{Completion, Kinds};
use coprthr_opencl_client::Memory;
use coprthr_support::sync::lock;
use opencl_sys::*;
use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard};

#[derive(Debug)]
pub struct Block {
    host: NonNull<u8>,
    len: usize,
    state: Mutex<State>,
}

// SAFETY: the block owns its host memory, and hands out only raw pointers to it.
unsafe impl Send for Block {}
// SAFETY: as above; the rest is behind the mutex.
unsafe impl Sync for Block {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToDevice,
    ToHost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Host,
    Device(usize),
}

/// What a new device copy holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    FromHost,
    Undefined,
}

#[derive(Debug)]
pub struct State {
    shape: Shape,
    /// More `cl_mem_flags` for the device copy.
    flags: cl_mem_flags,
    attachment: Option<Attachment>,
    /// Where the last sync went.
    pub synced_to: Option<Place>,
    /// Whether a copy on the device has changed it since the last sync.
    pub dirty: bool,
}

#[derive(Debug)]
struct Attachment {
    context: Context,
    /// Sub-buffers, by their buffer and their offset in it.
    parts: BTreeMap<(usize, usize), Memory>,
    /// One for each group of the context.
    memories: Vec<Memory>,
    /// Queues that may still be reading or writing the host block.
    busy: Vec<(Context, usize)>,
    has_result: bool,
    /// Set by the launch of a kernel that may write it.
    is_written: Arc<AtomicBool>,
}

impl Block {
    /// Suits every OpenCL type, up to `double16`.
    pub const ALIGN: usize = 128;

    /// A detached block, not zeroed.
    pub fn new(len: usize, shape: Shape) -> Result<Self> {
        let layout = Self::layout(len).ok_or(Error::OutOfMemory(len))?;
        // SAFETY: the layout is never empty.
        let host = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or(Error::OutOfMemory(len))?;
        let state = State {
            shape: Shape::Buffer,
            flags: 0,
            attachment: None,
            synced_to: None,
            dirty: false,
        };
        let block = Self { host, len, state: Mutex::new(state) };
        block.set_shape(shape)?;
        Ok(block)
    }

    /// OpenCL has no empty buffers, so an empty block has one hidden byte.
    fn layout(len: usize) -> Option<Layout> {
        Layout::from_size_align(len.max(1), Self::ALIGN).ok()
    }

    pub fn host(&self) -> *mut u8 {
        self.host.as_ptr()
    }

    pub fn bytes(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn set_shape(&self, shape: Shape) -> Result<()> {
        let mut state = self.detached_state()?;
        if let Shape::Image(image) = shape {
            let (needed, [width, height, _], len) = (image.bytes()?, image.size, self.len);
            if needed == 0 || needed > len {
                return Err(Error::invalid(format!(
                    "a {width} x {height} image takes {needed} bytes, and the block has {len}"
                )));
            }
        }
        state.shape = shape;
        Ok(())
    }

    /// Changes the `cl_mem_flags` that the next attachment is made with.
    ///
    /// # Safety
    /// With `CL_MEM_USE_HOST_PTR`, kernels may write the host block at any time.
    pub unsafe fn change_flags(
        &self,
        change: impl FnOnce(cl_mem_flags) -> cl_mem_flags,
    ) -> Result<()> {
        let mut state = self.detached_state()?;
        state.flags = change(state.flags);
        Ok(())
    }

    /// Gives the block a copy on the context's devices.
    pub fn attach(&self, context: &Context, contents: Contents) -> Result<()> {
        let mut state = self.detached_state()?;
        let mut flags = state.flags;
        if contents == Contents::FromHost && flags & CL_MEM_USE_HOST_PTR == 0 {
            flags |= CL_MEM_COPY_HOST_PTR;
        }
        let host = if flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0 {
            ptr::null_mut()
        } else {
            self.host()
        };
        // SAFETY: the block holds its shape, and outlives the attachment.
        let create =
            |group: &Group| unsafe { state.shape.create(group, flags, self.len.max(1), host) };
        let memories = context.groups().iter().map(|group| create(group)).collect::<Result<_>>()?;
        state.adopt(context, memories);
        Ok(())
    }

    /// Drops the device copy. Nothing is copied back.
    pub fn detach(&self) -> Result<()> {
        let mut state = self.state();
        let mut attachment = state
            .attachment
            .take()
            .ok_or_else(|| Error::invalid("the memory is already detached"))?;
        // Innermost first: NVIDIA's driver can crash on releasing a sub-buffer that holds a later one.
        while attachment.parts.pop_last().is_some() {}
        if state.flags & CL_MEM_USE_HOST_PTR != 0 {
            attachment.context.finish()?;
        }
        attachment.settle()
    }

    /// A detached block of another size, with this one's host data and flags.
    pub fn resized(&self, len: usize, shape: Shape) -> Result<Self> {
        let mut state = self.state();
        state.attachment.as_mut().map(Attachment::settle).transpose()?;
        let new = Self::new(len, shape)?;
        new.state().flags = state.flags;
        // SAFETY: the blocks are distinct, and both have that many bytes.
        unsafe { ptr::copy_nonoverlapping(self.host(), new.host(), len.min(self.len)) };
        Ok(new)
    }

    /// Copies the whole block between the host and a device.
    ///
    /// # Safety
    /// Until the transfer is done, nothing else writes the host block, nor reads it if it is the target.
    pub unsafe fn sync(
        &self,
        context: &Context,
        device: usize,
        direction: Direction,
        completion: Completion,
    ) -> Result<cl_event> {
        let queue = context.queue(device)?;
        let mut state = self.state();
        let extent = self.extent(&state, &context.groups()[queue.group])?;
        // SAFETY: the caller's promise; detaching and dropping wait for pending transfers.
        let event = unsafe { extent.transfer(queue, direction, self.host()) }?;
        (state.synced_to, state.dirty) = (Some(direction.target(device)), false);
        state.set_device_result(false);
        if let Some(Attachment { busy, .. }) =
            state.attachment.as_mut().filter(|_| completion == Completion::Pending)
            && !busy.iter().any(|(known, at)| ptr::eq(&known.queues()[*at], queue))
        {
            busy.push((context.clone(), device));
        }
        drop(state);
        // SAFETY: the event was just made on this queue.
        unsafe { queue.complete(event, Kinds::Transfers, completion) }
    }

    /// Copies this block's device copy to the start of another's.
    pub fn copy_to(
        &self,
        target: &Self,
        context: &Context,
        device: usize,
        completion: Completion,
    ) -> Result<cl_event> {
        if ptr::eq(self, target) {
            return Err(Error::invalid("the source and the destination are the same block"));
        }
        let queue = context.queue(device)?;
        let group = &context.groups()[queue.group];
        // Locking in address order keeps two opposite copies from waiting for each other.
        let (from, mut to) = if self.host < target.host {
            (self.state(), target.state())
        } else {
            let to = target.state();
            (self.state(), to)
        };
        // SAFETY: the locks keep both memory objects alive.
        let event =
            unsafe { self.extent(&from, group)?.copy_to(target.extent(&to, group)?, queue) }?;
        to.dirty = true;
        to.set_device_result(true);
        drop((from, to));
        // SAFETY: the event was just made on this queue.
        unsafe { queue.complete(event, Kinds::Transfers, completion) }
    }

    pub(crate) fn extent(&self, state: &State, group: &Group) -> Result<Extent> {
        let bytes = match state.shape {
            Shape::Buffer => self.len.max(1),
            Shape::Image(image) => image.bytes()?,
        };
        Ok(Extent { memory: state.memory_in(group)?, shape: state.shape, bytes })
    }

    fn detached_state(&self) -> Result<MutexGuard<'_, State>> {
        Some(self.state()).filter(|state| state.attachment.is_none()).ok_or(Error::Attached)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.state().attachment.is_some() {
            // A device that has failed no longer touches the block either.
            let _ = self.detach();
        }
        // SAFETY: this is the layout that it was allocated with, and no transfer is left.
        unsafe { alloc::dealloc(self.host(), Self::layout(self.len).expect("it was allocated")) };
    }
}

impl Direction {
    pub fn target(self, device: usize) -> Place {
        if self == Self::ToHost { Place::Host } else { Place::Device(device) }
    }
}

impl State {
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The context that it is attached to.
    pub fn context(&self) -> Option<&Context> {
        self.attachment.as_ref().map(|attachment| &attachment.context)
    }

    pub(crate) fn adopt(&mut self, context: &Context, memories: Vec<Memory>) {
        self.attachment = Some(Attachment {
            context: context.clone(),
            parts: BTreeMap::new(),
            memories,
            busy: Vec::new(),
            has_result: false,
            is_written: Arc::default(),
        });
        (self.synced_to, self.dirty) = (None, false);
    }

    #[inline]
    pub(crate) fn memory_in(&self, group: &Group) -> Result<cl_mem> {
        let Some(Attachment { context, memories, .. }) = &self.attachment else {
            return Err(Error::invalid("the memory is detached; call clmattach first"));
        };
        match context.groups().iter().position(|own| ptr::eq(&**own, group)) {
            Some(at) => Ok(memories[at].raw()),
            None => Err(Error::invalid(
                "the memory is attached to another context; move it with clmdetach and clmattach",
            )),
        }
    }
}

impl Attachment {
    fn settle(&mut self) -> Result<()> {
        self.busy.drain(..).try_for_each(|(context, device)| context.queues()[device].finish())
    }
}
