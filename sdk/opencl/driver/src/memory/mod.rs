//! Memory objects, and buffers in particular.

pub mod allocations;
pub mod device_address;
pub mod flags;
pub mod format;
pub mod image;
pub mod image_info;
pub mod svm;
pub mod unified;

use crate::context::ClContext;
use crate::ffi::*;
use coprthr_runtime::{Buffer, ImageLayout};
use std::sync::Arc;

pub struct ClMemory {
    pub core: Arc<Buffer>,
    pub flags: cl_mem_flags,
    layout: Option<Arc<ImageLayout>>,
    /// What a sub-buffer or an image was made from.
    parent: Option<Shared<ClMemory>>,
    properties: Vec<cl_mem_properties>,
    pub context: Shared<ClContext>,
}

impl Kind for ClMemory {
    const NAME: &str = "memory object";
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl ClMemory {
    fn new(context: &Object<ClContext>, core: Arc<Buffer>, flags: cl_mem_flags) -> Self {
        let context = context.share();
        Self { core, flags, layout: None, parent: None, properties: Vec::new(), context }
    }

    fn parent_handle(&self) -> RawHandle<Self> {
        self.parent.as_ref().map(|parent| parent.handle()).unwrap_or_default()
    }

    pub fn buffer(&self) -> ClResult<&Arc<Buffer>> {
        ensure!(self.layout.is_none(), CL_INVALID_MEM_OBJECT, "an image was given for a buffer");
        Ok(&self.core)
    }

    pub fn image(&self) -> ClResult<&Arc<ImageLayout>> {
        self.layout
            .as_ref()
            .ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "a buffer was given for an image"))
    }
}

constructors!(
    fn clCreateBuffer(
        context: Handle<ClContext>,
        flags: cl_mem_flags,
        bytes: usize,
        host: Address,
    ) -> ClResult<RawHandle<ClMemory>> {
        // SAFETY: the call's contract.
        unsafe { create_buffer(context.get()?, &[], flags, bytes, host) }
    }

    fn clCreateBufferWithProperties(
        context: Handle<ClContext>,
        properties: Properties<cl_mem_properties>,
        flags: cl_mem_flags,
        bytes: usize,
        host: Address,
    ) -> ClResult<RawHandle<ClMemory>> {
        let (context, mut rest) = (context.get()?, properties.list());
        if let [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 0 | 1, others @ ..] = rest {
            device_address::ensure_offered(context)?;
            rest = others;
        }
        no_properties(rest)?;
        // SAFETY: the call's contract.
        unsafe { create_buffer(context, properties.list(), flags, bytes, host) }
    }
);

unsafe fn create_buffer(
    context: &Object<ClContext>,
    properties: &[cl_mem_properties],
    flags: cl_mem_flags,
    bytes: usize,
    host: Address,
) -> ClResult<RawHandle<ClMemory>> {
    let flags = flags::checked(flags)?;
    context.check_buffer_size(bytes)?;
    flags::check_host_pointer(flags, host)?;
    let overruns = flags & CL_MEM_USE_HOST_PTR != 0
        && context.allocations.bytes_from(host).is_some_and(|room| bytes > room);
    ensure!(
        !overruns,
        CL_INVALID_BUFFER_SIZE,
        "the buffer is larger than the shared allocation under it"
    );
    // SAFETY: the call's contract.
    let core = Buffer::new(&context.core, bytes, unsafe { flags::contents(flags, host, bytes) })?;
    if core.borrowed().is_none() {
        core.watch(host.0.is_null());
    }
    let memory = ClMemory::new(context, core, flags);
    Ok(Object::create(ClMemory { properties: properties.into(), ..memory }))
}

/// The list, if it is empty. OpenCL itself defines no property of a memory object.
fn no_properties(list: &[cl_mem_properties]) -> ClResult<&[cl_mem_properties]> {
    let first = list.first().copied().unwrap_or(0);
    ensure!(
        first == 0,
        CL_INVALID_PROPERTY,
        "property {first:#x} is unknown, repeated or has a wrong value"
    );
    Ok(list)
}

constructors!(
    fn clCreateSubBuffer(
        parent: Handle<ClMemory>,
        flags: cl_mem_flags,
        kind: cl_buffer_create_type,
        region: In<cl_buffer_region>,
    ) -> ClResult<RawHandle<ClMemory>> {
        let parent = parent.get()?;
        let whole = parent.buffer()?;
        ensure!(
            parent.parent.is_none(),
            CL_INVALID_MEM_OBJECT,
            "a sub-buffer cannot have sub-buffers"
        );
        let flags = flags::inherited(flags, parent.flags)?;
        let region = (kind == CL_BUFFER_CREATE_TYPE_REGION).then(|| region.get()).flatten();
        let cl_buffer_region { origin, size } =
            region.ok_or_else(|| error!(CL_INVALID_VALUE, "no region was given"))?;
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
        let core = whole.part(origin, size)?;
        let alignments = parent.context.devices.iter().map(|device| device.base_alignment());
        let alignment = alignments.min().unwrap_or(1);
        ensure!(
            origin.is_multiple_of(alignment),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "the origin must be a multiple of {alignment}"
        );
        let part = ClMemory::new(&parent.context, core, flags);
        Ok(Object::create(ClMemory { parent: Some(parent.share()), ..part }))
    }
);

queries!(
    fn clGetMemObjectInfo(memory: Handle<ClMemory>, name: cl_mem_info) -> ClResult<Info> {
        let memory = memory.get()?;
        let host = memory.core.borrowed().map(Address::from).unwrap_or_default();
        let (object_type, bytes) = match &memory.layout {
            Some(image) => (image::object_type(image.kind), image.slice_pitch * image.extent[2]),
            None => (CL_MEM_OBJECT_BUFFER, memory.core.bytes()),
        };
        Ok(match name {
            CL_MEM_TYPE => value::<cl_mem_object_type>(object_type),
            CL_MEM_FLAGS => value::<cl_mem_flags>(memory.flags),
            CL_MEM_SIZE => value::<usize>(bytes),
            CL_MEM_HOST_PTR => value(host),
            CL_MEM_MAP_COUNT => value::<cl_uint>(memory.core.map_count() as cl_uint),
            CL_MEM_REFERENCE_COUNT => value::<cl_uint>(memory.reference_count()),
            CL_MEM_CONTEXT => value(memory.context.handle()),
            CL_MEM_ASSOCIATED_MEMOBJECT => value(memory.parent_handle()),
            CL_MEM_OFFSET => {
                value::<usize>(if memory.layout.is_none() { memory.core.offset() } else { 0 })
            }
            CL_MEM_USES_SVM_POINTER => {
                let under = memory.context.allocations.around(host);
                value::<cl_bool>(under.is_some_and(|under| under.unified.is_none()).into())
            }
            CL_MEM_DEVICE_ADDRESS_EXT => list(&device_address::addresses(memory)?),
            CL_MEM_PROPERTIES => list(&memory.properties),
            _ => return Err(unknown_query(name)),
        })
    }
);

pub fn clSetMemObjectDestructorCallback(
    memory: Handle<ClMemory>,
    callback: Option<extern "C" fn(RawHandle<ClMemory>, UserData)>,
    user_data: UserData,
) -> cl_int {
    status(|| {
        let core = &memory.get()?.core;
        let callback = callback.ok_or_else(|| error!(CL_INVALID_VALUE, "the callback is null"))?;
        let memory = memory.raw();
        core.on_drop(move || callback(memory, user_data));
        Ok(())
    })
}
