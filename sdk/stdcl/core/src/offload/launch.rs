//! Runs a traced loop: gives the device its slices, launches it, and brings the results back.

use super::faults::{self, Report};
use super::resident::{DeviceCopy, bring_home};
use super::types::Scalar;
use super::{DeviceType, Trace, Tracer};
use crate::arguments::Arguments;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::memory::{Direction, Extent, Shape};
use crate::queue::{Completion, Kinds};
use coprthr_opencl_client::{self as cl, call, enqueue};
use coprthr_support::sync::lock;
use opencl_sys::*;
use std::any::Any;
use std::ptr;
use std::sync::Mutex;

/// Any work-group size up to this divides the range, whose ends the kernel skips.
const RANGE_MULTIPLE: usize = 256;
const CACHE_LINE: usize = 64;
/// In a loop with reductions, rows of this many work-items each go through a block of iterations.
const ROW: usize = 32;
/// A work-item takes several iterations once there are this many, on a CPU and on other devices.
const ENOUGH_ITEMS: [usize; 2] = [1 << 13, 1 << 17];
const MAX_ROUNDS: usize = 256;

pub enum Parameter<'a> {
    Value(Box<dyn Any>),
    Memory(Memory<'a>),
}

/// Host memory that is borrowed for `'a`, and exclusively if it is written.
#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub start: *mut u8,
    pub bytes: usize,
    pub is_written: bool,
    pub resident: Option<&'a Mutex<Option<DeviceCopy>>>,
}

struct Launch<'a> {
    context: &'a Context,
    /// Whether the device works in the host's own memory as fast as in any.
    is_cpu: bool,
    /// Whether a check may fail, so that the kernel must write only copies.
    may_fail: bool,
}

impl Parameter<'_> {
    pub fn value(value: impl DeviceType) -> Self {
        Self::Value(Box::new(value))
    }
}

impl<'a> Memory<'a> {
    pub fn input<T>(slice: &'a [T]) -> Self {
        let start = slice.as_ptr().cast_mut().cast();
        Self { start, bytes: size_of_val(slice), is_written: false, resident: None }
    }

    pub fn output<T>(slice: &'a mut [T]) -> Self {
        let bytes = size_of_val(slice);
        Self { start: slice.as_mut_ptr().cast(), bytes, is_written: true, resident: None }
    }
}

