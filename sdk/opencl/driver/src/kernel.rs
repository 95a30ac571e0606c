//! Kernels and their arguments.

use crate::context::ClContext;
use crate::ffi::*;
use crate::memory::{ClMemory, device_address, svm};
use crate::program::ClProgram;
use crate::sampler::ClSampler;
use coprthr_abi::kernel::{ArgInfo, ArgKind, ImageAccess};
use coprthr_runtime::{Arg, Kernel};

pub struct ClKernel {
    pub core: Kernel,
    pub program: Shared<ClProgram>,
}

impl Kind for ClKernel {
    const NAME: &str = "kernel";
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

constructors!(
    fn clCreateKernel(program: Handle<ClProgram>, name: Text) -> ClResult<RawHandle<ClKernel>> {
        let program = program.get()?;
        let name = name.bytes().ok_or_else(|| error!(CL_INVALID_VALUE, "the name is null"))?;
        let core = Kernel::new(&program.core, &String::from_utf8_lossy(name))?;
        Ok(Object::create(ClKernel { core, program: program.share() }))
    }
);

pub unsafe fn clCreateKernelsInProgram(
    program: Handle<ClProgram>,
    room: cl_uint,
    made: OutArray<RawHandle<ClKernel>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        let program = program.get()?;
        // Kernels that differ between devices are left out.
        let kernels: Vec<_> = program
            .kernel_names()?
            .iter()
            .flat_map(|name| Kernel::new(&program.core, name))
            .collect();
        let found = kernels.len() as cl_uint;
        // SAFETY: the call's contract.
        let made = unsafe { made.with_room(room as usize) };
        let fits = kernels.len() <= made.capacity();
        ensure!(fits, CL_INVALID_VALUE, "there are {found} kernels and room for {room}");
        let create = |core| Object::create(ClKernel { core, program: program.share() });
        made.fill(kernels.into_iter().map(create));
        count.set(found);
        Ok(())
    })
}

constructors!(
    fn clCloneKernel(kernel: Handle<ClKernel>) -> ClResult<RawHandle<ClKernel>> {
        let kernel = kernel.get()?;
        Ok(Object::create(ClKernel { core: kernel.core.clone(), program: kernel.program.clone() }))
    }
);

pub unsafe fn clSetKernelArg(
    kernel: Handle<ClKernel>,
    index: cl_uint,
    size: usize,
    given: InArray<u8>,
) -> cl_int {
    status(|| {
        let kernel = kernel.get()?;
        // SAFETY: the call's contract.
        let arg = unsafe { kernel.arg(index, size, given) }?;
        Ok(kernel.core.set_arg(index as usize, arg)?)
    })
}

impl ClKernel {
    /// # Safety
    /// As for `clSetKernelArg`.
    pub unsafe fn arg(&self, index: cl_uint, size: usize, given: InArray<u8>) -> ClResult<Arg> {
        let info = self.core.arg_info(index as usize)?;
        let ArgInfo { name, type_name, .. } = info;
        let expected = match info.kind {
            ArgKind::Value if info.bytes == 0 => size,
            ArgKind::Value => info.bytes as usize,
            _ => size_of::<cl_mem>(),
        };
        ensure!(
            size == expected || info.kind == ArgKind::Local,
            CL_INVALID_ARG_SIZE,
            "`{type_name} {name}` takes {expected} bytes, not {size}"
        );
        let missing = || error!(CL_INVALID_ARG_VALUE, "`{type_name} {name}` needs a value");
        // SAFETY: the caller's promise: it has `size` bytes, which are a handle if the kind takes one.
        let arg = unsafe {
            match info.kind {
                ArgKind::Value => Arg::Value(given.slice(size).ok_or_else(missing)?.into()),
                ArgKind::Local => {
                    ensure!(
                        given.is_null(),
                        CL_INVALID_ARG_VALUE,
                        "the __local argument `{name}` takes a size and no value"
                    );
                    let may_be_empty =
                        || self.program.devices.iter().all(|device| device.version() >= (3, 1));
                    ensure!(
                        size > 0 || may_be_empty(),
                        CL_INVALID_ARG_SIZE,
                        "the __local argument `{name}` needs a size"
                    );
                    Arg::Local(size)
                }
                ArgKind::Global | ArgKind::Constant => {
                    self.buffer_arg(given.read_as().unwrap_or_default())?
                }
                ArgKind::Image(access) => {
                    let access = (!type_name.is_empty()).then_some(access);
                    self.image_arg(given.read_as().ok_or_else(missing)?, access)?
                }
                ArgKind::Sampler => {
                    let sampler: Handle<ClSampler> = given.read_as().ok_or_else(missing)?;
                    Arg::Sampler(sampler.get()?.bits)
                }
            }
        };
        Ok(arg)
    }

