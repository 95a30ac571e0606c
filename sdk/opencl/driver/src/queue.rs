//! Command queues.

use crate::context::{ClContext, report_faults};
use crate::device::{ClDevice, QUEUE_PROPERTIES};
use crate::ffi::*;
use coprthr_runtime::{Order, Pace, Queue, run_if_no_workers};
use std::sync::Arc;

pub struct ClQueue {
    pub core: Arc<Queue>,
    pub context: Shared<ClContext>,
    pub device: Shared<ClDevice>,
    flags: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
}

impl Kind for ClQueue {
    const NAME: &str = "command queue";
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

constructors!(
    fn clCreateCommandQueue(
        context: Handle<ClContext>,
        device: Handle<ClDevice>,
        flags: cl_command_queue_properties,
    ) -> ClResult<RawHandle<ClQueue>> {
        create(context.get()?, device, flags, [None; 2], &[])
    }

    fn clCreateCommandQueueWithProperties(
        context: Handle<ClContext>,
        device: Handle<ClDevice>,
        properties: Properties<cl_queue_properties>,
    ) -> ClResult<RawHandle<ClQueue>> {
        let context = context.get()?;
        let (priority, throttle) = (CL_QUEUE_PRIORITY_KHR as _, CL_QUEUE_THROTTLE_KHR as _);
        let [flags, size, hints @ ..] =
            properties.values([CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE, priority, throttle])?;
        let flags = flags.unwrap_or(0);
        let is_size_allowed = size.is_none() || flags & CL_QUEUE_ON_DEVICE != 0;
        ensure!(is_size_allowed, CL_INVALID_VALUE, "only a queue on the device has a size");
        create(context, device, flags, hints, properties.list())
    }
);

fn create(
    context: &Object<ClContext>,
    device: Handle<ClDevice>,
    flags: cl_command_queue_properties,
    hints: [Option<u64>; 2],
    properties: &[cl_queue_properties],
) -> ClResult<RawHandle<ClQueue>> {
    let device = context.device(device)?.clone();
    let has = |flag| flags & flag != 0;
    let is_well_formed =
        !has(!(QUEUE_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT))
            && (has(CL_QUEUE_ON_DEVICE) || !has(CL_QUEUE_ON_DEVICE_DEFAULT));
    ensure!(is_well_formed, CL_INVALID_VALUE, "{flags:#x} are not properties of a queue");
    ensure!(
        !has(CL_QUEUE_ON_DEVICE),
        CL_INVALID_QUEUE_PROPERTIES,
        "queues on the device are not supported"
    );
    let order = if has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
        Order::OutOfOrder
    } else {
        Order::InOrder
    };
    let core =
        Queue::paced(device.core.clone(), order, has(CL_QUEUE_PROFILING_ENABLE), pace(hints)?);
    report_faults(context, &core);
    context.add_queue(&core);
    let (context, properties) = (context.share(), properties.into());
    Ok(Object::create(ClQueue { core, context, device, flags, properties }))
}

/// From the priority and the throttle, whose levels have the same bits. Opposite ones cancel.
fn pace(hints: [Option<u64>; 2]) -> ClResult<Pace> {
    let mut lean = 0;
    for hint in hints.into_iter().flatten() {
        lean += match cl_queue_priority_khr::try_from(hint) {
            Ok(CL_QUEUE_PRIORITY_HIGH_KHR) => 1,
            Ok(CL_QUEUE_PRIORITY_MED_KHR) => 0,
            Ok(CL_QUEUE_PRIORITY_LOW_KHR) => -1,
            _ => return Err(error!(CL_INVALID_VALUE, "{hint:#x} is not high, medium or low")),
        };
    }
    Ok(match lean {
        ..0 => Pace::Relaxed,
        0 => Pace::Usual,
        1.. => Pace::Eager,
    })
}

queries!(
    fn clGetCommandQueueInfo(
        queue: Handle<ClQueue>,
        name: cl_command_queue_info,
    ) -> ClResult<Info> {
        let queue = queue.get()?;
        Ok(match name {
            CL_QUEUE_CONTEXT => value(queue.context.handle()),
            CL_QUEUE_DEVICE => value(queue.device.handle()),
            CL_QUEUE_REFERENCE_COUNT => value::<cl_uint>(queue.reference_count()),
            CL_QUEUE_PROPERTIES => value::<cl_command_queue_properties>(queue.flags),
            CL_QUEUE_PROPERTIES_ARRAY => list(&queue.properties),
            CL_QUEUE_DEVICE_DEFAULT => value(RawHandle::<ClQueue>::default()),
            CL_QUEUE_SIZE => {
                return Err(error!(
                    CL_INVALID_COMMAND_QUEUE,
                    "only a queue on the device has a size"
                ));
            }
            _ => return Err(unknown_query(name)),
        })
    }
);

/// Commands start without it, as long as the system has a thread for them.
pub fn clFlush(queue: Handle<ClQueue>) -> cl_int {
    status(|| queue.get().map(|_| run_if_no_workers()))
}

pub fn clFinish(queue: Handle<ClQueue>) -> cl_int {
    status(|| Ok(queue.get()?.core.finish()?))
}
