//! Shared virtual memory. A device that shares the host's memory has all three kinds.

use super::allocations;
use super::flags::KERNEL_ACCESS;
use crate::context::ClContext;
use crate::ffi::*;
use coprthr_runtime::DeviceInfo;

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
        allocations::allocate(context, bytes, alignment, None)
    })
    .unwrap_or_default()
}

pub fn clSVMFree(context: Handle<ClContext>, address: Address) {
    status(|| context.get().map(|context| context.allocations.free(address)));
}
