//! Divides a range of work between threads, with work stealing.
//!
//! Each thread has a partition of its own, the same one as last time if it can, so it streams
//! through memory that its cache may still hold. It takes ever smaller chunks from that partition,
//! and then from the others, so that all finish together however uneven the work is.

use coprthr_runtime::{Helpers, Team};
use smallvec::SmallVec;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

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
    partitions: &'a [Partition],
    current: usize,
    partitions_left: usize,
    size: ChunkSize,
}

#[repr(align(128))]
struct Partition {
    next: AtomicUsize,
    end: usize,
    is_taken: AtomicBool,
}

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
        let partitions = partitions(range, threads);
        self.team.run(threads, helpers, &|| work(Chunks::new(&partitions, size)));
    }
}

fn partitions(range: Range<usize>, count: usize) -> SmallVec<[Partition; 4]> {
    let (share, extra) = (range.len() / count, range.len() % count);
    let start = |partition: usize| range.start + partition * share + partition.min(extra);
    (0..count)
        .map(|partition| Partition {
            next: start(partition).into(),
            end: start(partition + 1),
            is_taken: false.into(),
        })
        .collect()
}

impl<'a> Chunks<'a> {
    fn new(partitions: &'a [Partition], size: ChunkSize) -> Self {
        thread_local!(static LAST_PARTITION: Cell<usize> = const { Cell::new(0) });
        let mut candidates =
            (0..partitions.len()).map(|step| (LAST_PARTITION.get() + step) % partitions.len());
        let current = candidates
            .find(|&partition| !partitions[partition].is_taken.swap(true, Relaxed))
            .unwrap_or(0);
        if partitions.len() > 1 {
            LAST_PARTITION.set(current);
        }
        Self { partitions, current, partitions_left: partitions.len(), size }
    }
}

impl Iterator for Chunks<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let divisor = if self.partitions.len() > 1 { self.size.divisor } else { 1 };
        while self.partitions_left > 0 {
            let partition = &self.partitions[self.current];
            let chunk_end = |start: usize| {
                let left = partition.end - start;
                start + (left / divisor).max(self.size.least).min(left)
            };
            let advance = |start| (start < partition.end).then(|| chunk_end(start));
            match partition.next.fetch_update(Relaxed, Relaxed, advance) {
                Ok(start) => return Some(start..chunk_end(start)),
                Err(_) => {
                    self.current = (self.current + 1) % self.partitions.len();
                    self.partitions_left -= 1;
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_index_is_taken_once_however_many_threads_come() {
        for (count, threads, present) in [(1, 1, 1), (7, 7, 2), (1000, 3, 1), (1001, 8, 8)] {
            let partitions = partitions(5..5 + count, threads);
            let size = ChunkSize { least: 3, divisor: 8 };
            let mut threads_chunks: Vec<_> =
                (0..present).map(|_| Chunks::new(&partitions, size)).collect();
            let mut taken = Vec::new();
            for _ in 0..count {
                taken.extend(threads_chunks.iter_mut().filter_map(Iterator::next).flatten());
            }
            taken.sort_unstable();
            assert!(taken.into_iter().eq(5..5 + count));
        }
    }
}
