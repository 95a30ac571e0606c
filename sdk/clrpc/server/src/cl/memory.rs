//! Buffers and images, and the views of them that kernels take.

use super::{Device, Result, refusal};
use coprthr_clrpc_protocol::boxes::volume;
use coprthr_clrpc_protocol::v1::{Allocate, Image, View};
use coprthr_clrpc_protocol::{size, sizes};
use coprthr_opencl_client::{self as cl, create};
use coprthr_support::sync::lock;
use opencl_sys::*;
use std::collections::HashMap;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, OnceLock};

const MAX_KEPT_VIEWS: usize = 256;

pub struct Memory {
    views: Mutex<HashMap<View, Arc<Made>>>,
    /// Made by the first command that uses it.
    handle: OnceLock<Result<cl::Memory>>,
    request: Allocate,
}

/// A view, and after it what it was made from.
pub(super) struct Made(cl::Memory, #[expect(dead_code)] Option<cl::Memory>);

/// `cl_image_desc`
#[repr(C)]
struct ImageDescription {
    object_type: cl_mem_object_type,
    extent: [usize; 3],
    layers: usize,
    pitches: [usize; 2],
    levels_and_samples: [cl_uint; 2],
    buffer: cl_mem,
}

impl Memory {
    pub fn new(request: Allocate) -> Self {
        Self { views: Mutex::default(), handle: OnceLock::new(), request }
    }

    /// What it counts for against the client's limit.
    pub fn bytes(&self) -> u64 {
        let pixels =
            |image: &Image| image.pixel_bytes.saturating_mul(volume(sizes(image.extent)) as u64);
        self.request.bytes.max(self.image().map_or(0, pixels))
    }

    pub(super) fn image(&self) -> Option<&Image> {
        self.request.image.as_ref()
    }

    pub(super) fn on(&self, device: &Device) -> Result<&cl::Memory> {
        if device.platform != self.request.platform {
            return Err(failure!(CL_INVALID_CONTEXT, "the memory is another platform's"));
        }
        let made = self.handle.get_or_init(|| match self.image() {
            Some(image) => create_image(device, image, null_mut()),
            None => device.context.buffer(size(self.request.bytes)).map_err(refusal),
        });
        made.as_ref().map_err(Clone::clone)
    }

    /// The object to pass for `view`, which lives as long as this and the second result do.
    pub(super) fn view(&self, device: &Device, view: &View) -> Result<(cl_mem, Option<Arc<Made>>)> {
        let whole = self.on(device)?;
        // An image over a buffer need not use all of it.
        let is_whole =
            view.offset == 0 && (view.bytes == self.request.bytes || view.image.is_some());
        if self.image().is_some() || (is_whole && view.image.is_none()) {
            return Ok((whole.raw(), None));
        }
        let mut views = lock(&self.views);
        if let Some(made) = views.get(view) {
            return Ok((made.0.raw(), Some(made.clone())));
        }
        let part = |bytes| whole.sub_buffer(size(view.offset), size(bytes)).map_err(refusal);
        let made = Arc::new(match &view.image {
            None => Made(part(view.bytes)?, None),
            Some(image) if is_whole => Made(create_image(device, image, whole.raw())?, None),
            Some(image) => {
                let part = part(self.request.bytes.saturating_sub(view.offset))?;
                Made(create_image(device, image, part.raw())?, Some(part))
            }
        });
        if views.len() >= MAX_KEPT_VIEWS {
            views.clear();
        }
        views.insert(view.clone(), made.clone());
        Ok((made.0.raw(), Some(made)))
    }
}

fn create_image(device: &Device, image: &Image, buffer: cl_mem) -> Result<cl::Memory> {
    let extent = sizes(image.extent);
    let is_over_rows = !buffer.is_null() && image.object_type == CL_MEM_OBJECT_IMAGE2D;
    let description = ImageDescription {
        object_type: image.object_type,
        extent,
        layers: extent[2],
        pitches: [if is_over_rows { size(image.row_pitch) } else { 0 }, 0],
        levels_and_samples: [0; 2],
        buffer,
    };
    let format = image.format.unwrap_or_default();
    let format = [format.order, format.channel_type];
    let (format, description) = (format.as_ptr().cast(), (&raw const description).cast());
    let (context, flags) = (device.context.raw(), CL_MEM_READ_WRITE);
    // SAFETY: both have C's layout, and no host memory is given.
    let made = unsafe { create!(clCreateImage(context, flags, format, description, null_mut())) };
    let made: cl::Memory = made.map_err(refusal)?;
    // Transfers are sized by the client's word for it.
    match made.image_info(CL_IMAGE_ELEMENT_SIZE).value::<usize>() {
        bytes if bytes == size(image.pixel_bytes) => Ok(made),
        bytes => {
            Err(failure!(CL_IMAGE_FORMAT_NOT_SUPPORTED, "the server's pixels have {bytes} bytes"))
        }
    }
}
