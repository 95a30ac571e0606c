//! An operation that a device has been given.

use crate::{Device, ErrorKind, Event, Operation, Result, Team};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// Dropping it unfinished fails its event, so no waiter hangs.
pub struct Task {
    operation: Option<Operation>,
    event: Arc<Event>,
}

impl Task {
    pub(crate) fn start(operation: Operation, event: Arc<Event>, device: &dyn Device) {
        let task = Self { operation: Some(operation), event };
        // A panic drops the task, which fails the event.
        let _ = catch_unwind(AssertUnwindSafe(|| device.start(task)));
    }

    pub fn operation(&self) -> &Operation {
        self.operation.as_ref().expect("only `finish` takes it")
    }

    /// Tasks with the same number come from one queue. `None` bypasses every queue.
    pub fn queue_id(&self) -> Option<usize> {
        self.event.queue().map(|queue| Arc::as_ptr(queue).addr())
    }

    /// The host threads that can share this task's work.
    pub fn team(&self) -> &Team {
        static UNQUEUED: Team = Team::new();
        self.event.queue().map_or(&UNQUEUED, |queue| &queue.team)
    }

    /// Whether the program may ask when it ran.
    pub fn is_timed(&self) -> bool {
        self.event.is_timed()
    }

    /// For a device that times its own work: it began at `start` on the clock of [`crate::now`],
    /// or when it was submitted if that is later. Returns when it ended.
    pub fn set_span(&self, start: u64, duration: u64) -> u64 {
        self.event.set_span(start, duration)
    }

    pub fn finish(mut self, result: Result<()>) {
        self.conclude(result);
    }

    fn conclude(&mut self, result: Result<()>) {
        // The buffers go first: whoever sees the event finished may count on their release.
        self.operation = None;
        if let (Err(error), Some(queue)) = (&result, self.event.queue()) {
            queue.record_fault(error);
        }
        self.event.finish(result);
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        if self.operation.is_some() {
            self.conclude(Err(
                ErrorKind::OutOfResources.because("the device abandoned the command")
            ));
        }
    }
}
