//! Which slot of the page a queue has, and how far each queue is known to have got.
//!
//! Threads race here without locks. The worst that comes of it is a count that is off until the
//! program next waits.

use coprthr_opencl_calls::driver::device_name;
use coprthr_opencl_calls::query;
use coprthr_opencl_counters::{Page, Progress, QUEUE_SLOTS, Queue, SHARED_SLOT};
use opencl_sys::*;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

/// How many events are remembered. Waiting for one that has been displaced changes nothing.
const EVENT_BITS: u32 = 10;

/// The queue in each slot; 0 in a free one.
static HANDLES: [AtomicUsize; SHARED_SLOT] = [const { AtomicUsize::new(0) }; _];
static DEVICES: [AtomicUsize; 4 * QUEUE_SLOTS] = [const { AtomicUsize::new(0) }; _];
static EVENTS: [Event; 1 << EVENT_BITS] = [const { Event::new() }; _];

/// A place in a queue, as the counts of its slot up to there.
#[derive(Clone, Copy)]
pub struct Mark {
    slot: usize,
    is_kernel: bool,
    counts: [u64; 2],
}

/// An event, and the [`Mark`] of its command.
struct Event {
    handle: AtomicUsize,
    slot: AtomicUsize,
    is_kernel: AtomicBool,
    counts: [AtomicU64; 2],
}

/// # Safety
/// `handle` is a queue of `device`.
pub unsafe fn add(page: &Page, handle: cl_command_queue, device: cl_device_id) {
    let is_seen = |known: &AtomicUsize| known.load(Relaxed) == device.addr();
    if !DEVICES.iter().any(is_seen) && claim(&DEVICES, device.addr()).is_some() {
        page.devices.fetch_add(1, Relaxed);
    }
    let Some(queue) = claim(&HANDLES, handle.addr()).map(|slot| &page.queues[slot]) else { return };
    // SAFETY: the caller's promise.
    let (properties, name) = unsafe {
        (query!(clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES) -> u64), device_name(device))
    };
    let order = properties.unwrap_or(0) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    queue.is_out_of_order.store(order, Relaxed);
    let name = name.unwrap_or_default();
    for (place, byte) in queue.device_name.iter().zip(name.bytes().chain(std::iter::repeat(0))) {
        place.store(byte, Relaxed);
    }
    for progress in kinds(queue) {
        progress.inherited.store(progress.enqueued.load(Relaxed), Relaxed);
    }
    queue.references.store(1, Relaxed);
}

pub fn retain(page: &Page, handle: u64) {
    if let Some(slot) = own_slot(handle) {
        page.queues[slot].references.fetch_add(1, Relaxed);
    }
}

pub fn release(page: &Page, handle: u64) {
    if let Some(slot) = own_slot(handle)
        && page.queues[slot].references.fetch_sub(1, Relaxed) == 1
    {
        mark(page, handle).reach_all(page);
        HANDLES[slot].store(0, Relaxed);
    }
}

/// In the child of a fork, whose page starts empty.
pub fn forget_all() {
    HANDLES.iter().chain(&DEVICES).for_each(|handle| handle.store(0, Relaxed));
}

/// The present end of a queue.
#[inline]
pub fn mark(page: &Page, handle: u64) -> Mark {
    let slot = own_slot(handle).unwrap_or(SHARED_SLOT);
    let counts = kinds(&page.queues[slot]).map(|progress| progress.enqueued.load(Relaxed));
    Mark { slot, is_kernel: false, counts }
}

#[inline]
pub fn enqueue(page: &Page, handle: u64, is_kernel: bool) -> Mark {
    let mut mark = Mark { is_kernel, ..mark(page, handle) };
    let kind = usize::from(is_kernel);
    mark.counts[kind] = kinds(&page.queues[mark.slot])[kind].enqueued.fetch_add(1, Relaxed) + 1;
    mark
}

#[inline]
pub fn remember(handle: usize, mark: Mark) {
    let event = Event::of(handle);
    event.slot.store(mark.slot, Relaxed);
    event.is_kernel.store(mark.is_kernel, Relaxed);
    event.counts.iter().zip(mark.counts).for_each(|(place, count)| place.store(count, Relaxed));
    event.handle.store(handle, Relaxed);
}

/// The program has seen this event complete.
#[inline]
pub fn complete(page: &Page, handle: usize) {
    let event = Event::of(handle);
    if event.handle.load(Relaxed) == handle {
        event.handle.store(0, Relaxed);
        let counts = event.counts.each_ref().map(|count| count.load(Relaxed));
        let (slot, is_kernel) = (event.slot.load(Relaxed), event.is_kernel.load(Relaxed));
        Mark { slot, is_kernel, counts }.reach(page);
    }
}

impl Mark {
    /// The command here is complete, and in an in-order queue so are all before it.
    #[inline]
    pub fn reach(self, page: &Page) {
        let queue = &page.queues[self.slot];
        if queue.is_out_of_order.load(Relaxed) == 0 {
            return self.reach_all(page);
        }
        let progress = kinds(queue)[usize::from(self.is_kernel)];
        advance(progress, progress.done.load(Relaxed) + 1);
    }

    #[inline]
    pub fn reach_all(self, page: &Page) {
        for (progress, count) in kinds(&page.queues[self.slot]).into_iter().zip(self.counts) {
            advance(progress, count);
        }
    }
}

impl Event {
    const fn new() -> Self {
        Self {
            handle: AtomicUsize::new(0),
            slot: AtomicUsize::new(0),
            is_kernel: AtomicBool::new(false),
            counts: [const { AtomicU64::new(0) }; 2],
        }
    }

    #[inline]
    fn of(handle: usize) -> &'static Self {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        &EVENTS[((handle as u64).wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - EVENT_BITS)) as usize]
    }
}

#[inline]
fn advance(progress: &Progress, count: u64) {
    if count > progress.done.load(Relaxed) {
        progress.done.store(count.min(progress.enqueued.load(Relaxed)), Relaxed);
    }
}

/// Indexed by whether a command is a kernel.
#[inline]
fn kinds(queue: &Queue) -> [&Progress; 2] {
    [&queue.other_commands, &queue.kernels]
}

#[inline]
fn own_slot(handle: u64) -> Option<usize> {
    HANDLES.iter().position(|known| known.load(Relaxed) as u64 == handle).filter(|_| handle != 0)
}

fn claim(places: &[AtomicUsize], handle: usize) -> Option<usize> {
    places.iter().position(|place| place.compare_exchange(0, handle, Relaxed, Relaxed).is_ok())
}
