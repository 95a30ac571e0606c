//! Command queues.
//!
//! A queue has no thread of its own. Its commands are started one at a time by whichever thread
//! claims it: a worker, or a thread that waits for one of them. Enqueueing never runs a command, so
//! a kernel that blocks, or that takes longer than expected, cannot hold up its caller.
//!
//! Out of order, a long command that runs on the host's processors leaves the queue unclaimed, so
//! that others which are ready run beside it.

use crate::callback::{self, CallbackQueue};
use crate::event::FailedBy;
use crate::fork::{self, PerProcess};
use crate::pool::{self, Runnable, Team, Urgency};
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use crate::sync::{Mutex, MutexGuard, lock};
use crate::{Device, Error, ErrorKind, Event, Operation, Result, Stage, Task};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, Weak};

/// An empty queue keeps room for this many commands.
const SPARE_COMMANDS: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    InOrder,
    /// A command waits only for its own list, and for barriers.
    OutOfOrder,
}

/// How a queue weighs its commands' latency against the machine's other work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pace {
    /// Not even a long command wakes a worker, if one is already looking for work.
    Relaxed,
    #[default]
    Usual,
    /// Even a brief command wakes a worker.
    Eager,
}

pub enum Work {
    /// Not boxed: the worker would contend for the allocator's lock to free it.
    Device(Operation),
    Host(Box<dyn FnOnce() + Send>),
    Nothing,
    /// Waits for all earlier commands if it is given no events to wait for.
    Marker,
    /// A marker that all later commands wait for.
    Barrier,
}

pub struct Queue {
    device: Arc<dyn Device>,
    order: Order,
    pace: Pace,
    pub(crate) is_profiling: bool,
    state: PerProcess<Mutex<State>>,
    pub(crate) team: Team,
    /// These two tell a forked child whether it inherited commands that it will never see finish.
    unfinished: AtomicUsize,
    generation: AtomicU32,
    has_fault: AtomicBool,
    on_fault: OnceLock<FaultCallback>,
    callback_queue: OnceLock<Arc<CallbackQueue>>,
}

type FaultCallback = Box<dyn Fn(&Error) + Send + Sync>;

#[derive(Default)]
struct State {
    /// Out of order, a command gets here only when it is ready.
    commands: VecDeque<Command>,
    is_claimed: bool,
    /// The commands that run side by side.
    sharing: usize,
    /// Whether the pool has it, and so a worker will come.
    is_scheduled: bool,
    /// Whether the first command waits for an event, whose callback will schedule the queue.
    is_stalled: bool,
    /// The events that together cover every command so far. In order, that is the last one.
    frontier: Vec<Weak<Event>>,
    barrier: Weak<Event>,
    /// The last command to start, if the device was still busy with it afterwards.
    in_flight: Weak<Event>,
    /// The first failure of the device that no call has reported yet.
    fault: Option<Error>,
}

struct Command {
    work: Work,
    event: Arc<Event>,
    wait_for: Vec<Arc<Event>>,
    /// The worst that has happened to the events that it no longer waits for.
    failed_dependency: Option<FailedBy>,
}

impl From<Operation> for Work {
    fn from(operation: Operation) -> Self {
        Self::Device(operation)
    }
}

impl Queue {
    pub fn new(device: Arc<dyn Device>, order: Order, is_profiling: bool) -> Arc<Self> {
        Self::paced(device, order, is_profiling, Pace::Usual)
    }

    pub fn paced(
        device: Arc<dyn Device>,
        order: Order,
        is_profiling: bool,
        pace: Pace,
    ) -> Arc<Self> {
        Arc::new(Self {
            device,
            order,
            pace,
            is_profiling,
            state: PerProcess::new(),
            team: Team::new(),
            unfinished: AtomicUsize::new(0),
            generation: AtomicU32::new(fork::generation()),
            has_fault: AtomicBool::new(false),
            on_fault: OnceLock::new(),
            callback_queue: OnceLock::new(),
        })
    }

    pub fn device(&self) -> &Arc<dyn Device> {
        &self.device
    }

