//! Deals a range of work out to threads.
//!
//! Each thread has a lane of its own, the same one as last time if it can, so it streams through
//! memory that its cache may still hold. It takes ever smaller pieces from that lane, and then
//! from the others, so that all finish together however uneven the work is.

use coprthr_runtime::{Crew, Help};
use smallvec::SmallVec;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// The threads that one operation may use.
#[derive(Clone, Copy)]
pub struct Team<'a> {
    pub crew: &'a Crew,
    pub threads: usize,
}

#[derive(Clone, Copy)]
pub struct PieceSize {
    pub least: usize,
    /// A piece is what is left of its lane divided by this.
    pub divisor: usize,
}

/// One thread's pieces.
pub struct Hand<'a> {
    lanes: &'a [Lane],
    current: usize,
    lanes_left: usize,
    size: PieceSize,
}

#[repr(align(128))]
struct Lane {
    next: AtomicUsize,
    end: usize,
    is_taken: AtomicBool,
}

impl Team<'_> {
    /// Between them, the hands that `work` is given hold all of `range`, once.
    pub fn deal(
        self,
        range: Range<usize>,
        size: PieceSize,
        help: Help,
        work: impl Fn(Hand) + Sync,
    ) {
        let threads = self.threads.min(range.len() / size.least).max(1);
        let lanes = lanes(range, threads);
        self.crew.share(threads, help, &|| work(Hand::new(&lanes, size)));
    }
}

fn lanes(range: Range<usize>, count: usize) -> SmallVec<[Lane; 4]> {
    let (share, extra) = (range.len() / count, range.len() % count);
    let start = |lane: usize| range.start + lane * share + lane.min(extra);
    (0..count)
        .map(|lane| Lane { next: start(lane).into(), end: start(lane + 1), is_taken: false.into() })
        .collect()
}

impl<'a> Hand<'a> {
    fn new(lanes: &'a [Lane], size: PieceSize) -> Self {
        thread_local!(static LAST_LANE: Cell<usize> = const { Cell::new(0) });
        let mut candidates = (0..lanes.len()).map(|step| (LAST_LANE.get() + step) % lanes.len());
        let current =
            candidates.find(|&lane| !lanes[lane].is_taken.swap(true, Relaxed)).unwrap_or(0);
        if lanes.len() > 1 {
            LAST_LANE.set(current);
        }
        Self { lanes, current, lanes_left: lanes.len(), size }
    }
}

impl Iterator for Hand<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let divisor = if self.lanes.len() > 1 { self.size.divisor } else { 1 };
        while self.lanes_left > 0 {
            let lane = &self.lanes[self.current];
            let piece_end = |start: usize| {
                let left = lane.end - start;
                start + (left / divisor).max(self.size.least).min(left)
            };
            match lane.next.fetch_update(Relaxed, Relaxed, |start| {
                (start < lane.end).then(|| piece_end(start))
            }) {
                Ok(start) => return Some(start..piece_end(start)),
                Err(_) => {
                    self.current = (self.current + 1) % self.lanes.len();
                    self.lanes_left -= 1;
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
    fn every_index_is_dealt_once_however_many_threads_come() {
        for (count, threads, present) in [(1, 1, 1), (7, 7, 2), (1000, 3, 1), (1001, 8, 8)] {
            let lanes = lanes(5..5 + count, threads);
            let size = PieceSize { least: 3, divisor: 8 };
            let mut hands: Vec<_> = (0..present).map(|_| Hand::new(&lanes, size)).collect();
            let mut dealt = Vec::new();
            for _ in 0..count {
                dealt.extend(hands.iter_mut().filter_map(Iterator::next).flatten());
            }
            dealt.sort_unstable();
            assert!(dealt.into_iter().eq(5..5 + count));
        }
    }
}
