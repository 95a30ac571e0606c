//! What a device is asked to do.

use crate::{
    BoxLayout, Buffer, Device, Event, HostMemory, KernelLaunch, Recording, Result, Task, require,
};
use std::sync::Arc;

/// Each kind is checked when it is made, cannot be changed afterwards, and holds all the memory
/// that it names. A device relies on that.
pub enum Operation {
    Copy(BoxCopy),
    Fill(BoxFill),
    Launch(KernelLaunch),
    /// It ends at the first step that fails.
    Replay(Arc<Recording>),
}

pub struct BoxCopy {
    source: Place,
    destination: Place,
    size: [usize; 3],
}

/// Each row is a whole number of patterns.
pub struct BoxFill {
    destination: Place,
    size: [usize; 3],
    pattern: Vec<u8>,
}

/// Where a box of bytes is. Nothing is checked until it is given to an [`Operation`].
pub struct Place {
    pub base: Base,
    pub layout: BoxLayout,
}

pub enum Base {
    Buffer(Arc<Buffer>),
    Host(HostMemory),
}

impl Operation {
    pub fn copy(source: Place, destination: Place, size: [usize; 3]) -> Result<Self> {
        source.check(size)?;
        destination.check(size)?;
        Ok(Self::Copy(BoxCopy { source, destination, size }))
    }

    pub fn fill(destination: Place, size: [usize; 3], pattern: &[u8]) -> Result<Self> {
        destination.check(size)?;
        let (row, unit) = (size[0], pattern.len());
        let is_whole = unit > 0 && row.is_multiple_of(unit);
        require!(is_whole, InvalidValue, "{row} bytes are not whole patterns of {unit}");
        Ok(Self::Fill(BoxFill { destination, size, pattern: pattern.into() }))
    }

    /// Does it now and waits, whatever the device's queues are doing.
    pub fn run_now(self, device: &dyn Device) -> Result<()> {
        let event = Event::manual();
        Task::start(self, event.clone(), device);
        event.wait()
    }
}

impl BoxCopy {
    /// The source, the destination and the size.
    pub fn parts(&self) -> (&Place, &Place, [usize; 3]) {
        (&self.source, &self.destination, self.size)
    }
}

impl BoxFill {
    /// The destination, the size and the pattern.
    pub fn parts(&self) -> (&Place, [usize; 3], &[u8]) {
        (&self.destination, self.size, &self.pattern)
    }
}

impl Place {
    /// The memory that [`Self::layout`] counts from, if the host can address it.
    #[inline]
    pub fn host_memory(&self) -> Option<&HostMemory> {
        match &self.base {
            Base::Buffer(buffer) => buffer.host_memory(),
            Base::Host(memory) => Some(memory),
        }
    }

    /// The device's memory that it is in, if that is a `T`, and its layout counted from there.
    pub fn in_memory<T: crate::Memory>(&self) -> Option<(&T, BoxLayout)> {
        let Base::Buffer(buffer) = &self.base else { return None };
        let offset = buffer.offset() + self.layout.offset;
        Some((buffer.memory_as()?, BoxLayout { offset, ..self.layout }))
    }

    fn check(&self, size: [usize; 3]) -> Result<()> {
        match &self.base {
            Base::Buffer(buffer) => self.layout.check(size, buffer.bytes()),
            Base::Host(memory) => self.layout.check(size, memory.bytes()),
        }
    }
}
