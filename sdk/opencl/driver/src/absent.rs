//! The calls of features that no device has. Each gives the error that the specification asks for.

use crate::context::ClContext;
use crate::device::ClDevice;
use crate::ffi::*;
use crate::memory::ClMemory;
use crate::program::ClProgram;
use crate::queue::ClQueue;
use coprthr_opencl_calls::types::ObjectCallback;

fn refuse<T: Kind, R>(handle: Handle<T>, feature: &str) -> ClResult<R> {
    handle.get()?;
    Err(error!(CL_INVALID_OPERATION, "this driver has no {feature}"))
}

pub fn clCreatePipe(
    context: Handle<ClContext>,
    _: cl_mem_flags,
    _: cl_uint,
    _: cl_uint,
    _: In<cl_pipe_properties>,
    code: Out<cl_int>,
) -> RawHandle<ClMemory> {
    created(code, || refuse(context, "pipes"))
}

pub fn clGetPipeInfo(
    _: Handle<ClMemory>,
    _: cl_uint,
    _: usize,
    _: Address,
    _: Out<usize>,
) -> cl_int {
    CL_INVALID_MEM_OBJECT
}

/// Only OpenCL 1.0 has this.
pub fn clSetCommandQueueProperty(
    queue: Handle<ClQueue>,
    _: cl_bitfield,
    _: cl_bool,
    _: Out<cl_bitfield>,
) -> cl_int {
    status(|| refuse(queue, "way to change a queue's properties"))
}

pub fn clSetDefaultDeviceCommandQueue(
    context: Handle<ClContext>,
    _: Handle<ClDevice>,
    _: Handle<ClQueue>,
) -> cl_int {
    status(|| refuse(context, "queues on the device"))
}

pub fn clSetProgramReleaseCallback(
    program: Handle<ClProgram>,
    _: ObjectCallback,
    _: Address,
) -> cl_int {
    status(|| refuse(program, "program-scope destructors"))
}

pub unsafe fn clCreateProgramWithBuiltInKernels(
    context: Handle<ClContext>,
    count: cl_uint,
    devices: InArray<Handle<ClDevice>>,
    _: Text,
    code: Out<cl_int>,
) -> RawHandle<ClProgram> {
    created(code, || {
        let context = context.get()?;
        // SAFETY: the call's contract.
        let devices = unsafe { devices.required(count, "devices") }?;
        devices.iter().try_for_each(|&device| context.device(device).map(drop))?;
        Err(error!(CL_INVALID_VALUE, "this driver has no built-in kernels"))
    })
}

pub fn clGetGLContextInfoKHR(
    _: &crate::Driver,
    _: In<cl_context_properties>,
    _: cl_uint,
    _: usize,
    _: Address,
    _: Out<usize>,
) -> cl_int {
    CL_INVALID_OPERATION
}
