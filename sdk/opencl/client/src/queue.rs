//! Commands and their events.

use crate::answer::{Answer, ask};
use crate::{Event, Kernel, Memory, Queue, Result, call, or_null};
use bytemuck::Pod;
use coprthr_opencl_calls::types::*;
use std::ptr::{null, null_mut};

impl Queue {
    /// `offset` and `local` are as long as `global`, or empty: no offset, and the driver's choice.
    /// The command's event is made only if there is a place for it.
    ///
    /// # Safety
    /// The kernel's arguments are alive, and it stays within its buffers. It is foreign code, and
    /// on a CPU device it runs in this process.
    #[inline]
    pub unsafe fn launch(
        &self,
        kernel: &Kernel,
        [offset, global, local]: [&[usize]; 3],
        event: Option<&mut cl_event>,
    ) -> Result<()> {
        assert!([offset, local].iter().all(|list| list.is_empty() || list.len() == global.len()));
        // OpenCL 1.0 drivers refuse any list of offsets.
        let offset = if offset.iter().all(|&at| at == 0) { null() } else { offset.as_ptr() };
        let (queue, kernel, count) = (self.raw(), kernel.raw(), global.len() as cl_uint);
        let (global, local, event) =
            (global.as_ptr(), or_null(local), event.map_or(null_mut(), |place| place));
        // SAFETY: the caller's promise, and the lists' lengths were checked.
        unsafe {
            call!(clEnqueueNDRangeKernel(
                queue,
                kernel,
                count,
                offset,
                global,
                local,
                0,
                null(),
                event
            ))
        }
    }

    /// Waits for the first bytes of a buffer.
    pub fn read<T: Pod>(&self, buffer: &Memory, into: &mut [T]) -> Result<()> {
        let (queue, buffer) = (self.raw(), buffer.raw());
        let (bytes, host) = (size_of_val(into), into.as_mut_ptr().cast());
        // SAFETY: the call blocks, and the slice has that many bytes.
        unsafe {
            call!(clEnqueueReadBuffer(
                queue,
                buffer,
                CL_TRUE,
                0,
                bytes,
                host,
                0,
                null(),
                null_mut()
            ))
        }
    }

    /// Returns when the driver has taken the data, which need not be on the device yet.
    pub fn write<T: Pod>(&self, buffer: &Memory, from: &[T]) -> Result<()> {
        let (queue, buffer) = (self.raw(), buffer.raw());
        let (bytes, host) = (size_of_val(from), from.as_ptr().cast());
        // SAFETY: as above.
        unsafe {
            call!(clEnqueueWriteBuffer(
                queue,
                buffer,
                CL_TRUE,
                0,
                bytes,
                host,
                0,
                null(),
                null_mut()
            ))
        }
    }

    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { call!(clFlush(self.raw())) }
    }

    #[inline]
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { call!(clFinish(self.raw())) }
    }
}

impl Event {
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { call!(clWaitForEvents(1, &self.raw())) }
    }

    pub fn profiling_info(&self, what: cl_profiling_info) -> Answer {
        ask!(clGetEventProfilingInfo(self.raw(), what))
    }
}
