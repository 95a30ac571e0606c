//! How an image's pixels lie in a buffer.

use crate::{BoxLayout, Result, require};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    Line,
    /// A line whose pixels are those of a buffer.
    BufferLine,
    LineArray,
    Plane,
    PlaneArray,
    Volume,
}

/// A channel order and a channel type, in OpenCL's numbers, as kernels see them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    pub order: u32,
    pub channel_type: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageLayout {
    pub kind: ImageKind,
    pub format: ImageFormat,
    pub pixel_bytes: usize,
    /// Pixels in a row, rows in a slice, and slices. An array's layers are its slices.
    pub extent: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl ImageKind {
    pub fn is_array(self) -> bool {
        matches!(self, Self::LineArray | Self::PlaneArray)
    }

    pub fn has_rows(self) -> bool {
        matches!(self, Self::Plane | Self::PlaneArray | Self::Volume)
    }

    pub fn has_slices(self) -> bool {
        self.is_array() || self == Self::Volume
    }
}

impl ImageLayout {
    /// From the first pixel to the end of the last.
    pub fn bytes(&self) -> usize {
        let [width, rows, slices] = self.extent;
        self.pitches().end([width.saturating_mul(self.pixel_bytes), rows, slices])
    }

    /// The layout of the whole image.
    pub fn pitches(&self) -> BoxLayout {
        BoxLayout { offset: 0, row_pitch: self.row_pitch, slice_pitch: self.slice_pitch }
    }

    /// Turns a box of pixels, in the coordinates that kernels use, into a box of bytes and its size.
    pub fn locate(
        &self,
        origin: [usize; 3],
        region: [usize; 3],
    ) -> Result<(BoxLayout, [usize; 3])> {
        let in_memory_order = |[x, y, z]: [usize; 3]| match self.kind {
            ImageKind::LineArray => [x, z, y],
            _ => [x, y, z],
        };
        let (start, size) = (in_memory_order(origin), in_memory_order(region));
        let fits = (0..3).all(|axis| {
            size[axis] > 0 && start[axis].saturating_add(size[axis]) <= self.extent[axis]
        });
        require!(
            fits,
            InvalidValue,
            "{region:?} pixels at {origin:?} are not a part of an image of {:?}",
            in_memory_order(self.extent)
        );
        let offset = self.pitches().offset_of([start[0] * self.pixel_bytes, start[1], start[2]]);
        Ok((BoxLayout { offset, ..self.pitches() }, [size[0] * self.pixel_bytes, size[1], size[2]]))
    }
}
