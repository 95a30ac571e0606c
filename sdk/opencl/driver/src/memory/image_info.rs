//! Queries about images and their formats.

use super::image::kind_of;
use super::{ClMemory, flags, format};
use crate::context::ClContext;
use crate::ffi::*;
use coprthr_runtime::{ImageKind, ImageLayout};

pub unsafe fn clGetSupportedImageFormats(
    context: Handle<ClContext>,
    flags: cl_mem_flags,
    object_type: cl_mem_object_type,
    room: cl_uint,
    found: OutArray<cl_image_format>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        let context = context.get()?;
        flags::checked(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        let kind = kind_of(object_type)
            .ok_or_else(|| error!(CL_INVALID_VALUE, "{object_type:#x} is not a type of image"))?;
        // SAFETY: the call's contract.
        let found = unsafe { found.with_room(room as usize) };
        ensure!(found.capacity() > 0, CL_INVALID_VALUE, "there is no room for the answer");
        let needs = [
            (flags & CL_MEM_KERNEL_READ_AND_WRITE != 0, "__opencl_c_read_write_images"),
            (
                kind == ImageKind::Volume
                    && flags & (CL_MEM_WRITE_ONLY | CL_MEM_KERNEL_READ_AND_WRITE) != 0,
                "cl_khr_3d_image_writes",
            ),
        ];
        let able = context
            .infos()
            .filter(|info| needs.iter().all(|(is_needed, name)| !is_needed || info.offers(name)));
        let formats = able.flat_map(|info| &info.images).flat_map(|limits| &limits.formats);
        let formats = formats.filter(|&&listed| format::suits(listed, kind));
        let formats: std::collections::BTreeSet<_> =
            formats.map(|format| (format.order, format.channel_type)).collect();
        let listed = formats.iter().map(|&(image_channel_order, image_channel_data_type)| {
            cl_image_format { image_channel_order, image_channel_data_type }
        });
        found.fill(listed);
        count.set(formats.len() as cl_uint);
        Ok(())
    })
}

queries!(
    fn clGetImageInfo(image: Handle<ClMemory>, name: cl_image_info) -> ClResult<Info> {
        let image = image.get()?;
        let ImageLayout { kind, format, pixel_bytes, extent, row_pitch, slice_pitch } =
            **image.image()?;
        let [width, rows, slices] = extent;
        let only_if = |holds: bool, size: usize| value::<usize>(if holds { size } else { 0 });
        Ok(match name {
            CL_IMAGE_FORMAT => value(cl_image_format {
                image_channel_order: format.order,
                image_channel_data_type: format.channel_type,
            }),
            CL_IMAGE_ELEMENT_SIZE => value::<usize>(pixel_bytes),
            CL_IMAGE_ROW_PITCH => value::<usize>(row_pitch),
            CL_IMAGE_SLICE_PITCH => only_if(kind.has_slices(), slice_pitch),
            CL_IMAGE_WIDTH => value::<usize>(width),
            CL_IMAGE_HEIGHT => only_if(kind.has_rows(), rows),
            CL_IMAGE_DEPTH => only_if(kind == ImageKind::Volume, slices),
            CL_IMAGE_ARRAY_SIZE => only_if(kind.is_array(), slices),
            CL_IMAGE_BUFFER => value(image.parent_handle()),
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => value::<cl_uint>(0),
            _ => return Err(unknown_query(name)),
        })
    }
);
