//! What `sync.rs` is to the unit tests: shuttle's primitives, with the time-outs, the clock and the
//! refusal of threads that shuttle does not model.

use coprthr_support::sync::unpoisoned;
use shuttle::rand::{Rng, thread_rng};
use shuttle::sync::mpsc::{Receiver, Sender, channel};
use std::cell::Cell;
use std::sync::{Arc, LockResult};
use std::time::Duration;

pub use shuttle::sync::{Mutex, atomic};
pub use shuttle::thread_local;

// All the threads of a model take turns on one real thread, so they share these.
std::thread_local! {
    pub static PROCESSORS: Cell<usize> = const { Cell::new(1) };
    /// How many more workers the system will start.
    pub static THREADS_LEFT: Cell<usize> = const { Cell::new(0) };
    /// While this is set, no spin ends by itself.
    pub static IS_CLOCK_STOPPED: Cell<bool> = const { Cell::new(false) };
    /// The address of each mutex that has been locked, each time.
    pub static LOCKED: std::cell::RefCell<Vec<usize>> = const { std::cell::RefCell::new(Vec::new()) };
    pub static WAKE_UPS: Cell<usize> = const { Cell::new(0) };
    static CLOCK: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

pub fn processor_count() -> usize {
    PROCESSORS.get()
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    LOCKED.with_borrow_mut(|locked| locked.push(std::ptr::from_ref(mutex).addr()));
    MutexGuard { inner: unpoisoned(mutex.lock()), mutex }
}

/// Knows its mutex, for [`Condvar`] to lock again.
pub struct MutexGuard<'a, T> {
    inner: shuttle::sync::MutexGuard<'a, T>,
    mutex: &'a Mutex<T>,
}

impl<T> std::ops::Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> std::ops::DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

pub mod thread {
    pub use shuttle::thread::yield_now;

    pub struct Builder;

    impl Builder {
        pub fn new() -> Self {
            Self
        }

        pub fn name(self, _: String) -> Self {
            self
        }

        pub fn stack_size(self, _: usize) -> Self {
            self
        }

        pub fn spawn(self, body: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
            let left = super::THREADS_LEFT.get().checked_sub(1);
            super::THREADS_LEFT.set(left.ok_or(std::io::ErrorKind::WouldBlock)?);
            shuttle::thread::spawn(body);
            Ok(())
        }
    }
}

/// Each reading is later by a random step, so a spin ends after none, one or a few rounds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Instant(Duration);

impl Instant {
    pub fn now() -> Self {
        if !IS_CLOCK_STOPPED.get() {
            CLOCK.set(CLOCK.get() + Duration::from_micros(thread_rng().gen_range(1..140)));
        }
        Self(CLOCK.get())
    }

    pub fn elapsed(&self) -> Duration {
        CLOCK.get() - self.0
    }

    pub fn saturating_duration_since(&self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

impl std::ops::Add<Duration> for Instant {
    type Output = Self;

    fn add(self, time: Duration) -> Self {
        Self(self.0 + time)
    }
}

/// Shuttle's own never times out, which the worker that polls depends on.
#[derive(Default)]
pub struct Condvar(std::sync::Mutex<Vec<Arc<Sender<()>>>>);

type Waited<'a, T> = LockResult<MutexGuard<'a, T>>;

impl Condvar {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn notify_one(&self) {
        // A step of its own, so that other threads can come between an unlock and this.
        shuttle::thread::sleep(Duration::ZERO);
        let count = self.waiters().len();
        if count > 0 {
            let chosen = thread_rng().gen_range(0..count);
            let waiter = self.waiters().remove(chosen);
            let _ = waiter.send(());
        }
    }

    pub fn notify_all(&self) {
        shuttle::thread::sleep(Duration::ZERO);
        let waiters = std::mem::take(&mut *self.waiters());
        waiters.iter().for_each(|waiter| _ = waiter.send(()));
    }

    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> Waited<'a, T> {
        self.unlocked(guard, |notice| {
            notice.recv().unwrap();
            WAKE_UPS.set(WAKE_UPS.get() + 1);
        })
    }

    /// Times out after a few steps of other threads, whatever the time.
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        _: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, ())> {
        let pause = |_| (0..thread_rng().gen_range(1..8)).for_each(|_| thread::yield_now());
        Ok((unpoisoned(self.unlocked(guard, pause)), ()))
    }

    pub fn wait_while<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: impl FnMut(&mut T) -> bool,
    ) -> Waited<'a, T> {
        while condition(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    /// Its one use waits a second for callbacks, which no model's callback takes.
    pub fn wait_timeout_while<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        _: Duration,
        condition: impl FnMut(&mut T) -> bool,
    ) -> Waited<'a, T> {
        self.wait_while(guard, condition)
    }

    fn unlocked<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        wait: impl FnOnce(Receiver<()>),
    ) -> Waited<'a, T> {
        let (sender, notice) = channel();
        let (sender, mutex) = (Arc::new(sender), guard.mutex);
        drop(guard.inner);
        // Shuttle switches threads before an unlock and never after, so none comes between.
        self.waiters().push(sender.clone());
        wait(notice);
        self.waiters().retain(|other| !Arc::ptr_eq(other, &sender));
        Ok(lock(mutex))
    }

    fn waiters(&self) -> std::sync::MutexGuard<'_, Vec<Arc<Sender<()>>>> {
        unpoisoned(self.0.lock())
    }
}
