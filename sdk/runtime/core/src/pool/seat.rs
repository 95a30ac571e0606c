//! Where a spinning worker is told what to do. Each watches only its own cache line, so a job
//! disturbs just the workers that it uses, and they take no lock that the others need.

use super::team::Job;
use crate::sync::atomic::AtomicU8;
use crate::sync::atomic::Ordering::{Acquire, Release};
use crate::sync::{Mutex, lock};
use std::sync::Arc;

/// Only a thread that holds the pool's lock changes this state.
const IDLE: u8 = 0;
/// The worker is to look at the pool.
const ALERTED: u8 = 1;
const HANDED: u8 = 2;
const BUSY: u8 = 3;

#[derive(Default)]
#[repr(align(128))]
pub struct Seat {
    state: AtomicU8,
    job: Mutex<Option<Arc<Job>>>,
}

impl Seat {
    pub fn is_idle(&self) -> bool {
        self.state.load(Acquire) == IDLE
    }

    pub fn is_alerted(&self) -> bool {
        self.state.load(Acquire) == ALERTED
    }

    /// Whether its worker will look at the pool before it does anything else.
    pub fn is_free(&self) -> bool {
        self.state.load(Acquire) <= ALERTED
    }

    pub fn set_idle(&self) {
        self.state.store(IDLE, Release);
    }

    /// For an idle seat, under the pool's lock.
    pub fn alert(&self) {
        self.state.store(ALERTED, Release);
    }

    /// For an idle seat, under the pool's lock.
    pub fn hand(&self, job: Arc<Job>) {
        *lock(&self.job) = Some(job);
        self.state.store(HANDED, Release);
    }

    /// Under the pool's lock. Says whether the worker had not begun this job.
    pub fn take_back(&self, job: &Arc<Job>) -> bool {
        let is_there = self.state.load(Acquire) == HANDED
            && lock(&self.job).as_ref().is_some_and(|own| Arc::ptr_eq(own, job));
        is_there && self.take_as(IDLE).is_some()
    }

    /// For its worker, who sets it idle again.
    pub fn take(&self) -> Option<Arc<Job>> {
        self.take_as(BUSY)
    }

    fn take_as(&self, next: u8) -> Option<Arc<Job>> {
        self.state.compare_exchange(HANDED, next, Acquire, Acquire).ok()?;
        lock(&self.job).take()
    }
}
