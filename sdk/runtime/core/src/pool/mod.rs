//! The worker threads. They run queues, and help with jobs that are shared between threads.
//!
//! Waking a thread costs more than a small kernel does, so an idle worker passes through three
//! states. It *spins* for a moment, to catch the next piece of urgent work. Then one worker
//! *polls*, looking now and then for work that nobody was woken for. When nothing has come for a
//! while, all *sleep*. Work that is not urgent only needs a worker in one of the first two states,
//! and is usually done by the thread that waits for it before that worker looks.
//!
//! When the system refuses another thread, the program's threads do the work: one that would sleep
//! until an event has finished runs what is ready instead.

mod seat;
mod team;

pub use team::{Helpers, Team};

use crate::fork::PerProcess;
use crate::sync::atomic::AtomicBool;
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::{
    Condvar, Instant, Mutex, MutexGuard, lock, processor_count, thread, thread_local,
};
use crate::{use_all_processors, without_signals};
use coprthr_support::clmesg;
use coprthr_support::sync::unpoisoned;
use seat::Seat;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use team::OpenJob;

pub const SPIN: Duration = Duration::from_micros(100);
const POLL_INTERVAL: Duration = Duration::from_micros(200);
// To a model checker, more rounds of either kind are only more of the same.
const SPINS_BEFORE_YIELD: u32 = if cfg!(test) { 1 } else { 64 };
// A wait on Windows lasts until the next tick of its timer, up to 16 ms, so no worker polls there.
const POLLS_BEFORE_SLEEP: u32 = if cfg!(test) {
    2
} else if cfg!(windows) {
    0
} else {
    25
};
/// Each queue with a long or blocked command occupies a worker.
const MAX_WORKERS: usize = 1024;
const STACK_BYTES: usize = 8 << 20;

static POOL: PerProcess<Pool> = PerProcess::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    Now,
    Soon,
}

/// What waits in the pool for a thread: a queue of commands, or of callbacks.
pub trait Runnable: Send + Sync {
    /// Runs up to `most` commands. Returns whether the work was worth staying awake for more of.
    fn run(self: Arc<Self>, most: usize) -> bool;
}

/// One of the program's threads, while it waits for an event.
#[derive(Default)]
pub struct Sleeper {
    state: Mutex<Sleep>,
    signal: Condvar,
}

#[derive(Default)]
struct Sleep {
    is_released: bool,
    is_needed: bool,
}

struct Pool {
    state: Mutex<State>,
    signal: Condvar,
    cores: usize,
    /// Whether the last attempt to start a worker failed.
    is_short_of_threads: AtomicBool,
}

#[derive(Default)]
struct State {
    ready: VecDeque<Arc<dyn Runnable>>,
    jobs: Vec<OpenJob>,
    workers: usize,
    starting: usize,
    /// Of the workers that spin, or do a job that they were handed while they spun.
    seats: Vec<Arc<Seat>>,
    /// Workers that poll or sleep, and how many of them have been woken.
    waiting: usize,
    woken: usize,
    has_poller: bool,
    /// The most threads that a job has asked for.
    widest_job: usize,
    sleepers: Vec<Arc<Sleeper>>,
}

/// Has a worker run it.
pub fn schedule(work: Arc<dyn Runnable>, urgency: Urgency) {
    let pool = POOL.get();
    let mut state = lock(&pool.state);
    state.ready.push_back(work);
    if urgency == Urgency::Now || !state.is_watched() {
        pool.wake(state, 1, MAX_WORKERS);
    }
}

/// Wakes a worker for what is ready, and workers for the jobs that cannot do without them.
pub fn expedite() {
    let pool = POOL.get();
    let state = lock(&pool.state);
    let needy = state.jobs.iter().filter(|open| open.job.helpers != Helpers::Optional);
    let wanted = state.ready.len().min(1) + needy.map(|open| open.free_slots).sum::<usize>();
    if wanted > 0 {
        pool.wake(state, wanted, MAX_WORKERS);
    }
}

/// If there is no worker, and none can be started, does all that is ready on this thread. It is for
/// the calls after which a program expects progress without waiting.
pub fn run_if_no_workers() {
    thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });
    let pool = POOL.get();
    // A callback that makes such a call leaves the rest to this loop, so the stack stays flat.
    if pool.is_short_of_threads.load(Relaxed) && !IS_INSIDE.with(|flag| flag.replace(true)) {
        while let Some(work) = pool.take_if(|state| state.workers == 0) {
            work.run(usize::MAX);
        }
        IS_INSIDE.with(|flag| flag.set(false));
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
        for _ in 0..SPINS_BEFORE_YIELD {
            if condition() {
                return true;
            }
            std::hint::spin_loop();
        }
        // The scheduler may have put that thread on this core.
        thread::yield_now();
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
                && !state.is_watched()
                && state.waiting + state.starting == 0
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
        self.signal.notify_one();
    }

    /// No worker can be had, so this thread must look for work.
    fn nudge(&self) {
        lock(&self.state).is_needed = true;
        self.signal.notify_one();
    }

    fn wait(&self, deadline: Option<Instant>) {
        let sleeps =
            |state: &mut Sleep| !state.is_released && !std::mem::take(&mut state.is_needed);
        let state = lock(&self.state);
        match deadline.map(|end| end.saturating_duration_since(Instant::now())) {
            Some(left) => drop(self.signal.wait_timeout_while(state, left, sleeps)),
            None => drop(self.signal.wait_while(state, sleeps)),
        }
    }
}

