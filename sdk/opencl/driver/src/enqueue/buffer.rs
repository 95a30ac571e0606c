//! Reading, writing, copying and filling buffers.

use super::{Command, EventOut, WaitList, check_migration, copy_apart, fill_pattern, triple};
use crate::ffi::*;
use crate::memory::{ClMemory, flags};
use crate::queue::ClQueue;
use coprthr_runtime::{Base, Operation, Place, Work};

pub extern "C" fn clEnqueueReadBuffer(
    queue: Handle<ClQueue>,
    buffer: Handle<ClMemory>,
    blocking: cl_bool,
    offset: usize,
    bytes: usize,
    host: Address,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?.blocking(blocking);
        let memory = command.memory(&buffer)?;
        let copy = Operation::copy(
            memory.buffer()?.at(offset),
            Place::linear(host.base()?, 0),
            [bytes, 1, 1],
        )?;
        flags::ensure_host_reads(memory.flags)?;
        command.submit(CL_COMMAND_READ_BUFFER, copy)
    })
}

pub extern "C" fn clEnqueueWriteBuffer(
    queue: Handle<ClQueue>,
    buffer: Handle<ClMemory>,
    blocking: cl_bool,
    offset: usize,
    bytes: usize,
    host: Address,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?.blocking(blocking);
        let memory = command.memory(&buffer)?;
        let copy = Operation::copy(
            Place::linear(host.base()?, 0),
            memory.buffer()?.at(offset),
            [bytes, 1, 1],
        )?;
        flags::ensure_host_writes(memory.flags)?;
        command.submit(CL_COMMAND_WRITE_BUFFER, copy)
    })
}

pub extern "C" fn clEnqueueCopyBuffer(
    queue: Handle<ClQueue>,
    from: Handle<ClMemory>,
    to: Handle<ClMemory>,
    from_offset: usize,
    to_offset: usize,
    bytes: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?;
        let (from, to) = (command.memory(&from)?.buffer()?, command.memory(&to)?.buffer()?);
        command.submit(
            CL_COMMAND_COPY_BUFFER,
            copy_apart(from.at(from_offset), to.at(to_offset), [bytes, 1, 1])?,
        )
    })
}

pub extern "C" fn clEnqueueFillBuffer(
    queue: Handle<ClQueue>,
    buffer: Handle<ClMemory>,
    pattern: In<u8>,
    pattern_bytes: usize,
    offset: usize,
    bytes: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?;
        let to = command.memory(&buffer)?.buffer()?.at(offset);
        let pattern = fill_pattern(&pattern, pattern_bytes, offset)?;
        command.submit(CL_COMMAND_FILL_BUFFER, Operation::fill(to, [bytes, 1, 1], pattern)?)
    })
}

pub extern "C" fn clEnqueueReadBufferRect(
    queue: Handle<ClQueue>,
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
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?.blocking(blocking);
        let (memory, size) = (command.memory(&buffer)?, triple(region)?);
        let from = corner(base(memory)?, origin, size, row_pitch, slice_pitch)?;
        let to = corner(host.base()?, host_origin, size, host_row_pitch, host_slice_pitch)?;
        flags::ensure_host_reads(memory.flags)?;
        command.submit(CL_COMMAND_READ_BUFFER_RECT, Operation::copy(from, to, size)?)
    })
}

pub extern "C" fn clEnqueueWriteBufferRect(
    queue: Handle<ClQueue>,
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
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?.blocking(blocking);
        let (memory, size) = (command.memory(&buffer)?, triple(region)?);
        let from = corner(host.base()?, host_origin, size, host_row_pitch, host_slice_pitch)?;
        let to = corner(base(memory)?, origin, size, row_pitch, slice_pitch)?;
        flags::ensure_host_writes(memory.flags)?;
        command.submit(CL_COMMAND_WRITE_BUFFER_RECT, Operation::copy(from, to, size)?)
    })
}

pub extern "C" fn clEnqueueCopyBufferRect(
    queue: Handle<ClQueue>,
    from: Handle<ClMemory>,
    to: Handle<ClMemory>,
    from_origin: In<[usize; 3]>,
    to_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    from_row_pitch: usize,
    from_slice_pitch: usize,
    to_row_pitch: usize,
    to_slice_pitch: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?;
        let is_one_buffer = from.address() == to.address();
        let (from, to, size) =
            (base(command.memory(&from)?)?, base(command.memory(&to)?)?, triple(region)?);
        let from = corner(from, from_origin, size, from_row_pitch, from_slice_pitch)?;
        let to = corner(to, to_origin, size, to_row_pitch, to_slice_pitch)?;
        let share_a_pitch = from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch;
        ensure!(
            share_a_pitch || !is_one_buffer,
            CL_INVALID_VALUE,
            "within one buffer the pitches must agree"
        );
        command.submit(CL_COMMAND_COPY_BUFFER_RECT, copy_apart(from, to, size)?)
    })
}

/// Buffers have one home for all the devices of a context, so nothing moves.
pub extern "C" fn clEnqueueMigrateMemObjects(
    queue: Handle<ClQueue>,
    count: cl_uint,
    objects: In<Handle<ClMemory>>,
    flags: cl_mem_migration_flags,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?;
        objects
            .required(count, "memory objects")?
            .iter()
            .try_for_each(|object| command.memory(object).map(drop))?;
        check_migration(flags)?;
        command.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, Work::Nothing)
    })
}

fn base(memory: &ClMemory) -> ClResult<Base> {
    Ok(Base::Buffer(memory.buffer()?.clone()))
}

/// One side of a rectangular copy. A pitch of 0 means no padding.
fn corner(
    base: Base,
    origin: In<[usize; 3]>,
    size: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
) -> ClResult<Place> {
    let [x, y, z] = triple(origin)?;
    ensure!(!size.contains(&0), CL_INVALID_VALUE, "the region {size:?} is empty");
    let row_pitch = if row_pitch == 0 { size[0] } else { row_pitch };
    let least_slice = row_pitch.saturating_mul(size[1]);
    let slice_pitch = if slice_pitch == 0 { least_slice } else { slice_pitch };
    let are_valid =
        row_pitch >= size[0] && slice_pitch >= least_slice && slice_pitch.is_multiple_of(row_pitch);
    ensure!(
        are_valid,
        CL_INVALID_VALUE,
        "pitches of {row_pitch} and {slice_pitch} do not suit a region of {size:?}"
    );
    let offset =
        x.saturating_add(y.saturating_mul(row_pitch)).saturating_add(z.saturating_mul(slice_pitch));
    Ok(Place { base, offset, row_pitch, slice_pitch })
}
