//! The calls of features that no device has. Each gives the error that the specification asks for.

use crate::context::ClContext;
use crate::device::ClDevice;
use crate::ffi::*;
use crate::memory::ClMemory;
use crate::program::ClProgram;
use crate::queue::ClQueue;

fn refuse<T: Kind, R>(handle: Handle<T>, feature: &str) -> ClResult<R> {
    handle.get()?;
    Err(error!(CL_INVALID_OPERATION, "this driver has no {feature}"))
}

pub extern "C" fn clCreatePipe(
    context: Handle<ClContext>,
    _: cl_mem_flags,
    _: cl_uint,
    _: cl_uint,
    _: Address,
    code: Out<cl_int>,
) -> Handle<ClMemory> {
    created(code, || refuse(context, "pipes"))
}

pub extern "C" fn clGetPipeInfo(_: Handle<ClMemory>) -> cl_int {
    CL_INVALID_MEM_OBJECT
}

/// Only OpenCL 1.0 has this.
pub extern "C" fn clSetCommandQueueProperty(queue: Handle<ClQueue>) -> cl_int {
    status(|| refuse(queue, "way to change a queue's properties"))
}

pub extern "C" fn clSetDefaultDeviceCommandQueue(context: Handle<ClContext>) -> cl_int {
    status(|| refuse(context, "queues on the device"))
}

pub extern "C" fn clCreateProgramWithIL(
    context: Handle<ClContext>,
    _: Address,
    _: usize,
    code: Out<cl_int>,
) -> Handle<ClProgram> {
    created(code, || refuse(context, "intermediate language"))
}

pub extern "C" fn clSetProgramSpecializationConstant(program: Handle<ClProgram>) -> cl_int {
    status(|| refuse(program, "intermediate language"))
}

pub extern "C" fn clSetProgramReleaseCallback(program: Handle<ClProgram>) -> cl_int {
    status(|| refuse(program, "program-scope destructors"))
}

pub extern "C" fn clCreateProgramWithBuiltInKernels(
    context: Handle<ClContext>,
    count: cl_uint,
    devices: In<Handle<ClDevice>>,
    _: Address,
    code: Out<cl_int>,
) -> Handle<ClProgram> {
    created(code, || {
        let context = context.get()?;
        devices
            .required(count, "devices")?
            .iter()
            .try_for_each(|&device| context.device(device).map(drop))?;
        Err(error!(CL_INVALID_VALUE, "this driver has no built-in kernels"))
    })
}

/// Loaders pass on the calls of OpenGL, EGL and Direct3D sharing without asking whether a driver
/// has them. In C's convention a function may ignore parameters after the last that it uses.
pub mod sharing {
    use super::*;

    pub extern "C" fn refuse() -> cl_int {
        CL_INVALID_OPERATION
    }

    /// One function for each place that the error code can have. The rest are all integers.
    macro_rules! refuse_creation {
        ($($name:ident($($between:ty),*);)*) => {$(
            pub extern "C" fn $name(_: Handle<ClContext>, $(_: $between,)* code: Out<cl_int>) -> Address {
                code.set(CL_INVALID_OPERATION);
                Address::default()
            }
        )*};
    }

    refuse_creation! {
        event_from_gl(usize);
        event_from_egl(usize, usize);
        from_object(cl_mem_flags, usize);
        from_part(cl_mem_flags, usize, cl_uint);
        from_texture(cl_mem_flags, cl_uint, usize, cl_uint);
        from_egl_image(usize, usize, cl_mem_flags, usize);
    }
}
