//! Where the program's own callbacks run. They may take long, wait for a device, or need a lock
//! that one of the program's threads holds while it waits for a command. So no thread runs them in
//! the course of a command: they go to a [`Mailbox`], which a worker empties.

use crate::fork::PerProcess;
use crate::pool::{self, Listed, Urgency};
use crate::{Event, Queue};
use coprthr_support::sync::lock;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub type ProgramCallback = Box<dyn FnOnce() + Send>;

/// How long a call waits for the callbacks that are due. It shrinks each time that it runs out,
/// since those callbacks may be waiting for the caller.
static PATIENCE_MICROSECONDS: AtomicU64 = AtomicU64::new(1_000_000);

thread_local! {
    static DEPUTY: RefCell<Option<Sender<ProgramCallback>>> = const { RefCell::new(None) };
    static ACTIVITY: Cell<Activity> = const { Cell::new(Activity::Other) };
}

#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Command(*const Queue),
    Callback,
    Other,
}

/// Callbacks that are due. They run one at a time, in order.
pub(crate) struct Mailbox(PerProcess<Mutex<Mail>>);

#[derive(Default)]
struct Mail {
    due: VecDeque<ProgramCallback>,
    /// Whether the pool has the mailbox, or a thread is emptying it.
    is_attended: bool,
}

/// Runs the program's code now, unless this thread has a deputy or is running a command.
pub fn call_program(callback: impl FnOnce() + Send + 'static) {
    match (DEPUTY.try_with(|deputy| deputy.borrow().clone()).ok().flatten(), ACTIVITY.get()) {
        (Some(deputy), _) => deputy.send(Box::new(callback)).unwrap_or_else(|unsent| unsent.0()),
        // SAFETY: an `Engagement` borrows the queue for as long as it is named here.
        (None, Activity::Command(queue)) => unsafe { &*queue }.mailbox().post(callback),
        (None, _) => callback(),
    }
}

/// From now on, the callbacks that fall due on this thread are sent to `deputy`.
pub fn delegate_callbacks(deputy: Sender<ProgramCallback>) {
    DEPUTY.set(Some(deputy));
}

/// Until the result is dropped, the callbacks that fall due on this thread go to the queue's mailbox.
#[inline]
pub(crate) fn enter_command(queue: &Queue) -> Engagement<'_> {
    Engagement::begin(Activity::Command(queue))
}

/// Restores the thread's activity when it is dropped.
pub(crate) struct Engagement<'a> {
    outer: Activity,
    _queue: PhantomData<&'a Queue>,
}

impl Engagement<'_> {
    #[inline]
    fn begin(activity: Activity) -> Self {
        Self { outer: ACTIVITY.replace(activity), _queue: PhantomData }
    }
}

impl Drop for Engagement<'_> {
    #[inline]
    fn drop(&mut self) {
        ACTIVITY.set(self.outer);
    }
}

impl Mailbox {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(PerProcess::new()))
    }

    pub fn post(self: &Arc<Self>, callback: impl FnOnce() + Send + 'static) {
        let mut mail = lock(self.0.get());
        mail.due.push_back(Box::new(callback));
        if !std::mem::replace(&mut mail.is_attended, true) {
            drop(mail);
            pool::list(self.clone(), Urgency::Now);
        }
    }

    /// Gives the callbacks that are due time to return: programs often count on that after a wait.
    pub fn await_delivery(self: &Arc<Self>) {
        if ACTIVITY.get() != Activity::Other || !lock(self.0.get()).is_attended {
            return;
        }
        pool::stand_in_for_workers();
        let patience = PATIENCE_MICROSECONDS.load(Relaxed);
        if patience == 0 {
            return;
        }
        let delivered = Event::manual();
        let receipt = delivered.clone();
        self.post(move || receipt.finish(Ok(())));
        if !pool::spin_until(|| delivered.is_settled()) {
            delivered.sleep(Some(Instant::now() + Duration::from_micros(patience)));
        }
        if delivered.outcome().is_none() {
            PATIENCE_MICROSECONDS.fetch_min(patience / 8, Relaxed);
        }
    }

    fn next(&self) -> Option<ProgramCallback> {
        let mut mail = lock(self.0.get());
        let next = mail.due.pop_front();
        mail.is_attended = next.is_some();
        next
    }
}

impl Listed for Mailbox {
    fn run(self: Arc<Self>, _most: usize) -> bool {
        // A callback may block, so what else is listed needs a worker of its own.
        pool::hurry();
        let _engagement = Engagement::begin(Activity::Callback);
        while let Some(callback) = self.next() {
            let _ = catch_unwind(AssertUnwindSafe(callback));
        }
        true
    }
}
