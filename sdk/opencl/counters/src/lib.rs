//! The counters that libocl publishes and cltop reads.
//!
//! They are in a file of memory that has no name in any folder. A reader finds it among the
//! process's descriptors, so it cannot outlive the process. The layout is the same at each word size.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

pub const FILE_NAME: &CStr = c"coprthr-clproc";
pub const VERSION: u64 = 1;
pub const QUEUE_SLOTS: usize = 64;
/// The slot that counts for every queue that has none of its own.
pub const SHARED_SLOT: usize = QUEUE_SLOTS - 1;

#[repr(C)]
pub struct Page {
    /// First in every version, and 0 while the page is being made.
    pub version: AtomicU64,
    pub has_exited: AtomicU64,
    pub memory_bytes: AtomicU64,
    pub devices: AtomicU64,
    pub errors: AtomicU64,
    pub last_error: AtomicU64,
    pub waits: Waits,
    pub queues: [Queue; QUEUE_SLOTS],
}

/// A slot's counts only grow, whichever queue has it, so their sums are the process's.
#[repr(C, align(64))]
pub struct Queue {
    pub kernels: Progress,
    pub other_commands: Progress,
    /// The program's references to the queue; 0 in a free slot.
    pub references: AtomicU64,
    pub is_out_of_order: AtomicU64,
    /// Padded with NULs.
    pub device_name: [AtomicU8; 64],
}

#[repr(C)]
pub struct Progress {
    pub enqueued: AtomicU64,
    /// How many the program has seen to be complete.
    pub done: AtomicU64,
    /// How many were enqueued by the slot's earlier queues.
    pub inherited: AtomicU64,
}

/// The blocked threads in the low bits. Above them, the milliseconds at which waits ended, less
/// those at which they began. One addition keeps both, and a wait counts while it lasts.
#[repr(transparent)]
#[derive(Default)]
pub struct Waits(AtomicU64);

const THREAD_BITS: u32 = 16;

impl Page {
    pub fn empty() -> Box<Self> {
        // SAFETY: it is all integers.
        unsafe { Box::new_zeroed().assume_init() }
    }
}

impl Waits {
    #[inline]
    pub fn begin(&self, now: u64) {
        self.0.fetch_sub((now << THREAD_BITS).wrapping_sub(1), Relaxed);
    }

    #[inline]
    pub fn end(&self, now: u64) {
        self.0.fetch_add((now << THREAD_BITS).wrapping_sub(1), Relaxed);
    }

    pub fn threads(&self) -> u64 {
        self.0.load(Relaxed) % (1 << THREAD_BITS)
    }

    pub fn milliseconds(&self, now: u64) -> u64 {
        let open = self.threads().wrapping_mul(now << THREAD_BITS);
        (self.0.load(Relaxed).wrapping_add(open).cast_signed() >> THREAD_BITS).max(0) as u64
    }
}

/// The clock of [`Waits`], in milliseconds. It moves in the scheduler's ticks, which makes it
/// several times cheaper to read than a fine one; over many waits the errors cancel.
#[cfg(target_os = "linux")]
#[inline]
pub fn now() -> u64 {
    // SAFETY: a `timespec` is integers, and the call fills it.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, &mut time);
        time
    };
    time.tv_sec as u64 * 1000 + time.tv_nsec as u64 / 1_000_000
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_count_while_they_last_and_add_up_over_threads() {
        let waits = Waits::default();
        waits.begin(1000);
        waits.begin(1500);
        assert_eq!((waits.threads(), waits.milliseconds(2000)), (2, 1500));
        waits.end(2000);
        waits.end(2100);
        assert_eq!((waits.threads(), waits.milliseconds(9000)), (0, 1600));
    }

    #[test]
    fn the_layout_is_that_of_version_1() {
        assert_eq!((size_of::<Page>(), size_of::<Queue>()), (64 + 64 * 128, 128));
    }
}
