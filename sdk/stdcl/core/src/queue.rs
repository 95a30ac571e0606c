//! A device's queue, and the events of the commands that nobody has waited for yet.

use crate::error::Result;
use crate::group::Group;
use crate::platform::Device;
use coprthr_opencl_client::{self as cl, bindings, call};
use coprthr_support::config;
use coprthr_support::sync::lock;
use opencl_sys::*;
use std::collections::{BTreeMap, VecDeque};
use std::ptr;
use std::sync::Mutex;

/// A host that is this many commands ahead of a device waits for it.
const MAX_AHEAD: usize = 1 << 16;

/// When a command's call returns, and with what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completion {
    /// At once, with an event that the queue owns until it is waited for.
    Pending,
    /// At once, with an event that the caller will not look at, and that may go at any time.
    Unseen,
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
    pub(crate) handle: cl::Queue,
    pub device: Device,
    /// Index of its platform's group in the context.
    pub group: usize,
    pending: Mutex<Lists>,
    /// Held for the whole of a wait, so that a second waiter does not overtake the first.
    waiter: Mutex<Waiter>,
}

/// Oldest first. An event that the program was given stays until the program waits for it.
#[derive(Debug, Default)]
struct Lists {
    kernels: VecDeque<Entry>,
    transfers: VecDeque<Entry>,
    /// Kernels whose events nobody was given.
    unseen: VecDeque<Entry>,
}

#[derive(Debug, Default)]
struct Waiter {
    /// Finished events that one thread waited for, by the other that made them and may name them.
    retired: BTreeMap<usize, Lists>,
    /// Scratch lists, kept so that a wait allocates nothing.
    taken: Vec<(Entry, Option<Kinds>)>,
    events: Vec<usize>,
}

/// One reference to an event.
#[derive(Clone, Copy, Debug)]
struct Entry {
    event: usize,
    thread: usize,
}

impl Lists {
    /// `None` is for the unseen.
    fn of(&mut self, kind: Option<Kinds>) -> &mut VecDeque<Entry> {
        match kind {
            None => &mut self.unseen,
            Some(Kinds::Transfers) => &mut self.transfers,
            Some(_) => &mut self.kernels,
        }
    }

    fn take(&mut self, kinds: Kinds, taken: &mut Vec<(Entry, Option<Kinds>)>) {
        for kind in [None, Some(Kinds::Kernels), Some(Kinds::Transfers)] {
            if kind.unwrap_or(Kinds::Kernels) as u8 & kinds as u8 != 0 {
                taken.extend(self.of(kind).drain(..).map(|entry| (entry, kind)));
            }
        }
    }

    /// Programs mostly name their newest or their oldest event, so the search starts at both ends.
    fn remove(&mut self, event: cl_event) -> bool {
        let longest = self.kernels.len().max(self.transfers.len());
        (0..longest.div_ceil(2)).any(|depth| {
            [&mut self.kernels, &mut self.transfers].into_iter().any(|list| {
                let is_it = |&at: &usize| list.get(at).is_some_and(|it| it.event == event as usize);
                let at = [depth, list.len().wrapping_sub(depth + 1)].into_iter().find(is_it);
                at.and_then(|at| list.remove(at)).is_some()
            })
        })
    }
}

impl Queue {
    pub(crate) fn new(group: &Group, index: usize, device: Device) -> Result<Self> {
        let profiles =
            config::PROFILING || std::env::var_os("COPRTHR_OPENCL_PROFILING_ENABLE").is_some();
        let handle = group.handle.queue(*device, profiles)?;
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
        Ok(self.handle.flush()?)
    }

