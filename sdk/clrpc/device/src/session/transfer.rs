//! Moving the chunks of a box between the program's memory and messages.

use bytes::Bytes;
use coprthr_clrpc_protocol::boxes::{Piece, is_solid, rows, volume};
use coprthr_clrpc_protocol::v1::request::Action;
use coprthr_clrpc_protocol::v1::{Place, Read, Write};
use coprthr_runtime::HostAddress;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    ToServer,
    ToHost,
}

pub struct Transfer {
    pub direction: Direction,
    pub host: HostAddress,
    pub host_pitches: [usize; 2],
    pub place: Place,
    pub size: [usize; 3],
}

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
    /// From the first host address to the last.
    pub fn host_span(&self) -> Range<usize> {
        let [bytes, rows, slices] = self.size;
        let corner = [bytes, rows.saturating_sub(1), slices.saturating_sub(1)];
        let start = self.host.as_ptr().addr();
        start..start + Piece { corner, size: [0; 3] }.offset(self.host_pitches)
    }

    /// # Safety
    /// The host's side of the box is valid for as long as `loan` lives, which the request may keep.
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
    /// The host's side of the box is valid.
    pub unsafe fn store(&self, piece: Piece, data: &[u8]) -> Option<()> {
        let parts = data.chunks(if is_solid(piece.size, self.host_pitches) {
            usize::MAX
        } else {
            piece.size[0].max(1)
        });
        (data.len() == volume(piece.size)).then(|| {
            for (start, part) in rows(piece.size, self.host_pitches).zip(parts) {
                // SAFETY: the caller's promise; the part is one row, or a whole piece without gaps.
                unsafe {
                    self.at(piece, start).copy_from_nonoverlapping(part.as_ptr(), part.len())
                };
            }
        })
    }

    fn at(&self, piece: Piece, offset: usize) -> *mut u8 {
        self.host.as_ptr().wrapping_add(piece.offset(self.host_pitches) + offset)
    }
}