impl Tracer<'_> {
    pub fn run(self, context: &Context) -> Result<()> {
        let trace = self.0.into_inner();
        if let Some(reason) = trace.refusal {
            return Err(Error::Invalid(reason));
        }
        let count = usize::try_from(trace.iterations.unwrap_or(0)).ok();
        let count =
            count.filter(|count| count.checked_add(ROW * MAX_ROUNDS).is_some()).ok_or_else(
                || Error::invalid("the loop has more iterations than a device can count"),
            )?;
        if count == 0 {
            return Ok(());
        }
        if context.groups().len() > 1 {
            return Err(Error::invalid("offload! needs a context on one platform"));
        }
        let kernel = context.generated_kernel(&trace.source(), "offloaded")?;
        let kernel =
            kernel.ok_or_else(|| Error::invalid("this loop failed to build on an earlier call"))?;
        let Trace { parameters, reductions, sites, first, lead, .. } = trace;
        let kind: cl_device_type = context.queue(0)?.device.value(CL_DEVICE_TYPE);
        let launch =
            Launch { context, is_cpu: kind & CL_DEVICE_TYPE_CPU != 0, may_fail: !sites.is_empty() };

        let rounds = if reductions.is_empty() {
            1
        } else {
            (count / ENOUGH_ITEMS[usize::from(!launch.is_cpu)]).clamp(1, MAX_ROUNDS)
        };
        let rows = count.div_ceil(ROW * rounds); // Work-items that do nothing come first, so that a vector's stores stay within a cache line.
        let skew =
            lead.filter(|_| launch.is_cpu && reductions.is_empty()).map_or(0, |(start, stride)| {
                start.wrapping_add(first.wrapping_mul(stride)) % CACHE_LINE / stride.max(1)
            });
        let range = match reductions.is_empty() {
            true => (skew + count).next_multiple_of(RANGE_MULTIPLE).into(),
            false => [ROW, rows].into(),
        };
        let mut report = Report::default();
        let mut totals =
            Vec::from_iter(reductions.iter().map(|it| vec![0u64; ROW * rows * it.bytes / 8]));
        let checked = &mut report[..if launch.may_fail { 3 } else { 0 }];
        let parameters = Vec::from_iter(
            [Parameter::Memory(Memory::output(checked))]
                .into_iter()
                .chain([count, first, rounds, skew].map(Parameter::value))
                .chain(totals.iter_mut().map(|totals| Parameter::Memory(Memory::output(totals))))
                .chain(parameters.into_iter().map(|(_, parameter)| parameter)),
        );
        let buffer_of = |parameter: &Parameter| match parameter {
            Parameter::Memory(memory) if memory.bytes > 0 => launch.buffer(memory).map(Some),
            _ => Ok(None),
        };
        let buffers = parameters.iter().map(buffer_of).collect::<Result<Vec<_>>>()?;
        // SAFETY: the tracer declared each parameter with its value's type, and checks every access.
        unsafe {
            let arguments = Arguments::of(context, kernel.raw())?;
            for (index, (parameter, buffer)) in (0..).zip(parameters.iter().zip(&buffers)) {
                let raw = buffer.as_ref().map_or(ptr::null_mut(), cl::Memory::raw);
                let value: &dyn Any =
                    if let Parameter::Value(value) = parameter { &**value } else { &raw };
                arguments.set_value(index, ptr::from_ref(value).cast(), size_of_val(value))?;
            }
            arguments.run(0, &range)?;
        }
        for (index, (parameter, buffer)) in parameters.into_iter().zip(buffers).enumerate() {
            if let (Parameter::Memory(memory @ Memory { is_written: true, .. }), Some(buffer)) =
                (parameter, buffer)
            {
                launch.keep(&memory, buffer)?;
                // SAFETY: if the first parameter has a buffer, it is the whole report.
                let report = (index == 0).then(|| unsafe { memory.start.cast::<Report>().read() });
                if let Some(reason) = report.and_then(|report| faults::explain(&sites, report)) {
                    return Err(Error::Invalid(reason));
                }
            }
        }
        reductions
            .into_iter()
            .zip(totals)
            .for_each(|(it, totals)| (it.finish)(bytemuck::cast_slice(&totals)));
        Ok(())
    }
}

impl Trace<'_> {
    fn source(&self) -> String {
        let double = if self.types.uses_double {
            "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
        } else {
            ""
        };
        let [mut parameters, mut before, mut after] = [const { String::new() }; 3];
        for super::Reduction { kind, total, start, .. } in &self.reductions {
            parameters += &format!(", __global {kind}* {total}_all");
            before += &format!("    {kind} {total} = {start};\n");
            after += &format!(
                "    {total}_all[get_global_id(1) * {ROW} + get_global_id(0)] = {total};\n"
            );
        }
        parameters
            .extend(self.parameters.iter().map(|(declaration, _)| format!(", {declaration}")));
        if !self.sites.is_empty() {
            before += "    uint site;\n    ulong detail;\n";
            after += &format!("    return;\n{}\n", faults::REPORT);
        }
        let (size, types, body) = (usize::name(), &self.types.declarations, &self.body);
        let (rounds, block) = if self.reductions.is_empty() {
            ("1", "0")
        } else {
            ("rounds", "get_global_id(1) * rounds + turn")
        };
        // Rust never fuses a multiplication with an addition.
        format!(
            "{double}#pragma OPENCL FP_CONTRACT OFF\n{types}\
             __kernel void offloaded(__global uint* fault, {size} count, {size} first, {size} rounds, {size} skew{parameters})\n{{\n\
             {before}    for ({size} turn = 0; turn < {rounds}; turn++) {{\n        \
             {size} position = ({block}) * {ROW} + get_global_id(0) - skew, row = first + position;\n        \
             if (position >= count) continue;\n{body}    }}\n{after}}}\n"
        )
    }
}

