//! `cl_intel_unified_shared_memory`. On a device that shares the host's memory, its three kinds
//! of allocation differ only in what the queries say of them.

use super::allocations::{Allocation, allocate};
use crate::context::ClContext;
use crate::device::ClDevice;
use crate::ffi::*;
use crate::kernel::ClKernel;
use coprthr_runtime::DeviceInfo;

pub const NAME: &str = "cl_intel_unified_shared_memory";
pub const VERSION: cl_version = make_version(1, 1, 0);

const PLACEMENT: cl_mem_alloc_flags_intel =
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

/// How an allocation was asked for.
#[derive(Clone)]
pub struct Origin {
    pub kind: cl_unified_shared_memory_type_intel,
    device: Option<Shared<ClDevice>>,
    flags: cl_mem_alloc_flags_intel,
}

pub fn is_offered(info: &DeviceInfo) -> bool {
    info.shares_host_memory
}

pub fn ensure_offered<'a>(devices: impl IntoIterator<Item = &'a DeviceInfo>) -> ClResult<()> {
    let is_offered = devices.into_iter().any(is_offered);
    ensure!(is_offered, CL_INVALID_OPERATION, "the device does not offer {NAME}");
    Ok(())
}

/// The same for every kind of allocation, and for the program's own memory.
pub const CAPABILITIES: cl_device_unified_shared_memory_capabilities_intel =
    CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
        | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
        | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
        | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;

constructors!(
    fn clHostMemAllocINTEL(
        context: Handle<ClContext>,
        properties: Properties<cl_mem_properties_intel>,
        bytes: usize,
        alignment: cl_uint,
    ) -> ClResult<Address> {
        let context = context.get()?;
        let origin = Origin::new(context, CL_MEM_TYPE_HOST_INTEL, None, properties)?;
        allocate(context, bytes, alignment, Some(origin))
    }

    fn clDeviceMemAllocINTEL(
        context: Handle<ClContext>,
        device: Handle<ClDevice>,
        properties: Properties<cl_mem_properties_intel>,
        bytes: usize,
        alignment: cl_uint,
    ) -> ClResult<Address> {
        let context = context.get()?;
        let origin = Origin::new(context, CL_MEM_TYPE_DEVICE_INTEL, Some(device), properties)?;
        allocate(context, bytes, alignment, Some(origin))
    }

    fn clSharedMemAllocINTEL(
        context: Handle<ClContext>,
        device: Handle<ClDevice>,
        properties: Properties<cl_mem_properties_intel>,
        bytes: usize,
        alignment: cl_uint,
    ) -> ClResult<Address> {
        let (context, device) = (context.get()?, (!device.is_null()).then_some(device));
        let origin = Origin::new(context, CL_MEM_TYPE_SHARED_INTEL, device, properties)?;
        allocate(context, bytes, alignment, Some(origin))
    }
);

impl Origin {
    fn new(
        context: &ClContext,
        kind: cl_unified_shared_memory_type_intel,
        device: Option<Handle<ClDevice>>,
        properties: Properties<cl_mem_properties_intel>,
    ) -> ClResult<Self> {
        let device = device.map(|device| member(context, device)).transpose()?;
        match &device {
            Some(device) => ensure_offered([device.info()])?,
            None => ensure_offered(context.infos())?,
        }
        let [flags] = properties
            .values([CL_MEM_ALLOC_FLAGS_INTEL as cl_uint])
            .map_err(|error| error.with_code(CL_INVALID_PROPERTY))?;
        let flags = flags.unwrap_or(0);
        let placement = if kind == CL_MEM_TYPE_SHARED_INTEL { PLACEMENT } else { 0 };
        ensure!(
            flags & !(CL_MEM_ALLOC_WRITE_COMBINED_INTEL | placement) == 0
                && flags & PLACEMENT != PLACEMENT,
            CL_INVALID_PROPERTY,
            "the flags {flags:#x} do not suit this kind of allocation"
        );
        Ok(Self { kind, device, flags })
    }
}

/// One of the context's devices, or a sub-device of one, as SYCL allows.
fn member(context: &ClContext, handle: Handle<ClDevice>) -> ClResult<Shared<ClDevice>> {
    let device = handle.get()?;
    let mut lineage = std::iter::successors(Some(device), |one| Some(&*one.origin.as_ref()?.0));
    let belongs = lineage.any(|one| context.devices.iter().any(|own| own.is(one)));
    ensure!(belongs, CL_INVALID_DEVICE, "the device is not one of the context's");
    Ok(device.share())
}

pub fn clMemFreeINTEL(context: Handle<ClContext>, address: Address) -> cl_int {
    status(|| {
        let context = context.get()?;
        ensure_freeable(context, address).map(|()| context.allocations.free(address))
    })
}

/// Any kernel can reach any address, so every command may be using it.
pub fn clMemBlockingFreeINTEL(context: Handle<ClContext>, address: Address) -> cl_int {
    status(|| {
        let context = context.get()?;
        ensure_freeable(context, address)?;
        if !address.is_null() {
            context.await_commands();
            context.allocations.free(address);
        }
        Ok(())
    })
}

fn ensure_freeable(context: &ClContext, address: Address) -> ClResult<()> {
    let is_start = |found: Allocation| found.unified.is_some() && found.start() == address;
    ensure!(
        address.is_null() || context.allocations.around(address).is_some_and(is_start),
        CL_INVALID_VALUE,
        "{:p} is not the start of a unified allocation of this context",
        address.0
    );
    Ok(())
}

queries!(
    fn clGetMemAllocInfoINTEL(
        context: Handle<ClContext>,
        address: Address,
        name: cl_mem_info_intel,
    ) -> ClResult<Info> {
        const FLAGS: cl_mem_info_intel = CL_MEM_ALLOC_FLAGS_INTEL as cl_mem_info_intel;
        let found = context.get()?.allocations.around(address);
        let found = found.as_ref().filter(|found| found.unified.is_some());
        let origin = found.and_then(|found| found.unified.as_ref());
        Ok(match name {
            CL_MEM_ALLOC_TYPE_INTEL => value::<cl_unified_shared_memory_type_intel>(
                origin.map_or(CL_MEM_TYPE_UNKNOWN_INTEL, |origin| origin.kind),
            ),
            CL_MEM_ALLOC_BASE_PTR_INTEL => value(found.map(Allocation::start).unwrap_or_default()),
            CL_MEM_ALLOC_SIZE_INTEL => {
                value::<usize>(found.map_or(0, |found| found.buffer.bytes()))
            }
            CL_MEM_ALLOC_DEVICE_INTEL => {
                let device = origin.and_then(|origin| origin.device.as_ref());
                value(device.map(|device| device.handle()).unwrap_or_default())
            }
            FLAGS => value::<cl_mem_alloc_flags_intel>(origin.map_or(0, |origin| origin.flags)),
            _ => return Err(unknown_query(name)),
        })
    }
);

pub fn clSetKernelArgMemPointerINTEL(
    kernel: Handle<ClKernel>,
    index: cl_uint,
    address: Address,
) -> cl_int {
    status(|| {
        let kernel = kernel.get()?;
        ensure_offered(kernel.program.context.infos())?;
        Ok(kernel.core.set_arg(index as usize, kernel.pointer_arg(address))?)
    })
}
