//! Sharing one command's work between threads.

use super::{MAX_WORKERS, POOL, State, hurry, spin_until};
use coprthr_support::sync::lock;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

/// The threads that can share the work of one queue: workers, and those who wait for the queue.
pub struct Crew {
    volunteers: AtomicUsize,
    has_seats: AtomicBool,
}

/// How much shared work depends on the threads that it asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Help {
    /// They only make it faster, so it goes without those that are busy.
    Welcome,
    /// Its pieces may wait for each other, so every thread must come.
    Needed,
    /// The same, for work that should be over before a thread could wake. None is woken unless a
    /// worker finds it still going.
    NeededIfSlow,
}

/// The references are really to the frame of [`Crew::share`], which outlasts every use of them.
pub(super) struct Job {
    pub help: Help,
    crew: &'static Crew,
    work: &'static (dyn Fn() + Sync),
    helpers: AtomicUsize,
    has_panicked: AtomicBool,
    /// Whether the owner has gone to sleep on `left`.
    is_awaited: Mutex<bool>,
    left: Condvar,
}

impl Crew {
    pub(crate) const fn new() -> Self {
        Self { volunteers: AtomicUsize::new(0), has_seats: AtomicBool::new(false) }
    }

    /// Calls `work` on this thread, and on as many of `threads - 1` others as come in time. So the
    /// calls must take their pieces from a common stock, and return when it is empty.
    pub fn share(&self, threads: usize, help: Help, work: &(dyn Fn() + Sync)) {
        if threads <= 1 {
            return work();
        }
        type Borrowed<'a> = (&'a Crew, &'a (dyn Fn() + Sync));
        // SAFETY: before this returns, even after a panic, the job is withdrawn and its helpers
        // have left.
        let (crew, work) =
            unsafe { std::mem::transmute::<Borrowed, Borrowed<'static>>((self, work)) };
        let job = Arc::new(Job {
            help,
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
        if help == Help::NeededIfSlow {
            let wanted = usize::from(!state.is_watched());
            pool.call(state, wanted, MAX_WORKERS);
        } else {
            self.has_seats.store(true, SeqCst);
            let wanted = (threads - 1).saturating_sub(self.volunteers.load(SeqCst));
            let most = if help == Help::Needed { MAX_WORKERS } else { threads.max(pool.cores) };
            pool.call(state, wanted, most);
        }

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
            hurry();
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

pub(super) fn take_seat(mut state: MutexGuard<State>, index: usize) {
    let (job, seats) = &mut state.jobs[index];
    let job = job.clone();
    *seats -= 1;
    let free_seats = *seats;
    if free_seats == 0 {
        state.jobs.remove(index);
        job.crew.has_seats.store(false, Relaxed);
    }
    job.helpers.fetch_add(1, Relaxed);
    let wanted = if job.help == Help::NeededIfSlow { free_seats } else { 0 };
    POOL.get().call(state, wanted, MAX_WORKERS);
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
