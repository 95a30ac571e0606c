//! Buffers and images, and the OpenCL calls that differ between them.

use super::Direction;
use crate::error::{Error, Result};
use crate::group::Group;
use crate::queue::Queue;
use coprthr_opencl_client::{Memory, create, enqueue};
use opencl_sys::*;

const ORIGIN: *const usize = [0; 3].as_ptr();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Buffer,
    Image(Image),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub order: cl_channel_order,
    pub channel: cl_channel_type,
    /// Width, height and depth in pixels. A depth of 1 makes a 2D image.
    pub size: [usize; 3],
}

impl Image {
    pub fn rgba_float(width: usize, height: usize) -> Self {
        Self { order: CL_RGBA, channel: CL_FLOAT, size: [width, height, 1] }
    }

    #[allow(non_upper_case_globals)]
    pub fn bytes(&self) -> Result<usize> {
        let unknown = || {
            Error::invalid(format!(
                "{:#x}, {:#x} is not an OpenCL 1.1 image format",
                self.order, self.channel
            ))
        };
        let channels = match self.order {
            CL_R | CL_A | CL_INTENSITY | CL_LUMINANCE => 1,
            CL_RG | CL_RA | CL_Rx => 2,
            CL_RGB | CL_RGx => 3,
            CL_RGBA | CL_BGRA | CL_ARGB | CL_RGBx => 4,
            _ => return Err(unknown()),
        };
        let pixel: usize = match self.channel {
            CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8 => channels,
            CL_SNORM_INT16 | CL_UNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16
            | CL_HALF_FLOAT => 2 * channels,
            CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT => 4 * channels,
            CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => 2,
            CL_UNORM_INT_101010 => 4,
            _ => return Err(unknown()),
        };
        self.size
            .into_iter()
            .try_fold(pixel, usize::checked_mul)
            .ok_or(Error::OutOfMemory(usize::MAX))
    }
}

/// A memory object with what is needed to move all of it.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub memory: cl_mem,
    pub shape: Shape,
    pub bytes: usize,
}

impl Shape {
    /// # Safety
    /// `host` is what `flags` ask for: null, or `bytes` that hold the shape.
    pub(crate) unsafe fn create(
        self,
        group: &Group,
        flags: cl_mem_flags,
        bytes: usize,
        host: *mut u8,
    ) -> Result<Memory> {
        let (context, host) = (group.raw(), host.cast());
        let Self::Image(Image { order, channel, size: [width, height, depth] }) = self else {
            // SAFETY: the caller's promise.
            return Ok(unsafe { create!(clCreateBuffer(context, flags, bytes, host)) }?);
        };
        let format =
            &cl_image_format { image_channel_order: order, image_channel_data_type: channel };
        // SAFETY: the caller's promise.
        Ok(unsafe {
            match depth {
                1 => create!(clCreateImage2D(context, flags, format, width, height, 0, host)),
                _ => create!(clCreateImage3D(
                    context, flags, format, width, height, depth, 0, 0, host
                )),
            }
        }?)
    }
}

impl Extent {
    /// Enqueues a transfer, and returns its event.
    ///
    /// # Safety
    /// The memory object is alive, and `host` has its bytes until the transfer is done.
    pub unsafe fn transfer(
        self,
        queue: &Queue,
        direction: Direction,
        host: *mut u8,
    ) -> Result<cl_event> {
        let (Self { memory, shape, bytes }, host) = (self, host.cast());
        // SAFETY: the caller's promise.
        let event = unsafe {
            match (&shape, direction) {
                (Shape::Buffer, Direction::ToHost) => {
                    enqueue!(queue, clEnqueueReadBuffer(memory, CL_FALSE, 0, bytes, host))
                }
                (Shape::Buffer, Direction::ToDevice) => {
                    enqueue!(queue, clEnqueueWriteBuffer(memory, CL_FALSE, 0, bytes, host))
                }
                (Shape::Image(Image { size, .. }), Direction::ToHost) => {
                    enqueue!(
                        queue,
                        clEnqueueReadImage(memory, CL_FALSE, ORIGIN, size.as_ptr(), 0, 0, host)
                    )
                }
                (Shape::Image(Image { size, .. }), Direction::ToDevice) => {
                    enqueue!(
                        queue,
                        clEnqueueWriteImage(memory, CL_FALSE, ORIGIN, size.as_ptr(), 0, 0, host)
                    )
                }
            }
        };
        Ok(event?.into_raw())
    }

    /// Enqueues a copy of all of `self` to the start of `target`, and returns its event.
    ///
    /// # Safety
    /// Both memory objects are alive.
    pub unsafe fn copy_to(self, target: Self, queue: &Queue) -> Result<cl_event> {
        let (have, room) = (self.bytes, target.bytes);
        if have > room {
            return Err(Error::invalid(format!(
                "the source has {have} bytes and the destination only {room}"
            )));
        }
        let (from, to) = (self.memory, target.memory);
        // SAFETY: the caller's promise; the driver checks the sizes.
        let event = unsafe {
            match (&self.shape, &target.shape) {
                (Shape::Buffer, Shape::Buffer) => {
                    enqueue!(queue, clEnqueueCopyBuffer(from, to, 0, 0, have))
                }
                (Shape::Image(Image { size, .. }), Shape::Image(_)) => {
                    enqueue!(queue, clEnqueueCopyImage(from, to, ORIGIN, ORIGIN, size.as_ptr()))
                }
                (Shape::Image(Image { size, .. }), Shape::Buffer) => {
                    enqueue!(queue, clEnqueueCopyImageToBuffer(from, to, ORIGIN, size.as_ptr(), 0))
                }
                (Shape::Buffer, Shape::Image(Image { size, .. })) if have == room => {
                    enqueue!(queue, clEnqueueCopyBufferToImage(from, to, 0, ORIGIN, size.as_ptr()))
                }
                (Shape::Buffer, Shape::Image(_)) => {
                    return Err(Error::invalid(format!(
                        "a buffer of {have} bytes does not fill an image of {room}"
                    )));
                }
            }
        };
        Ok(event?.into_raw())
    }
}
