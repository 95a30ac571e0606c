//! Reading and writing memory objects. The calls of a pair differ only in their direction.

use super::buffer::rect_layout;
use super::{Command, triple};
use crate::ffi::*;
use crate::memory::ClMemory;
use crate::memory::flags::HostAccess;
use coprthr_runtime::{BoxLayout, Operation, Place};

macro_rules! transfers {
    ($access:expr; $linear:ident $LINEAR:ident; $rect:ident $RECT:ident; $image:ident $IMAGE:ident) => {
        commands!(
            fn $linear(
                command: Command,
                buffer: Handle<ClMemory>,
                blocking: cl_bool,
                offset: usize,
                bytes: usize,
                host: Address,
            ) -> ClResult<()> {
                let (memory, size) = (command.memory(&buffer)?, [bytes, 1, 1]);
                let in_object = memory.buffer()?.at(offset);
                // SAFETY: the call's contract.
                let on_host = unsafe { host.place(BoxLayout::default(), size) }?;
                let copy = transfer($access, memory, in_object, on_host, size)?;
                command.blocking(blocking).submit($LINEAR, copy)
            }

            fn $rect(
                command: Command,
                buffer: Handle<ClMemory>,
                blocking: cl_bool,
                origin: In<[usize; 3]>,
                host_origin: In<[usize; 3]>,
                region: In<[usize; 3]>,
                row_pitch: usize,
                slice_pitch: usize,
                host_row_pitch: usize,
                host_slice_pitch: usize,
                host: Address,
            ) -> ClResult<()> {
                let (memory, size) = (command.memory(&buffer)?, triple(region)?);
                let buffer = memory.buffer()?;
                let in_object = buffer.place(rect_layout(origin, size, row_pitch, slice_pitch)?);
                let layout = rect_layout(host_origin, size, host_row_pitch, host_slice_pitch)?;
                // SAFETY: the call's contract.
                let on_host = unsafe { host.place(layout, size) }?;
                let copy = transfer($access, memory, in_object, on_host, size)?;
                command.blocking(blocking).submit($RECT, copy)
            }

            fn $image(
                command: Command,
                image: Handle<ClMemory>,
                blocking: cl_bool,
                origin: In<[usize; 3]>,
                region: In<[usize; 3]>,
                row_pitch: usize,
                slice_pitch: usize,
                host: Address,
            ) -> ClResult<()> {
                let pixels = command.pixels(&image, origin, region)?;
                let layout = pixels.counterpart(0, row_pitch, slice_pitch)?;
                // SAFETY: the call's contract.
                let on_host = unsafe { host.place(layout, pixels.size) }?;
                let copy = transfer($access, pixels.memory, pixels.place(), on_host, pixels.size)?;
                command.blocking(blocking).submit($IMAGE, copy)
            }
        );
    };
}

transfers! {
    HostAccess::Read;
    clEnqueueReadBuffer CL_COMMAND_READ_BUFFER;
    clEnqueueReadBufferRect CL_COMMAND_READ_BUFFER_RECT;
    clEnqueueReadImage CL_COMMAND_READ_IMAGE
}

transfers! {
    HostAccess::Write;
    clEnqueueWriteBuffer CL_COMMAND_WRITE_BUFFER;
    clEnqueueWriteBufferRect CL_COMMAND_WRITE_BUFFER_RECT;
    clEnqueueWriteImage CL_COMMAND_WRITE_IMAGE
}

#[inline]
fn transfer(
    access: HostAccess,
    memory: &ClMemory,
    in_object: Place,
    on_host: Place,
    size: [usize; 3],
) -> ClResult<Operation> {
    let copy = match access {
        HostAccess::Read => Operation::copy(in_object, on_host, size)?,
        HostAccess::Write => Operation::copy(on_host, in_object, size)?,
    };
    access.check(memory.flags).map(|()| copy)
}
