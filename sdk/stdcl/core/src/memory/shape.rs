//! Buffers and images, and the OpenCL calls that differ between them.

use super::Direction;
use crate::error::{Error, Result, check};
use crate::ffi;
use crate::group::Group;
use crate::handle::Handle;
use crate::queue::Queue;
use opencl_sys::*;
use std::ptr::{null, null_mut};

const ORIGIN: &[usize; 3] = &[0; 3];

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
    ) -> Result<Handle> {
        let (context, release) = (group.raw(), ffi::clReleaseMemObject);
        let Self::Image(Image { order, channel, size: [width, height, depth] }) = self else {
            // SAFETY: the caller's promise.
            return unsafe {
                Handle::create("clCreateBuffer", release, |status| {
                    ffi::clCreateBuffer(context, flags, bytes, host, status)
                })
            };
        };
        let format =
            cl_image_format { image_channel_order: order, image_channel_data_type: channel };
        // SAFETY: the caller's promise.
        unsafe {
            Handle::create("clCreateImage", release, |status| match depth {
                1 => ffi::clCreateImage2D(context, flags, &format, width, height, 0, host, status),
                _ => ffi::clCreateImage3D(
                    context, flags, &format, width, height, depth, 0, 0, host, status,
                ),
            })
        }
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
        let (queue, memory, mut event) = (queue.raw(), self.memory, null_mut());
        let to_host = direction == Direction::ToHost;
        // SAFETY: the caller's promise.
        let status = unsafe {
            match &self.shape {
                Shape::Buffer => {
                    let enqueue =
                        if to_host { ffi::clEnqueueReadBuffer } else { ffi::clEnqueueWriteBuffer };
                    enqueue(queue, memory, CL_FALSE, 0, self.bytes, host, 0, null(), &mut event)
                }
                Shape::Image(image) => {
                    let enqueue =
                        if to_host { ffi::clEnqueueReadImage } else { ffi::clEnqueueWriteImage };
                    enqueue(
                        queue,
                        memory,
                        CL_FALSE,
                        ORIGIN,
                        &image.size,
                        0,
                        0,
                        host,
                        0,
                        null(),
                        &mut event,
                    )
                }
            }
        };
        check(if to_host { "the copy to the host" } else { "the copy to the device" }, status)
            .map(|()| event)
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
        let (queue, from, to, mut event) = (queue.raw(), self.memory, target.memory, null_mut());
        // SAFETY: the caller's promise; the driver checks the sizes.
        let status = unsafe {
            match (&self.shape, &target.shape) {
                (Shape::Buffer, Shape::Buffer) => {
                    ffi::clEnqueueCopyBuffer(queue, from, to, 0, 0, have, 0, null(), &mut event)
                }
                (Shape::Image(image), Shape::Image(_)) => ffi::clEnqueueCopyImage(
                    queue,
                    from,
                    to,
                    ORIGIN,
                    ORIGIN,
                    &image.size,
                    0,
                    null(),
                    &mut event,
                ),
                (Shape::Image(image), Shape::Buffer) => ffi::clEnqueueCopyImageToBuffer(
                    queue,
                    from,
                    to,
                    ORIGIN,
                    &image.size,
                    0,
                    0,
                    null(),
                    &mut event,
                ),
                (Shape::Buffer, Shape::Image(image)) if have == room => {
                    ffi::clEnqueueCopyBufferToImage(
                        queue,
                        from,
                        to,
                        0,
                        ORIGIN,
                        &image.size,
                        0,
                        null(),
                        &mut event,
                    )
                }
                (Shape::Buffer, Shape::Image(_)) => {
                    return Err(Error::invalid(format!(
                        "a buffer of {have} bytes does not fill an image of {room}"
                    )));
                }
            }
        };
        check("the copy on the device", status).map(|()| event)
    }
}
