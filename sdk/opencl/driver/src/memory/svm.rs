//! Shared virtual memory. A device that shares the host's memory has all three kinds.

use super::flags::KERNEL_ACCESS;
use crate::context::ClContext;
use crate::ffi::*;
use coprthr_abi::call::BLOCK_ALIGN;
use coprthr_runtime::{Buffer, Contents, DeviceInfo};
use coprthr_support::sync::lock;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// A context's allocations, by address.
#[derive(Default)]
pub struct Allocations(Mutex<BTreeMap<Address, Arc<Buffer>>>);

impl Allocations {
    /// The allocation that `address` is inside, and how much of it is left from there.
    fn find(&self, address: Address) -> Option<(Arc<Buffer>, usize)> {
        let allocations = lock(&self.0);
        let (start, buffer) = allocations.range(..=address).next_back()?;
        let left = buffer.bytes().checked_sub(address.0.addr() - start.0.addr())?;
        (left > 0).then(|| (buffer.clone(), left))
    }

    pub fn around(&self, address: Address) -> Option<Arc<Buffer>> {
        self.find(address).map(|(buffer, _)| buffer)
    }

    pub fn bytes_from(&self, address: Address) -> Option<usize> {
        self.find(address).map(|(_, left)| left)
    }

    pub fn free(&self, address: Address) {
        lock(&self.0).remove(&address);
    }
}

pub fn capabilities(info: &DeviceInfo) -> cl_device_svm_capabilities {
    let sharing = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
        | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
        | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
    match (info.shares_host_memory, info.offers("__opencl_c_atomic_scope_all_devices")) {
        (false, _) => 0,
        (true, false) => sharing,
        (true, true) => sharing | CL_DEVICE_SVM_ATOMICS,
    }
}

pub fn ensure_offered<'a>(devices: impl IntoIterator<Item = &'a DeviceInfo>) -> ClResult<()> {
    let is_offered = devices.into_iter().any(|info| info.shares_host_memory);
    ensure!(is_offered, CL_INVALID_OPERATION, "the device has no shared virtual memory");
    Ok(())
}

pub fn clSVMAlloc(
    context: Handle<ClContext>,
    flags: cl_svm_mem_flags,
    bytes: usize,
    alignment: cl_uint,
) -> Address {
    guarded(|| {
        let context = context.get()?;
        ensure_offered(context.infos())?;
        let has_atomics =
            context.infos().any(|info| capabilities(info) & CL_DEVICE_SVM_ATOMICS != 0);
        let is_fine = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
        let allowed = KERNEL_ACCESS
            | CL_MEM_SVM_FINE_GRAIN_BUFFER
            | if has_atomics && is_fine { CL_MEM_SVM_ATOMICS } else { 0 };
        let can_be_met = flags & !allowed == 0 && (flags & KERNEL_ACCESS).count_ones() <= 1;
        ensure!(can_be_met, CL_INVALID_VALUE, "the flags {flags:#x} cannot be met");
        let alignment = alignment.max(1) as usize;
        ensure!(
            alignment.is_power_of_two(),
            CL_INVALID_VALUE,
            "the alignment is not a power of two"
        );
        context.check_buffer_size(bytes)?;

        let padding = alignment.saturating_sub(BLOCK_ALIGN);
        let block = Buffer::new(&context.core, bytes + padding, Contents::Undefined)?;
        let start = |buffer: &Buffer| {
            Address::from(buffer.host_memory().expect("the device shares the host's memory"))
        };
        let buffer = block.part(start(&block).0.addr().wrapping_neg() % alignment, bytes)?;
        let address = start(&buffer);
        lock(&context.svm.0).insert(address, buffer);
        Ok(address)
    })
    .unwrap_or_default()
}

pub fn clSVMFree(context: Handle<ClContext>, address: Address) {
    status(|| context.get().map(|context| context.svm.free(address)));
}
