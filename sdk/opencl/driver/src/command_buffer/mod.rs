//! `cl_khr_command_buffer`. Commands run in the order of their recording, which satisfies every
//! sync-point, and a replay is one command of a queue.

pub mod dispatch;
mod recorder;
pub mod update;

pub use recorder::{Recorder, SyncPoints};

use crate::ffi::*;
use crate::queue::ClQueue;
use coprthr_runtime::{Operation, Recording, Work};
use coprthr_support::sync::lock;
use dispatch::ClDispatch;
use std::sync::{Arc, Mutex};

pub const NAME: &str = "cl_khr_command_buffer";
pub const VERSION: cl_version = make_version(0, 9, 8);

/// `CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR`, for which the bindings have a wrong number.
const ASSERTS: cl_uint = 0x12b7;

pub struct ClCommandBuffer {
    pub queue: Shared<ClQueue>,
    properties: Vec<cl_command_buffer_properties_khr>,
    is_mutable: bool,
    asserts: cl_mutable_dispatch_asserts_khr,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    is_finalised: bool,
    /// Each one's index is its sync-point.
    steps: Vec<Step>,
    dispatches: Vec<Shared<ClDispatch>>,
    /// Kept from one replay to the next. An update leaves the old one to the replays that have it.
    recording: Option<Arc<Recording>>,
}

enum Step {
    Ready(Arc<Operation>),
    Barrier,
    /// A launch whose arguments an update has yet to give.
    Incomplete,
}

impl Kind for ClCommandBuffer {
    const NAME: &str = "command buffer";
    const INVALID: cl_int = CL_INVALID_COMMAND_BUFFER_KHR;
}

impl ClCommandBuffer {
    pub fn replay(&self) -> ClResult<Work> {
        let mut state = lock(&self.state);
        if state.recording.is_none() {
            ensure!(
                state.stage() == CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
                CL_INVALID_OPERATION,
                "the command buffer is not finalised, or a kernel in it lacks an argument"
            );
            let steps = state.steps.iter().filter_map(|step| match step {
                Step::Ready(operation) => Some(operation.clone()),
                Step::Barrier | Step::Incomplete => None,
            });
            state.recording = Some(Recording::new(steps.collect()));
        }
        let recording = state.recording.clone().filter(|recording| recording.steps().len() > 0);
        Ok(recording.map_or(Work::Nothing, |recording| Operation::Replay(recording).into()))
    }
}

impl State {
    fn stage(&self) -> cl_command_buffer_state_khr {
        if !self.is_finalised {
            CL_COMMAND_BUFFER_STATE_RECORDING_KHR
        } else if self.steps.iter().any(|step| matches!(step, Step::Incomplete)) {
            CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
        } else {
            CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR
        }
    }
}

constructors!(
    fn clCreateCommandBufferKHR(
        count: cl_uint,
        queues: InArray<Handle<ClQueue>>,
        properties: Properties<cl_command_buffer_properties_khr>,
    ) -> ClResult<RawHandle<ClCommandBuffer>> {
        ensure!(count == 1, CL_INVALID_VALUE, "a command buffer has one queue, not {count}");
        // SAFETY: the call's contract.
        let queue = unsafe { queues.required(count, "queues") }?[0].get()?.share();
        ensure!(queue.device.info().can_replay, CL_INVALID_OPERATION, "the device lacks {NAME}");
        let [flags, asserts] =
            properties.values([CL_COMMAND_BUFFER_FLAGS_KHR as cl_uint, ASSERTS])?;
        let flags = flags.unwrap_or(0);
        ensure!(
            flags & !(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR) == 0,
            CL_INVALID_VALUE,
            "the flags {flags:#x} are unknown"
        );
        Ok(Object::create(ClCommandBuffer {
            queue,
            properties: properties.list().into(),
            is_mutable: flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0,
            asserts: dispatch::checked_asserts(asserts)?,
            state: Mutex::default(),
        }))
    }
);

pub fn clRetainCommandBufferKHR(buffer: Handle<ClCommandBuffer>) -> cl_int {
    retain(buffer)
}

pub unsafe fn clReleaseCommandBufferKHR(buffer: Handle<ClCommandBuffer>) -> cl_int {
    // SAFETY: the call's contract.
    unsafe { release(buffer) }
}

pub fn clFinalizeCommandBufferKHR(buffer: Handle<ClCommandBuffer>) -> cl_int {
    status(|| {
        let was_finalised = std::mem::replace(&mut lock(&buffer.get()?.state).is_finalised, true);
        ensure!(!was_finalised, CL_INVALID_OPERATION, "the command buffer is finalised already");
        Ok(())
    })
}

queries!(
    fn clGetCommandBufferInfoKHR(
        buffer: Handle<ClCommandBuffer>,
        name: cl_command_buffer_info_khr,
    ) -> ClResult<Info> {
        let buffer = buffer.get()?;
        Ok(match name {
            CL_COMMAND_BUFFER_QUEUES_KHR => value(buffer.queue.handle()),
            CL_COMMAND_BUFFER_NUM_QUEUES_KHR => value::<cl_uint>(1),
            CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => value::<cl_uint>(buffer.reference_count()),
            CL_COMMAND_BUFFER_STATE_KHR => value(lock(&buffer.state).stage()),
            CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => list(&buffer.properties),
            CL_COMMAND_BUFFER_CONTEXT_KHR => value(buffer.queue.context.handle()),
            _ => return Err(unknown_query(name)),
        })
    }
);
