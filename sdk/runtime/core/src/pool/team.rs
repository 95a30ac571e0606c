//! Running one command's work on several threads.

use super::seat::Seat;
use super::{MAX_WORKERS, POOL, State, expedite, spin_until};
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};
use crate::sync::atomic::{AtomicBool, AtomicUsize};
use crate::sync::{Condvar, Mutex, MutexGuard, lock};
use smallvec::SmallVec;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// Sleeping workers that one thread wakes for an optional job. Each that comes in time wakes more,
/// so a short job wakes few.
const FAN_OUT: usize = 4;

/// The threads that can share the work of one queue: workers, and those that wait for the queue.
pub struct Team {
    /// Threads that wait for the queue, and spin ready to help.
    spinning_waiters: AtomicUsize,
    has_open_job: AtomicBool,
}

/// How much a job depends on the other threads that it asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Helpers {
    /// They only make it faster, so it goes without those that are busy.
    Optional,
    /// Its parts may wait for each other, so every thread must come.
    Required,
    /// The same, for work that should be over before a thread could wake. None is woken unless a
    /// worker finds it still going.
    RequiredIfSlow,
}

/// The references are really to the frame of [`Team::run`], which outlasts every use of them.
pub struct Job {
    pub helpers: Helpers,
    /// The workers that the pool may have for its sake.
    most_workers: usize,
    team: &'static Team,
    work: &'static (dyn Fn() + Sync),
    active_helpers: AtomicUsize,
    has_panicked: AtomicBool,
    /// Whether the owner has gone to sleep on `helpers_left`.
    is_awaited: Mutex<bool>,
    helpers_left: Condvar,
}

/// A job that has room for more threads.
pub(super) struct OpenJob {
    pub job: Arc<Job>,
    pub free_slots: usize,
}

/// Withdraws the job when it is dropped, and waits until its helpers have left.
struct JobGuard<'a> {
    job: &'a Arc<Job>,
    handed_to: SmallVec<[Arc<Seat>; 4]>,
}

impl Team {
    pub(crate) const fn new() -> Self {
        Self { spinning_waiters: AtomicUsize::new(0), has_open_job: AtomicBool::new(false) }
    }

