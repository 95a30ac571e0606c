//! What every call that records a command has in common.

use super::dispatch::ClDispatch;
use super::{ClCommandBuffer, State, Step};
use crate::ffi::*;
use crate::queue::ClQueue;
use coprthr_runtime::Work;
use coprthr_support::sync::lock;
use std::sync::{Arc, MutexGuard};

pub type SyncPoints = InArray<cl_sync_point_khr>;

/// A command buffer that is about to get one more command, whose wait list has been checked.
pub struct Recorder<'a> {
    pub buffer: &'a Object<ClCommandBuffer>,
    state: MutexGuard<'a, State>,
    point: Out<cl_sync_point_khr>,
}

impl<'a> Recorder<'a> {
    /// # Safety
    /// The list is null, or has `count` sync-points.
    pub unsafe fn new(
        buffer: &'a Handle<ClCommandBuffer>,
        queue: Handle<ClQueue>,
        count: cl_uint,
        list: SyncPoints,
        point: Out<cl_sync_point_khr>,
    ) -> ClResult<Self> {
        let buffer = buffer.get()?;
        ensure!(queue.is_null(), CL_INVALID_COMMAND_QUEUE, "a recorded command names no queue");
        let state = lock(&buffer.state);
        ensure!(!state.is_finalised, CL_INVALID_OPERATION, "the command buffer is finalised");
        // SAFETY: the caller's promise.
        let awaited = unsafe { list.optional(count, "sync-points") }
            .map_err(|error| error.with_code(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR))?;
        ensure!(
            awaited.iter().all(|&point| (point as usize) < state.steps.len()),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "a sync-point is not one of this command buffer's"
        );
        Ok(Self { buffer, state, point })
    }

    /// For any command but a launch.
    pub fn immutable(
        self,
        properties: Properties<cl_command_properties_khr>,
        handle: Out<RawHandle<ClDispatch>>,
    ) -> ClResult<Self> {
        ensure!(handle.is_null(), CL_INVALID_VALUE, "only a kernel's command can be mutable");
        properties.values([]).map(|[]| self)
    }

    /// The work is a device's, or else does nothing.
    pub fn record(self, work: Work) {
        self.add(match work {
            Work::Device(operation) => Step::Ready(Arc::new(operation)),
            _ => Step::Barrier,
        });
    }

    pub(super) fn add(mut self, step: Step) {
        self.point.set(self.next_index() as cl_sync_point_khr);
        self.state.steps.push(step);
    }

    pub(super) fn next_index(&self) -> usize {
        self.state.steps.len()
    }

    pub(super) fn keep(&mut self, dispatch: Shared<ClDispatch>) {
        self.state.dispatches.push(dispatch);
    }
}
