//! The addresses of the Parallella-16.

use crate::BadRange;

pub const FIRST_ROW: u32 = 32;
pub const FIRST_COLUMN: u32 = 8;
/// Cores in a row, and in a column.
pub const SIDE: u32 = 4;
pub const CORES: usize = (SIDE * SIDE) as usize;
pub const LOCAL_BYTES: u32 = 32 << 10;
pub const DRAM_START: u32 = 0x8e00_0000;
pub const DRAM_BYTES: u32 = 32 << 20;
/// Where a core's registers are among its addresses.
pub const REGISTERS_START: u32 = 0xf_0000;

const REGISTERS_BYTES: u32 = 0x800;
const CORE_SHIFT: u32 = 20;
const DRAM_BACKING: usize = CORES * LOCAL_BYTES as usize;
/// An instruction is fetched as four bytes, even from the last two of a memory.
pub(crate) const BACKING_BYTES: usize = DRAM_BACKING + DRAM_BYTES as usize + 2;

pub(crate) enum Place {
    /// An index into the chip's memory.
    Memory(usize),
    /// `number` counts words from [`REGISTERS_START`].
    Register { core: usize, number: usize },
}

/// The mesh's name for a core. Cores are counted row by row.
pub const fn core_id(core: usize) -> u32 {
    (FIRST_ROW + core as u32 / SIDE) * 64 + FIRST_COLUMN + core as u32 % SIDE
}

/// The address by which anyone can reach a core's `local` address.
pub const fn global(core: usize, local: u32) -> u32 {
    core_id(core) << CORE_SHIFT | local
}

/// Where `address` leads when the core `from` uses it.
#[inline(always)]
pub(crate) fn locate(address: u32, from: usize) -> Option<Place> {
    if address < LOCAL_BYTES {
        Some(Place::Memory(from * LOCAL_BYTES as usize + address as usize))
    } else if address.wrapping_sub(DRAM_START) < DRAM_BYTES {
        Some(Place::Memory(DRAM_BACKING + (address - DRAM_START) as usize))
    } else {
        std::hint::cold_path();
        through_mesh(address, from)
    }
}

/// Where the host's transfer leads. It stays in one memory, or covers whole registers.
pub(crate) fn range(address: u32, bytes: usize) -> Result<Place, BadRange> {
    let find = || {
        let span = u32::try_from(bytes.saturating_sub(1)).ok()?;
        let last = address.checked_add(span).filter(|_| address >> CORE_SHIFT != 0)?;
        let place = locate(address, 0)?;
        let is_whole = match (&place, locate(last, 0)?) {
            (Place::Memory(first), Place::Memory(last)) => {
                last.checked_sub(*first) == Some(span as usize)
            }
            (Place::Register { .. }, Place::Register { .. }) => {
                span < REGISTERS_BYTES && address.is_multiple_of(4) && bytes.is_multiple_of(4)
            }
            _ => false,
        };
        is_whole.then_some(place)
    };
    find().ok_or(BadRange { address, bytes })
}

#[inline(always)]
fn through_mesh(address: u32, from: usize) -> Option<Place> {
    let (id, local) = (address >> CORE_SHIFT, address % (1 << CORE_SHIFT));
    let (row, column) = ((id / 64).wrapping_sub(FIRST_ROW), (id % 64).wrapping_sub(FIRST_COLUMN));
    let core = match id {
        0 => from,
        _ if row < SIDE && column < SIDE => (row * SIDE + column) as usize,
        _ => return None,
    };
    if local < LOCAL_BYTES {
        return Some(Place::Memory(core * LOCAL_BYTES as usize + local as usize));
    }
    let offset = local.wrapping_sub(REGISTERS_START);
    (offset < REGISTERS_BYTES).then_some(Place::Register { core, number: offset as usize / 4 })
}
