//! Copying and filling images.

use super::{Command, copy_apart, triple};
use crate::ffi::*;
use crate::memory::{ClMemory, format, image};
use coprthr_runtime::{BoxLayout, ImageKind, ImageLayout, Operation, Place};

/// A box of an image's pixels.
pub(super) struct Pixels<'a> {
    pub memory: &'a ClMemory,
    pub layout: &'a ImageLayout,
    pub in_buffer: BoxLayout,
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
        let (in_buffer, size) = layout.locate(triple(origin)?, triple(region)?)?;
        Ok(Pixels { memory, layout, in_buffer, size })
    }
}

impl Pixels<'_> {
    pub fn place(&self) -> Place {
        self.memory.core.place(self.in_buffer)
    }

    /// The same box outside the image. A pitch of 0 means no padding.
    pub fn counterpart(
        &self,
        offset: usize,
        row_pitch: usize,
        slice_pitch: usize,
    ) -> ClResult<BoxLayout> {
        let pitch = |given: usize, least: usize| {
            let is_valid = given == 0 || given >= least;
            ensure!(is_valid, CL_INVALID_VALUE, "a pitch of {given} is less than {least}");
            Ok(given.max(least))
        };
        let row_pitch = pitch(row_pitch, self.size[0])?;
        let slice_pitch = if self.layout.kind.has_slices() { slice_pitch } else { 0 };
        let slice_pitch = pitch(slice_pitch, row_pitch.saturating_mul(self.size[1]))?;
        Ok(BoxLayout { offset, row_pitch, slice_pitch })
    }

    /// A 1D array's layers are its slices in memory, but rows in the region of a copy.
    fn layers_as_rows(mut self) -> Self {
        if self.layout.kind == ImageKind::LineArray {
            self.size.swap(1, 2);
            self.in_buffer.row_pitch = self.in_buffer.slice_pitch;
        }
        self
    }
}

recordable_commands!(
    #[recorded_by(clCommandCopyImageKHR)]
    fn clEnqueueCopyImage(
        command: Command,
        from: Handle<ClMemory>,
        to: Handle<ClMemory>,
        from_origin: In<[usize; 3]>,
        to_origin: In<[usize; 3]>,
        region: In<[usize; 3]>,
    ) -> ClResult<()> {
        let format = |image| Ok::<_, ClError>(command.memory(image)?.image()?.format);
        ensure!(
            format(&from)? == format(&to)?,
            CL_IMAGE_FORMAT_MISMATCH,
            "the images' formats differ"
        );
        let from = command.pixels(&from, from_origin, region)?.layers_as_rows();
        let to = command.pixels(&to, to_origin, region)?.layers_as_rows();
        command.submit(CL_COMMAND_COPY_IMAGE, copy_apart(from.place(), to.place(), from.size)?)
    }

    #[recorded_by(clCommandCopyImageToBufferKHR)]
    fn clEnqueueCopyImageToBuffer(
        command: Command,
        image: Handle<ClMemory>,
        buffer: Handle<ClMemory>,
        origin: In<[usize; 3]>,
        region: In<[usize; 3]>,
        offset: usize,
    ) -> ClResult<()> {
        let buffer = command.memory(&buffer)?.buffer()?;
        let from = command.pixels(&image, origin, region)?;
        let to = buffer.place(from.counterpart(offset, 0, 0)?);
        let copy = Operation::copy(from.place(), to, from.size)?;
        command.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER, copy)
    }

    #[recorded_by(clCommandCopyBufferToImageKHR)]
    fn clEnqueueCopyBufferToImage(
        command: Command,
        buffer: Handle<ClMemory>,
        image: Handle<ClMemory>,
        offset: usize,
        origin: In<[usize; 3]>,
        region: In<[usize; 3]>,
    ) -> ClResult<()> {
        let buffer = command.memory(&buffer)?.buffer()?;
        let to = command.pixels(&image, origin, region)?;
        let from = buffer.place(to.counterpart(offset, 0, 0)?);
        command.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE, Operation::copy(from, to.place(), to.size)?)
    }

    #[recorded_by(clCommandFillImageKHR)]
    fn clEnqueueFillImage(
        command: Command,
        image: Handle<ClMemory>,
        colour: InArray<u32>,
        origin: In<[usize; 3]>,
        region: In<[usize; 3]>,
    ) -> ClResult<()> {
        let to = command.pixels(&image, origin, region)?;
        let count = if to.layout.format.order == CL_DEPTH { 1 } else { 4 };
        // SAFETY: the call's contract.
        let colour = unsafe { colour.required(count, "colour components") }?;
        let pixel = format::pixel(to.layout.format, colour);
        let pixel = pixel.ok_or_else(|| {
            error!(CL_IMAGE_FORMAT_NOT_SUPPORTED, "packed formats cannot be filled")
        })?;
        command.submit(CL_COMMAND_FILL_IMAGE, Operation::fill(to.place(), to.size, &pixel)?)
    }
);