    /// The work starts by itself once its turn has come and `wait_for` has finished.
    pub fn enqueue(self: &Arc<Self>, work: Work, wait_for: Vec<Arc<Event>>) -> Result<Arc<Event>> {
        self.check_fork()?;
        let event = Event::queued(self.clone());
        let urgency = match self.pace {
            Pace::Relaxed => Urgency::Soon,
            Pace::Usual => self.urgency(&work),
            Pace::Eager => Urgency::Now,
        };
        let mut command = Command { work, event: event.clone(), wait_for, failed_dependency: None };
        let mut state = self.state();
        self.unfinished.fetch_add(1, Relaxed);
        if self.order == Order::InOrder {
            state.frontier.clear();
            state.frontier.push(Arc::downgrade(&event));
            state.commands.push_back(command);
            self.schedule(state, urgency);
        } else {
            state.order_by_barriers(&mut command);
            drop(state);
            self.admit(command, urgency);
        }
        Ok(event)
    }

    /// Waits for every command so far.
    pub fn finish(&self) -> Result<()> {
        self.check_fork()?;
        let frontier = self.frontier();
        frontier.iter().for_each(|event| event.wait_until_finished());
        if let Some(callback_queue) = self.existing_callback_queue() {
            frontier.iter().for_each(|event| event.await_settling());
            callback_queue.await_delivery();
        }
        self.take_fault()
    }

    /// Waits as [`Self::finish`] does, but for no callback, and leaves a fault to be reported.
    pub fn await_commands(&self) {
        self.frontier().iter().for_each(|event| event.wait_until_finished());
    }

    fn frontier(&self) -> smallvec::SmallVec<[Arc<Event>; 1]> {
        let mut state = self.state();
        if self.order == Order::OutOfOrder {
            state.forget_settled();
        }
        state.frontier.iter().filter_map(Weak::upgrade).collect()
    }

    /// Reports, once, that the device failed a command. Programs seldom look at every event.
    pub fn take_fault(&self) -> Result<()> {
        if !self.has_fault.load(Acquire) {
            return Ok(());
        }
        let mut state = self.state();
        self.has_fault.store(false, Relaxed);
        state.fault.take().map_or(Ok(()), Err)
    }

    /// Calls back for each command that the device fails, before its event ends. A queue keeps the
    /// first callback that it is given.
    pub fn on_fault(&self, callback: impl Fn(&Error) + Send + Sync + 'static) {
        self.on_fault.get_or_init(|| Box::new(callback));
    }

    pub(crate) fn callback_queue(&self) -> &Arc<CallbackQueue> {
        self.callback_queue.get_or_init(CallbackQueue::new)
    }

    /// Most queues never have a callback.
    pub(crate) fn existing_callback_queue(&self) -> Option<&Arc<CallbackQueue>> {
        self.callback_queue.get()
    }

    pub(crate) fn count_finished(&self) {
        self.unfinished.fetch_sub(1, Relaxed);
    }

    pub(crate) fn record_fault(&self, error: &Error) {
        self.keep_fault(error);
        if let Some(callback) = self.on_fault.get() {
            callback(error);
        }
    }

    fn keep_fault(&self, error: &Error) {
        let mut state = self.state();
        state.fault.get_or_insert_with(|| error.clone());
        self.has_fault.store(true, Release);
    }

    /// Does what this thread can to finish `goal`, and nothing that `goal` does not need.
    /// Returns the event that must finish first, if there is one.
    pub(crate) fn work_towards(self: &Arc<Self>, goal: &Event) -> Option<Arc<Event>> {
        if self.order == Order::OutOfOrder {
            self.run_while(self.state(), |next| std::ptr::eq(&*next.event, goal));
            if goal.stage() < Stage::Running {
                pool::expedite();
            }
            pool::spin_until(|| goal.is_settled());
            return None;
        }
        if let Some(blocker) = self.run_while(self.state(), |_| goal.stage() < Stage::Running) {
            return Some(blocker);
        }
        if !goal.is_settled() {
            self.team.help_until(|| goal.stage() == Stage::Finished);
        }
        if goal.stage() == Stage::Finished {
            pool::spin_until(|| goal.is_settled());
        }
        None
    }

