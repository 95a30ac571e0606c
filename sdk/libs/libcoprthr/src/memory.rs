//! Blocks of device memory. Mutexes and conditions are blocks too, as programs cast them to such.

use crate::error::{Result, ensure, failure};
use crate::handles::{Handle, Object};
use crate::open_device::{OpenDevice, Timing};
use crate::sync::{self, Semaphore};
use coprthr_runtime::{Buffer, Contents, Event, Operation, Stage};
use coprthr_support::sync::lock;
use std::sync::{Arc, Mutex};

pub struct Block {
    pub device: Arc<OpenDevice>,
    pub kind: Kind,
    /// Settles which of the host's threads may use a mutex or signal a condition.
    pub host_lock: Semaphore,
    buffer: Mutex<Arc<Buffer>>,
    /// The ends of the threads that were given it.
    users: Mutex<Vec<Arc<Event>>>,
}

impl Object for Block {
    const NAME: &str = "device memory";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Buffer,
    Mutex,
    Condition,
}

impl Block {
    /// `count` bytes, mutexes or conditions.
    pub fn allocate(device: &Arc<OpenDevice>, kind: Kind, count: usize) -> Result<Handle> {
        let buffer = match kind {
            Kind::Buffer => new_buffer(device, count)?,
            _ => sync::allocate(device, kind, count)?,
        };
        let (device, buffer) = (device.clone(), Mutex::new(buffer));
        Ok(Handle::new(Arc::new(Self {
            device,
            kind,
            host_lock: Semaphore::default(),
            buffer,
            users: Mutex::default(),
        })))
    }

    pub fn on(device: &Arc<OpenDevice>, handle: Handle) -> Result<Arc<Self>> {
        let block = handle.get::<Self>()?;
        ensure!(Arc::ptr_eq(&block.device, device), EINVAL, "the memory belongs to another device");
        Ok(block)
    }

    /// The memory lasts until what is queued has run, which may hold its address in a buffer.
    pub fn free(handle: Handle) -> Result<()> {
        let block = handle.take::<Self>()?;
        block.device.lock.disown(handle);
        block.device.mark()?.when(Stage::Finished, move |_| drop(block));
        Ok(())
    }

    /// Keeps the contents, as the stream leaves them. Nothing changes if it fails.
    pub fn resize(&self, bytes: usize) -> Result<()> {
        ensure!(self.kind == Kind::Buffer, EINVAL, "only a buffer can be resized");
        ensure!(
            lock(&self.users).iter().all(|done| done.stage() == Stage::Finished),
            EBUSY,
            "a thread still has the block, and what it writes would be lost; join it first"
        );
        let (old, new) = (self.buffer(), new_buffer(&self.device, bytes)?);
        let copy = Operation::copy(old.at(0), new.at(0), [bytes.min(old.bytes()), 1, 1])?;
        self.device.submit(copy, Timing::Awaited)?;
        *lock(&self.buffer) = new;
        Ok(())
    }

    pub fn lend_until(&self, done: &Arc<Event>) {
        let mut users = lock(&self.users);
        users.retain(|other| other.stage() != Stage::Finished);
        users.push(done.clone());
    }

    pub fn buffer(&self) -> Arc<Buffer> {
        lock(&self.buffer).clone()
    }

    pub fn device_address(&self) -> Result<usize> {
        let address = self.buffer().memory().device_address();
        let address = address.and_then(|address| usize::try_from(address).ok());
        address.ok_or_else(|| failure!(ENOTSUP, "this device does not tell where its memory is"))
    }
}

pub fn new_buffer(device: &OpenDevice, bytes: usize) -> Result<Arc<Buffer>> {
    let most = device.core.info().max_buffer_bytes;
    ensure!(bytes > 0, EINVAL, "a block needs at least one byte");
    ensure!(
        bytes as u64 <= most,
        ENOMEM,
        "a block has at most {most} bytes on this device, not {bytes}"
    );
    Ok(Buffer::new(&device.context, bytes, Contents::Undefined)?)
}

/// Sets the first bytes to zero, past the stream.
pub fn clear(device: &OpenDevice, buffer: &Arc<Buffer>, bytes: usize) -> Result<()> {
    Ok(Operation::fill(buffer.at(0), [bytes, 1, 1], &[0])?.run_now(&*device.core)?)
}
