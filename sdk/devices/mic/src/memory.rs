//! A card's memory, and copies between it, the host and other cards.

use crate::protocol::{PIECE_BYTES, Request};
use crate::session::Session;
use coprthr_runtime::{
    BoxCopy, BoxFill, BoxLayout, Buffer, ErrorKind, HostMemory, Memory, Place, Result, require,
    runs,
};
use std::ops::Range;
use std::sync::Arc;

pub struct CardMemory {
    session: Arc<Session>,
    address: u64,
}

/// A box of bytes, wherever it is. One on the host lies inside its memory: it is a side of a checked
/// operation, or a whole buffer.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    memory: Where<'a>,
    layout: BoxLayout,
    size: [usize; 3],
}

#[derive(Clone, Copy)]
enum Where<'a> {
    Host(&'a HostMemory),
    Card(&'a CardMemory),
}

pub fn copy(copy: &BoxCopy) -> Result<()> {
    let (from, to, size) = copy.parts();
    Region::of(to, size)?.copy_from(Region::of(from, size)?)
}

pub fn fill(fill: &BoxFill) -> Result<()> {
    let (to, size, pattern) = fill.parts();
    let to = Region::of(to, size)?;
    if let Where::Card(card) = to.memory {
        return card.ask(Request::Fill, to.layout, &to.size, pattern).map(drop);
    }
    to.pieces().try_for_each(|piece| {
        let start = piece.start;
        to.write(start, &Vec::from_iter(piece.map(|at| pattern[at % pattern.len()])))
    })
}

impl CardMemory {
    pub fn allocate(session: &Arc<Session>, bytes: usize) -> Result<Self> {
        let address = session.ask(Request::Allocate, &[bytes as u64], &[])?.value;
        require!(address != 0, OutOfMemory, "the card cannot allocate {bytes} bytes");
        Ok(Self { session: session.clone(), address })
    }

    pub fn region(&self, offset: usize, bytes: usize) -> Region<'_> {
        Region { memory: Where::Card(self), layout: BoxLayout::linear(offset), size: [bytes, 1, 1] }
    }

    /// For the requests whose words are a place in this memory, and then sizes.
    fn ask(
        &self,
        request: Request,
        at: BoxLayout,
        sizes: &[usize],
        data: &[u8],
    ) -> Result<Vec<u8>> {
        let words = self.place(at).into_iter().chain(sizes.iter().map(|&size| size as u64));
        Ok(self.session.ask(request, &Vec::from_iter(words), data)?.bytes)
    }

    fn place(&self, layout: BoxLayout) -> [u64; 3] {
        [self.address + layout.offset as u64, layout.row_pitch as u64, layout.slice_pitch as u64]
    }
}

impl Memory for CardMemory {
    fn device_address(&self) -> Option<u64> {
        Some(self.address)
    }
}

impl Drop for CardMemory {
    fn drop(&mut self) {
        self.session.tell(Request::Free, self.address);
    }
}

impl<'a> Region<'a> {
    pub fn whole(buffer: &'a Buffer) -> Result<Self> {
        if let Some(card) = buffer.memory_as::<CardMemory>() {
            return Ok(card.region(buffer.offset(), buffer.bytes()));
        }
        Self::on_host(buffer.host_memory(), BoxLayout::default(), [buffer.bytes(), 1, 1])
    }

    fn of(place: &'a Place, size: [usize; 3]) -> Result<Self> {
        match place.in_memory() {
            Some((card, layout)) => Ok(Self { memory: Where::Card(card), layout, size }),
            None => Self::on_host(place.host_memory(), place.layout, size),
        }
    }

    fn on_host(
        memory: Option<&'a HostMemory>,
        layout: BoxLayout,
        size: [usize; 3],
    ) -> Result<Self> {
        let foreign = || ErrorKind::InvalidValue.because("the buffer is another kind of device's");
        Ok(Self { memory: Where::Host(memory.ok_or_else(foreign)?), layout, size })
    }

    /// Its address, if it is on this card.
    pub fn address_on(self, session: &Arc<Session>) -> Option<u64> {
        let Where::Card(card) = self.memory else { return None };
        Arc::ptr_eq(&card.session, session).then(|| card.place(self.layout)[0])
    }

    pub fn copy_from(self, from: Region) -> Result<()> {
        assert_eq!(self.size, from.size);
        if let (Where::Card(card), Where::Card(source)) = (self.memory, from.memory)
            && Arc::ptr_eq(&card.session, &source.session)
        {
            let size = self.size.map(|extent| extent as u64);
            let words = [card.place(self.layout), size, source.place(from.layout)];
            return card.session.ask(Request::Copy, words.as_flattened(), &[]).map(drop);
        }
        self.pieces().try_for_each(|piece| self.write(piece.start, &from.read(piece)?))
    }

    /// Ranges of the box's bytes, counted along rows first.
    fn pieces(self) -> impl Iterator<Item = Range<usize>> {
        let all: usize = self.size.iter().product();
        (0..all).step_by(PIECE_BYTES).map(move |start| start..all.min(start + PIECE_BYTES))
    }

    fn read(self, piece: Range<usize>) -> Result<Vec<u8>> {
        match self.memory {
            Where::Host(memory) => {
                let mut bytes = Vec::with_capacity(piece.len());
                for (position, count) in runs(self.size, piece) {
                    let run = memory.address(self.layout.offset_of(position));
                    // SAFETY: the piece is one of the region's, which lies inside its memory.
                    bytes.extend_from_slice(unsafe { std::slice::from_raw_parts(run, count) });
                }
                Ok(bytes)
            }
            Where::Card(card) => {
                let sizes = [self.size[0], self.size[1], piece.start, piece.len()];
                let bytes = card.ask(Request::Read, self.layout, &sizes, &[])?;
                let is_whole = bytes.len() == piece.len();
                require!(is_whole, OutOfResources, "the card sent the wrong number of bytes");
                Ok(bytes)
            }
        }
    }

    fn write(self, first: usize, mut bytes: &[u8]) -> Result<()> {
        match self.memory {
            Where::Host(memory) => {
                for (position, count) in runs(self.size, first..first + bytes.len()) {
                    let run = memory.address(self.layout.offset_of(position));
                    let part = bytes.split_off(..count).expect("the runs add up to the bytes");
                    // SAFETY: as in `read`.
                    unsafe { run.copy_from_nonoverlapping(part.as_ptr(), count) };
                }
            }
            Where::Card(card) => {
                card.ask(Request::Write, self.layout, &[self.size[0], self.size[1], first], bytes)?;
            }
        }
        Ok(())
    }
}
