//! The worker threads. They run queues, and help with work that is shared out.
//!
//! Waking a thread costs more than a small kernel does, so an idle worker passes through three
//! states. It *spins* for a moment, to catch the next piece of urgent work. Then one worker
//! *dozes*, looking now and then for work that nobody was woken for. When nothing has come for a
//! while, all *sleep*. Work that is not urgent only needs a worker in one of the first two states,
//! and is usually done by the thread that waits for it before that worker looks.
//!
//! When the system refuses another thread, the program's threads *stand in*: one that would sleep
//! until an event has finished takes what is listed instead.

mod crew;

pub use crew::{Crew, Help};

use crate::fork::PerProcess;
use crate::{processor_count, use_all_processors, without_signals};
use coprthr_support::clmesg;
use coprthr_support::sync::{lock, unpoisoned};
use crew::Job;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

pub const SPIN: Duration = Duration::from_micros(100);
const DOZE: Duration = Duration::from_micros(200);
const DOZES_BEFORE_SLEEP: u32 = 25;
/// Each queue with a long or blocked command occupies a worker.
const MAX_WORKERS: usize = 1024;
const STACK_BYTES: usize = 8 << 20;

static POOL: PerProcess<Pool> = PerProcess::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    Now,
    Soon,
}

/// What waits in the pool for a thread: a queue, or a mailbox of callbacks.
pub trait Listed: Send + Sync {
    /// Runs up to `most` commands. Returns whether the work was worth staying awake for more of.
    fn run(self: Arc<Self>, most: usize) -> bool;
}

/// One of the program's threads, while it waits for an event.
#[derive(Default)]
pub struct Sleeper {
    state: Mutex<Sleep>,
    wake: Condvar,
}

#[derive(Default)]
struct Sleep {
    is_released: bool,
    is_needed: bool,
}

struct Pool {
    state: Mutex<State>,
    wake: Condvar,
    /// Changes when spinning workers should look.
    calls: AtomicUsize,
    cores: usize,
    /// Whether the last attempt to start a worker failed.
    is_short_of_threads: AtomicBool,
}

#[derive(Default)]
struct State {
    listed: VecDeque<Arc<dyn Listed>>,
    /// Each job that has free seats, and their number.
    jobs: Vec<(Arc<Job>, usize)>,
    workers: usize,
    starting: usize,
    spinning: usize,
    /// Workers that doze or sleep, and how many of them have been woken.
    waiting: usize,
    woken: usize,
    has_dozer: bool,
    /// The most threads that a job has asked for.
    widest_job: usize,
    sleepers: Vec<Arc<Sleeper>>,
}

/// Has a worker run it.
pub fn list(work: Arc<dyn Listed>, urgency: Urgency) {
    let pool = POOL.get();
    let mut state = lock(&pool.state);
    state.listed.push_back(work);
    if urgency == Urgency::Now || !state.is_watched() {
        pool.call(state, 1, MAX_WORKERS);
    }
}

/// Calls a worker to what is listed, and workers to the jobs that cannot do without them.
pub fn hurry() {
    let pool = POOL.get();
    let state = lock(&pool.state);
    let needy = state.jobs.iter().filter(|(job, _)| job.help != Help::Welcome);
    let wanted = state.listed.len().min(1) + needy.map(|(_, seats)| seats).sum::<usize>();
    if wanted > 0 {
        pool.call(state, wanted, MAX_WORKERS);
    }
}

/// If there is no worker, and none can be started, does all that is ready on this thread. It is for
/// the calls after which a program expects progress without waiting.
pub fn stand_in_for_workers() {
    thread_local!(static IS_STANDING_IN: Cell<bool> = const { Cell::new(false) });
    let pool = POOL.get();
    // A callback that makes such a call leaves the rest to this loop, so the stack stays flat.
    if pool.is_short_of_threads.load(Relaxed) && !IS_STANDING_IN.replace(true) {
        while let Some(work) = pool.take_if(|state| state.workers == 0) {
            work.run(usize::MAX);
        }
        IS_STANDING_IN.set(false);
    }
}

/// Spins for at most [`SPIN`], and says whether the condition came true.
pub fn spin_until(mut condition: impl FnMut() -> bool) -> bool {
    if condition() {
        return true;
    }
    // On one core, spinning only keeps the thread that we wait for from running.
    let deadline = Instant::now() + if POOL.get().cores > 1 { SPIN } else { Duration::ZERO };
    while Instant::now() < deadline {
        for _ in 0..64 {
            if condition() {
                return true;
            }
            std::hint::spin_loop();
        }
        // The scheduler may have put that thread on this core.
        std::thread::yield_now();
    }
    false
}

impl Sleeper {
    /// Until it is released, or the deadline.
    pub fn sleep(self: &Arc<Self>, deadline: Option<Instant>) {
        let pool = POOL.get();
        lock(&pool.state).sleepers.push(self.clone());
        let is_left_to_us = |state: &State| {
            pool.is_short_of_threads.load(Relaxed)
                && state.spinning + state.waiting + state.starting == 0
        };
        while !lock(&self.state).is_released && deadline.is_none_or(|end| Instant::now() < end) {
            match pool.take_if(is_left_to_us) {
                Some(work) => _ = work.run(1),
                None => self.wait(deadline),
            }
        }
        lock(&pool.state).sleepers.retain(|other| !Arc::ptr_eq(other, self));
    }