    /// Waits for every command, and leaves their events pending.
    pub fn finish(&self) -> Result<()> {
        Ok(self.handle.finish()?)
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
        let entry = Entry { event: event as usize, thread: this_thread() };
        if let Completion::Pending | Completion::Unseen = completion {
            let kind = (completion == Completion::Pending).then_some(kind);
            return self.add_pending(entry, kind).map(|()| event);
        }
        let mut outcome = wait_for(&[entry.event]);
        // What was copied may be the work of a kernel that failed, and only the queue knows.
        let pending = lock(&self.pending);
        let follows_kernels = !pending.kernels.is_empty() || !pending.unseen.is_empty();
        drop(pending);
        if follows_kernels && kind == Kinds::Transfers {
            outcome = outcome.and_then(|()| self.finish());
        }
        if outcome.is_ok() && completion == Completion::WaitAndKeep {
            return Ok(event);
        }
        entry.release();
        outcome.map(|()| ptr::null_mut())
    }

    #[inline]
    fn add_pending(&self, entry: Entry, kind: Option<Kinds>) -> Result<()> {
        let mut pending = lock(&self.pending);
        let list = pending.of(kind);
        list.push_back(entry);
        let Some(behind) = list.len().checked_sub(MAX_AHEAD + 1).map(|at| list[at]) else {
            return Ok(());
        };
        if kind.is_none() {
            list.pop_front();
        } else {
            // SAFETY: the list's reference keeps it alive, until another thread waits.
            unsafe { bindings::clRetainEvent(behind.event as cl_event) };
        }
        drop(pending);
        let outcome = wait_for(&[behind.event]);
        behind.release();
        // An event that stays reports its own failure, when it is waited for.
        if kind.is_none() { outcome } else { Ok(()) }
    }

    /// Waits for the pending commands of some kinds, whichever thread enqueued them.
    pub fn wait(&self, kinds: Kinds, ownership: Ownership) -> Result<()> {
        let mut waiter = lock(&self.waiter);
        let Waiter { retired, taken, events } = &mut *waiter;
        let thread = this_thread();
        retired.get_mut(&thread).into_iter().for_each(|own| own.take(kinds, taken));
        lock(&self.pending).take(kinds, taken);
        events.clear();
        events.extend(taken.iter().map(|(entry, _)| entry.event));
        let outcome = wait_for(events);
        for (entry, kind) in taken.drain(..) {
            if kind.is_some() && entry.thread != thread {
                retired.entry(entry.thread).or_default().of(kind).push_back(entry);
            } else if kind.is_none() || ownership == Ownership::Release {
                entry.release();
            }
        }
        outcome
    }

    /// Makes the caller the owner of `event`, if the queue was. Returns whether it was.
    pub fn disown(&self, event: cl_event) -> bool {
        let was_pending = lock(&self.pending).remove(event);
        was_pending || lock(&self.waiter).retired.values_mut().any(|lists| lists.remove(event))
    }

    /// Waits for one event.
    ///
    /// # Safety
    /// The caller owns a reference to `event`, and with [`Ownership::Release`] gives it up.
    pub unsafe fn wait_for_event(event: cl_event, ownership: Ownership) -> Result<()> {
        let outcome = wait_for(&[event as usize]);
        if ownership == Ownership::Release {
            // SAFETY: the caller gives this reference up.
            unsafe { bindings::clReleaseEvent(event) };
        }
        outcome
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // Nobody is left to hear of a failed command.
        let _ = self.wait(Kinds::All, Ownership::Release);
        for Lists { kernels, transfers, .. } in
            std::mem::take(&mut lock(&self.waiter).retired).into_values()
        {
            kernels.into_iter().chain(transfers).for_each(Entry::release);
        }
    }
}

impl Entry {
    fn release(self) {
        // SAFETY: an entry is in one list at a time, and is released once it is in none.
        unsafe { bindings::clReleaseEvent(self.event as cl_event) };
    }
}

fn wait_for(events: &[usize]) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    // SAFETY: every caller holds references to these events.
    Ok(unsafe { call!(clWaitForEvents(events.len() as cl_uint, events.as_ptr().cast())) }?)
}

/// Tells running threads apart. Unlike `thread::current` it still works in exit handlers.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark) as usize)
}
