//! Replaying a command buffer.

use super::{Command, EventOut, WaitList};
use crate::command_buffer::ClCommandBuffer;
use crate::ffi::*;
use crate::queue::ClQueue;

pub unsafe fn clEnqueueCommandBufferKHR(
    count: cl_uint,
    queues: InArray<Handle<ClQueue>>,
    buffer: Handle<ClCommandBuffer>,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let buffer = buffer.get()?;
        ensure!(count <= 1, CL_INVALID_VALUE, "a command buffer has one queue, not {count}");
        // SAFETY: the call's contract.
        let other = unsafe { queues.optional(count, "queues") }?.first();
        let queue = other.map_or(Ok(&*buffer.queue), Handle::get)?;
        buffer.queue.context.ensure_owns(&queue.context, "queue")?;
        let is_of_device = queue.device.is(&buffer.queue.device);
        ensure!(is_of_device, CL_INVALID_DEVICE, "the queue is another device's");
        // SAFETY: the call's contract.
        let command = unsafe { Command::on(queue, waits, wait_list, event) }?;
        command.submit(CL_COMMAND_COMMAND_BUFFER_KHR, buffer.replay()?)
    })
}
