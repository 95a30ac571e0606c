//! Counts what each call does, for cltop.
//!
//! A launch takes about a microsecond, so nothing here locks, allocates or asks for an event on
//! that path. A command counts as queued until the program sees it complete.

mod publish;
mod queues;

use coprthr_opencl_calls::signature::{Signature, Word};
use coprthr_opencl_calls::{forward, query};
use coprthr_opencl_counters::{self as clproc, Page};
use opencl_sys::*;
use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;

/// What a call means to the counters. Numbers are positions among its arguments.
#[derive(Clone, Copy)]
pub enum Role {
    Command { is_kernel: bool, blocking: Option<usize>, event: Option<usize> },
    Finish,
    WaitForEvents,
    EventInfo,
    NewQueue,
    RetainQueue,
    ReleaseQueue,
    NewMemory,
    Other,
}

impl Role {
    pub const fn of(call: &Signature) -> Self {
        match call {
            _ if call.is_command() => Self::Command {
                is_kernel: call.is_kernel(),
                blocking: call.blocking_flag(),
                event: call.position("event"),
            },
            _ if call.is("clFinish") => Self::Finish,
            _ if call.is("clWaitForEvents") => Self::WaitForEvents,
            _ if call.is("clGetEventInfo") => Self::EventInfo,
            _ if call.starts_with("clCreateCommandQueue") => Self::NewQueue,
            _ if call.is("clRetainCommandQueue") => Self::RetainQueue,
            _ if call.is("clReleaseCommandQueue") => Self::ReleaseQueue,
            _ if call.starts_with("clCreateBuffer") => Self::NewMemory,
            _ if call.starts_with("clCreateImage") => Self::NewMemory,
            _ => Self::Other,
        }
    }

    /// Makes the call, which gives its result and status. The role is a constant wherever this is
    /// inlined, so one arm is left.
    ///
    /// # Safety
    /// The arguments are those of a call with this role, and keep OpenCL's contract.
    #[inline(always)]
    pub unsafe fn count(
        self,
        arguments: &[u64],
        call: impl FnOnce() -> (u64, cl_int),
    ) -> (u64, cl_int) {
        let Some(page) = publish::page() else { return call() };
        let blocks = match self {
            Self::Command { blocking: Some(flag), .. } => arguments[flag] != 0,
            Self::Finish | Self::WaitForEvents => true,
            _ => false,
        };
        // Other threads may add commands while this one waits.
        let awaited = matches!(self, Self::Finish).then(|| queues::mark(page, arguments[0]));
        // Afterwards the handle may be another queue's.
        if matches!(self, Self::ReleaseQueue) {
            queues::release(page, arguments[0]);
        }
        if blocks {
            page.waits.begin(clproc::now());
        }
        let (result, status) = call();
        if blocks {
            page.waits.end(clproc::now());
        }
        // Asking for a kind of device that is not there is what healthy programs do.
        if status == CL_DEVICE_NOT_FOUND {
            return (result, status);
        }
        if status != CL_SUCCESS {
            page.errors.fetch_add(1, Relaxed);
            page.last_error.store(status.to_word(), Relaxed);
            return (result, status);
        }
        // SAFETY: the call succeeded, so what it read and wrote is there, and its result is live.
        unsafe {
            match self {
                Self::Command { is_kernel, event, .. } => {
                    let mark = queues::enqueue(page, arguments[0], is_kernel);
                    let event = event.map(|place| <*const usize>::from_word(arguments[place]));
                    if blocks {
                        mark.reach(page);
                    } else if let Some(&event) = event.and_then(|event| event.as_ref()) {
                        queues::remember(event, mark);
                    }
                }
                Self::Finish => awaited.into_iter().for_each(|mark| mark.reach_all(page)),
                Self::WaitForEvents => {
                    let events = <*const usize>::from_word(arguments[1]);
                    (0..arguments[0] as usize)
                        .for_each(|index| queues::complete(page, *events.add(index)));
                }
                Self::EventInfo if arguments[1] == CL_EVENT_COMMAND_EXECUTION_STATUS.into() => {
                    let state = <*const cl_int>::from_word(arguments[3]);
                    if !state.is_null() && state.read_unaligned() <= CL_COMPLETE {
                        queues::complete(page, arguments[0] as usize);
                    }
                }
                Self::NewQueue => {
                    queues::add(page, Word::from_word(result), Word::from_word(arguments[1]));
                }
                Self::RetainQueue => queues::retain(page, arguments[0]),
                Self::NewMemory => add_memory(page, Word::from_word(result)),
                _ => {}
            }
        }
        (result, status)
    }
}

/// Counts the object's bytes until its driver frees it.
///
/// # Safety
/// `memory` is a memory object.
unsafe fn add_memory(page: &Page, memory: cl_mem) {
    extern "C" fn subtract(_: cl_mem, bytes: *mut c_void) {
        if let Some(page) = publish::page() {
            page.memory_bytes.fetch_sub(bytes.addr() as u64, Relaxed);
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        let parent = query!(clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT) -> *mut c_void);
        // An image that is made over a buffer has no bytes of its own.
        if parent.is_some_and(|parent| !parent.is_null()) {
            return;
        }
        let bytes = query!(clGetMemObjectInfo(memory, CL_MEM_SIZE) -> usize).unwrap_or(0);
        let status = forward!(
            memory,
            CL_INVALID_MEM_OBJECT,
            clSetMemObjectDestructorCallback(memory, Some(subtract), bytes as *mut c_void)
        );
        if status == Ok(CL_SUCCESS) {
            page.memory_bytes.fetch_add(bytes as u64, Relaxed);
        }
    }
}
