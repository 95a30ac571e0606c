//! Contexts, and the memory that is made in them.

use crate::answer::{Answer, ask, list};
use crate::bindings::clGetSupportedImageFormats;
use crate::{Context, Device, Memory, Platform, Queue, Result, create};
use bytemuck::Pod;
use coprthr_opencl_calls::types::*;
use std::ptr::null_mut;

impl Context {
    /// Names no platform, so a loader need not look at any other driver.
    pub fn new(devices: &[Device]) -> Result<Self> {
        let (count, ids) = (devices.len() as cl_uint, devices.as_ptr().cast());
        // SAFETY: a `Device` is its id.
        unsafe { create!(clCreateContext(std::ptr::null(), count, ids, None, null_mut())) }
    }

    /// # Safety
    /// `extra` are names and values, and a value that is a handle is alive.
    pub unsafe fn on(platform: Platform, devices: &[Device], extra: &[[isize; 2]]) -> Result<Self> {
        let own = [CL_CONTEXT_PLATFORM, platform.raw() as isize];
        let properties = [&own, extra.as_flattened(), &[0]].concat();
        let (count, ids) = (devices.len() as cl_uint, devices.as_ptr().cast());
        // SAFETY: the caller's promise; the properties end in 0.
        unsafe { create!(clCreateContext(properties.as_ptr(), count, ids, None, null_mut())) }
    }

    pub fn devices(&self) -> Result<Vec<Device>> {
        self.info(CL_CONTEXT_DEVICES).devices()
    }

    pub fn queue(&self, device: Device, is_timed: bool) -> Result<Queue> {
        let properties = if is_timed { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the call takes no pointer.
        unsafe { create!(clCreateCommandQueue(self.raw(), device.raw(), properties)) }
    }

    pub fn buffer(&self, bytes: usize) -> Result<Memory> {
        // SAFETY: no host memory is given.
        unsafe { create!(clCreateBuffer(self.raw(), CL_MEM_READ_WRITE, bytes, null_mut())) }
    }

    pub fn buffer_from<T: Pod>(&self, contents: &[T]) -> Result<Memory> {
        let (bytes, host) = (size_of_val(contents), contents.as_ptr().cast_mut().cast());
        // SAFETY: with this flag the driver only reads the contents, and before it returns.
        unsafe { create!(clCreateBuffer(self.raw(), CL_MEM_COPY_HOST_PTR, bytes, host)) }
    }

    /// The channel order and type of each format of 2D images for reading and writing.
    pub fn image_formats(&self) -> Result<Vec<[cl_uint; 2]>> {
        let (flags, kind) = (CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D);
        // SAFETY: a format is two integers, and `list` gives the room that it states.
        list("clGetSupportedImageFormats", [0; 2], |room, formats, count| unsafe {
            clGetSupportedImageFormats(self.raw(), flags, kind, room, formats.cast(), count)
        })
    }
}

impl Memory {
    pub fn sub_buffer(&self, origin: usize, size: usize) -> Result<Self> {
        let region = cl_buffer_region { origin, size };
        let region = (&raw const region).cast();
        // SAFETY: the region is what this type of creation takes, and the driver checks it.
        unsafe { create!(clCreateSubBuffer(self.raw(), 0, CL_BUFFER_CREATE_TYPE_REGION, region)) }
    }

    pub fn image_info(&self, what: cl_image_info) -> Answer {
        ask!(clGetImageInfo(self.raw(), what))
    }
}

impl Answer {
    pub(crate) fn devices(self) -> Result<Vec<Device>> {
        Ok(self.values()?.into_iter().map(|id: usize| Device(id as cl_device_id)).collect())
    }
}
