//! Runs a traced loop: uploads its slices, launches it, and brings the results back.

use super::types::Scalar;
use super::{Fault, Trace, Tracer};
use crate::arguments::Arguments;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::memory::{Direction, Extent, Shape};
use crate::queue::{Completion, Kinds};
use coprthr_opencl_client::Memory;
use opencl_sys::{CL_MEM_COPY_HOST_PTR, cl_mem};

/// Any work-group size up to this divides the range, whose tail the kernel skips.
const RANGE_MULTIPLE: usize = 256;

pub enum Parameter<'a> {
    Value(Vec<u8>),
    Input(&'a [u8]),
    Output(&'a mut [u8]),
}

impl Tracer<'_> {
    pub fn run(self, context: &Context) -> Result<()> {
        let trace = self.0.into_inner();
        let too_many = || Error::invalid("the loop has more iterations than a device can count");
        let count = usize::try_from(trace.iterations.unwrap_or(0)).map_err(|_| too_many())?;
        let range = count.checked_next_multiple_of(RANGE_MULTIPLE).ok_or_else(too_many)?;
        if count == 0 {
            return Ok(());
        }
        if context.groups().len() > 1 {
            return Err(Error::invalid("offload! needs a context on one platform"));
        }
        let kernel = context.generated_kernel(&trace.source(), "offloaded")?;
        let kernel =
            kernel.ok_or_else(|| Error::invalid("this loop failed to build on an earlier call"))?;

        let mut fault = [0; 4];
        let own = [
            Parameter::Output(&mut fault),
            Parameter::Value(count.bytes()),
            Parameter::Value(trace.first.bytes()),
        ];
        let traced = trace.parameters.into_iter().map(|(_, parameter)| parameter);
        let parameters: Vec<_> = own.into_iter().chain(traced).collect();
        let memories = parameters
            .iter()
            .map(|parameter| parameter.upload(context))
            .collect::<Result<Vec<_>>>()?;
        // SAFETY: the tracer declared each parameter with its value's type, and checks every access.
        unsafe {
            let arguments = Arguments::of(context, kernel.raw())?;
            for (index, (parameter, memory)) in (0..).zip(parameters.iter().zip(&memories)) {
                let raw = memory.as_ref().map_or(std::ptr::null_mut(), Memory::raw);
                match parameter {
                    Parameter::Value(bytes) => {
                        arguments.set_value(index, bytes.as_ptr().cast(), bytes.len())?
                    }
                    _ => {
                        arguments.set_value(index, (&raw const raw).cast(), size_of::<cl_mem>())?
                    }
                }
            }
            arguments.run(0, &range.into())?;
        }
        for (index, (parameter, memory)) in parameters.into_iter().zip(&memories).enumerate() {
            if let (Parameter::Output(bytes), Some(memory)) = (parameter, memory) {
                download(context, memory, bytes)?;
                if index == 0 && bytes[0] != 0 {
                    return Err(Error::invalid(format!(
                        "the offloaded loop {}; no slice was changed",
                        explain(bytes[0])
                    )));
                }
            }
        }
        Ok(())
    }
}

impl Trace<'_> {
    fn source(&self) -> String {
        let double =
            if self.uses_double { "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" } else { "" };
        let parameters: String =
            self.parameters.iter().map(|(declaration, _)| format!(", {declaration}")).collect();
        let (size, body) = (usize::name(), &self.body);
        // Rust never fuses a multiplication with an addition.
        format!(
            "{double}#pragma OPENCL FP_CONTRACT OFF\n\
             __kernel void offloaded(__global uint* fault, {size} count, {size} first{parameters})\n{{\n    \
             {size} position = get_global_id(0), row = first + position;\n    \
             if (position >= count) return;\n{body}}}\n"
        )
    }
}

impl Parameter<'_> {
    /// `None` for a value, and for an empty slice, which OpenCL has no buffer for.
    fn upload(&self, context: &Context) -> Result<Option<Memory>> {
        let bytes: &[u8] = match self {
            Self::Value(_) => &[],
            Self::Input(bytes) => bytes,
            Self::Output(bytes) => bytes,
        };
        // SAFETY: the driver only reads the bytes, during the call.
        let create = || unsafe {
            Shape::Buffer.create(
                &context.groups()[0],
                CL_MEM_COPY_HOST_PTR,
                bytes.len(),
                bytes.as_ptr().cast_mut(),
            )
        };
        (!bytes.is_empty()).then(create).transpose()
    }
}

fn download(context: &Context, memory: &Memory, bytes: &mut [u8]) -> Result<()> {
    let (queue, extent) = (
        context.queue(0)?,
        Extent { memory: memory.raw(), shape: Shape::Buffer, bytes: bytes.len() },
    );
    // SAFETY: the buffer has the slice's size, and the transfer is waited for.
    unsafe {
        queue.complete(
            extent.transfer(queue, Direction::ToHost, bytes.as_mut_ptr())?,
            Kinds::Transfers,
            Completion::Wait,
        )
    }
    .map(drop)
}

fn explain(fault: u8) -> &'static str {
    match fault {
        _ if fault == Fault::Index as u8 => "used an index past the end of a slice",
        _ if fault == Fault::Overlap as u8 => {
            "used another iteration's part of a slice that it writes"
        }
        _ if fault == Fault::Division as u8 => "divided by zero, or a division overflowed",
        _ => "called clamp with its bounds in the wrong order",
    }
}
