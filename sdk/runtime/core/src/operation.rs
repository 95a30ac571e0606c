//! What a device is asked to do.

use crate::{Buffer, Device, Event, Executable, ImageLayout, Result, Task, require};
use coprthr_abi::call::ScratchLayout;
use coprthr_abi::kernel::KernelInfo;
use smallvec::SmallVec;
use std::sync::Arc;

/// The constructors check bounds. Sizes are bytes in a row, rows in a slice, and slices.
pub enum Operation {
    #[non_exhaustive]
    Copy {
        from: Place,
        to: Place,
        size: [usize; 3],
    },
    /// Each row is a whole number of patterns.
    #[non_exhaustive]
    Fill {
        to: Place,
        size: [usize; 3],
        pattern: Vec<u8>,
    },
    Launch(KernelLaunch),
}

/// The corner of a box of bytes.
#[derive(Clone)]
pub struct Place {
    pub base: Base,
    pub offset: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

#[derive(Clone)]
pub enum Base {
    Buffer(Arc<Buffer>),
    Host(HostAddress),
}

/// An address in the process that operations may read and write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostAddress(*mut u8);

// SAFETY: the promise made to `new` holds on every thread.
unsafe impl Send for HostAddress {}
// SAFETY: as above.
unsafe impl Sync for HostAddress {}

/// Made by [`Kernel::launch`](crate::Kernel::launch), which checks it.
#[non_exhaustive]
pub struct KernelLaunch {
    pub executable: Arc<dyn Executable>,
    pub kernel: usize,
    pub args: Vec<Arg>,
    pub range: NdRange,
    /// Whether all groups must run at the same time, since they may wait for each other.
    pub all_at_once: bool,
}

/// Unused dimensions have a size of 1 and an offset of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: usize,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    /// `None` leaves the choice to the device.
    pub local: Option<[usize; 3]>,
}

#[derive(Clone)]
pub enum Arg {
    Value(SmallVec<[u8; 16]>),
    Null,
    Buffer(Arc<Buffer>),
    /// For devices that share the host's memory, with the allocation that it is in, if that is known.
    Address(HostAddress, Option<Arc<Buffer>>),
    /// This many bytes of local memory.
    Local(usize),
    Image(Arc<Buffer>, Arc<ImageLayout>),
    /// A set of [`coprthr_abi::call::sampler`] bits.
    Sampler(usize),
}

impl Operation {
    pub fn copy(from: Place, to: Place, size: [usize; 3]) -> Result<Self> {
        from.check(size)?;
        to.check(size)?;
        Ok(Self::Copy { from, to, size })
    }

    pub fn fill(to: Place, size: [usize; 3], pattern: &[u8]) -> Result<Self> {
        to.check(size)?;
        let is_whole = !pattern.is_empty() && size[0].is_multiple_of(pattern.len());
        require!(
            is_whole,
            InvalidValue,
            "{} bytes are not whole patterns of {}",
            size[0],
            pattern.len()
        );
        Ok(Self::Fill { to, size, pattern: pattern.into() })
    }

    /// Does it now and waits, whatever the device's queues are doing.
    pub fn run_now(self, device: &dyn Device) -> Result<()> {
        let event = Event::manual();
        Task::start(self, event.clone(), device);
        event.wait()
    }
}

impl Place {
    /// For a size of one row.
    pub fn linear(base: Base, offset: usize) -> Self {
        Self { base, offset, row_pitch: 0, slice_pitch: 0 }
    }

    /// The place's first byte, if the host can address it.
    pub fn host_address(&self) -> Option<HostAddress> {
        let start = match &self.base {
            Base::Buffer(buffer) => buffer.host_address()?,
            Base::Host(address) => *address,
        };
        Some(start.plus(self.offset))
    }

    pub fn check(&self, size: [usize; 3]) -> Result<()> {
        let limit = match &self.base {
            Base::Buffer(buffer) => buffer.bytes(),
            Base::Host(address) => usize::MAX - address.0.addr(),
        };
        let rows = size[1].saturating_sub(1).saturating_mul(self.row_pitch);
        let slices = size[2].saturating_sub(1).saturating_mul(self.slice_pitch);
        let end = [size[0], rows, slices].into_iter().fold(self.offset, usize::saturating_add);
        require!(end <= limit, InvalidValue, "the range ends at byte {end} of a block of {limit}");
        Ok(())
    }
}

impl HostAddress {
    /// # Safety
    /// The bytes that operations and kernels reach from here stay valid until those finish.
    pub unsafe fn new(address: *mut u8) -> Self {
        Self(address)
    }

    pub fn as_ptr(self) -> *mut u8 {
        self.0
    }

    pub(crate) fn plus(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }
}

impl KernelLaunch {
    pub fn info(&self) -> &KernelInfo {
        &self.executable.kernels()[self.kernel]
    }

    /// The scratch block of a group of this size; `None` if it would not fit the address space.
    #[inline]
    pub fn scratch_layout(&self, local_size: [usize; 3]) -> Option<ScratchLayout> {
        let local_args: SmallVec<[usize; 8]> =
            self.args.iter().filter_map(Arg::local_bytes).collect();
        ScratchLayout::new(self.info(), local_size, &local_args)
    }
}

impl Arg {
    #[inline]
    pub fn local_bytes(&self) -> Option<usize> {
        if let Self::Local(bytes) = self { Some(*bytes) } else { None }
    }
}

impl NdRange {
    pub fn items(&self) -> usize {
        self.global.iter().product()
    }
}
