//! Copies and fills, shared between threads when they are large.

use crate::parallel::{ChunkSize, Threads};
use coprthr_runtime::{ErrorKind, Helpers, HostAddress, Place, Result};
use std::ops::Range;

const BRIEF_BYTES: usize = 128 << 10;
/// Large chunks let the C library bypass the cache when that is faster.
const CHUNKS: ChunkSize = ChunkSize { least: 256 << 10, divisor: 2 };
/// A fill is copied from this much of its pattern.
const TILE_BYTES: usize = 8 << 10;

pub fn is_brief(size: [usize; 3]) -> bool {
    size.into_iter().fold(1, usize::saturating_mul) <= BRIEF_BYTES
}

pub fn copy(from: &Place, to: &Place, size: [usize; 3], threads: Threads) -> Result<()> {
    let (from, to) = (Rows::new(from)?, Rows::new(to)?);
    let size = if from.is_dense(size) && to.is_dense(size) { as_one_row(size) } else { size };
    if from != to {
        for_each_run(size, threads, |position, bytes| {
            // SAFETY: the operation's bounds were checked, and it holds its buffers.
            unsafe { to.at(position).copy_from(from.at(position), bytes) };
        });
    }
    Ok(())
}

pub fn fill(to: &Place, size: [usize; 3], pattern: &[u8], threads: Threads) -> Result<()> {
    let to = Rows::new(to)?;
    let size = if to.is_dense(size) { as_one_row(size) } else { size };
    if pattern.iter().all(|&byte| byte == pattern[0]) {
        // SAFETY: as in `copy`.
        for_each_run(size, threads, |position, bytes| unsafe {
            to.at(position).write_bytes(pattern[0], bytes)
        });
        return Ok(());
    }
    let step = size[0].clamp(1, TILE_BYTES).next_multiple_of(pattern.len());
    // One more pattern, since a run may start in the middle of one.
    let tile = pattern.repeat(step / pattern.len() + 1);
    for_each_run(size, threads, |position, bytes| {
        let source = tile[position[0] % pattern.len()..].as_ptr();
        for done in (0..bytes).step_by(step) {
            // SAFETY: as in `copy`; the tile has `step` bytes after `source`.
            unsafe {
                to.at(position).add(done).copy_from_nonoverlapping(source, step.min(bytes - done))
            };
        }
    });
    Ok(())
}

#[derive(PartialEq)]
struct Rows {
    start: HostAddress,
    row_pitch: usize,
    slice_pitch: usize,
}

impl Rows {
    fn new(place: &Place) -> Result<Self> {
        let start = place
            .host_address()
            .ok_or_else(|| ErrorKind::InvalidValue.because("the buffer is another device's"))?;
        Ok(Self { start, row_pitch: place.row_pitch, slice_pitch: place.slice_pitch })
    }

    fn is_dense(&self, [bytes, rows, slices]: [usize; 3]) -> bool {
        (rows == 1 || self.row_pitch == bytes) && (slices == 1 || self.slice_pitch == bytes * rows)
    }

    fn at(&self, [byte, row, slice]: [usize; 3]) -> *mut u8 {
        self.start.as_ptr().wrapping_add(byte + row * self.row_pitch + slice * self.slice_pitch)
    }
}

fn as_one_row(size: [usize; 3]) -> [usize; 3] {
    [size.iter().product(), 1, 1]
}

fn for_each_run(size: [usize; 3], threads: Threads, visit: impl Fn([usize; 3], usize) + Sync) {
    let all = 0..size.iter().product();
    let visit_chunk =
        |chunk| runs(size, chunk).for_each(|(position, bytes)| visit(position, bytes));
    if is_brief(size) {
        visit_chunk(all);
    } else {
        threads.for_chunks(all, CHUNKS, Helpers::Optional, |chunks| chunks.for_each(visit_chunk));
    }
}

/// Splits a range of a box's cells, counted along dimension 0 first, at the ends of rows. Yields
/// where each run starts, and its length.
pub fn runs(size: [usize; 3], range: Range<usize>) -> impl Iterator<Item = ([usize; 3], usize)> {
    let (start, mut left) = (range.start, range.len());
    let mut position = if start < size[0] || left == 0 {
        [start, 0, 0]
    } else {
        [start % size[0], start / size[0] % size[1], start / size[0] / size[1]]
    };
    std::iter::from_fn(move || {
        (left > 0).then(|| {
            let run = (position, left.min(size[0] - position[0]));
            let [_, row, slice] = position;
            position = if row + 1 < size[1] { [0, row + 1, slice] } else { [0, 0, slice + 1] };
            left -= run.1;
            run
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_stop_at_the_ends_of_rows() {
        let found: Vec<_> = runs([4, 2, 3], 6..17).collect();
        assert_eq!(found, [([2, 1, 0], 2), ([0, 0, 1], 4), ([0, 1, 1], 4), ([0, 0, 2], 1)]);
        assert_eq!(runs([0, 1, 1], 0..0).count(), 0);
    }
}
