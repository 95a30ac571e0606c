//! Launching kernels and host functions.

use super::Command;
use crate::ffi::*;
use crate::kernel::ClKernel;
use crate::memory::ClMemory;
use crate::queue::ClQueue;
use coprthr_runtime::{NdRange, Operation, Work, watch};

commands!(
    fn clEnqueueNDRangeKernel(
        command: Command,
        kernel: Handle<ClKernel>,
        dimensions: cl_uint,
        offset: InArray<usize>,
        global: InArray<usize>,
        local: InArray<usize>,
    ) -> ClResult<()> {
        let kernel = kernel.get()?;
        // SAFETY: the call's contract.
        let range = unsafe { nd_range(dimensions, offset, global, local) }?;
        // SAFETY: the call's contract.
        unsafe { command.launch(CL_COMMAND_NDRANGE_KERNEL, kernel, range) }
    }

    fn clEnqueueTask(command: Command, kernel: Handle<ClKernel>) -> ClResult<()> {
        // SAFETY: the call's contract.
        unsafe { command.launch(CL_COMMAND_TASK, kernel.get()?, NdRange::linear(1, Some(1))) }
    }
);

/// # Safety
/// Each array is null, or has a size for each dimension.
pub unsafe fn nd_range(
    dimensions: cl_uint,
    offset: InArray<usize>,
    global: InArray<usize>,
    local: InArray<usize>,
) -> ClResult<NdRange> {
    ensure!(
        (1..=3).contains(&dimensions),
        CL_INVALID_WORK_DIMENSION,
        "a range has 1 to 3 dimensions, not {dimensions}"
    );
    let dimensions = dimensions as usize;
    let padded = |given: InArray<usize>, unused: usize| {
        // SAFETY: the caller's promise.
        let given = unsafe { given.slice(dimensions) }?;
        Some([0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(unused)))
    };
    // Since OpenCL 2.1, a missing or empty range is a launch that does nothing.
    Ok(NdRange {
        dimensions,
        offset: padded(offset, 0).unwrap_or_default(),
        global: padded(global, 1).unwrap_or_default(),
        local: padded(local, 1),
    })
}

pub unsafe fn clGetKernelSuggestedLocalWorkSize(
    queue: Handle<ClQueue>,
    kernel: Handle<ClKernel>,
    dimensions: cl_uint,
    offset: InArray<usize>,
    global: InArray<usize>,
    suggested: OutArray<usize>,
) -> cl_int {
    status(|| {
        let (queue, kernel) = (queue.get()?, kernel.get()?);
        queue.context.ensure_owns(&kernel.program.context, "kernel")?;
        // SAFETY: the call's contract.
        let range = unsafe { nd_range(dimensions, offset, global, InArray::NULL) }?;
        ensure!(!range.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
        // SAFETY: the call's contract.
        let suggested = unsafe { suggested.with_room(range.dimensions) };
        ensure!(!suggested.is_null(), CL_INVALID_VALUE, "there is nowhere to put the size");
        let device = queue.core.device();
        // SAFETY: it is never run.
        let launch = unsafe { kernel.core.launch(device, range) }?;
        let size = launch.range().local.or_else(|| device.choose_local_size(&launch));
        let unknown = || error!(CL_INVALID_OPERATION, "the device does not tell its local sizes");
        size.ok_or_else(unknown).map(|size| suggested.fill(size))
    })
}

impl Command<'_> {
    /// # Safety
    /// As for [`coprthr_runtime::Kernel::launch`].
    unsafe fn launch(
        self,
        command_type: cl_command_type,
        kernel: &ClKernel,
        range: NdRange,
    ) -> ClResult<()> {
        self.queue.context.ensure_owns(&kernel.program.context, "kernel")?;
        // SAFETY: the caller's promise.
        let launch = unsafe { kernel.core.launch(self.queue.core.device(), range) }?;
        self.submit(command_type, Operation::Launch(launch))
    }
}

commands!(
    fn clEnqueueNativeKernel(
        command: Command,
        function: Option<extern "C" fn(*mut c_void)>,
        args: InArray<u8>,
        args_bytes: usize,
        count: cl_uint,
        buffers: InArray<Handle<ClMemory>>,
        locations: InArray<usize>,
    ) -> ClResult<()> {
        ensure!(
            command.queue.device.info().shares_host_memory,
            CL_INVALID_OPERATION,
            "the device has no native kernels"
        );
        let function = function.ok_or_else(|| error!(CL_INVALID_VALUE, "the function is null"))?;
        let agree = args.is_null() == (args_bytes == 0);
        ensure!(agree, CL_INVALID_VALUE, "the arguments and their size of {args_bytes} disagree");
        // SAFETY: the call's contract.
        let (args, buffers, locations) = unsafe {
            (
                args.slice(args_bytes).unwrap_or_default(),
                buffers.optional(count, "buffers")?,
                locations.optional(count, "locations")?,
            )
        };
        let (mut patched, mut held) = (args.to_vec(), Vec::new());
        for (buffer, &location) in buffers.iter().zip(locations) {
            let slot = patched
                .get_mut(location.wrapping_sub(args.as_ptr().addr())..)
                .and_then(<[u8]>::first_chunk_mut);
            let slot = slot.ok_or_else(|| {
                error!(CL_INVALID_VALUE, "a buffer's location is outside the arguments")
            })?;
            let buffer = (!buffer.is_null())
                .then(|| command.memory(buffer)?.buffer().cloned())
                .transpose()?;
            let on_host = buffer.as_ref().and_then(|buffer| buffer.host_memory());
            *slot = on_host.map_or(0, |memory| memory.address(0) as usize).to_ne_bytes();
            watch::note_write(usize::from_ne_bytes(*slot));
            held.push(buffer);
        }
        let call = move || {
            with_aligned_copy(&patched, function);
            drop(held);
        };
        command.submit(CL_COMMAND_NATIVE_KERNEL, Work::Host(Box::new(call)))
    }
);

/// The arguments may hold any OpenCL type.
fn with_aligned_copy(args: &[u8], function: extern "C" fn(*mut c_void)) {
    const ALIGN: usize = coprthr_abi::call::BLOCK_ALIGN;
    let mut space = vec![0; args.len() + ALIGN];
    let start = space.as_ptr().addr().wrapping_neg() % ALIGN;
    let copy = &mut space[start..][..args.len()];
    copy.copy_from_slice(args);
    function(if args.is_empty() { std::ptr::null_mut() } else { copy.as_mut_ptr().cast() });
}
