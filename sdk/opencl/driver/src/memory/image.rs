//! Creating images.

use super::{ClMemory, flags, format, no_properties};
use crate::context::ClContext;
use crate::ffi::*;
use coprthr_runtime::{Buffer, ImageFormat, ImageKind, ImageLayout, ImageLimits};
use std::sync::Arc;

/// `cl_image_desc`
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Description {
    object_type: cl_mem_object_type,
    width: usize,
    height: usize,
    depth: usize,
    array_size: usize,
    row_pitch: usize,
    slice_pitch: usize,
    mip_levels: cl_uint,
    samples: cl_uint,
    parent: Handle<ClMemory>,
}

// SAFETY: it has the same fields.
unsafe impl Mirrors<cl_image_desc> for Description {}

const KINDS: [(cl_mem_object_type, ImageKind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageKind::Line),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::BufferLine),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::LineArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageKind::Plane),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::PlaneArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageKind::Volume),
];

pub fn object_type(kind: ImageKind) -> cl_mem_object_type {
    KINDS.iter().find(|(_, listed)| *listed == kind).expect("every kind is listed").0
}

pub fn kind_of(object_type: cl_mem_object_type) -> Option<ImageKind> {
    KINDS.iter().find(|(listed, _)| *listed == object_type).map(|(_, kind)| *kind)
}

/// Whether a device takes images of this shape and format.
pub fn ensure_supported(limits: &ImageLimits, layout: &ImageLayout) -> ClResult<()> {
    let most = match layout.kind {
        ImageKind::BufferLine => [limits.max_buffer_pixels, 1, 1],
        ImageKind::Volume => [limits.max_3d_extent; 3],
        _ => [limits.max_2d_extent, limits.max_2d_extent, limits.max_layers],
    };
    let fits = (0..3).all(|axis| (1..=most[axis]).contains(&layout.extent[axis]));
    ensure!(fits, CL_INVALID_IMAGE_SIZE, "an extent of {:?} is not within {most:?}", layout.extent);
    ensure!(
        limits.formats.contains(&layout.format) && format::suits(layout.format, layout.kind),
        CL_IMAGE_FORMAT_NOT_SUPPORTED,
        "{:x?} is not supported",
        layout.format
    );
    Ok(())
}

constructors!(
    fn clCreateImage(
        context: Handle<ClContext>,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        description: In<Description>,
        host: Address,
    ) -> ClResult<RawHandle<ClMemory>> {
        // SAFETY: the call's contract.
        unsafe { create(context.get()?, &[], flags, format, description.get(), host) }
    }

    fn clCreateImageWithProperties(
        context: Handle<ClContext>,
        properties: Properties<cl_mem_properties>,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        description: In<Description>,
        host: Address,
    ) -> ClResult<RawHandle<ClMemory>> {
        let (context, properties) = (context.get()?, no_properties(properties.list())?);
        // SAFETY: the call's contract.
        unsafe { create(context, properties, flags, format, description.get(), host) }
    }

    fn clCreateImage2D(
        context: Handle<ClContext>,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        width: usize,
        height: usize,
        row_pitch: usize,
        host: Address,
    ) -> ClResult<RawHandle<ClMemory>> {
        let description = Description::plane(width, height, row_pitch);
        // SAFETY: the call's contract.
        let made = unsafe { create(context.get()?, &[], flags, format, Some(description), host) };
        made.map_err(as_in_version_1_0)
    }

    fn clCreateImage3D(
        context: Handle<ClContext>,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        width: usize,
        height: usize,
        depth: usize,
        row_pitch: usize,
        slice_pitch: usize,
        host: Address,
    ) -> ClResult<RawHandle<ClMemory>> {
        let plane = Description::plane(width, height, row_pitch);
        let description =
            Description { object_type: CL_MEM_OBJECT_IMAGE3D, depth, slice_pitch, ..plane };
        let context = context.get()?;
        ensure!(depth > 1, CL_INVALID_IMAGE_SIZE, "the depth must be more than 1");
        // SAFETY: the call's contract.
        let made = unsafe { create(context, &[], flags, format, Some(description), host) };
        made.map_err(as_in_version_1_0)
    }
);

/// The older calls have no descriptor to blame.
fn as_in_version_1_0(mut error: ClError) -> ClError {
    if error.code == CL_INVALID_IMAGE_DESCRIPTOR {
        error.code = CL_INVALID_IMAGE_SIZE;
    }
    error
}

