//! A device's queue, and the events of the commands that nobody has waited for yet.

use crate::error::{Result, check};
use crate::group::Group;
use crate::handle::Handle;
use crate::platform::Device;
use crate::{ffi, lock};
use coprthr_base::config;
use opencl_sys::*;
use std::collections::VecDeque;
use std::ptr;
use std::sync::Mutex;

/// A program that never waits must not grow for ever, so past this many the oldest event goes.
const MAX_PENDING: usize = 1 << 16;
const MAX_RETIRED: usize = 1 << 12;

/// When a command's call returns, and with what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completion {
    /// At once, with an event that the queue owns until it is waited for.
    Pending,
    /// When the command is done, with no event.
    Wait,
    /// When the command is done, with an event that the caller releases.
    WaitAndKeep,
}

/// What becomes of an event that has been waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    Release,
    GiveToCaller,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinds {
    Kernels = 1,
    Transfers = 2,
    All = 3,
}

#[derive(Debug)]
pub struct Queue {
    handle: Handle,
    pub device: Device,
    /// Index of its platform's group in the context.
    pub group: usize,
    pending: Mutex<VecDeque<Entry>>,
    /// Held for the whole of a wait, so that a second waiter does not overtake the first.
    waiter: Mutex<Waiter>,
}

#[derive(Debug, Default)]
struct Waiter {
    /// Finished events that one thread waited for and another, which may still name them, made.
    retired: VecDeque<Entry>,
    /// Scratch lists, kept so that a wait allocates nothing.
    taken: Vec<Entry>,
    events: Vec<usize>,
}

/// One reference to an event.
#[derive(Clone, Copy, Debug)]
struct Entry {
    event: usize,
    kind: Kinds,
    thread: usize,
}

impl Queue {
    pub(crate) fn new(group: &Group, index: usize, device: Device) -> Result<Self> {
        let profiles =
            config::PROFILING || std::env::var_os("COPRTHR_OPENCL_PROFILING_ENABLE").is_some();
        let properties = if profiles { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the device is one of the group's.
        let handle = unsafe {
            Handle::create("clCreateCommandQueue", ffi::clReleaseCommandQueue, |status| {
                ffi::clCreateCommandQueue(group.raw(), device.raw(), properties, status)
            })
        }?;
        Ok(Self {
            handle,
            device,
            group: index,
            pending: Mutex::default(),
            waiter: Mutex::default(),
        })
    }

    pub fn raw(&self) -> cl_command_queue {
        self.handle.raw()
    }

    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        check("clFlush", unsafe { ffi::clFlush(self.raw()) })
    }

    /// Waits for every command, and leaves their events pending.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        check("clFinish", unsafe { ffi::clFinish(self.raw()) })
    }

    /// Settles the event of a command that was just enqueued.
    ///
    /// # Safety
    /// `event` is a reference to an event of this queue, which the caller gives up.
    #[inline]
    pub(crate) unsafe fn complete(
        &self,
        event: cl_event,
        kind: Kinds,
        completion: Completion,
    ) -> Result<cl_event> {
        let entry = Entry { event: event as usize, kind, thread: this_thread() };
        if completion == Completion::Pending {
            let mut pending = lock(&self.pending);
            pending.push_back(entry);
            let Some(oldest) = (pending.len() > MAX_PENDING).then(|| pending.pop_front()).flatten()
            else {
                return Ok(event);
            };
            drop(pending);
            // Waiting for it keeps `wait` true, and holds back a host that runs far ahead.
            let outcome = wait_for(&[oldest.event]);
            oldest.release();
            return outcome.map(|()| event);
        }
        let outcome = wait_for(&[entry.event]);
        if outcome.is_ok() && completion == Completion::WaitAndKeep {
            return Ok(event);
        }
        entry.release();
        outcome.map(|()| ptr::null_mut())
    }

    /// Waits for the pending commands of some kinds, whichever thread enqueued them.
    pub fn wait(&self, kinds: Kinds, ownership: Ownership) -> Result<()> {
        let mut waiter = lock(&self.waiter);
        let Waiter { retired, taken, events } = &mut *waiter;
        let thread = this_thread();
        let is_wanted = |entry: &Entry| entry.kind as u8 & kinds as u8 != 0;
        let mut take = |entry: &Entry| {
            taken.push(*entry);
            false
        };
        retired.retain(|entry| entry.thread != thread || !is_wanted(entry) || take(entry));
        lock(&self.pending).retain(|entry| !is_wanted(entry) || take(entry));
        events.clear();
        events.extend(taken.iter().map(|entry| entry.event));
        let outcome = wait_for(events);
        for entry in taken.drain(..) {
            if entry.thread != thread {
                retired.push_back(entry);
            } else if ownership == Ownership::Release {
                entry.release();
            }
        }
        retired.drain(..retired.len().saturating_sub(MAX_RETIRED)).for_each(Entry::release);
        outcome
    }

    /// Makes the caller the owner of `event`, if the queue was. Returns whether it was.
    pub fn disown(&self, event: cl_event) -> bool {
        let remove_from = |entries: &mut VecDeque<Entry>| {
            let at = entries.iter().rposition(|entry| entry.event == event as usize);
            at.and_then(|at| entries.remove(at)).is_some()
        };
        let was_pending = remove_from(&mut lock(&self.pending));
        was_pending || remove_from(&mut lock(&self.waiter).retired)
    }

    /// Waits for one event.
    ///
    /// # Safety
    /// The caller owns a reference to `event`, and with [`Ownership::Release`] gives it up.
    pub unsafe fn wait_for_event(event: cl_event, ownership: Ownership) -> Result<()> {
        let outcome = wait_for(&[event as usize]);
        if ownership == Ownership::Release {
            // SAFETY: the caller gives this reference up.
            unsafe { ffi::clReleaseEvent(event) };
        }
        outcome
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // Nobody is left to hear of a failed command.
        let _ = self.wait(Kinds::All, Ownership::Release);
        lock(&self.waiter).retired.drain(..).for_each(Entry::release);
    }
}

impl Entry {
    fn release(self) {
        // SAFETY: an entry is in one list at a time, and is released once it is in none.
        unsafe { ffi::clReleaseEvent(self.event as cl_event) };
    }
}

fn wait_for(events: &[usize]) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    // SAFETY: every caller holds references to these events.
    check("clWaitForEvents", unsafe {
        ffi::clWaitForEvents(events.len() as cl_uint, events.as_ptr().cast())
    })
}

/// Tells running threads apart. Unlike `thread::current` it still works in exit handlers.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark) as usize)
}
