//! Moving the chunks of a box between the program's memory and messages.

use bytes::Bytes;
use coprthr_clrpc_protocol::boxes::{Piece, is_solid, rows, volume};
use coprthr_clrpc_protocol::v1::request::Action;
use coprthr_clrpc_protocol::v1::{Place, Read, Write};
use coprthr_runtime::ImageLayout;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    ToServer,
    ToHost,
}

pub struct Transfer {
    pub direction: Direction,
    host: *mut u8,
    host_pitches: [usize; 2],
    place: Place,
    size: [usize; 3],
}

// SAFETY: the promise made to `new` holds on every thread.
unsafe impl Send for Transfer {}

/// The program's own memory, on its way to the socket.
struct Lent {
    bytes: &'static [u8],
    _loan: Arc<()>,
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        self.bytes
    }
}

impl Transfer {
    /// # Safety
    /// The host's side of the box is valid whenever the transfer is used.
    pub unsafe fn new(
        direction: Direction,
        host: *mut u8,
        host_pitches: [usize; 2],
        place: Place,
        size: [usize; 3],
    ) -> Self {
        Self { direction, host, host_pitches, place, size }
    }

    /// An image's first contents come as one row, which the server's image does not have.
    pub fn split_into_rows_of(&mut self, image: &ImageLayout) {
        let [width, rows, slices] = image.extent;
        let row_bytes = width * image.pixel_bytes;
        if self.size == [image.bytes(), 1, 1] && self.size[0] > row_bytes {
            self.size = [row_bytes, rows, slices];
            self.host_pitches = [image.row_pitch, image.slice_pitch];
            self.place.row_pitch = image.row_pitch as u64;
            self.place.slice_pitch = image.slice_pitch as u64;
        }
    }

    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// From the first host address to the last.
    pub fn host_span(&self) -> Range<usize> {
        let [bytes, rows, slices] = self.size;
        let corner = [bytes, rows.saturating_sub(1), slices.saturating_sub(1)];
        let start = self.host.addr();
        start..start + Piece { corner, size: [0; 3] }.offset(self.host_pitches)
    }

    /// # Safety
    /// The piece is of this box, whose host side stays valid for as long as `loan` lives.
    pub unsafe fn request(&self, piece: Piece, loan: Arc<()>) -> Action {
        let place = Some(self.place.plus(piece.offset(self.place.pitches())));
        let size = Some(piece.size.into());
        if self.direction == Direction::ToHost {
            return Action::Read(Read { from: place, size });
        }
        // SAFETY: the caller's promise.
        let bytes =
            |start, count| unsafe { std::slice::from_raw_parts(self.at(piece, start), count) };
        let data = if is_solid(piece.size, self.host_pitches) {
            Bytes::from_owner(Lent { bytes: bytes(0, volume(piece.size)), _loan: loan })
        } else {
            let rows = rows(piece.size, self.host_pitches).map(|start| bytes(start, piece.size[0]));
            rows.collect::<Vec<_>>().concat().into()
        };
        Action::Write(Write { to: place, size, data })
    }

    /// `None` if the data is not the piece's size.
    ///
    /// # Safety
    /// The piece is of this box.
    pub unsafe fn store(&self, piece: Piece, data: &[u8]) -> Option<()> {
        if data.len() != volume(piece.size) {
            return None;
        }
        let is_solid = is_solid(piece.size, self.host_pitches);
        let parts = data.chunks(if is_solid { usize::MAX } else { piece.size[0].max(1) });
        for (start, part) in rows(piece.size, self.host_pitches).zip(parts) {
            // SAFETY: the caller's promise; the part is one row, or a whole piece without gaps.
            unsafe { self.at(piece, start).copy_from_nonoverlapping(part.as_ptr(), part.len()) };
        }
        Some(())
    }

    fn at(&self, piece: Piece, offset: usize) -> *mut u8 {
        self.host.wrapping_add(piece.offset(self.host_pitches) + offset)
    }
}
