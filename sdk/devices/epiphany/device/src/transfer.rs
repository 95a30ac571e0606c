//! Copies and fills, between shared memory and the host's.

use crate::link::Link;
use crate::memory::Block;
use coprthr_runtime::{BoxCopy, BoxFill, ErrorKind, Place, Result, runs};

/// Where a row of a box is.
pub enum Location {
    Host(*mut u8),
    Shared(u32),
}

impl Location {
    pub fn of(place: &Place, position: [usize; 3]) -> Result<Self> {
        if let Some((block, layout)) = place.in_memory::<Block>() {
            return Ok(Self::Shared(block.address() + layout.offset_of(position) as u32));
        }
        let address = place.host_memory().map(|all| all.address(place.layout.offset_of(position)));
        let foreign = || ErrorKind::InvalidValue.because("the buffer is another device's");
        address.map(Self::Host).ok_or_else(foreign)
    }
}

pub fn copy(link: &dyn Link, copy: &BoxCopy) -> Result<()> {
    let (from, to, size) = copy.parts();
    let mut row = vec![0; size[0]];
    for position in row_starts(size) {
        match Location::of(from, position)? {
            Location::Shared(address) => link.read(address, &mut row)?,
            // SAFETY: the operation's bounds were checked, and it holds its memory.
            Location::Host(address) => unsafe { address.copy_to(row.as_mut_ptr(), row.len()) },
        }
        // SAFETY: as above.
        unsafe { write(link, Location::of(to, position)?, &row) }?;
    }
    Ok(())
}

pub fn fill(link: &dyn Link, fill: &BoxFill) -> Result<()> {
    let (to, size, pattern) = fill.parts();
    let row = pattern.repeat(size[0] / pattern.len());
    row_starts(size).try_for_each(|position| {
        // SAFETY: as in `copy`.
        unsafe { write(link, Location::of(to, position)?, &row) }
    })
}

fn row_starts(size: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    runs(size, 0..size.iter().product()).map(|(position, _)| position)
}

/// # Safety
/// A location on the host has room for the bytes.
unsafe fn write(link: &dyn Link, to: Location, bytes: &[u8]) -> Result<()> {
    match to {
        Location::Shared(address) => link.write(address, bytes)?,
        // SAFETY: the caller's promise.
        Location::Host(address) => unsafe { address.copy_from(bytes.as_ptr(), bytes.len()) },
    }
    Ok(())
}