impl State {
    /// Whether a worker will soon look for work without being woken.
    fn is_watched(&self) -> bool {
        self.has_poller || self.seats.iter().any(|seat| seat.is_free())
    }

    /// Has up to `wanted` spinning workers look for work, and says how many will.
    fn alert(&self, wanted: usize) -> usize {
        let alerted = self
            .seats
            .iter()
            .filter(|seat| seat.is_idle())
            .take(wanted)
            .inspect(|seat| seat.alert())
            .count();
        if alerted == wanted {
            wanted
        } else {
            self.seats.iter().filter(|seat| seat.is_alerted()).count()
        }
    }
}

#[cfg(test)]
#[path = "../tests/shutdown.rs"]
pub mod shutdown;

impl Default for Pool {
    fn default() -> Self {
        Self {
            state: Mutex::default(),
            signal: Condvar::new(),
            cores: processor_count(),
            is_short_of_threads: AtomicBool::new(false),
        }
    }
}

impl Pool {
    /// Sees to it that `wanted` workers look for work, starting new ones up to `most` in all.
    fn wake(&'static self, mut state: MutexGuard<State>, wanted: usize, most: usize) {
        let missing = wanted.saturating_sub(state.alert(wanted) + state.starting + state.woken);
        let to_wake = missing.min(state.waiting - state.woken);
        let to_start = (missing - to_wake).min(most.saturating_sub(state.workers));
        state.woken += to_wake;
        state.starting += to_start;
        state.workers += to_start;
        let wakes_all = to_wake > 1 && state.woken == state.waiting;
        drop(state);
        if wakes_all {
            self.signal.notify_all();
        } else {
            (0..to_wake).for_each(|_| self.signal.notify_one());
        }
        (0..to_start).for_each(|_| self.start_worker());
    }

    fn start_worker(&'static self) {
        let builder = thread::Builder::new().name("coprthr".into()).stack_size(STACK_BYTES);
        let started = without_signals(|| builder.spawn(|| self.run_worker()));
        let mut state = lock(&self.state);
        let was_short = self.is_short_of_threads.swap(started.is_err(), Relaxed);
        let Err(error) = started else { return };
        state.starting -= 1;
        state.workers -= 1;
        state.sleepers.iter().for_each(|sleeper| sleeper.nudge());
        drop(state);
        // The models refuse threads thousands of times.
        if !was_short && !cfg!(test) {
            clmesg!(
                Warning,
                "cannot start a worker thread, so commands run when they are flushed or waited for: {error}"
            );
        }
    }

    fn take_if(&self, condition: impl Fn(&State) -> bool) -> Option<Arc<dyn Runnable>> {
        let mut state = lock(&self.state);
        if condition(&state) { state.ready.pop_front() } else { None }
    }

    fn run_worker(&'static self) {
        use_all_processors();
        let mut state = lock(&self.state);
        state.starting -= 1;
        let (mut may_spin, mut polls, seat) = (false, 0, Arc::new(Seat::default()));
        loop {
            if let Some(work) = state.ready.pop_front() {
                drop(state);
                may_spin |= work.run(usize::MAX);
                polls = 0;
                state = lock(&self.state);
            } else if !state.jobs.is_empty() {
                team::join_job(state, 0);
                (may_spin, polls) = (true, 0);
                state = lock(&self.state);
            } else if std::mem::take(&mut may_spin) && state.seats.len() + 1 < self.cores {
                (state, may_spin) = self.spin(state, &seat);
            } else if state.waiting >= self.cores.max(state.widest_job) {
                // It was started for a busy queue, and enough others are idle.
                state.workers -= 1;
                return;
            } else {
                let is_poller = !state.has_poller && (0..POLLS_BEFORE_SLEEP).contains(&polls);
                polls = if is_poller { polls + 1 } else { 0 };
                (state, may_spin) = self.wait(state, is_poller);
            }
        }
    }

    /// Also returns whether the worker was woken.
    fn spin(
        &'static self,
        mut state: MutexGuard<State>,
        seat: &Arc<Seat>,
    ) -> (MutexGuard<'static, State>, bool) {
        seat.set_idle();
        state.seats.push(seat.clone());
        drop(state);
        loop {
            while spin_until(|| !seat.is_idle()) && !seat.is_alerted() {
                seat.take().inspect(|job| job.help(|| seat.set_idle()));
            }
            let mut state = lock(&self.state);
            if seat.is_free() {
                state.seats.retain(|other| !Arc::ptr_eq(other, seat));
                return (state, seat.is_alerted());
            }
        }
    }

    /// Also returns whether the worker was woken.
    fn wait<'a>(
        &self,
        mut state: MutexGuard<'a, State>,
        is_poller: bool,
    ) -> (MutexGuard<'a, State>, bool) {
        state.waiting += 1;
        if is_poller {
            state.has_poller = true;
            state = unpoisoned(self.signal.wait_timeout(state, POLL_INTERVAL)).0;
            state.has_poller = false;
        } else {
            state = unpoisoned(self.signal.wait(state));
        }
        state.waiting -= 1;
        let was_woken = state.woken > 0;
        state.woken -= usize::from(was_woken);
        (state, was_woken)
    }
}