    /// Starts commands while `wants` the next, unless another thread is doing so. Returns the
    /// event that stopped it, if one did.
    fn run_while<'a>(
        self: &'a Arc<Self>,
        mut state: MutexGuard<'a, State>,
        mut wants: impl FnMut(&Command) -> bool,
    ) -> Option<Arc<Event>> {
        while !self.is_taken(&state) && state.commands.front().is_some_and(&mut wants) {
            if let Some(blocker) = self.first_blocker(&mut state) {
                self.stall(state, &blocker);
                return Some(blocker);
            }
            let command = state.commands.pop_front().expect("seen above");
            let shares = self.may_share(&command.work);
            state.is_claimed = !shares;
            state.sharing += usize::from(shares);
            state.is_stalled = false;
            let previous = self.existing_callback_queue().and_then(|_| state.in_flight.upgrade());
            if shares {
                self.schedule_rest(state)
            } else {
                drop(state)
            }
            // Whoever sees this command finish counts on the callbacks of the one before it.
            if let Some(previous) = previous.filter(|event| event.stage() == Stage::Finished) {
                previous.await_settling();
            }
            let in_flight = callback::during_command(self, || self.start(command));
            state = self.state();
            state.is_claimed &= shares;
            state.sharing -= usize::from(shares);
            state.in_flight = in_flight;
        }
        self.schedule_rest(state);
        None
    }

    fn is_taken(&self, state: &State) -> bool {
        state.is_claimed || (state.sharing > 0 && state.sharing >= self.device.info().compute_units)
    }

    fn may_share(&self, work: &Work) -> bool {
        self.order == Order::OutOfOrder
            && self.device.info().shares_host_memory
            && self.urgency(work) == Urgency::Now
    }

    fn schedule_rest(self: &Arc<Self>, mut state: MutexGuard<State>) {
        if self.is_taken(&state) {
            return;
        }
        match state.commands.front() {
            Some(next) => {
                let urgency = self.urgency(&next.work);
                self.schedule(state, urgency);
            }
            None => state.commands.shrink_to(SPARE_COMMANDS),
        }
    }

    fn first_blocker(self: &Arc<Self>, state: &mut State) -> Option<Arc<Event>> {
        let command = state.commands.front_mut()?;
        if self.order == Order::OutOfOrder {
            return None;
        }
        // The device keeps its own operations in order, so they need not wait for each other.
        let is_pipelined = matches!(command.work, Work::Device(_));
        let blocker = command.blocker(|event| {
            is_pipelined && event.queue().is_some_and(|queue| Arc::ptr_eq(queue, self))
        });
        if blocker.is_some() || (is_pipelined && command.failed_dependency.is_none()) {
            return blocker;
        }
        state.in_flight.upgrade().filter(|event| event.stage() != Stage::Finished)
    }

    fn stall(self: &Arc<Self>, mut state: MutexGuard<State>, blocker: &Event) {
        if !std::mem::replace(&mut state.is_stalled, true) {
            drop(state);
            let queue = self.clone();
            blocker.when(Stage::Finished, move |_| {
                let mut state = queue.state();
                state.is_stalled = false;
                queue.schedule(state, Urgency::Now);
            });
        }
    }

    /// Out of order: queues the command as soon as all that it waits for has finished.
    fn admit(self: &Arc<Self>, mut command: Command, urgency: Urgency) {
        if let Some(blocker) = command.blocker(|_| false) {
            let queue = self.clone();
            return blocker.when(Stage::Finished, move |_| queue.admit(command, Urgency::Now));
        }
        let mut state = self.state();
        state.commands.push_back(command);
        self.schedule(state, urgency);
    }

    /// Returns the command's event if the device is still busy with it.
    fn start(&self, Command { work, event, failed_dependency, .. }: Command) -> Weak<Event> {
        if let Some(failed_by) = failed_dependency {
            let error = ErrorKind::DependencyFailed.because("an event in the wait list failed");
            // What this queue computes next is wrong, and the program may watch no other queue.
            if failed_by == FailedBy::Device && !matches!(work, Work::Marker) {
                self.keep_fault(&error);
            }
            drop(work);
            event.fail(error, failed_by);
            return Weak::new();
        }
        event.begin();
        match work {
            Work::Device(operation) => Task::start(operation, event.clone(), &*self.device),
            Work::Host(function) => {
                let panicked = |_| ErrorKind::OutOfResources.because("a host function panicked");
                event.finish(catch_unwind(AssertUnwindSafe(function)).map_err(panicked));
            }
            Work::Nothing | Work::Marker | Work::Barrier => event.finish(Ok(())),
        }
        if event.is_settled() { Weak::new() } else { Arc::downgrade(&event) }
    }

    /// Makes sure that some thread will see to the queue's commands.
    fn schedule(self: &Arc<Self>, mut state: MutexGuard<State>, urgency: Urgency) {
        if self.is_taken(&state) || state.is_stalled {
            return;
        }
        let was_scheduled = std::mem::replace(&mut state.is_scheduled, true);
        drop(state);
        if !was_scheduled {
            pool::schedule(self.clone(), urgency);
        } else if urgency == Urgency::Now {
            pool::expedite();
        }
    }

    fn urgency(&self, work: &Work) -> Urgency {
        match work {
            Work::Device(operation) if !self.device.is_brief(operation) => Urgency::Now,
            Work::Host(_) => Urgency::Now,
            _ => Urgency::Soon,
        }
    }

    fn check_fork(&self) -> Result<()> {
        if self.generation.load(Relaxed) != fork::generation() {
            if self.unfinished.load(Relaxed) > 0 {
                return Err(fork::left_in_parent());
            }
            self.generation.store(fork::generation(), Relaxed);
        }
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(self.state.get())
    }
}

