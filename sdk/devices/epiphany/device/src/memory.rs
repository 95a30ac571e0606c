//! Blocks of the memory that the host and the cores share.

use crate::link::Link;
use coprthr_abi::call::BLOCK_ALIGN;
use coprthr_epiphany_formats::hdf::Board;
use coprthr_runtime::{ErrorKind, Memory, Result};
use coprthr_support::sync::lock;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// The offsets at which e-hal keeps an allocator of its own, since 2014.11.
const VENDORS_PART: Range<u32> = 16 << 20..20 << 20;

pub struct Heap {
    link: Arc<dyn Link>,
    /// The end of each free range, by its start.
    free: Mutex<BTreeMap<u32, u32>>,
}

pub struct Block {
    range: Range<u32>,
    heap: Arc<Heap>,
}

/// The ranges that blocks come from.
pub fn usable(board: &Board) -> impl Iterator<Item = Range<u32>> {
    let address = |offset: u32| board.shared_start + offset.min(board.shared_bytes);
    let parts = [0..VENDORS_PART.start, VENDORS_PART.end..u32::MAX];
    let parts = parts.map(|part| address(part.start)..address(part.end));
    parts.into_iter().filter(|part| !part.is_empty())
}

impl Heap {
    pub fn new(link: Arc<dyn Link>) -> Arc<Self> {
        let free = usable(link.board()).map(|range| (range.start, range.end)).collect();
        Arc::new(Self { link, free: Mutex::new(free) })
    }

    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Block> {
        self.allocate_aligned(bytes, BLOCK_ALIGN as u32)
    }

    pub fn allocate_aligned(self: &Arc<Self>, bytes: usize, align: u32) -> Result<Block> {
        self.link.claim()?;
        let mut free = lock(&self.free);
        let fit = |(&start, &end): (&u32, &u32)| {
            let size = u32::try_from(bytes.max(1)).ok()?;
            let first = start.checked_next_multiple_of(align)?;
            let past = first.checked_add(size)?.checked_next_multiple_of(BLOCK_ALIGN as u32)?;
            (past <= end).then_some((start..end, first..past))
        };
        // The smallest range that will do, which keeps the large ones whole.
        let found = free.iter().filter_map(fit).min_by_key(|(around, _)| around.len());
        let (around, range) = found.ok_or_else(|| {
            let largest = free.iter().map(|(start, end)| end - start).max().unwrap_or(0);
            ErrorKind::OutOfMemory.because(format!(
                "the Epiphany's shared memory has no room for {bytes} bytes; \
                 its largest free block has {largest}"
            ))
        })?;
        free.remove(&around.start);
        let rests = [(around.start, range.start), (range.end, around.end)];
        free.extend(rests.into_iter().filter(|(start, end)| start < end));
        Ok(Block { range, heap: self.clone() })
    }
}

impl Block {
    pub fn address(&self) -> u32 {
        self.range.start
    }
}

impl Memory for Block {
    fn device_address(&self) -> Option<u64> {
        Some(self.address().into())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let (Range { start, end }, mut free) = (self.range.clone(), lock(&self.heap.free));
        let end = free.remove(&end).unwrap_or(end);
        let before = free.range(..start).next_back().filter(|&(_, &end)| end == start);
        let start = before.map_or(start, |(&start, _)| start);
        free.insert(start, end);
    }
}
