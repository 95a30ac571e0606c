//! The worker threads. They run queues, and help with work that is shared out.
//!
//! Waking a thread costs more than a small kernel does, so an idle worker passes through three
//! states. It *spins* for a moment, to catch the next piece of urgent work. Then one worker
//! *dozes*, looking now and then for work that nobody was woken for. When nothing has come for a
//! while, all *sleep*. Work that is not urgent only needs a worker in one of the first two states,
//! and is usually done by the thread that waits for it before that worker looks.

use crate::fork::PerProcess;
use crate::{Queue, lock, without_signals};
use coprthr_base::clmesg;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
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

/// The threads that can share the work of one queue: workers, and those who wait for the queue.
pub struct Crew {
    volunteers: AtomicUsize,
    has_seats: AtomicBool,
}

struct Pool {
    state: Mutex<State>,
    wake: Condvar,
    /// Changes when spinning workers should look.
    calls: AtomicUsize,
    cores: usize,
}

#[derive(Default)]
struct State {
    queues: VecDeque<Arc<Queue>>,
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
}

/// The references are really to the frame of [`Crew::share`], which outlasts every use of them.
struct Job {
    crew: &'static Crew,
    work: &'static (dyn Fn() + Sync),
    helpers: AtomicUsize,
    has_panicked: AtomicBool,
    /// Whether the owner has gone to sleep on `left`.
    is_awaited: Mutex<bool>,
    left: Condvar,
}

/// Has a worker run the queue.
pub fn list(queue: Arc<Queue>, urgency: Urgency) {
    let pool = POOL.get();
    let mut state = lock(&pool.state);
    state.queues.push_back(queue);
    if urgency == Urgency::Now || (state.spinning == 0 && !state.has_dozer) {
        pool.call(state, 1, MAX_WORKERS);
    }
}

/// Calls a worker to the queues that are listed, if there are any.
pub fn hurry() {
    let pool = POOL.get();
    let state = lock(&pool.state);
    if !state.queues.is_empty() {
        pool.call(state, 1, MAX_WORKERS);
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

impl Crew {
    pub(crate) const fn new() -> Self {
        Self { volunteers: AtomicUsize::new(0), has_seats: AtomicBool::new(false) }
    }

    /// Calls `work` on this thread, and on as many of `threads - 1` others as come in time. So the
    /// calls must take their pieces from a common stock, and return when it is empty.
    pub fn share(&self, threads: usize, work: &(dyn Fn() + Sync)) {
        if threads <= 1 {
            return work();
        }
        type Borrowed<'a> = (&'a Crew, &'a (dyn Fn() + Sync));
        // SAFETY: before this returns, even after a panic, the job is withdrawn and its helpers
        // have left.
        let (crew, work) =
            unsafe { std::mem::transmute::<Borrowed, Borrowed<'static>>((self, work)) };
        let job = Arc::new(Job {
            crew,
            work,
            helpers: AtomicUsize::new(0),
            has_panicked: AtomicBool::new(false),
            is_awaited: Mutex::new(false),
            left: Condvar::new(),
        });
        let pool = POOL.get();
        let mut state = lock(&pool.state);
        state.jobs.push((job.clone(), threads - 1));
        state.widest_job = state.widest_job.max(threads);
        self.has_seats.store(true, SeqCst);
        let wanted = (threads - 1).saturating_sub(self.volunteers.load(SeqCst));
        pool.call(state, wanted, threads.max(pool.cores));

        job.work();
        lock(&pool.state).jobs.retain(|(open, _)| !Arc::ptr_eq(open, &job));
        self.has_seats.store(false, Relaxed);
        job.wait_for_helpers();
        assert!(!job.has_panicked.load(Relaxed), "shared work panicked");
    }

    /// Helps with this crew's jobs for as long as they keep coming and `is_done` does not hold.
    pub(crate) fn volunteer(&self, is_done: impl Fn() -> bool) {
        self.volunteers.fetch_add(1, SeqCst);
        while spin_until(|| is_done() || self.has_seats.load(Relaxed)) && self.help(&is_done) {}
        self.volunteers.fetch_sub(1, SeqCst);
        // A job may have counted on this thread just now.
        if self.has_seats.load(SeqCst) {
            let pool = POOL.get();
            pool.call(lock(&pool.state), 1, pool.cores);
        }
    }

    fn help(&self, is_done: impl Fn() -> bool) -> bool {
        if is_done() {
            return false;
        }
        let state = lock(&POOL.get().state);
        // Asked again under the lock: a job that is posted afterwards is a later command's.
        if is_done() {
            return false;
        }
        match state.jobs.iter().position(|(job, _)| std::ptr::eq(job.crew, self)) {
            Some(index) => take_seat(state, index),
            None => self.has_seats.store(false, Relaxed),
        }
        true
    }
}

fn take_seat(mut state: MutexGuard<State>, index: usize) {
    let (job, seats) = &mut state.jobs[index];
    let job = job.clone();
    *seats -= 1;
    if *seats == 0 {
        state.jobs.remove(index);
        job.crew.has_seats.store(false, Relaxed);
    }
    job.helpers.fetch_add(1, Relaxed);
    drop(state);
    job.work();
    if job.helpers.fetch_sub(1, AcqRel) == 1 && *lock(&job.is_awaited) {
        job.left.notify_one();
    }
}

impl Job {
    fn work(&self) {
        if catch_unwind(AssertUnwindSafe(self.work)).is_err() {
            self.has_panicked.store(true, Relaxed);
        }
    }

    fn wait_for_helpers(&self) {
        let have_left = || self.helpers.load(Acquire) == 0;
        if !spin_until(have_left) {
            let mut is_awaited = lock(&self.is_awaited);
            *is_awaited = true;
            drop(self.left.wait_while(is_awaited, |_| !have_left()));
        }
    }
}

impl Default for Pool {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { state: Mutex::default(), wake: Condvar::new(), calls: AtomicUsize::new(0), cores }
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
        if let Err(error) = without_signals(|| builder.spawn(|| self.serve())) {
            clmesg!(
                Warning,
                "cannot start a worker thread, so commands may only run once they are waited for: {error}"
            );
            let mut state = lock(&self.state);
            state.starting -= 1;
            state.workers -= 1;
        }
    }

    fn serve(&'static self) {
        let mut state = lock(&self.state);
        state.starting -= 1;
        let (mut may_spin, mut dozes) = (false, 0);
        loop {
            if let Some(queue) = state.queues.pop_front() {
                drop(state);
                may_spin |= queue.run_listed();
                drop(queue);
                (state, dozes) = (lock(&self.state), 0);
            } else if !state.jobs.is_empty() {
                take_seat(state, 0);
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
            state = self.wake.wait_timeout(state, DOZE).unwrap_or_else(PoisonError::into_inner).0;
            state.has_dozer = false;
        } else {
            state = self.wake.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        state.waiting -= 1;
        let was_called = state.woken > 0;
        state.woken -= usize::from(was_called);
        (state, was_called)
    }
}