impl Runnable for Queue {
    fn run(self: Arc<Self>, most: usize) -> bool {
        let mut state = self.state();
        state.is_scheduled = false;
        let Some(last) = state.commands.back().filter(|_| !self.is_taken(&state)) else {
            return false;
        };
        let is_busy = self.urgency(&last.work) == Urgency::Now;
        drop(state);
        // This queue may keep the worker for long, so the others need one of their own.
        pool::expedite();
        let mut turns = 0..most;
        self.run_while(self.state(), |_| turns.next().is_some());
        is_busy
    }
}

impl State {
    fn forget_settled(&mut self) {
        self.frontier.retain(|event| event.upgrade().is_some_and(|event| !event.is_settled()));
    }

    fn order_by_barriers(&mut self, command: &mut Command) {
        let unfinished =
            |event: &Weak<Event>| event.upgrade().filter(|event| event.stage() != Stage::Finished);
        if matches!(command.work, Work::Marker | Work::Barrier) && command.wait_for.is_empty() {
            command.wait_for.extend(self.frontier.iter().filter_map(unfinished));
            self.frontier.clear();
        }
        command.wait_for.extend(unfinished(&self.barrier));
        if matches!(command.work, Work::Barrier) {
            self.barrier = Arc::downgrade(&command.event);
        }
        if self.frontier.len() == self.frontier.capacity() {
            self.forget_settled();
            self.frontier.reserve(self.frontier.len());
        }
        self.frontier.push(Arc::downgrade(&command.event));
    }
}

impl Command {
    /// An event that the command must still wait for. Those that it need not are forgotten.
    fn blocker(&mut self, is_implied: impl Fn(&Event) -> bool) -> Option<Arc<Event>> {
        while let Some(event) = self.wait_for.last() {
            match event.outcome() {
                Some(Ok(())) => {}
                Some(Err(_)) => {
                    self.failed_dependency = self.failed_dependency.max(Some(event.failed_by()))
                }
                None if is_implied(event) => {}
                None => return Some(event.clone()),
            }
            self.wait_for.pop();
        }
        None
    }
}
