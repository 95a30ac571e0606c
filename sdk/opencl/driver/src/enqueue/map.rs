//! Mapping memory objects into the host.

use super::{Command, EventOut, WaitList};
use crate::ffi::*;
use crate::memory::{ClMemory, flags};
use crate::queue::ClQueue;
use coprthr_runtime::{BoxLayout, MapAccess};

pub unsafe fn clEnqueueMapBuffer(
    queue: Handle<ClQueue>,
    buffer: Handle<ClMemory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    bytes: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
    code: Out<cl_int>,
) -> Address {
    created(code, || {
        // SAFETY: the call's contract.
        let command = unsafe { Command::new(&queue, waits, wait_list, event) }?.blocking(blocking);
        let memory = command.memory(&buffer)?;
        memory.buffer()?;
        ensure!(bytes > 0, CL_INVALID_VALUE, "the range is empty");
        command.map(CL_COMMAND_MAP_BUFFER, memory, BoxLayout::linear(offset), [bytes, 1, 1], flags)
    })
}

pub unsafe fn clEnqueueMapImage(
    queue: Handle<ClQueue>,
    image: Handle<ClMemory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
    code: Out<cl_int>,
) -> Address {
    created(code, || {
        // SAFETY: the call's contract.
        let command = unsafe { Command::new(&queue, waits, wait_list, event) }?.blocking(blocking);
        let pixels = command.pixels(&image, origin, region)?;
        let has_slices = pixels.layout.kind.has_slices();
        let has_places = !(row_pitch.is_null() || (has_slices && slice_pitch.is_null()));
        ensure!(has_places, CL_INVALID_VALUE, "there is nowhere to put the pitches");
        row_pitch.set(pixels.layout.row_pitch);
        slice_pitch.set(if has_slices { pixels.layout.slice_pitch } else { 0 });
        command.map(CL_COMMAND_MAP_IMAGE, pixels.memory, pixels.in_buffer, pixels.size, flags)
    })
}

commands!(
    fn clEnqueueUnmapMemObject(
        command: Command,
        memory: Handle<ClMemory>,
        mapped: Address,
    ) -> ClResult<()> {
        let work = command.memory(&memory)?.core.unmap(mapped.0)?;
        command.submit(CL_COMMAND_UNMAP_MEM_OBJECT, work)
    }
);

impl Command<'_> {
    fn map(
        self,
        command_type: cl_command_type,
        memory: &ClMemory,
        layout: BoxLayout,
        size: [usize; 3],
        map_flags: cl_map_flags,
    ) -> ClResult<Address> {
        let access = access(map_flags)?;
        if map_flags & CL_MAP_READ != 0 {
            flags::HostAccess::Read.check(memory.flags)?;
        }
        if map_flags & !CL_MAP_READ != 0 {
            flags::HostAccess::Write.check(memory.flags)?;
        }
        let (address, work) = memory.core.map(layout, size, access)?;
        self.submit(command_type, work).inspect_err(|_| _ = memory.core.unmap(address))?;
        Ok(Address(address))
    }
}

pub(super) fn access(flags: cl_map_flags) -> ClResult<MapAccess> {
    match flags {
        CL_MAP_READ => Ok(MapAccess::Read),
        CL_MAP_WRITE_INVALIDATE_REGION => Ok(MapAccess::Overwrite),
        _ if flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 => Ok(MapAccess::ReadWrite),
        _ => Err(flags::contradictory(flags)),
    }
}
