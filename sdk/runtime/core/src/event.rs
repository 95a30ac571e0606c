//! The progress of one command, and waiting for it.

use crate::callback::CallbackQueue;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use crate::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use crate::sync::{Instant, Mutex, lock, thread};
use crate::{Error, Queue, Result, fork, pool, require};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, OnceLock};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Queued,
    Submitted,
    Running,
    /// Done, or failed.
    Finished,
}

/// Where a failure began.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FailedBy {
    /// It failed a user event, and so knows.
    Program,
    Device,
}

const STAGES: [Stage; 4] = [Stage::Queued, Stage::Submitted, Stage::Running, Stage::Finished];

enum Owner {
    Queue(Arc<Queue>),
    /// An event without a queue has a callback queue of its own, once it needs one.
    None(Box<OnceLock<Arc<CallbackQueue>>>),
}

pub struct Event {
    owner: Owner,
    generation: u32,
    stage: AtomicU8,
    failure: OnceLock<Box<(Error, FailedBy)>>,
    /// Whether a callback was ever added. Most events never take the lock.
    is_watched: AtomicBool,
    callbacks: Mutex<Vec<(Stage, Callback)>>,
    /// Finished, and its callbacks have returned or are in a callback queue.
    is_settled: AtomicBool,
    is_resolved: AtomicBool,
    times: [AtomicU64; 4],
}

type Callback = Box<dyn FnOnce(&Event) + Send>;

/// The clock of event times, in nanoseconds. It is never 0, which programs take for "no time".
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1
}

impl Event {
    /// An event that belongs to no queue, and ends with [`Self::resolve`].
    pub fn manual() -> Arc<Self> {
        Self::new(None, Stage::Submitted)
    }

    pub(crate) fn queued(queue: Arc<Queue>) -> Arc<Self> {
        let event = Self::new(Some(queue), Stage::Queued);
        event.record_time(Stage::Queued);
        event
    }

    pub fn resolve(&self, result: Result<()>) -> Result<()> {
        let is_first = self.queue().is_none() && !self.is_resolved.swap(true, Relaxed);
        require!(
            is_first,
            InvalidOperation,
            "only a user event's status can be set, and only once"
        );
        self.finish(result);
        self.await_callbacks();
        Ok(())
    }

    pub fn stage(&self) -> Stage {
        match STAGES[usize::from(self.stage.load(SeqCst))] {
            _ if self.was_left_in_parent() => Stage::Finished,
            stage => stage,
        }
    }

    /// `None` until it has finished.
    pub fn outcome(&self) -> Option<Result<()>> {
        if self.was_left_in_parent() {
            return Some(Err(fork::left_in_parent()));
        }
        let result = || self.failure.get().map_or(Ok(()), |failure| Err(failure.0.clone()));
        (self.stage() == Stage::Finished).then(result)
    }

    /// When each stage began, if the queue profiles and the command succeeded.
    pub fn times(&self) -> Option<[u64; 4]> {
        let is_known = self.is_timed() && self.outcome() == Some(Ok(()));
        is_known.then(|| self.times.each_ref().map(|time| time.load(Relaxed)))
    }

    /// Calls back on the thread that brings the event to `stage`, or at once if it is there.
    /// The callback must not block; the program's own go to [`Self::report`].
    pub fn when(&self, stage: Stage, callback: impl FnOnce(&Event) + Send + 'static) {
        if self.stage() < stage {
            self.is_watched.store(true, SeqCst);
            let mut callbacks = lock(&self.callbacks);
            if self.stage() < stage {
                return callbacks.push((stage, Box::new(callback)));
            }
        }
        callback(self);
    }

    /// Has a worker call the program once the event is at `stage`, with its outcome by then.
    pub fn report(&self, stage: Stage, callback: impl FnOnce(Option<Result<()>>) + Send + 'static) {
        let callback_queue = match &self.owner {
            Owner::Queue(queue) => queue.callback_queue(),
            Owner::None(callback_queue) => callback_queue.get_or_init(CallbackQueue::new),
        };
        let (is_due, recipient) = (self.stage() >= stage, callback_queue.clone());
        self.when(stage, move |event| {
            let outcome = event.outcome();
            recipient.post(move || callback(outcome));
        });
        if is_due {
            callback_queue.await_delivery();
        }
    }

    /// Blocks until the event has finished. Meanwhile the thread does the work that it waits for.
    pub fn wait(&self) -> Result<()> {
        self.wait_until_finished();
        self.await_callbacks();
        self.outcome().expect("it has finished")
    }

