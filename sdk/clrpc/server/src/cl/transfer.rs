//! Turns boxes of bytes into OpenCL's calls for buffers and images.

use super::queue::{Events, Queue};
use super::{Memory, Result};
use coprthr_clrpc_protocol::boxes::{Piece, is_solid, rows, volume};
use coprthr_clrpc_protocol::limits::CHUNK_BYTES;
use coprthr_clrpc_protocol::size as narrow;
use coprthr_clrpc_protocol::v1::{Image, Place};
use coprthr_opencl_client::enqueue;
use opencl_sys::*;

/// The corner of a box, in an object of the driver's.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    raw: cl_mem,
    image: Option<&'a Image>,
    place: Place,
}

/// This process's end of a transfer.
#[derive(Clone, Copy)]
pub(super) enum Data {
    ReadInto(*mut u8),
    WriteFrom(*const u8),
}

/// A box, as one of OpenCL's three families of calls takes it.
enum Shape {
    Range { offset: usize },
    Rect { origin: [usize; 3], pitches: [usize; 2] },
    Pixels { origin: [usize; 3], region: [usize; 3] },
}

impl Queue {
    pub(super) fn side<'a>(&self, memory: &'a Memory, place: Option<Place>) -> Result<Side<'a>> {
        Ok(Side {
            raw: memory.on(&self.device)?.raw(),
            image: memory.image(),
            place: place.unwrap_or_default(),
        })
    }

    /// # Safety
    /// `data` has the box's volume, and lasts until the events have ended.
    pub(super) unsafe fn transfer(
        &self,
        side: Side,
        size: [usize; 3],
        data: Data,
        events: &mut Events,
    ) -> Result<()> {
        macro_rules! either {
            ($read:ident or $write:ident($($argument:expr),*)) => {
                match data {
                    Data::ReadInto(to) => events.add(enqueue!(self.handle, $read(side.raw, CL_FALSE, $($argument,)* to.cast()))),
                    Data::WriteFrom(from) => events.add(enqueue!(self.handle, $write(side.raw, CL_FALSE, $($argument,)* from as *mut _))),
                }
            };
        }
        // SAFETY: the caller's promise; the driver checks the box against the object.
        unsafe {
            match (side.shape(size), data) {
                _ if volume(size) == 0 => Ok(()),
                (Shape::Range { offset }, _) => {
                    either!(clEnqueueReadBuffer or clEnqueueWriteBuffer(offset, volume(size)))
                }
                (Shape::Rect { origin, pitches: [row, slice] }, _) => {
                    let [origin, corner, size] = [&origin, &[0; 3], &size].map(|at| at.as_ptr());
                    either!(clEnqueueReadBufferRect or clEnqueueWriteBufferRect(origin, corner, size, row, slice, 0, 0))
                }
                // Less than the box would leave some of the data as it was in this process.
                (Shape::Pixels { region, .. }, Data::ReadInto(_))
                    if region[0] * side.pixel_bytes() != size[0] =>
                {
                    Err(failure!(CL_INVALID_VALUE, "a row is not whole pixels"))
                }
                (Shape::Pixels { origin, region }, _) => {
                    either!(clEnqueueReadImage or clEnqueueWriteImage(origin.as_ptr(), region.as_ptr(), 0, 0))
                }
            }
        }
    }

    pub(super) fn copy(
        &self,
        from: Side,
        to: Side,
        size: [usize; 3],
        events: &mut Events,
    ) -> Result<()> {
        use Shape::{Pixels, Range};
        let (source, target) = (from.raw, to.raw);
        let [(from_origin, from_pitches), (to_origin, to_pitches)] =
            [from, to].map(|side| side.rect(size));
        let (queue, bytes) = (&self.handle, volume(size));
        let is_rect =
            from.image.or(to.image).is_none() && (source != target || from_pitches == to_pitches);
        // SAFETY: no host memory takes part, and the driver checks the boxes.
        let enqueued = unsafe {
            match (from.shape(size), to.shape(size)) {
                _ if bytes == 0 => return Ok(()),
                (Range { offset: from }, Range { offset: to }) => {
                    enqueue!(queue, clEnqueueCopyBuffer(source, target, from, to, bytes))
                }
                (Pixels { origin: from, region }, Pixels { origin: to, .. }) => {
                    let (from, to, region) = (from.as_ptr(), to.as_ptr(), region.as_ptr());
                    enqueue!(queue, clEnqueueCopyImage(source, target, from, to, region))
                }
                (Pixels { origin, region }, Range { offset }) => {
                    let (from, region) = (origin.as_ptr(), region.as_ptr());
                    enqueue!(
                        queue,
                        clEnqueueCopyImageToBuffer(source, target, from, region, offset)
                    )
                }
                (Range { offset }, Pixels { origin, region }) => {
                    let (to, region) = (origin.as_ptr(), region.as_ptr());
                    enqueue!(queue, clEnqueueCopyBufferToImage(source, target, offset, to, region))
                }
                _ if is_rect => {
                    let (from, to, size) =
                        (from_origin.as_ptr(), to_origin.as_ptr(), size.as_ptr());
                    let ([from_row, from_slice], [to_row, to_slice]) = (from_pitches, to_pitches);
                    enqueue!(
                        queue,
                        clEnqueueCopyBufferRect(
                            source, target, from, to, size, from_row, from_slice, to_row, to_slice
                        )
                    )
                }
                // OpenCL has no call for it, but each row is one of the cases above.
                _ => {
                    let mut rows = from.rows(size).zip(to.rows(size));
                    return rows
                        .try_for_each(|(from, to)| self.copy(from, to, [size[0], 1, 1], events));
                }
            }
        };
        events.add(enqueued)
    }

    /// # Safety
    /// `staging` lasts, unchanged, until the events have ended.
    pub(super) unsafe fn fill(
        &self,
        to: Side,
        size: [usize; 3],
        pattern: &[u8],
        staging: &mut Vec<u8>,
        events: &mut Events,
    ) -> Result<()> {
        if let Shape::Range { offset } = to.shape(size)
            && volume(size) > 0
            && pattern.len().is_power_of_two()
            && offset.is_multiple_of(pattern.len())
        {
            let (bytes, pattern) = (pattern.len(), pattern.as_ptr().cast());
            // SAFETY: the driver copies the pattern at once.
            return events.add(unsafe {
                enqueue!(
                    self.handle,
                    clEnqueueFillBuffer(to.raw, pattern, bytes, offset, volume(size))
                )
            });
        }
        // An image's own call takes a colour, and these are a pixel's bytes.
        *staging = pattern.repeat(volume(size).min(CHUNK_BYTES).div_ceil(pattern.len()));
        let mut done = 0;
        while done < volume(size) {
            let piece = Piece::after(done, size, staging.len());
            let to = to.plus(piece.offset(to.place.pitches()));
            // SAFETY: the caller's promise, and no piece is larger than the staging memory.
            unsafe { self.transfer(to, piece.size, Data::WriteFrom(staging.as_ptr()), events) }?;
            done += volume(piece.size);
        }
        Ok(())
    }
}

