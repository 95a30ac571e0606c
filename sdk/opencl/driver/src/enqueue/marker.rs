//! Markers and barriers.

use super::{Command, EventOut, WaitList};
use crate::ffi::*;
use crate::queue::ClQueue;
use coprthr_runtime::Work;

pub extern "C" fn clEnqueueMarkerWithWaitList(
    queue: Handle<ClQueue>,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        Command::new(&queue, waits, wait_list, event)?.submit(CL_COMMAND_MARKER, Work::Marker)
    })
}

pub extern "C" fn clEnqueueBarrierWithWaitList(
    queue: Handle<ClQueue>,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        Command::new(&queue, waits, wait_list, event)?.submit(CL_COMMAND_BARRIER, Work::Barrier)
    })
}

pub extern "C" fn clEnqueueMarker(queue: Handle<ClQueue>, event: EventOut) -> cl_int {
    status(|| {
        let command = Command::new(&queue, 0, In::NULL, event)?;
        ensure!(!event.is_null(), CL_INVALID_VALUE, "there is nowhere to put the event");
        command.submit(CL_COMMAND_MARKER, Work::Marker)
    })
}

pub extern "C" fn clEnqueueBarrier(queue: Handle<ClQueue>) -> cl_int {
    clEnqueueBarrierWithWaitList(queue, 0, In::NULL, Out::NULL)
}

pub extern "C" fn clEnqueueWaitForEvents(
    queue: Handle<ClQueue>,
    waits: cl_uint,
    wait_list: WaitList,
) -> cl_int {
    status(|| {
        queue.get()?;
        wait_list.required(waits, "events")?.iter().try_for_each(|event| event.get().map(drop))?;
        Command::new(&queue, waits, wait_list, Out::NULL)?.submit(CL_COMMAND_BARRIER, Work::Barrier)
    })
}
