//! Recorded launches, and their handles of `cl_khr_command_buffer_mutable_dispatch`.

use super::{ClCommandBuffer, Recorder, Step, SyncPoints};
use crate::enqueue::kernel::nd_range;
use crate::ffi::*;
use crate::kernel::ClKernel;
use crate::queue::ClQueue;
use coprthr_runtime::{ErrorKind, Kernel, NdRange, Operation};
use coprthr_support::sync::lock;
use std::sync::{Arc, Mutex};

pub const NAME: &str = "cl_khr_command_buffer_mutable_dispatch";
pub const VERSION: cl_version = make_version(0, 9, 5);

pub const EVERY_FIELD: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

pub struct ClDispatch {
    pub(super) buffer: RawHandle<ClCommandBuffer>,
    /// Among the command buffer's steps.
    pub(super) index: usize,
    pub(super) kernel: Shared<ClKernel>,
    pub(super) updatable: cl_mutable_dispatch_fields_khr,
    pub(super) settings: Mutex<Settings>,
    queue: Shared<ClQueue>,
    properties: Vec<cl_command_properties_khr>,
}

/// All that an update can change. The kernel is a copy, with arguments of its own.
#[derive(Clone)]
pub(super) struct Settings {
    pub kernel: Kernel,
    pub range: NdRange,
}

impl Kind for ClDispatch {
    const NAME: &str = "mutable command";
    const INVALID: cl_int = CL_INVALID_MUTABLE_COMMAND_KHR;
}

impl Settings {
    /// # Safety
    /// As for [`Kernel::launch`], whenever the step is replayed.
    pub unsafe fn step(&self, queue: &ClQueue) -> ClResult<Step> {
        // SAFETY: the caller's promise.
        match unsafe { self.kernel.launch(queue.core.device(), self.range) } {
            Err(error) if error.kind == ErrorKind::ArgumentsUnset => Ok(Step::Incomplete),
            launch => Ok(Step::Ready(Arc::new(Operation::Launch(launch?)))),
        }
    }
}

pub(super) fn checked_asserts(given: Option<u64>) -> ClResult<cl_mutable_dispatch_asserts_khr> {
    let asserts = given.unwrap_or(0);
    let are_known = asserts & !CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR == 0;
    ensure!(are_known, CL_INVALID_VALUE, "the assertions {asserts:#x} are unknown");
    Ok(asserts)
}

pub unsafe fn clCommandNDRangeKernelKHR(
    buffer: Handle<ClCommandBuffer>,
    queue: Handle<ClQueue>,
    properties: Properties<cl_command_properties_khr>,
    kernel: Handle<ClKernel>,
    dimensions: cl_uint,
    offset: InArray<usize>,
    global: InArray<usize>,
    local: InArray<usize>,
    waits: cl_uint,
    wait_list: SyncPoints,
    point: Out<cl_sync_point_khr>,
    handle: Out<RawHandle<ClDispatch>>,
) -> cl_int {
    status(|| {
        // SAFETY: the call's contract.
        let mut recorder = unsafe { Recorder::new(&buffer, queue, waits, wait_list, point) }?;
        let (buffer, kernel) = (recorder.buffer, kernel.get()?);
        buffer.queue.context.ensure_owns(&kernel.program.context, "kernel")?;
        let names = [CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR];
        let [updatable, asserts] = properties.values(names.map(|name| name as cl_uint))?;
        let updatable = updatable.unwrap_or(EVERY_FIELD);
        ensure!(updatable & !EVERY_FIELD == 0, CL_INVALID_VALUE, "{updatable:#x} are not fields");
        ensure!(
            checked_asserts(asserts)? | buffer.asserts == 0 || !local.is_null(),
            CL_INVALID_VALUE,
            "an assertion about the number of groups needs a local size"
        );
        // SAFETY: the call's contract.
        let range = unsafe { nd_range(dimensions, offset, global, local) }?;
        let settings = Settings { kernel: kernel.core.clone(), range };
        // SAFETY: the call's contract.
        let step = unsafe { settings.step(&buffer.queue) }?;
        let may_be_completed = buffer.is_mutable
            && !handle.is_null()
            && updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
        ensure!(
            may_be_completed || !matches!(step, Step::Incomplete),
            CL_INVALID_KERNEL_ARGS,
            "an argument of the kernel is not set, and no update could set it"
        );
        if !handle.is_null() {
            let dispatch = Object::part(ClDispatch {
                buffer: buffer.handle(),
                index: recorder.next_index(),
                kernel: kernel.share(),
                updatable,
                settings: Mutex::new(settings),
                queue: buffer.queue.clone(),
                properties: properties.list().into(),
            });
            handle.set(dispatch.handle());
            recorder.keep(dispatch);
        }
        recorder.add(step);
        Ok(())
    })
}

queries!(
    fn clGetMutableCommandInfoKHR(
        dispatch: Handle<ClDispatch>,
        name: cl_mutable_command_info_khr,
    ) -> ClResult<Info> {
        let dispatch = dispatch.get()?;
        let NdRange { dimensions, offset, global, local } = lock(&dispatch.settings).range;
        Ok(match name {
            CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => value(dispatch.queue.handle()),
            CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => value(dispatch.buffer),
            CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => {
                value::<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL)
            }
            CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => list(&dispatch.properties),
            CL_MUTABLE_DISPATCH_KERNEL_KHR => value(dispatch.kernel.handle()),
            CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => value::<cl_uint>(dimensions as cl_uint),
            CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => list(&offset[..dimensions]),
            CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => list(&global[..dimensions]),
            CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => {
                list(&local.unwrap_or_default()[..dimensions])
            }
            _ => return Err(unknown_query(name)),
        })
    }
);
