//! Divides a range of work between threads, with work stealing.
//!
//! Each thread has a partition of its own, the same one as last time if it can, so it streams
//! through memory that its cache may still hold. It takes ever smaller chunks from that partition,
//! and then from the others, so that all finish together however uneven the work is. Sets of bits
//! say which partitions are still open, so no thread looks at each in turn.

use coprthr_runtime::{Helpers, Team, share_of_node};
use smallvec::SmallVec;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The threads that one operation may use.
#[derive(Clone, Copy)]
pub struct Threads<'a> {
    pub team: &'a Team,
    pub count: usize,
}

#[derive(Clone, Copy)]
pub struct ChunkSize {
    pub least: usize,
    /// A chunk is what is left of its partition divided by this.
    pub divisor: usize,
}

/// One thread's chunks.
pub struct Chunks<'a> {
    supply: &'a Supply,
    current: Option<usize>,
}

struct Supply {
    partitions: SmallVec<[Partition; 4]>,
    unclaimed: BitSet,
    unfinished: BitSet,
    size: ChunkSize,
}

#[repr(align(128))]
struct Partition {
    next: AtomicUsize,
    end: usize,
}

#[repr(align(128))]
struct BitSet(SmallVec<[AtomicUsize; 8]>);

const WORD_BITS: usize = usize::BITS as usize;

impl Threads<'_> {
    /// Between them, the calls of `work` are given all of `range`, once.
    pub fn for_chunks(
        self,
        range: Range<usize>,
        size: ChunkSize,
        helpers: Helpers,
        work: impl Fn(Chunks) + Sync,
    ) {
        let threads = self.count.min(range.len() / size.least).max(1);
        let supply = Supply::new(range, threads, size);
        self.team.run(threads, helpers, &|| work(Chunks::new(&supply)));
    }
}

impl Supply {
    fn new(range: Range<usize>, count: usize, size: ChunkSize) -> Self {
        let (share, extra) = (range.len() / count, range.len() % count);
        let start = |partition: usize| range.start + partition * share + partition.min(extra);
        let partition = |at| Partition { next: start(at).into(), end: start(at + 1) };
        let size = if count > 1 { size } else { ChunkSize { divisor: 1, ..size } };
        Self {
            partitions: (0..count).map(partition).collect(),
            unclaimed: BitSet::full(count),
            unfinished: BitSet::full(count),
            size,
        }
    }

    /// The partition is no longer unfinished once its last chunk is out.
    fn take(&self, number: usize) -> Option<Range<usize>> {
        let partition = shared(&self.partitions[number]);
        let chunk_end = |start: usize| {
            let left = partition.end - start;
            start + (left / self.size.divisor).max(self.size.least).min(left)
        };
        let advance = |start| (start < partition.end).then(|| chunk_end(start));
        let chunk = partition
            .next
            .fetch_update(Relaxed, Relaxed, advance)
            .ok()
            .map(|start| start..chunk_end(start));
        if chunk.as_ref().is_none_or(|chunk| chunk.end == partition.end) {
            self.unfinished.remove(number);
        }
        chunk
    }
}

impl<'a> Chunks<'a> {
    fn new(supply: &'a Supply) -> Self {
        thread_local!(static LAST_PARTITION: Cell<usize> = const { Cell::new(0) });
        let count = supply.partitions.len();
        if count == 1 {
            return Self { supply, current: Some(0) };
        }
        let (own, last) =
            (if count > 2 { share_of_node(count) } else { 0..count }, LAST_PARTITION.get());
        let wanted = if own.contains(&last) { last } else { own.start };
        let mut open = std::iter::from_fn(|| supply.unclaimed.first_from(wanted));
        let current = open.find(|&partition| supply.unclaimed.remove(partition)).unwrap_or(wanted);
        LAST_PARTITION.set(current);
        Self { supply, current: Some(current) }
    }
}

impl Iterator for Chunks<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        loop {
            let current = self.current?;
            let chunk = self.supply.take(current);
            if chunk.is_some() {
                return chunk;
            }
            self.current = self.supply.unfinished.first_from(current);
        }
    }
}

impl BitSet {
    fn full(count: usize) -> Self {
        let word = |start: usize| usize::MAX >> (start + WORD_BITS).saturating_sub(count);
        Self((0..count).step_by(WORD_BITS).map(|start| word(start).into()).collect())
    }

    /// Says whether it was there.
    fn remove(&self, number: usize) -> bool {
        let (word, bit) = (shared(&self.0[number / WORD_BITS]), 1 << (number % WORD_BITS));
        word.load(Relaxed) & bit != 0 && word.fetch_and(!bit, Relaxed) & bit != 0
    }

    /// After the last number it goes on from 0.
    fn first_from(&self, start: usize) -> Option<usize> {
        let words = &shared(self).0;
        (0..=words.len()).find_map(|step| {
            let at = (start / WORD_BITS + step) % words.len();
            let bits = words[at].load(Relaxed)
                & usize::MAX << if step == 0 { start % WORD_BITS } else { 0 };
            (bits != 0).then(|| at * WORD_BITS + bits.trailing_zeros() as usize)
        })
    }
}

/// Marks a use of a cache line that other threads write, for a test to count.
fn shared<T>(place: &T) -> &T {
    #[cfg(test)]
    tests::SHARED_USES.set(tests::SHARED_USES.get() + 1);
    place
}

#[cfg(test)]
mod tests {
    use super::*;

    thread_local!(pub static SHARED_USES: Cell<usize> = const { Cell::new(0) });

    /// The threads take a chunk each in turn, until none is left.
    fn take_all(supply: &Supply, threads: usize) -> Vec<usize> {
        let mut present = Vec::from_iter((0..threads).map(|_| Chunks::new(supply)));
        let mut taken = Vec::new();
        while !present.is_empty() {
            present.retain_mut(|chunks| chunks.next().map(|chunk| taken.extend(chunk)).is_some());
        }
        taken.sort_unstable();
        taken
    }

    #[test]
    fn every_index_is_taken_once_however_many_threads_come() {
        for (count, threads, present) in
            [(1, 1, 1), (7, 7, 2), (1000, 3, 1), (1001, 8, 8), (999, 130, 3)]
        {
            let supply = Supply::new(5..5 + count, threads, ChunkSize { least: 3, divisor: 8 });
            assert!(take_all(&supply, present).into_iter().eq(5..5 + count));
        }
    }

    #[test]
    fn each_thread_uses_as_few_shared_lines_among_256_as_among_two() {
        let uses_for_each = |threads: usize| {
            SHARED_USES.set(0);
            take_all(
                &Supply::new(0..8 * threads, threads, ChunkSize { least: 1, divisor: 8 }),
                threads,
            );
            SHARED_USES.get().div_ceil(threads)
        };
        assert!(uses_for_each(256) <= uses_for_each(2) + 1, "{:?}", [2, 256].map(uses_for_each));
    }
}
