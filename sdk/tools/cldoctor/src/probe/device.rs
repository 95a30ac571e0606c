//! A first program on one device.

use crate::child::announce;
use coprthr_opencl_client::{self as cl, Context, Device, Kernel, Program};
use opencl_sys::{CL_BUILD_PROGRAM_FAILURE, CL_COMPILER_NOT_AVAILABLE, cl_int};
use serde::{Deserialize, Serialize};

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

pub fn try_out(device: Device, trial: Trial) -> Result<(), Failure> {
    let before: [u32; ITEMS] = std::array::from_fn(|item| 1000 + item as u32);
    let mut after = [0u32; ITEMS];
    let context = step("clCreateContext", || Context::new(&[device]))?;
    let queue = step("clCreateCommandQueue", || context.queue(device, false))?;
    let buffer = step("clCreateBuffer", || context.buffer_from(&before))?;
    if trial == Trial::Kernel {
        let kernel = build(&context, device)?;
        // SAFETY: the kernel takes one buffer, which has a number for each work-item.
        unsafe {
            step("clSetKernelArg", || kernel.set_object(0, buffer.raw()))?;
            step("clEnqueueNDRangeKernel", || queue.launch(&kernel, [&[], &[ITEMS], &[]], None))?;
        }
        step("clFinish", || queue.finish())?;
    }
    step("clEnqueueReadBuffer", || queue.read(&buffer, &mut after))?;
    announce("while releasing its objects");
    (0..ITEMS).try_for_each(|item| {
        let expected = match trial {
            Trial::Kernel => before[item] * 3 + item as u32,
            Trial::Memory => before[item],
        };
        let found = after[item];
        if found == expected { Ok(()) } else { Err(Failure::WrongResult { item, found, expected }) }
    })
}

fn build(context: &Context, device: Device) -> Result<Kernel, Failure> {
    let program =
        step("clCreateProgramWithSource", || Program::from_source(context, SOURCE.as_bytes()))?;
    step("clBuildProgram", || program.build(&[device], c"")).map_err(|failure| match failure {
        Failure::Call { status: CL_COMPILER_NOT_AVAILABLE, .. } => Failure::NoCompiler,
        Failure::Call { status: CL_BUILD_PROGRAM_FAILURE, .. } => {
            Failure::Build { log: program.log(device).trim().into() }
        }
        other => other,
    })?;
    step("clCreateKernel", || program.kernel(c"check"))
}

/// Says first which call is next, since it may crash or hang.
fn step<T>(name: &str, call: impl FnOnce() -> cl::Result<T>) -> Result<T, Failure> {
    announce(&format!("in {name}"));
    call().map_err(|error| Failure::Call { name: name.into(), status: error.status })
}