unsafe fn create(
    context: &Object<ClContext>,
    properties: &[cl_mem_properties],
    given_flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: Option<Description>,
    host: Address,
) -> ClResult<RawHandle<ClMemory>> {
    let mut flags = flags::checked(given_flags)?;
    let format = format.get().map(|format| ImageFormat {
        order: format.image_channel_order,
        channel_type: format.image_channel_data_type,
    });
    let (format, pixel_bytes) =
        (format.zip(format.and_then(format::pixel_bytes))).ok_or_else(|| {
            error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{format:x?} is not an image format")
        })?;
    let mut description =
        description.ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor is null"))?;
    let parent = description.parent;
    if description.row_pitch == 0 && !parent.is_null() {
        let image = &parent.get_or(CL_INVALID_IMAGE_DESCRIPTOR)?.layout;
        description.row_pitch = image.as_ref().map_or(0, |image| image.row_pitch);
    }
    flags::check_host_pointer(flags, host)?;
    let layout = description.layout(format, pixel_bytes, host)?;
    let outcomes = context
        .infos()
        .flat_map(|info| &info.images)
        .map(|limits| ensure_supported(limits, &layout));
    outcomes.reduce(Result::or).unwrap_or_else(|| {
        Err(error!(CL_INVALID_OPERATION, "no device of the context has images"))
    })?;
    let bytes = (layout.slice_pitch as u64).saturating_mul(layout.extent[2] as u64);
    ensure!(
        bytes <= context.max_buffer_bytes(),
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        "an image of {bytes} bytes is too large"
    );

    let parent = description.parent(context, &layout)?;
    let core = match &parent {
        Some(parent) => {
            flags = flags::inherited(given_flags, parent.flags)?;
            parent.core.part(0, layout.bytes())?
        }
        // A copy keeps the host's pitches too, which makes it one transfer.
        None => {
            // SAFETY: the call's contract.
            let contents = unsafe { flags::contents(flags, host, layout.bytes()) };
            Buffer::allocate(&context.core, layout.bytes(), contents, Some(&layout))?
        }
    };
    let (layout, properties) = (Some(Arc::new(layout)), properties.into());
    Ok(Object::create(ClMemory {
        layout,
        parent,
        properties,
        ..ClMemory::new(context, core, flags)
    }))
}

impl Description {
    fn plane(width: usize, height: usize, row_pitch: usize) -> Self {
        Self { object_type: CL_MEM_OBJECT_IMAGE2D, width, height, row_pitch, ..Self::default() }
    }

    fn layout(
        &self,
        format: ImageFormat,
        pixel_bytes: usize,
        host: Address,
    ) -> ClResult<ImageLayout> {
        let kind = kind_of(self.object_type).filter(|_| self.mip_levels == 0 && self.samples == 0);
        let kind = kind.ok_or_else(|| {
            error!(CL_INVALID_IMAGE_DESCRIPTOR, "the type is unknown, or has mipmaps or samples")
        })?;
        let rows = if kind.has_rows() { self.height } else { 1 };
        let slices = match kind {
            ImageKind::Volume => self.depth,
            _ if kind.is_array() => self.array_size,
            _ => 1,
        };
        let slice_pitch = if kind.has_slices() { self.slice_pitch } else { 0 };
        let has_memory = !host.is_null() || !self.parent.is_null();
        let may_have_pitches = has_memory || (self.row_pitch, slice_pitch) == (0, 0);
        ensure!(may_have_pitches, CL_INVALID_IMAGE_DESCRIPTOR, "pitches need a host pointer");
        let pitch = |given: usize, unit: usize, count: usize| {
            let least = unit.saturating_mul(count);
            let is_valid = given == 0 || (given >= least && given.is_multiple_of(unit));
            ensure!(
                is_valid,
                CL_INVALID_IMAGE_DESCRIPTOR,
                "a pitch of {given} must be a multiple of {unit}, and at least {least}"
            );
            Ok(given.max(least))
        };
        let row_pitch = pitch(self.row_pitch, pixel_bytes, self.width)?;
        let slice_pitch = pitch(slice_pitch, row_pitch, rows)?;
        let extent = [self.width, rows, slices];
        Ok(ImageLayout { kind, format, pixel_bytes, extent, row_pitch, slice_pitch })
    }

    /// The buffer or the image that holds the pixels, for the kinds of image that can have one.
    fn parent(
        &self,
        context: &Object<ClContext>,
        layout: &ImageLayout,
    ) -> ClResult<Option<Shared<ClMemory>>> {
        if self.parent.is_null() && layout.kind != ImageKind::BufferLine {
            return Ok(None);
        }
        let parent = self.parent.get_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
        if layout.kind == ImageKind::Plane {
            let is_offered = context.infos().any(|info| info.offers("cl_khr_image2d_from_buffer"));
            ensure!(
                is_offered,
                CL_INVALID_OPERATION,
                "a 2D image cannot be made from another object"
            );
        }
        let is_view_of = |image: &Arc<ImageLayout>| {
            context.infos().any(|info| info.shares_host_memory)
                && image.kind == ImageKind::Plane
                && **image == ImageLayout { format: image.format, ..*layout }
        };
        let suits = matches!(layout.kind, ImageKind::BufferLine | ImageKind::Plane)
            && parent.layout.as_ref().is_none_or(is_view_of)
            && parent.context.is(context);
        ensure!(suits, CL_INVALID_IMAGE_DESCRIPTOR, "this image cannot be made from that object");
        if let Some(image) = &parent.layout {
            ensure!(
                format::are_compatible(image.format, layout.format),
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "the two images may differ only in sRGB against linear, or depth against red"
            );
            return Ok(Some(parent.share()));
        }
        ensure!(
            layout.slice_pitch <= parent.core.bytes(),
            CL_INVALID_IMAGE_SIZE,
            "the image is larger than its buffer"
        );
        Ok(Some(parent.share()))
    }
}
