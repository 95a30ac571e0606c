//! `cl_ext_buffer_device_address`. A device that shares the host's memory offers it: a buffer
//! never moves there, so its address on the host is the one that kernels see.

use super::ClMemory;
use crate::context::ClContext;
use crate::ffi::*;
use crate::kernel::ClKernel;
use coprthr_abi::kernel::ArgKind;
use coprthr_runtime::{Arg, DeviceInfo};

pub const NAME: &str = "cl_ext_buffer_device_address";
pub const VERSION: cl_version = make_version(1, 0, 2);

pub fn is_offered(info: &DeviceInfo) -> bool {
    info.shares_host_memory
}

pub fn ensure_offered(context: &ClContext) -> ClResult<()> {
    ensure!(
        context.infos().any(is_offered),
        CL_INVALID_OPERATION,
        "no device of the context offers {NAME}"
    );
    Ok(())
}

/// One address for each device of the context, with 0 for those without the extension.
pub fn addresses(memory: &ClMemory) -> ClResult<Vec<cl_mem_device_address_ext>> {
    let is_asked_for = memory.properties.starts_with(&[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1]);
    let on_host = memory.core.host_memory().filter(|_| is_asked_for).ok_or_else(|| {
        error!(
            CL_INVALID_OPERATION,
            "the object was not created with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
        )
    })?;
    let address = on_host.address(0) as usize as cl_mem_device_address_ext;
    Ok(memory.context.infos().map(|info| if is_offered(info) { address } else { 0 }).collect())
}

pub fn clSetKernelArgDevicePointerEXT(
    kernel: Handle<ClKernel>,
    index: cl_uint,
    address: cl_mem_device_address_ext,
) -> cl_int {
    status(|| {
        let kernel = kernel.get()?;
        ensure_offered(&kernel.program.context)?;
        let info = kernel.core.arg_info(index as usize)?;
        ensure!(
            info.kind == ArgKind::Global,
            CL_INVALID_ARG_INDEX,
            "`{} {}` is not a pointer to __global memory",
            info.type_name,
            info.name
        );
        let arg = if address == 0 { Arg::Null } else { Arg::Address(address as usize, None) };
        Ok(kernel.core.set_arg(index as usize, arg)?)
    })
}
