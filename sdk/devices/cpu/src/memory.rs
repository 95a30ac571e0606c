//! Aligned blocks of host memory, for buffers and for scratch.

use crate::spare::{Mapping, Spares};
use coprthr_abi::call::BLOCK_ALIGN;
use coprthr_runtime::{HostMemory, Memory};
use coprthr_support::limits;
use std::alloc::{self, Layout};
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const HUGE_PAGE: usize = 2 << 20;
/// Large blocks start at different multiples of this. If all started on a page, equal indices of
/// different buffers would compete for one cache set, and loads would wait for unrelated stores.
const STAGGER: usize = 4096 + 5 * BLOCK_ALIGN;
const STAGGER_STEPS: usize = 16;

const MOST_SPARE_BYTES: usize = if usize::BITS == 64 { 256 << 20 } else { 32 << 20 };

static SPARES: Spares = Spares::new();

/// Uninitialised, and aligned to [`BLOCK_ALIGN`].
pub struct Block {
    memory: HostMemory,
    /// Only `drop` takes it.
    owner: Option<Owner>,
}

enum Owner {
    Heap(Layout),
    System(Mapping),
}

/// What the process could have when the device was found.
pub fn usable_bytes() -> usize {
    // A 32-bit process cannot use all that its machine may have.
    static BYTES: LazyLock<u64> = LazyLock::new(|| limits::memory().bytes.min(isize::MAX as u64));
    *BYTES as usize
}

/// What the threads of one launch may take between them, for private and local data.
pub fn scratch_budget() -> usize {
    usable_bytes() / 2
}

impl Block {
    pub fn new(bytes: usize) -> Option<Self> {
        let (start, owner) =
            if bytes < HUGE_PAGE { from_heap(bytes)? } else { from_system(bytes)? };
        // SAFETY: the memory lives as long as the block, which only lends it.
        Some(Self { memory: unsafe { HostMemory::new(start, bytes) }, owner: Some(owner) })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.memory.address(0)
    }

    pub fn bytes(&self) -> usize {
        self.memory.bytes()
    }
}

impl Memory for Block {
    fn host_memory(&self) -> Option<&HostMemory> {
        Some(&self.memory)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match self.owner.take() {
            // SAFETY: `from_heap` allocated it with this layout.
            Some(Owner::Heap(layout)) => unsafe { alloc::dealloc(self.as_ptr(), layout) },
            Some(Owner::System(mapping)) => {
                SPARES.keep(mapping, MOST_SPARE_BYTES.min(usable_bytes() / 8))
            }
            None => {}
        }
    }
}

fn from_heap(bytes: usize) -> Option<(*mut u8, Owner)> {
    let layout = Layout::from_size_align(bytes.max(1), BLOCK_ALIGN).ok()?.pad_to_align();
    // SAFETY: the size is not zero.
    let start = unsafe { alloc::alloc(layout) };
    (!start.is_null()).then_some((start, Owner::Heap(layout)))
}

fn from_system(bytes: usize) -> Option<(*mut u8, Owner)> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let stagger = COUNT.fetch_add(1, Relaxed) % STAGGER_STEPS * STAGGER;
    let room = bytes.checked_add(HUGE_PAGE + STAGGER_STEPS * STAGGER)?;
    let mut mapping = SPARES.take_or_map(room)?;
    let pages = &mut mapping.pages;
    let aligned = pages.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    #[cfg(target_os = "linux")]
    let _ = pages.advise_range(memmap2::Advice::HugePage, aligned, stagger + bytes);
    Some((pages[aligned + stagger..].as_mut_ptr(), Owner::System(mapping)))
}