    /// A loop and no recursion, as the chain of queues that it waits for can be of any length.
    pub(crate) fn wait_until_finished(&self) {
        let mut blockers: Vec<Arc<Event>> = Vec::new();
        loop {
            let goal = blockers.last().map_or(self, |blocker| blocker);
            if goal.stage() != Stage::Finished {
                if let Some(blocker) = goal.queue().and_then(|queue| queue.work_towards(goal)) {
                    blockers.push(blocker);
                    continue;
                }
                goal.sleep(None);
            }
            if blockers.pop().is_none() {
                return;
            }
        }
    }

    /// Until the event has finished, or the deadline.
    pub(crate) fn sleep(&self, deadline: Option<Instant>) {
        if !self.is_settled() {
            let sleeper = Arc::new(pool::Sleeper::default());
            let to_wake = sleeper.clone();
            self.when(Stage::Finished, move |_| to_wake.release());
            sleeper.sleep(deadline);
        }
    }

    /// The thread that has finished the event may still be posting its callbacks.
    pub(crate) fn await_settling(&self) {
        while !self.is_settled() && self.generation == fork::generation() {
            thread::yield_now();
        }
    }

    #[inline]
    fn await_callbacks(&self) {
        let callback_queue = match &self.owner {
            Owner::Queue(queue) => queue.existing_callback_queue(),
            Owner::None(callback_queue) => callback_queue.get(),
        };
        if let Some(callback_queue) = callback_queue {
            self.await_settling();
            callback_queue.await_delivery();
        }
    }

    pub(crate) fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.owner {
            Owner::Queue(queue) => Some(queue),
            Owner::None(_) => None,
        }
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.is_settled.load(Acquire)
    }

    pub(crate) fn begin(&self) {
        self.record_time(Stage::Submitted);
        self.advance(Stage::Running);
    }

    pub(crate) fn set_span(&self, earliest: u64, duration: u64) -> u64 {
        let start = earliest.max(self.times[Stage::Submitted as usize].load(Relaxed));
        let end = start.saturating_add(duration);
        self.times[Stage::Running as usize].store(start, Relaxed);
        self.times[Stage::Finished as usize].store(end, Relaxed);
        end
    }

    /// For an event that has failed.
    pub(crate) fn failed_by(&self) -> FailedBy {
        self.failure.get().map_or(FailedBy::Device, |failure| failure.1)
    }

    pub(crate) fn finish(&self, result: Result<()>) {
        match result {
            Ok(()) => self.end(),
            Err(error) if self.queue().is_some() => self.fail(error, FailedBy::Device),
            Err(error) => self.fail(error, FailedBy::Program),
        }
    }

    pub(crate) fn fail(&self, error: Error, failed_by: FailedBy) {
        let _ = self.failure.set(Box::new((error, failed_by)));
        self.end();
    }

    fn end(&self) {
        if let Some(queue) = self.queue() {
            queue.count_finished();
        }
        self.advance(Stage::Finished);
        self.is_settled.store(true, Release);
    }

    fn new(queue: Option<Arc<Queue>>, stage: Stage) -> Arc<Self> {
        Arc::new(Self {
            owner: queue.map_or_else(|| Owner::None(Box::default()), Owner::Queue),
            generation: fork::generation(),
            stage: AtomicU8::new(stage as u8),
            failure: OnceLock::new(),
            is_watched: AtomicBool::new(false),
            callbacks: Mutex::default(),
            is_settled: AtomicBool::new(false),
            is_resolved: AtomicBool::new(false),
            times: Default::default(),
        })
    }

    fn advance(&self, stage: Stage) {
        self.record_time(stage);
        // With `when`: either it sees the new stage, or this sees that the event is watched.
        self.stage.store(stage as u8, SeqCst);
        if self.is_watched.load(SeqCst) {
            let mut due: Vec<_> =
                lock(&self.callbacks).extract_if(.., |(at, _)| *at <= stage).collect();
            due.sort_by_key(|(at, _)| *at);
            for (_, callback) in due {
                // After a panic the others must still run: threads and queues wait for them.
                let _ = catch_unwind(AssertUnwindSafe(|| callback(self)));
            }
        }
    }

    pub(crate) fn is_timed(&self) -> bool {
        self.queue().is_some_and(|queue| queue.is_profiling)
    }

    fn record_time(&self, stage: Stage) {
        if self.is_timed() && self.times[stage as usize].load(Relaxed) == 0 {
            self.times[stage as usize].store(now(), Relaxed);
        }
    }

    fn was_left_in_parent(&self) -> bool {
        self.generation != fork::generation()
            && self.queue().is_some()
            && self.stage.load(SeqCst) != Stage::Finished as u8
    }
}
