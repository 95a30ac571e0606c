//! A device with its one stream.

use crate::error::Result;
use crate::events;
use crate::exclusive::DeviceLock;
use crate::handles::{Handle, Object};
use crate::path::Path;
use coprthr_runtime::{Context, Device, Error, Event, Operation, Order, Queue, Stage, Work};
use coprthr_support::sync::lock;
use std::sync::{Arc, Mutex};

pub struct OpenDevice {
    pub core: Arc<dyn Device>,
    pub context: Arc<Context>,
    pub stream: Arc<Queue>,
    pub lock: DeviceLock,
    /// A failure of a kernel that the stream started on a queue of its own.
    side_fault: Mutex<Option<Error>>,
}

impl Object for OpenDevice {
    const NAME: &str = "a device";
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    Queued,
    Awaited,
    /// Past the stream, even while a kernel runs.
    Immediate,
}

impl OpenDevice {
    pub fn find(path: Path) -> Result<Handle> {
        static FOUND: Mutex<Vec<(Path, Handle)>> = Mutex::new(Vec::new());
        let mut found = lock(&FOUND);
        if let Some(&(_, handle)) = found.iter().find(|(known, _)| *known == path) {
            return Ok(handle);
        }
        let device = path.device()?;
        let handle = Handle::new(Arc::new(Self {
            context: Context::new(vec![device.clone()]),
            stream: Queue::new(device.clone(), Order::InOrder, false),
            lock: DeviceLock::new(path.lock_name()),
            side_fault: Mutex::default(),
            core: device,
        }));
        found.push((path, handle));
        Ok(handle)
    }

    pub fn submit(&self, operation: Operation, timing: Timing) -> Result<Handle> {
        if timing == Timing::Immediate {
            operation.run_now(&*self.core)?;
            return Ok(events::finished());
        }
        self.conclude(&self.stream.enqueue(operation.into(), vec![])?, timing)
    }

    /// One command of the stream, whose operations run side by side.
    pub fn submit_together(
        self: &Arc<Self>,
        operations: Vec<Operation>,
        timing: Timing,
    ) -> Result<Handle> {
        let after = if timing == Timing::Immediate { vec![] } else { vec![self.mark()?] };
        let started =
            operations.into_iter().map(|operation| self.start_beside(operation, after.clone()));
        let started = started.collect::<Result<Vec<_>>>()?;
        if timing == Timing::Immediate {
            let results = Vec::from_iter(started.iter().map(|event| event.wait()));
            results.into_iter().collect::<coprthr_runtime::Result<()>>()?;
            return Ok(events::finished());
        }
        for event in &started {
            let device = self.clone();
            event.when(Stage::Finished, move |event| {
                if let Some(Err(error)) = event.outcome() {
                    lock(&device.side_fault).get_or_insert(error);
                }
            });
        }
        self.conclude(&self.stream.enqueue(Work::Marker, started)?, timing)
    }

    /// Runs it once `after` has finished, and holds nothing else up.
    pub fn start_beside(&self, operation: Operation, after: Vec<Arc<Event>>) -> Result<Arc<Event>> {
        let queue = Queue::new(self.core.clone(), Order::InOrder, false);
        Ok(queue.enqueue(operation.into(), after)?)
    }

    /// Finishes when all that is in the stream now has.
    pub fn mark(&self) -> Result<Arc<Event>> {
        Ok(self.stream.enqueue(Work::Marker, vec![])?)
    }

    /// Reports each failure once.
    pub fn drain(&self) -> Result<()> {
        self.stream.finish()?;
        Ok(lock(&self.side_fault).take().map_or(Ok(()), Err)?)
    }

    fn conclude(&self, event: &Arc<Event>, timing: Timing) -> Result<Handle> {
        if timing == Timing::Queued {
            return Ok(events::publish(event));
        }
        // A failure that is reported now must not come again from the next drain.
        event.wait().or_else(|error| {
            let side_fault = lock(&self.side_fault).take();
            self.stream.take_fault().and(Err(side_fault.unwrap_or(error)))
        })?;
        Ok(events::finished())
    }
}