impl Side<'_> {
    fn shape(&self, size: [usize; 3]) -> Shape {
        let offset = narrow(self.place.offset);
        let Some(image) = self.image else {
            if is_solid(size, self.place.pitches()) {
                return Shape::Range { offset };
            }
            let (origin, pitches) = self.rect(size);
            return Shape::Rect { origin, pitches };
        };
        let [row, slice] = [image.row_pitch, image.slice_pitch].map(|pitch| narrow(pitch).max(1));
        let [x, y, z] =
            [offset % slice % row / self.pixel_bytes(), offset % slice / row, offset / slice];
        let width = size[0] / self.pixel_bytes();
        match image.object_type {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => Shape::Pixels {
                origin: [x, z, 0],
                region: [width, size[1].saturating_mul(size[2]), 1],
            },
            _ => Shape::Pixels { origin: [x, y, z], region: [width, size[1], size[2]] },
        }
    }

    /// The origin and pitches in a buffer.
    fn rect(&self, size: [usize; 3]) -> ([usize; 3], [usize; 2]) {
        let (offset, [row, slice]) = (narrow(self.place.offset), self.place.pitches());
        let row = row.max(1);
        if size[2] > 1 && slice > 0 {
            ([offset % slice % row, offset % slice / row, offset / slice], [row, slice])
        } else {
            ([offset % row, offset / row, 0], [row, 0])
        }
    }

    fn rows(self, size: [usize; 3]) -> impl Iterator<Item = Self> {
        rows(size, self.place.pitches()).map(move |start| self.plus(start))
    }

    fn plus(self, bytes: usize) -> Self {
        Self { place: self.place.plus(bytes), ..self }
    }

    fn pixel_bytes(&self) -> usize {
        self.image.map_or(1, |image| narrow(image.pixel_bytes).max(1))
    }
}