impl Launch<'_> {
    fn is_in_place(&self, memory: &Memory) -> bool {
        self.is_cpu && !(memory.is_written && self.may_fail)
    }

    fn buffer(&self, memory: &Memory) -> Result<cl::Memory> {
        let Memory { start, bytes, .. } = *memory;
        // SAFETY: the memory is borrowed for longer than a buffer in it lives, and is written only if that is exclusive.
        let create = |flags, host| unsafe {
            Shape::Buffer.create(&self.context.groups()[0], flags, bytes, host)
        };
        let Some(resident) = memory.resident else {
            let access = if memory.is_written { CL_MEM_READ_WRITE } else { CL_MEM_READ_ONLY };
            let place =
                if self.is_in_place(memory) { CL_MEM_USE_HOST_PTR } else { CL_MEM_COPY_HOST_PTR };
            return create(access | place, start);
        };
        let mut copy = lock(resident);
        let kept = match copy.as_ref().filter(|copy| copy.context.shares_memory_with(self.context))
        {
            Some(copy) => copy.memory.clone(),
            None => {
                // SAFETY: the memory is that vector's.
                unsafe { bring_home(&mut copy, start, bytes) }?;
                let (context, memory) =
                    (self.context.clone(), create(CL_MEM_COPY_HOST_PTR, start)?);
                copy.insert(DeviceCopy { context, memory, is_newer: false }).memory.clone()
            }
        };
        if !(memory.is_written && self.may_fail) {
            return Ok(kept);
        }
        let (spare, queue) = (create(0, ptr::null_mut())?, &self.context.queue(0)?.handle);
        // SAFETY: both buffers have that size, and the kernel follows in the same queue.
        unsafe { enqueue!(queue, clEnqueueCopyBuffer(kept.raw(), spare.raw(), 0, 0, bytes)) }?;
        Ok(spare)
    }

    /// Makes what the kernel has written the slice's contents.
    fn keep(&self, memory: &Memory, buffer: cl::Memory) -> Result<()> {
        if let Some(resident) = memory.resident {
            *lock(resident) =
                Some(DeviceCopy { context: self.context.clone(), memory: buffer, is_newer: true });
            return Ok(());
        }
        if !self.is_in_place(memory) {
            // SAFETY: the memory is borrowed exclusively.
            return unsafe { download(self.context, &buffer, memory.start, memory.bytes) };
        }
        // A driver may have worked on a copy all the same, which a map brings back.
        let (queue, mut status) = (self.context.queue(0)?, CL_SUCCESS);
        let (raw, no_event) = (buffer.raw(), ptr::null_mut());
        // SAFETY: the buffer has that size, and the map is ended before the borrow is.
        unsafe {
            let mapped = cl::bindings::clEnqueueMapBuffer(
                queue.raw(),
                raw,
                CL_TRUE,
                CL_MAP_READ,
                0,
                memory.bytes,
                0,
                ptr::null(),
                no_event,
                &mut status,
            );
            if status != CL_SUCCESS {
                return Err(Error::OpenCl { call: "clEnqueueMapBuffer", status });
            }
            call!(clEnqueueUnmapMemObject(queue.raw(), raw, mapped, 0, ptr::null(), no_event))?;
        }
        queue.finish()
    }
}

/// # Safety
/// Both the buffer and the host's memory have that many bytes, and nothing else uses the host's.
pub unsafe fn download(
    context: &Context,
    buffer: &cl::Memory,
    to: *mut u8,
    bytes: usize,
) -> Result<()> {
    let (queue, extent) =
        (context.queue(0)?, Extent { memory: buffer.raw(), shape: Shape::Buffer, bytes });
    // SAFETY: the caller's promise, and the transfer is waited for.
    unsafe {
        queue.complete(
            extent.transfer(queue, Direction::ToHost, to)?,
            Kinds::Transfers,
            Completion::Wait,
        )
    }
    .map(drop)
}
