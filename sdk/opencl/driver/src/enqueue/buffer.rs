//! Copying, filling and migrating buffers.

use super::{Command, check_migration, copy_apart, fill_pattern, triple};
use crate::ffi::*;
use crate::memory::ClMemory;
use coprthr_runtime::{BoxLayout, Operation, Work};

recordable_commands!(
    #[recorded_by(clCommandCopyBufferKHR)]
    fn clEnqueueCopyBuffer(
        command: Command,
        from: Handle<ClMemory>,
        to: Handle<ClMemory>,
        from_offset: usize,
        to_offset: usize,
        bytes: usize,
    ) -> ClResult<()> {
        let (from, to) = (command.memory(&from)?.buffer()?, command.memory(&to)?.buffer()?);
        let copy = copy_apart(from.at(from_offset), to.at(to_offset), [bytes, 1, 1])?;
        command.submit(CL_COMMAND_COPY_BUFFER, copy)
    }

    #[recorded_by(clCommandFillBufferKHR)]
    fn clEnqueueFillBuffer(
        command: Command,
        buffer: Handle<ClMemory>,
        pattern: InArray<u8>,
        pattern_bytes: usize,
        offset: usize,
        bytes: usize,
    ) -> ClResult<()> {
        let to = command.memory(&buffer)?.buffer()?.at(offset);
        // SAFETY: the call's contract.
        let pattern = unsafe { fill_pattern(&pattern, pattern_bytes, offset) }?;
        command.submit(CL_COMMAND_FILL_BUFFER, Operation::fill(to, [bytes, 1, 1], pattern)?)
    }

    #[recorded_by(clCommandCopyBufferRectKHR)]
    fn clEnqueueCopyBufferRect(
        command: Command,
        from: Handle<ClMemory>,
        to: Handle<ClMemory>,
        from_origin: In<[usize; 3]>,
        to_origin: In<[usize; 3]>,
        region: In<[usize; 3]>,
        from_row_pitch: usize,
        from_slice_pitch: usize,
        to_row_pitch: usize,
        to_slice_pitch: usize,
    ) -> ClResult<()> {
        let is_one_buffer = from.address() == to.address();
        let (from, to) = (command.memory(&from)?.buffer()?, command.memory(&to)?.buffer()?);
        let size = triple(region)?;
        let from = from.place(rect_layout(from_origin, size, from_row_pitch, from_slice_pitch)?);
        let to = to.place(rect_layout(to_origin, size, to_row_pitch, to_slice_pitch)?);
        let share_a_pitch = from.layout.row_pitch == to.layout.row_pitch
            || from.layout.slice_pitch == to.layout.slice_pitch;
        ensure!(
            share_a_pitch || !is_one_buffer,
            CL_INVALID_VALUE,
            "within one buffer the pitches must agree"
        );
        command.submit(CL_COMMAND_COPY_BUFFER_RECT, copy_apart(from, to, size)?)
    }
);

commands!(
    /// Buffers have one home for all the devices of a context, so nothing moves.
    fn clEnqueueMigrateMemObjects(
        command: Command,
        count: cl_uint,
        objects: InArray<Handle<ClMemory>>,
        flags: cl_mem_migration_flags,
    ) -> ClResult<()> {
        // SAFETY: the call's contract.
        let objects = unsafe { objects.required(count, "memory objects") }?;
        objects.iter().try_for_each(|object| command.memory(object).map(drop))?;
        check_migration(flags)?;
        command.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, Work::Nothing)
    }
);

/// One side of a rectangular copy. A pitch of 0 means no padding.
pub(super) fn rect_layout(
    origin: In<[usize; 3]>,
    size: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
) -> ClResult<BoxLayout> {
    let origin = triple(origin)?;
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
    let pitches = BoxLayout { offset: 0, row_pitch, slice_pitch };
    Ok(BoxLayout { offset: pitches.offset_of(origin), ..pitches })
}