    pub fn release(&self) {
        lock(&self.state).is_released = true;
        self.wake.notify_one();
    }

    fn call(&self) {
        lock(&self.state).is_needed = true;
        self.wake.notify_one();
    }

    fn wait(&self, deadline: Option<Instant>) {
        let sleeps =
            |state: &mut Sleep| !state.is_released && !std::mem::take(&mut state.is_needed);
        let state = lock(&self.state);
        match deadline.map(|end| end.saturating_duration_since(Instant::now())) {
            Some(left) => drop(self.wake.wait_timeout_while(state, left, sleeps)),
            None => drop(self.wake.wait_while(state, sleeps)),
        }
    }
}

impl State {
    /// Whether a worker will soon look for work without being called.
    fn is_watched(&self) -> bool {
        self.spinning > 0 || self.has_dozer
    }
}

impl Default for Pool {
    fn default() -> Self {
        Self {
            state: Mutex::default(),
            wake: Condvar::new(),
            calls: AtomicUsize::new(0),
            cores: processor_count(),
            is_short_of_threads: AtomicBool::new(false),
        }
    }
}

impl Pool {
    /// Sees to it that `wanted` workers look for work, starting new ones up to `most` in all.
    fn call(&'static self, mut state: MutexGuard<State>, wanted: usize, most: usize) {
        let missing = wanted.saturating_sub(state.spinning + state.starting + state.woken);
        let to_wake = missing.min(state.waiting - state.woken);
        let to_start = (missing - to_wake).min(most.saturating_sub(state.workers));
        state.woken += to_wake;
        state.starting += to_start;
        state.workers += to_start;
        let wakes_all = to_wake > 1 && state.woken == state.waiting;
        drop(state);
        if wanted > 0 {
            self.calls.fetch_add(1, Release);
        }
        if wakes_all {
            self.wake.notify_all();
        } else {
            (0..to_wake).for_each(|_| self.wake.notify_one());
        }
        (0..to_start).for_each(|_| self.start_worker());
    }

    fn start_worker(&'static self) {
        let builder = std::thread::Builder::new().name("coprthr".into()).stack_size(STACK_BYTES);
        let started = without_signals(|| builder.spawn(|| self.serve()));
        let mut state = lock(&self.state);
        let was_short = self.is_short_of_threads.swap(started.is_err(), Relaxed);
        let Err(error) = started else { return };
        state.starting -= 1;
        state.workers -= 1;
        state.sleepers.iter().for_each(|sleeper| sleeper.call());
        drop(state);
        if !was_short {
            clmesg!(
                Warning,
                "cannot start a worker thread, so commands run when they are flushed or waited for: {error}"
            );
        }
    }

    fn take_if(&self, condition: impl Fn(&State) -> bool) -> Option<Arc<dyn Listed>> {
        let mut state = lock(&self.state);
        if condition(&state) { state.listed.pop_front() } else { None }
    }

    fn serve(&'static self) {
        use_all_processors();
        let mut state = lock(&self.state);
        state.starting -= 1;
        let (mut may_spin, mut dozes) = (false, 0);
        loop {
            if let Some(work) = state.listed.pop_front() {
                drop(state);
                may_spin |= work.run(usize::MAX);
                (state, dozes) = (lock(&self.state), 0);
            } else if !state.jobs.is_empty() {
                crew::take_seat(state, 0);
                (state, may_spin, dozes) = (lock(&self.state), true, 0);
            } else if std::mem::take(&mut may_spin) && state.spinning + 1 < self.cores {
                (state, may_spin) = self.spin(state);
            } else if state.waiting >= self.cores.max(state.widest_job) {
                // It was started for a busy queue, and enough others are idle.
                state.workers -= 1;
                return;
            } else {
                let is_dozer = !state.has_dozer && dozes < DOZES_BEFORE_SLEEP;
                dozes = if is_dozer { dozes + 1 } else { 0 };
                (state, may_spin) = self.wait(state, is_dozer);
            }
        }
    }

    /// Also returns whether the worker was called.
    fn spin(&'static self, mut state: MutexGuard<State>) -> (MutexGuard<'static, State>, bool) {
        state.spinning += 1;
        let seen = self.calls.load(Acquire);
        drop(state);
        let was_called = spin_until(|| self.calls.load(Acquire) != seen);
        let mut state = lock(&self.state);
        state.spinning -= 1;
        (state, was_called)
    }

    /// Also returns whether the worker was called.
    fn wait<'a>(
        &self,
        mut state: MutexGuard<'a, State>,
        is_dozer: bool,
    ) -> (MutexGuard<'a, State>, bool) {
        state.waiting += 1;
        if is_dozer {
            state.has_dozer = true;
            state = unpoisoned(self.wake.wait_timeout(state, DOZE)).0;
            state.has_dozer = false;
        } else {
            state = unpoisoned(self.wake.wait(state));
        }
        state.waiting -= 1;
        let was_called = state.woken > 0;
        state.woken -= usize::from(was_called);
        (state, was_called)
    }
}
