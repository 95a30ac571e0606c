//! Boxes of bytes. A box's size is its bytes in a row, its rows in a slice, and its slices.

use crate::{Result, require};
use std::ops::Range;

/// Where a box starts in some memory, and how far apart its rows and its slices are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BoxLayout {
    pub offset: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl BoxLayout {
    /// For a box of one row.
    pub fn linear(offset: usize) -> Self {
        Self { offset, ..Self::default() }
    }

    /// The offset of a byte of the box; `usize::MAX` if no memory is that large.
    #[inline]
    pub fn offset_of(self, [byte, row, slice]: [usize; 3]) -> usize {
        let rows = row.saturating_mul(self.row_pitch);
        let slices = slice.saturating_mul(self.slice_pitch);
        [byte, rows, slices].into_iter().fold(self.offset, usize::saturating_add)
    }

    /// The offset just past the box.
    #[inline]
    pub fn end(self, [bytes, rows, slices]: [usize; 3]) -> usize {
        self.offset_of([bytes, rows.saturating_sub(1), slices.saturating_sub(1)])
    }

    pub(crate) fn check(self, size: [usize; 3], limit: usize) -> Result<()> {
        let end = self.end(size);
        let fits = end <= limit && end < usize::MAX;
        require!(fits, InvalidValue, "the range ends at byte {end} of a block of {limit}");
        Ok(())
    }
}

/// Splits a range of a box's cells, counted along dimension 0 first, at the ends of rows. Yields
/// where each run starts, and its length.
#[inline]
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
