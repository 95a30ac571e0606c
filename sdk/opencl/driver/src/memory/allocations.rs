//! The memory that a context has handed out as pointers, shared virtual or unified.

use super::unified::Origin;
use crate::context::ClContext;
use crate::ffi::*;
use coprthr_abi::call::BLOCK_ALIGN;
use coprthr_runtime::{BoxLayout, Buffer, Contents, Place};
use coprthr_support::sync::lock;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// By address.
#[derive(Default)]
pub struct Allocations(Mutex<BTreeMap<Address, Allocation>>);

#[derive(Clone)]
pub struct Allocation {
    pub buffer: Arc<Buffer>,
    /// `None` for shared virtual memory.
    pub unified: Option<Origin>,
}

impl Allocation {
    pub fn start(&self) -> Address {
        start_of(&self.buffer)
    }

    fn offset_of(&self, address: Address) -> usize {
        address.0.addr() - self.start().0.addr()
    }
}

impl Allocations {
    pub fn around(&self, address: Address) -> Option<Allocation> {
        let allocations = lock(&self.0);
        let (_, found) = allocations.range(..=address).next_back()?;
        (found.offset_of(address) < found.buffer.bytes()).then(|| found.clone())
    }

    /// How much is left of the allocation that `address` is inside.
    pub fn bytes_from(&self, address: Address) -> Option<usize> {
        self.around(address).map(|found| found.buffer.bytes() - found.offset_of(address))
    }

    /// Inside an allocation, an operation on the place is checked against it and keeps it alive.
    ///
    /// # Safety
    /// Elsewhere, as for [`Address::place`].
    pub unsafe fn place(&self, address: Address, bytes: usize) -> ClResult<Place> {
        match self.around(address) {
            Some(found) => Ok(found.buffer.at(found.offset_of(address))),
            // SAFETY: the caller's promise.
            None => unsafe { address.place(BoxLayout::default(), [bytes, 1, 1]) },
        }
    }

    pub fn free(&self, address: Address) {
        let freed = lock(&self.0).remove(&address);
        // Not under the lock: this may give the memory back to the system.
        drop(freed);
    }
}

/// A device of the context shares the host's memory. An alignment of 0 suits every type.
pub fn allocate(
    context: &ClContext,
    bytes: usize,
    alignment: cl_uint,
    unified: Option<Origin>,
) -> ClResult<Address> {
    let alignment = alignment.max(1) as usize;
    ensure!(alignment.is_power_of_two(), CL_INVALID_VALUE, "the alignment is not a power of two");
    context.check_buffer_size(bytes)?;
    let padding = alignment.saturating_sub(BLOCK_ALIGN);
    let mut buffer = Buffer::new(&context.core, bytes + padding, Contents::Undefined)?;
    if padding > 0 {
        buffer = buffer.part(start_of(&buffer).0.addr().wrapping_neg() % alignment, bytes)?;
    }
    buffer.watch(unified.as_ref().is_some_and(|origin| origin.kind == CL_MEM_TYPE_DEVICE_INTEL));
    let address = start_of(&buffer);
    lock(&context.allocations.0).insert(address, Allocation { buffer, unified });
    Ok(address)
}

fn start_of(buffer: &Buffer) -> Address {
    Address::from(buffer.host_memory().expect("the device shares the host's memory"))
}
