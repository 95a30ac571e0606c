//! Reading, writing, copying and filling images.

use super::{Command, EventOut, WaitList, copy_apart, triple};
use crate::ffi::*;
use crate::memory::{ClMemory, flags, format, image};
use crate::queue::ClQueue;
use coprthr_runtime::{Base, ImageKind, ImageLayout, Operation, Place};

/// A box of an image's pixels.
pub(super) struct Pixels<'a> {
    pub memory: &'a ClMemory,
    pub layout: &'a ImageLayout,
    pub place: Place,
    /// In bytes, rows and slices.
    pub size: [usize; 3],
}

impl Command<'_> {
    pub(super) fn pixels<'m>(
        &self,
        image: &'m Handle<ClMemory>,
        origin: In<[usize; 3]>,
        region: In<[usize; 3]>,
    ) -> ClResult<Pixels<'m>> {
        let memory = self.memory(image)?;
        let layout = memory.image()?;
        let limits = self.queue.device.info().images.as_ref();
        let limits =
            limits.ok_or_else(|| error!(CL_INVALID_OPERATION, "the device has no images"))?;
        image::ensure_supported(limits, layout)?;
        let (offset, size) = layout.locate(triple(origin)?, triple(region)?)?;
        let place = Place {
            row_pitch: layout.row_pitch,
            slice_pitch: layout.slice_pitch,
            ..memory.core.at(offset)
        };
        Ok(Pixels { memory, layout, place, size })
    }
}

impl Pixels<'_> {
    /// The same box outside the image. A pitch of 0 means no padding.
    fn counterpart(
        &self,
        base: Base,
        offset: usize,
        row_pitch: usize,
        slice_pitch: usize,
    ) -> ClResult<Place> {
        let pitch = |given: usize, least: usize| {
            ensure!(
                given == 0 || given >= least,
                CL_INVALID_VALUE,
                "a pitch of {given} is less than {least}"
            );
            Ok(given.max(least))
        };
        let row_pitch = pitch(row_pitch, self.size[0])?;
        let slice_pitch = if self.layout.kind.has_slices() { slice_pitch } else { 0 };
        let slice_pitch = pitch(slice_pitch, row_pitch.saturating_mul(self.size[1]))?;
        Ok(Place { base, offset, row_pitch, slice_pitch })
    }

    /// A 1D array's layers are its slices in memory, but rows in the region of a copy.
    fn layers_as_rows(mut self) -> Self {
        if self.layout.kind == ImageKind::LineArray {
            self.size.swap(1, 2);
            self.place.row_pitch = self.place.slice_pitch;
        }
        self
    }
}

pub extern "C" fn clEnqueueReadImage(
    queue: Handle<ClQueue>,
    image: Handle<ClMemory>,
    blocking: cl_bool,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    row_pitch: usize,
    slice_pitch: usize,
    host: Address,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?.blocking(blocking);
        let from = command.pixels(&image, origin, region)?;
        let to = from.counterpart(host.base()?, 0, row_pitch, slice_pitch)?;
        flags::ensure_host_reads(from.memory.flags)?;
        command.submit(CL_COMMAND_READ_IMAGE, Operation::copy(from.place, to, from.size)?)
    })
}

pub extern "C" fn clEnqueueWriteImage(
    queue: Handle<ClQueue>,
    image: Handle<ClMemory>,
    blocking: cl_bool,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    row_pitch: usize,
    slice_pitch: usize,
    host: Address,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?.blocking(blocking);
        let to = command.pixels(&image, origin, region)?;
        let from = to.counterpart(host.base()?, 0, row_pitch, slice_pitch)?;
        flags::ensure_host_writes(to.memory.flags)?;
        command.submit(CL_COMMAND_WRITE_IMAGE, Operation::copy(from, to.place, to.size)?)
    })
}

pub extern "C" fn clEnqueueCopyImage(
    queue: Handle<ClQueue>,
    from: Handle<ClMemory>,
    to: Handle<ClMemory>,
    from_origin: In<[usize; 3]>,
    to_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?;
        let format = |image| Ok::<_, ClError>(command.memory(image)?.image()?.format);
        ensure!(
            format(&from)? == format(&to)?,
            CL_IMAGE_FORMAT_MISMATCH,
            "the images' formats differ"
        );
        let from = command.pixels(&from, from_origin, region)?.layers_as_rows();
        let to = command.pixels(&to, to_origin, region)?.layers_as_rows();
        command.submit(CL_COMMAND_COPY_IMAGE, copy_apart(from.place, to.place, from.size)?)
    })
}

pub extern "C" fn clEnqueueCopyImageToBuffer(
    queue: Handle<ClQueue>,
    image: Handle<ClMemory>,
    buffer: Handle<ClMemory>,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    offset: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?;
        let buffer = Base::Buffer(command.memory(&buffer)?.buffer()?.clone());
        let from = command.pixels(&image, origin, region)?;
        let to = from.counterpart(buffer, offset, 0, 0)?;
        command.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER, Operation::copy(from.place, to, from.size)?)
    })
}

pub extern "C" fn clEnqueueCopyBufferToImage(
    queue: Handle<ClQueue>,
    buffer: Handle<ClMemory>,
    image: Handle<ClMemory>,
    offset: usize,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?;
        let buffer = Base::Buffer(command.memory(&buffer)?.buffer()?.clone());
        let to = command.pixels(&image, origin, region)?;
        let from = to.counterpart(buffer, offset, 0, 0)?;
        command.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE, Operation::copy(from, to.place, to.size)?)
    })
}

pub extern "C" fn clEnqueueFillImage(
    queue: Handle<ClQueue>,
    image: Handle<ClMemory>,
    colour: In<u32>,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?;
        let to = command.pixels(&image, origin, region)?;
        let colour = colour.required(
            if to.layout.format.order == CL_DEPTH { 1 } else { 4 },
            "colour components",
        )?;
        let pixel = format::pixel(to.layout.format, colour);
        let pixel = pixel.ok_or_else(|| {
            error!(CL_IMAGE_FORMAT_NOT_SUPPORTED, "packed formats cannot be filled")
        })?;
        command.submit(CL_COMMAND_FILL_IMAGE, Operation::fill(to.place, to.size, &pixel)?)
    })
}
