//! Copies and fills, between shared memory and the host's.

use crate::link::Link;
use crate::memory::Block;
use coprthr_runtime::{Base, Buffer, ErrorKind, HostAddress, Place, Result};
use std::any::Any;

/// Where some bytes are.
#[derive(Clone, Copy)]
pub enum Location {
    Host(HostAddress),
    Shared(u32),
}

impl Location {
    pub fn of(buffer: &Buffer) -> Result<Self> {
        let block = (&**buffer.memory() as &dyn Any).downcast_ref::<Block>();
        let shared = block.map(|block| Self::Shared(block.address() + buffer.offset() as u32));
        let location = shared.or(buffer.host_address().map(Self::Host));
        location.ok_or_else(|| ErrorKind::InvalidValue.because("the buffer is another device's"))
    }
}

pub fn copy(link: &dyn Link, from: &Place, to: &Place, size: [usize; 3]) -> Result<()> {
    let (source, destination, mut row) = (start(from)?, start(to)?, vec![0; size[0]]);
    for (from, to) in row_offsets(from, size).zip(row_offsets(to, size)) {
        read(link, source, from, &mut row)?;
        write(link, destination, to, &row)?;
    }
    Ok(())
}

pub fn fill(link: &dyn Link, to: &Place, size: [usize; 3], pattern: &[u8]) -> Result<()> {
    let (destination, row) = (start(to)?, pattern.repeat(size[0] / pattern.len()));
    row_offsets(to, size).try_for_each(|offset| write(link, destination, offset, &row))
}

fn start(place: &Place) -> Result<Location> {
    match &place.base {
        Base::Buffer(buffer) => Location::of(buffer),
        Base::Host(address) => Ok(Location::Host(*address)),
    }
}

fn row_offsets(place: &Place, [bytes, rows, slices]: [usize; 3]) -> impl Iterator<Item = usize> {
    let rows = if bytes == 0 { 0 } else { rows };
    (0..slices).flat_map(move |slice| {
        (0..rows).map(move |row| place.offset + slice * place.slice_pitch + row * place.row_pitch)
    })
}

fn read(link: &dyn Link, start: Location, offset: usize, bytes: &mut [u8]) -> Result<()> {
    match start {
        Location::Shared(address) => link.read(address + offset as u32, bytes)?,
        // SAFETY: the operation's bounds were checked, and it holds its buffers.
        Location::Host(address) => unsafe {
            address.as_ptr().add(offset).copy_to(bytes.as_mut_ptr(), bytes.len());
        },
    }
    Ok(())
}

fn write(link: &dyn Link, start: Location, offset: usize, bytes: &[u8]) -> Result<()> {
    match start {
        Location::Shared(address) => link.write(address + offset as u32, bytes)?,
        // SAFETY: as in `read`.
        Location::Host(address) => unsafe {
            address.as_ptr().add(offset).copy_from(bytes.as_ptr(), bytes.len());
        },
    }
    Ok(())
}
