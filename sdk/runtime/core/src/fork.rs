//! Surviving `fork`. The child has none of our threads, and a lock that one of them held stays
//! held, so whatever they touch is replaced in the child instead of being repaired.

use crate::{Error, ErrorKind};
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU32};

pub(crate) static GENERATION: AtomicU32 = AtomicU32::new(0);

/// How many forks lie between this process and the one that first used the runtime.
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// What a child is told of commands that it will never see finish.
pub fn left_in_parent() -> Error {
    ErrorKind::OutOfResources.because(
        "the process forked while commands were queued; finish the queue first, or make a new one",
    )
}

/// A value that starts as its default in each process. A parent's is leaked in the child.
pub struct PerProcess<T>(AtomicPtr<(u32, T)>, PhantomData<T>);

impl<T: Default + Send + Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()), PhantomData)
    }

    #[inline]
    pub fn get(&self) -> &T {
        loop {
            let current = self.0.load(Acquire);
            // SAFETY: the pointer is null or from a box, which only `drop` frees.
            match unsafe { current.as_ref() } {
                Some((made_in, value)) if *made_in == generation() => return value,
                _ => self.replace(current),
            }
        }
    }

    #[cold]
    fn replace(&self, stale: *mut (u32, T)) {
        watch_for_forks();
        let fresh = Box::into_raw(Box::new((generation(), T::default())));
        if self.0.compare_exchange(stale, fresh, AcqRel, Acquire).is_err() {
            // SAFETY: another thread was first, so this box was never shared.
            drop(unsafe { Box::from_raw(fresh) });
        }
    }
}

impl<T: Default + Send + Sync> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let current = *self.0.get_mut();
        // SAFETY: as in `get`.
        unsafe {
            if current.as_ref().is_some_and(|(made_in, _)| *made_in == generation()) {
                drop(Box::from_raw(current));
            }
        }
    }
}

#[cfg(unix)]
fn watch_for_forks() {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Relaxed);
    }
    static REGISTER: std::sync::Once = std::sync::Once::new();
    // SAFETY: the handler only changes an atomic, which is allowed after a fork.
    REGISTER.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}

#[cfg(not(unix))]
fn watch_for_forks() {}
