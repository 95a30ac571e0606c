//! A card's memory, and copies between it, the host and other cards.

use crate::protocol::{PIECE_BYTES, Request};
use crate::session::Session;
use coprthr_runtime::{Base, ErrorKind, HostAddress, Memory, Place, Result, require};
use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

pub struct CardMemory {
    session: Arc<Session>,
    address: u64,
}

/// A box of bytes, wherever it is.
#[derive(Clone, Copy)]
pub struct Location<'a> {
    start: Start<'a>,
    row_pitch: usize,
    slice_pitch: usize,
}

#[derive(Clone, Copy)]
enum Start<'a> {
    Host(HostAddress),
    Card(&'a Arc<Session>, u64),
}

impl CardMemory {
    pub fn allocate(session: &Arc<Session>, bytes: usize) -> Result<Self> {
        let address = session.ask(Request::Allocate, &[bytes as u64], &[])?.value;
        require!(address != 0, OutOfMemory, "the card cannot allocate {bytes} bytes");
        Ok(Self { session: session.clone(), address })
    }

    pub fn location(&self, offset: usize) -> Location<'_> {
        Location {
            start: Start::Card(&self.session, self.address + offset as u64),
            row_pitch: 0,
            slice_pitch: 0,
        }
    }
}

impl Memory for CardMemory {
    fn host_address(&self) -> Option<HostAddress> {
        None
    }

    fn device_address(&self) -> Option<u64> {
        Some(self.address)
    }
}

impl Drop for CardMemory {
    fn drop(&mut self) {
        self.session.tell(Request::Free, self.address);
    }
}

impl<'a> Location<'a> {
    pub fn of(place: &'a Place) -> Result<Self> {
        let start = match (place.host_address(), &place.base) {
            (Some(address), _) => Start::Host(address),
            (None, Base::Buffer(buffer))
                if let Some(memory) =
                    (&**buffer.memory() as &dyn Any).downcast_ref::<CardMemory>() =>
            {
                memory.location(buffer.offset() + place.offset).start
            }
            _ => {
                return Err(
                    ErrorKind::InvalidValue.because("the buffer is another kind of device's")
                );
            }
        };
        Ok(Self { start, row_pitch: place.row_pitch, slice_pitch: place.slice_pitch })
    }

    /// Its address, if it is on this card.
    pub fn address_on(self, card: &Arc<Session>) -> Option<u64> {
        match self.start {
            Start::Card(session, address) if Arc::ptr_eq(session, card) => Some(address),
            _ => None,
        }
    }

    pub fn copy_from(self, from: Location, size: [usize; 3]) -> Result<()> {
        if let Start::Card(session, to) = self.start
            && let Some(address) = from.address_on(session)
        {
            let words = [self.words(to), size.map(|extent| extent as u64), from.words(address)];
            return session.ask(Request::Copy, words.as_flattened(), &[]).map(drop);
        }
        pieces(size).try_for_each(|piece| self.write(size, piece.start, &from.read(size, piece)?))
    }

    pub fn fill(self, size: [usize; 3], pattern: &[u8]) -> Result<()> {
        if let Start::Card(session, to) = self.start {
            let words = [self.words(to), size.map(|extent| extent as u64)];
            return session.ask(Request::Fill, words.as_flattened(), pattern).map(drop);
        }
        pieces(size).try_for_each(|piece| {
            self.write(
                size,
                piece.start,
                &Vec::from_iter(piece.map(|at| pattern[at % pattern.len()])),
            )
        })
    }

    fn read(self, size: [usize; 3], piece: Range<usize>) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(piece.len());
        match self.start {
            Start::Host(start) => self.host_runs(start, size, piece).for_each(|(run, count)| {
                // SAFETY: the operation's bounds were checked, and it holds its buffers.
                bytes.extend_from_slice(unsafe { std::slice::from_raw_parts(run, count) });
            }),
            Start::Card(session, address) => {
                let rest = [size[0], size[1], piece.start, piece.len()].map(|word| word as u64);
                bytes = session
                    .ask(Request::Read, &[&self.words(address)[..], &rest].concat(), &[])?
                    .bytes;
                require!(
                    bytes.len() == piece.len(),
                    OutOfResources,
                    "the card sent the wrong number of bytes"
                );
            }
        }
        Ok(bytes)
    }

    fn write(self, size: [usize; 3], first: usize, mut bytes: &[u8]) -> Result<()> {
        match self.start {
            Start::Host(start) => {
                for (run, count) in self.host_runs(start, size, first..first + bytes.len()) {
                    let part = bytes.split_off(..count).expect("the runs add up to the bytes");
                    // SAFETY: as in `read`.
                    unsafe { run.copy_from_nonoverlapping(part.as_ptr(), count) };
                }
            }
            Start::Card(session, address) => {
                let words =
                    [self.words(address), [size[0], size[1], first].map(|word| word as u64)];
                session.ask(Request::Write, words.as_flattened(), bytes)?;
            }
        }
        Ok(())
    }

    /// Where each row's share of a range of the box's bytes is, and how long.
    fn host_runs(
        self,
        start: HostAddress,
        [width, rows, _]: [usize; 3],
        mut left: Range<usize>,
    ) -> impl Iterator<Item = (*mut u8, usize)> {
        std::iter::from_fn(move || {
            (!left.is_empty()).then(|| {
                let (row, column) = (left.start / width, left.start % width);
                let count = left.len().min(width - column);
                left.start += count;
                let offset = column + row % rows * self.row_pitch + row / rows * self.slice_pitch;
                (start.as_ptr().wrapping_add(offset), count)
            })
        })
    }

    fn words(self, address: u64) -> [u64; 3] {
        [address, self.row_pitch as u64, self.slice_pitch as u64]
    }
}

/// Ranges of the box's bytes, counted along rows first.
fn pieces(size: [usize; 3]) -> impl Iterator<Item = Range<usize>> {
    let all: usize = size.iter().product();
    (0..all).step_by(PIECE_BYTES).map(move |start| start..all.min(start + PIECE_BYTES))
}
