//! Markers and barriers.

use super::{Command, EventOut, WaitList};
use crate::ffi::*;
use crate::queue::ClQueue;
use coprthr_runtime::Work;

commands!(
    fn clEnqueueMarkerWithWaitList(command: Command) -> ClResult<()> {
        command.submit(CL_COMMAND_MARKER, Work::Marker)
    }
);

recordable_commands!(
    #[recorded_by(clCommandBarrierWithWaitListKHR)]
    fn clEnqueueBarrierWithWaitList(command: Command) -> ClResult<()> {
        command.submit(CL_COMMAND_BARRIER, Work::Barrier)
    }
);

pub fn clEnqueueMarker(queue: Handle<ClQueue>, event: EventOut) -> cl_int {
    status(|| {
        // SAFETY: the list is null.
        let command = unsafe { Command::new(&queue, 0, InArray::NULL, event) }?;
        ensure!(!event.is_null(), CL_INVALID_VALUE, "there is nowhere to put the event");
        command.submit(CL_COMMAND_MARKER, Work::Marker)
    })
}

pub fn clEnqueueBarrier(queue: Handle<ClQueue>) -> cl_int {
    // SAFETY: the list is null.
    unsafe { clEnqueueBarrierWithWaitList(queue, 0, InArray::NULL, Out::NULL) }
}

pub unsafe fn clEnqueueWaitForEvents(
    queue: Handle<ClQueue>,
    waits: cl_uint,
    wait_list: WaitList,
) -> cl_int {
    // SAFETY: the call's contract.
    status(|| unsafe {
        queue.get()?;
        wait_list.required(waits, "events")?.iter().try_for_each(|event| event.get().map(drop))?;
        Command::new(&queue, waits, wait_list, Out::NULL)?.submit(CL_COMMAND_BARRIER, Work::Barrier)
    })
}