    /// Calls `work` on this thread, and on as many of `threads - 1` others as come in time. So the
    /// calls must take their parts from a common supply, and return when it is empty.
    pub fn run(&self, threads: usize, helpers: Helpers, work: &(dyn Fn() + Sync)) {
        if threads <= 1 {
            return work();
        }
        type Borrowed<'a> = (&'a Team, &'a (dyn Fn() + Sync));
        // SAFETY: the guard ends every use of the references before this returns or unwinds.
        let (team, work) =
            unsafe { std::mem::transmute::<Borrowed, Borrowed<'static>>((self, work)) };
        let pool = POOL.get();
        let job = Arc::new(Job {
            helpers,
            most_workers: if helpers == Helpers::Optional {
                threads.max(pool.cores)
            } else {
                MAX_WORKERS
            },
            team,
            work,
            active_helpers: AtomicUsize::new(0),
            has_panicked: AtomicBool::new(false),
            is_awaited: Mutex::new(false),
            helpers_left: Condvar::new(),
        });
        let mut guard = JobGuard { job: &job, handed_to: SmallVec::new() };
        let mut state = lock(&pool.state);
        state.widest_job = state.widest_job.max(threads);
        if helpers == Helpers::RequiredIfSlow {
            state.jobs.push(OpenJob { job: job.clone(), free_slots: threads - 1 });
            let wanted = usize::from(!state.is_watched());
            pool.wake(state, wanted, MAX_WORKERS);
        } else {
            self.has_open_job.store(true, SeqCst);
            let wanted = (threads - 1).saturating_sub(self.spinning_waiters.load(SeqCst));
            // What is ready, and other jobs, may count on a worker that spins.
            state.alert(usize::from(!state.ready.is_empty() || !state.jobs.is_empty()));
            guard
                .handed_to
                .extend(state.seats.iter().filter(|seat| seat.is_idle()).take(wanted).cloned());
            job.active_helpers.store(guard.handed_to.len(), Relaxed);
            guard.handed_to.iter().for_each(|seat| seat.hand(job.clone()));
            match threads - 1 - guard.handed_to.len() {
                0 => self.has_open_job.store(false, Relaxed),
                free_slots => state.jobs.push(OpenJob { job: job.clone(), free_slots }),
            }
            let wanted = wanted - guard.handed_to.len();
            let wanted = if helpers == Helpers::Optional { wanted.min(FAN_OUT) } else { wanted };
            pool.wake(state, wanted, job.most_workers);
        }
        job.work();
        drop(guard);
        assert!(!job.has_panicked.load(Relaxed), "shared work panicked");
    }

    /// Helps with this team's jobs for as long as they keep coming and `is_done` does not hold.
    pub(crate) fn help_until(&self, is_done: impl Fn() -> bool) {
        self.spinning_waiters.fetch_add(1, SeqCst);
        let has_news = || is_done() || self.has_open_job.load(Relaxed);
        while spin_until(has_news) && !is_done() {
            let state = lock(&POOL.get().state);
            // Asked again under the lock: a job that is posted afterwards is a later command's.
            if is_done() {
                break;
            }
            match state.jobs.iter().position(|open| std::ptr::eq(open.job.team, self)) {
                Some(index) => join_job(state, index),
                None => self.has_open_job.store(false, Relaxed),
            }
        }
        self.spinning_waiters.fetch_sub(1, SeqCst);
        // A job may have counted on this thread just now.
        if self.has_open_job.load(SeqCst) {
            let pool = POOL.get();
            pool.wake(lock(&pool.state), 1, pool.cores);
            expedite();
        }
    }
}

pub(super) fn join_job(mut state: MutexGuard<State>, index: usize) {
    let open = &mut state.jobs[index];
    open.free_slots -= 1;
    let (job, free_slots) = (open.job.clone(), open.free_slots);
    if free_slots == 0 {
        state.jobs.remove(index);
        job.team.has_open_job.store(false, Relaxed);
    }
    job.active_helpers.fetch_add(1, Relaxed);
    let wanted = match job.helpers {
        Helpers::Optional => free_slots.min(state.starting + state.woken + FAN_OUT),
        Helpers::Required => 0,
        Helpers::RequiredIfSlow => free_slots,
    };
    POOL.get().wake(state, wanted, job.most_workers);
    job.help(|| ());
}

impl Job {
    /// For a thread that is counted as active. It is `done` before the owner can go on.
    pub fn help(&self, done: impl FnOnce()) {
        self.work();
        done();
        if self.active_helpers.fetch_sub(1, AcqRel) == 1 && *lock(&self.is_awaited) {
            self.helpers_left.notify_one();
        }
    }

    fn work(&self) {
        if catch_unwind(AssertUnwindSafe(self.work)).is_err() {
            self.has_panicked.store(true, Relaxed);
        }
    }
}

impl Drop for JobGuard<'_> {
    fn drop(&mut self) {
        let job = self.job;
        let mut state = lock(&POOL.get().state);
        state.jobs.retain(|open| !Arc::ptr_eq(&open.job, job));
        let never_came = self.handed_to.iter().filter(|seat| seat.take_back(job)).count();
        drop(state);
        job.active_helpers.fetch_sub(never_came, Relaxed);
        job.team.has_open_job.store(false, Relaxed);
        let have_left = || job.active_helpers.load(Acquire) == 0;
        if !spin_until(have_left) {
            let mut is_awaited = lock(&job.is_awaited);
            *is_awaited = true;
            drop(job.helpers_left.wait_while(is_awaited, |_| !have_left()));
        }
    }
}
