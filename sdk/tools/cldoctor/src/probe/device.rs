//! A first program on one device. The process ends afterwards, so nothing is released.

use super::platforms::text;
use crate::child::announce;
use coprthr_opencl_loader::api;
use opencl_sys::*;
use serde::{Deserialize, Serialize};
use std::ffi::c_void;
use std::ptr::{null, null_mut};

pub const SOURCE: &str = "__kernel void check(__global uint* numbers) {
    uint i = get_global_id(0);
    numbers[i] = numbers[i] * 3u + i;
}\n";
const ITEMS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trial {
    Kernel,
    /// For a device that cannot compile: a buffer goes there and back.
    Memory,
}

#[derive(Serialize, Deserialize)]
pub enum Failure {
    /// The driver no longer lists it.
    Gone,
    NoCompiler,
    Call {
        name: String,
        status: cl_int,
    },
    Build {
        log: String,
    },
    WrongResult {
        item: usize,
        found: u32,
        expected: u32,
    },
}

pub fn try_out(device: cl_device_id, trial: Trial) -> Result<(), Failure> {
    let before: [u32; ITEMS] = std::array::from_fn(|item| 1000 + item as u32);
    let mut after = [0u32; ITEMS];
    // SAFETY: the device is a driver's, each object comes from a call that succeeded, and the two
    // arrays have the buffer's size. The driver only reads `before`.
    unsafe {
        let context = create("clCreateContext", |status| {
            api::clCreateContext(null(), 1, &device, null(), null_mut(), status)
        })?;
        let queue = create("clCreateCommandQueue", |status| {
            api::clCreateCommandQueue(context, device, 0, status)
        })?;
        let (bytes, from) = (size_of_val(&before), before.as_ptr().cast_mut().cast());
        let buffer = create("clCreateBuffer", |status| {
            api::clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, from, status)
        })?;
        if trial == Trial::Kernel {
            launch(build(context, device)?, queue, buffer)?;
        }
        let to = after.as_mut_ptr().cast();
        call("clEnqueueReadBuffer", || {
            api::clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, to, 0, null(), null_mut())
        })?;
    }
    (0..ITEMS).try_for_each(|item| {
        let expected = match trial {
            Trial::Kernel => before[item] * 3 + item as u32,
            Trial::Memory => before[item],
        };
        let found = after[item];
        if found == expected { Ok(()) } else { Err(Failure::WrongResult { item, found, expected }) }
    })
}

/// # Safety
/// The context is live and holds the device.
unsafe fn build(context: cl_context, device: cl_device_id) -> Result<cl_kernel, Failure> {
    // SAFETY: the caller's promise; the source has the length that is given.
    unsafe {
        let program = create("clCreateProgramWithSource", |status| {
            api::clCreateProgramWithSource(
                context,
                1,
                &SOURCE.as_ptr().cast(),
                &SOURCE.len(),
                status,
            )
        })?;
        let log = || {
            text(|room, to| {
                api::clGetProgramBuildInfo(
                    program,
                    device,
                    CL_PROGRAM_BUILD_LOG,
                    room,
                    to,
                    null_mut(),
                )
            })
        };
        call("clBuildProgram", || {
            api::clBuildProgram(program, 1, &device, c"".as_ptr(), null(), null_mut())
        })
        .map_err(|failure| match failure {
            Failure::Call { status: CL_COMPILER_NOT_AVAILABLE, .. } => Failure::NoCompiler,
            Failure::Call { status: CL_BUILD_PROGRAM_FAILURE, .. } => Failure::Build { log: log() },
            other => other,
        })?;
        create("clCreateKernel", |status| api::clCreateKernel(program, c"check".as_ptr(), status))
    }
}

/// # Safety
/// The three are live and of one context, and the buffer holds `ITEMS` numbers.
unsafe fn launch(
    kernel: cl_kernel,
    queue: cl_command_queue,
    buffer: cl_mem,
) -> Result<(), Failure> {
    // SAFETY: the caller's promise.
    unsafe {
        call("clSetKernelArg", || {
            api::clSetKernelArg(kernel, 0, size_of::<cl_mem>(), (&raw const buffer).cast())
        })?;
        call("clEnqueueNDRangeKernel", || {
            api::clEnqueueNDRangeKernel(
                queue,
                kernel,
                1,
                null(),
                &ITEMS,
                null(),
                0,
                null(),
                null_mut(),
            )
        })?;
        call("clFinish", || api::clFinish(queue))
    }
}

fn call(name: &str, function: impl FnOnce() -> cl_int) -> Result<(), Failure> {
    announce(&format!("in {name}"));
    match function() {
        CL_SUCCESS => Ok(()),
        status => Err(Failure::Call { name: name.into(), status }),
    }
}

fn create(
    name: &str,
    function: impl FnOnce(*mut cl_int) -> *mut c_void,
) -> Result<*mut c_void, Failure> {
    let (mut object, mut status) = (null_mut(), CL_SUCCESS);
    call(name, || {
        object = function(&mut status);
        status
    })?;
    Ok(object)
}
