//! Memory that the host can address.

use crate::{Base, BoxLayout, Memory, Place};

/// Bytes of this process that operations may use, for as long as this value lives.
///
/// It cannot be copied, and a buffer only lends its own. So no operation can be made on memory
/// that is gone.
pub struct HostMemory {
    start: *mut u8,
    bytes: usize,
}

// SAFETY: the promise made to `new` holds on every thread.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// # Safety
    /// Until the result is dropped, the bytes may be read, and written unless they are only the
    /// source of a copy. An operation drops its memory before its event finishes.
    pub unsafe fn new(start: *mut u8, bytes: usize) -> Self {
        Self { start, bytes: bytes.min(usize::MAX - start.addr()) }
    }

    #[inline]
    pub fn address(&self, offset: usize) -> *mut u8 {
        self.start.wrapping_add(offset)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn into_place(self, layout: BoxLayout) -> Place {
        Place { base: Base::Host(self), layout }
    }

    /// # Safety
    /// The result is not used once `self` has been dropped.
    pub(crate) unsafe fn alias(&self, offset: usize, bytes: usize) -> Self {
        assert!(offset <= self.bytes && bytes <= self.bytes - offset, "the memory is too small");
        Self { start: self.address(offset), bytes }
    }
}

impl Memory for HostMemory {
    fn host_memory(&self) -> Option<&HostMemory> {
        Some(self)
    }
}
