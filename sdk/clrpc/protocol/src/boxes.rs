//! Boxes of bytes, and cutting them into chunks. A size is bytes in a row, rows, and slices.

use crate::v1::Place;

/// A part of a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub corner: [usize; 3],
    pub size: [usize; 3],
}

pub fn volume(size: [usize; 3]) -> usize {
    size.into_iter().fold(1, usize::saturating_mul)
}

/// Where each row starts, from the box's corner.
pub fn rows(
    [_, rows, slices]: [usize; 3],
    [row, slice]: [usize; 2],
) -> impl Iterator<Item = usize> {
    (0..slices).flat_map(move |z| (0..rows).map(move |y| y * row + z * slice))
}

/// Whether a box with these pitches has no gaps.
pub fn is_solid([bytes, rows, slices]: [usize; 3], [row, slice]: [usize; 2]) -> bool {
    (rows <= 1 || row == bytes) && (slices <= 1 || slice == bytes.saturating_mul(rows))
}

impl Piece {
    /// The largest piece of at most `most` bytes that follows the box's first `done`.
    pub fn after(done: usize, whole: [usize; 3], most: usize) -> Self {
        if volume(whole) == 0 {
            return Self { corner: [0; 3], size: whole };
        }
        let [bytes, rows, slices] = whole;
        let corner @ [x, y, z] = [done % bytes, done / bytes % rows, done / bytes / rows];
        let size = if x > 0 || bytes > most {
            [most.min(bytes - x), 1, 1]
        } else if y > 0 || rows > most / bytes {
            [bytes, (most / bytes).min(rows - y), 1]
        } else {
            [bytes, rows, (most / bytes / rows).min(slices - z)]
        };
        Self { corner, size }
    }

    pub fn offset(&self, [row, slice]: [usize; 2]) -> usize {
        self.corner[0] + self.corner[1] * row + self.corner[2] * slice
    }
}

impl Place {
    pub fn pitches(&self) -> [usize; 2] {
        [self.row_pitch, self.slice_pitch].map(crate::size)
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset.saturating_add(bytes as u64), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_of_any_box_cover_it_once_and_in_order() {
        let sides = || 1..=5;
        let boxes =
            sides().flat_map(|x| sides().flat_map(move |y| sides().map(move |z| [x, y, z])));
        for (whole, most) in boxes.flat_map(|whole| (1..=60).map(move |most| (whole, most))) {
            let (pitches, mut seen) = ([7, 50], Vec::new());
            while seen.len() < volume(whole) {
                let piece = Piece::after(seen.len(), whole, most);
                assert!((1..=most).contains(&volume(piece.size)));
                let starts = rows(piece.size, pitches).map(|row| piece.offset(pitches) + row);
                seen.extend(starts.flat_map(|start| start..start + piece.size[0]));
            }
            let all = rows(whole, pitches).flat_map(|start| start..start + whole[0]);
            assert_eq!(seen, all.collect::<Vec<_>>(), "{whole:?} in pieces of {most}");
        }
    }
}
