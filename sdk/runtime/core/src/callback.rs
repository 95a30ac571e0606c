//! Where the program's own callbacks run. They may take long, wait for a device, or need a lock
//! that one of the program's threads holds while it waits for a command. So no thread runs them in
//! the course of a command: they go to a [`CallbackQueue`], which a worker empties.

use crate::fork::PerProcess;
use crate::pool::{self, Runnable, Urgency};
use crate::sync::{Instant, Mutex, lock, thread_local};
use crate::{Event, Queue};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::time::Duration;

pub type ProgramCallback = Box<dyn FnOnce() + Send>;

/// How long a call waits for the callbacks that are due. It shrinks each time that it runs out,
/// since those callbacks may be waiting for the caller.
static TIMEOUT_MICROSECONDS: AtomicU64 = AtomicU64::new(1_000_000);

thread_local! {
    static DELEGATE: RefCell<Option<Sender<ProgramCallback>>> = const { RefCell::new(None) };
    static ACTIVITY: Cell<Activity> = const { Cell::new(Activity::Other) };
}

#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Command(*const Queue),
    Callback,
    Other,
}

/// Callbacks that are due. They run one at a time, in order.
pub(crate) struct CallbackQueue(PerProcess<Mutex<State>>);

#[derive(Default)]
struct State {
    due: VecDeque<ProgramCallback>,
    /// Whether the pool has the queue, or a thread is emptying it.
    is_scheduled: bool,
}

/// Runs the program's code now, unless this thread delegates that or is running a command.
pub fn call_program(callback: impl FnOnce() + Send + 'static) {
    if let Ok(Some(delegate)) = DELEGATE.try_with(|delegate| delegate.borrow().clone()) {
        if let Err(unsent) = delegate.send(Box::new(callback)) {
            unsent.0();
        }
    } else if let Activity::Command(queue) = ACTIVITY.with(Cell::get) {
        // SAFETY: `during_command` borrows the queue for as long as it is named here.
        unsafe { &*queue }.callback_queue().post(callback);
    } else {
        callback();
    }
}

/// From now on, the callbacks that fall due on this thread are sent to another.
pub fn delegate_callbacks(to: Sender<ProgramCallback>) {
    DELEGATE.with(|delegate| delegate.replace(Some(to)));
}

/// The callbacks that fall due within `body` go to the queue's own callback queue.
#[inline]
pub(crate) fn during_command<T>(queue: &Queue, body: impl FnOnce() -> T) -> T {
    during(Activity::Command(queue), body)
}

#[inline]
fn during<T>(activity: Activity, body: impl FnOnce() -> T) -> T {
    struct Restore(Activity);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            ACTIVITY.with(|current| current.set(self.0));
        }
    }
    let _restore = Restore(ACTIVITY.with(|current| current.replace(activity)));
    body()
}

impl CallbackQueue {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(PerProcess::new()))
    }

    pub fn post(self: &Arc<Self>, callback: impl FnOnce() + Send + 'static) {
        let mut state = lock(self.0.get());
        state.due.push_back(Box::new(callback));
        if !std::mem::replace(&mut state.is_scheduled, true) {
            drop(state);
            pool::schedule(self.clone(), Urgency::Now);
        }
    }

    /// Gives the callbacks that are due time to return: programs often count on that after a wait.
    pub fn await_delivery(self: &Arc<Self>) {
        if ACTIVITY.with(Cell::get) != Activity::Other || !lock(self.0.get()).is_scheduled {
            return;
        }
        pool::run_if_no_workers();
        let timeout = TIMEOUT_MICROSECONDS.load(Relaxed);
        if timeout == 0 {
            return;
        }
        let delivered = Event::manual();
        let to_finish = delivered.clone();
        self.post(move || to_finish.finish(Ok(())));
        if !pool::spin_until(|| delivered.is_settled()) {
            delivered.sleep(Some(Instant::now() + Duration::from_micros(timeout)));
        }
        if delivered.outcome().is_none() {
            TIMEOUT_MICROSECONDS.fetch_min(timeout / 8, Relaxed);
        }
    }

    fn next(&self) -> Option<ProgramCallback> {
        let mut state = lock(self.0.get());
        let next = state.due.pop_front();
        state.is_scheduled = next.is_some();
        next
    }
}

impl Runnable for CallbackQueue {
    fn run(self: Arc<Self>, _most: usize) -> bool {
        // A callback may block, so what else is ready needs a worker of its own.
        pool::expedite();
        during(Activity::Callback, || {
            while let Some(callback) = self.next() {
                let _ = catch_unwind(AssertUnwindSafe(callback));
            }
        });
        true
    }
}
