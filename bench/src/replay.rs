//! A command buffer of tiny kernels, from its enqueueing to its end.

use crate::job::{EXACT, check};
use crate::measure::{Sampler, median_time};
use crate::session::Session;
use crate::{args, rows};
use anyhow::{Result, ensure};
use coprthr_opencl_client::bindings;
use opencl_sys::*;
use std::ffi::CString;
use std::ptr::{null, null_mut};

const KERNELS: u32 = 1000;
const ITEMS: usize = 64;

/// The extension's function, which has the type of that name in Khronos's header.
macro_rules! find {
    ($platform:expr, $type:ident) => {{
        let name = CString::new(stringify!($type).trim_end_matches("_t"))?;
        let found = bindings::clGetExtensionFunctionAddressForPlatform($platform, name.as_ptr());
        let found = std::mem::transmute::<*mut std::ffi::c_void, $type>(found);
        found.ok_or_else(|| anyhow::anyhow!("the driver has no {name:?}"))?
    }};
}

pub fn prepare() -> Result<Sampler> {
    let session = Session::open()?;
    let is_offered = session.device.text(CL_DEVICE_EXTENSIONS).contains("cl_khr_command_buffer");
    ensure!(is_offered, "the driver has no command buffers");
    let (program, counts) = (session.build(&rows::INCREMENT())?, session.buffer(&[0u32; ITEMS])?);
    let launch = session.prepare(&program, "increment", &[ITEMS], &[ITEMS], args![counts])?;
    let platform = session.device.info(CL_DEVICE_PLATFORM).value::<usize>() as cl_platform_id;
    let succeeds = |status| coprthr_opencl_client::check("a command buffer's call", status);
    // SAFETY: the calls keep the extension's contract, and the kernel stays within its buffer.
    let (commands, enqueue) = unsafe {
        let (create, mut status) = (find!(platform, clCreateCommandBufferKHR_t), 0);
        let commands = create(1, &session.queue.raw(), null(), &mut status);
        succeeds(status)?;
        let (record, kernel) = (find!(platform, clCommandNDRangeKernelKHR_t), launch.kernel.raw());
        for _ in 0..KERNELS {
            let (queue, point, handle) = (null_mut(), null_mut(), null_mut());
            let (size, after) = (&ITEMS, null());
            succeeds(record(
                commands,
                queue,
                null(),
                kernel,
                1,
                null(),
                size,
                size,
                0,
                after,
                point,
                handle,
            ))?;
        }
        succeeds(find!(platform, clFinalizeCommandBufferKHR_t)(commands))?;
        (commands, find!(platform, clEnqueueCommandBufferKHR_t))
    };
    let mut launched = 0;
    Ok(Box::new(move || {
        let _kernel = &launch;
        let time = median_time(|| {
            launched += KERNELS;
            // SAFETY: as above.
            succeeds(unsafe { enqueue(0, null_mut(), commands, 0, null(), null_mut()) })?;
            session.finish()
        })?;
        check(&session.read(counts)?, EXACT, |_| launched)?;
        Ok(time)
    }))
}