    fn buffer_arg(&self, handle: Handle<ClMemory>) -> ClResult<Arg> {
        if handle.is_null() {
            return Ok(Arg::Null);
        }
        Ok(Arg::Buffer(self.own(&handle)?.buffer()?.clone()))
    }

    pub fn pointer_arg(&self, address: Address) -> Arg {
        if address.is_null() {
            return Arg::Null;
        }
        let allocation = self.program.context.allocations.around(address);
        Arg::Address(address.0 as usize, allocation.map(|allocation| allocation.buffer))
    }

    fn image_arg(&self, handle: Handle<ClMemory>, access: Option<ImageAccess>) -> ClResult<Arg> {
        let memory = self.own(&handle)?;
        let layout = memory.image()?.clone();
        let forbidding = match access {
            Some(ImageAccess::ReadOnly) => CL_MEM_WRITE_ONLY,
            Some(ImageAccess::WriteOnly) => CL_MEM_READ_ONLY,
            Some(ImageAccess::ReadWrite) => CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
            None => 0,
        };
        ensure!(
            memory.flags & forbidding == 0,
            CL_INVALID_ARG_VALUE,
            "the image's flags forbid the kernel's use of it"
        );
        Ok(Arg::Image(memory.core.clone(), layout))
    }

    fn own<'a>(&self, handle: &'a Handle<ClMemory>) -> ClResult<&'a ClMemory> {
        let memory = handle.get()?;
        ensure!(
            memory.context.is(&self.program.context),
            CL_INVALID_MEM_OBJECT,
            "the object belongs to another context"
        );
        Ok(memory)
    }
}

/// Passes an address inside a buffer, which unlike a sub-buffer's need not be aligned.
pub fn clSetKernelArgBufferOffsetCOPRTHR(
    kernel: Handle<ClKernel>,
    index: cl_uint,
    buffer: Handle<ClMemory>,
    offset: usize,
) -> cl_int {
    status(|| {
        let kernel = kernel.get()?;
        let is_allowed = kernel.program.context.infos().all(|info| info.base_alignment.is_none());
        ensure!(is_allowed, CL_INVALID_OPERATION, "another driver's device takes only sub-buffers");
        Ok(kernel.core.set_arg_inside(index as usize, kernel.own(&buffer)?.buffer()?, offset)?)
    })
}

pub fn clSetKernelArgSVMPointer(
    kernel: Handle<ClKernel>,
    index: cl_uint,
    address: Address,
) -> cl_int {
    status(|| {
        let kernel = kernel.get()?;
        svm::ensure_offered(kernel.program.context.infos())?;
        Ok(kernel.core.set_arg(index as usize, kernel.pointer_arg(address))?)
    })
}

/// A device with shared virtual memory reaches every address, so there is only checking to do.
pub fn clSetKernelExecInfo(
    kernel: Handle<ClKernel>,
    name: cl_kernel_exec_info,
    size: usize,
    given: Address,
) -> cl_int {
    status(|| check_exec_info(&kernel.get()?.program.context, name, size, given))
}

pub fn check_exec_info(
    context: &ClContext,
    name: cl_kernel_exec_info,
    size: usize,
    given: Address,
) -> ClResult<()> {
    match name {
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => device_address::ensure_offered(context)?,
        _ => svm::ensure_offered(context.infos())?,
    }
    let is_list_of = |bytes| size.is_multiple_of(bytes) && (size == 0 || !given.is_null());
    let is_well_formed = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            is_list_of(size_of::<Address>())
        }
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => is_list_of(size_of::<cl_mem_device_address_ext>()),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            size == size_of::<cl_bool>() && !given.is_null()
        }
        _ => false,
    };
    ensure!(
        is_well_formed,
        CL_INVALID_VALUE,
        "{name:#x} is not a setting that takes these {size} bytes"
    );
    Ok(())
}
