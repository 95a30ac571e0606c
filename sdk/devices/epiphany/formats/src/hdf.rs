//! Hardware description files: lines of `KEY value`, with `//` comments.

use crate::{LOCAL_ADDRESSES, Malformed};

pub const MAX_BYTES: usize = 64 << 10;
/// The mesh has this many rows, and as many columns.
const MESH_SIDE: u32 = 64;
/// Each chip's name, the cores along its side, and its rated clock in MHz.
const CHIPS: [(&str, u32, u32); 2] = [("E16G301", 4, 600), ("E64G401", 8, 800)];

/// A board's first chip, and its first shared memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Board {
    pub chip: &'static str,
    pub first_row: u32,
    pub first_column: u32,
    /// Cores in a row, and in a column.
    pub side: u32,
    pub clock_mhz: u32,
    /// Where the cores see the shared memory.
    pub shared_start: u32,
    pub shared_bytes: u32,
}

impl Board {
    pub const PARALLELLA_16: Self = Self {
        chip: "E16G301",
        first_row: 32,
        first_column: 8,
        side: 4,
        clock_mhz: 600,
        shared_start: 0x8e00_0000,
        shared_bytes: 32 << 20,
    };

    pub fn parse(file: &[u8]) -> Result<Self, Malformed> {
        if file.len() > MAX_BYTES {
            return Err(Malformed::new(format!("an HDF has at most {MAX_BYTES} bytes")));
        }
        let text = String::from_utf8_lossy(file);
        let lines = Lines(text.trim_start_matches('\u{feff}'));
        let (line, name) = lines.value("CHIP")?;
        let &(chip, side, clock_mhz) =
            CHIPS.iter().find(|(known, ..)| *known == name).ok_or_else(|| {
                Malformed::on_line(line, format!("the chip {name:?} is not E16G301 or E64G401"))
            })?;
        let place = |key| lines.number(key, 10, 0..=MESH_SIDE - side);
        let shared_start = lines.number("EMEM_EPI_BASE", 16, LOCAL_ADDRESSES..=u32::MAX)?;
        let board = Self {
            chip,
            first_row: place("CHIP_ROW")?,
            first_column: place("CHIP_COL")?,
            side,
            clock_mhz,
            shared_start,
            shared_bytes: lines.number("EMEM_SIZE", 16, 1..=u32::MAX - shared_start)?,
        };
        let shared = shared_start >> 20..=(shared_start + board.shared_bytes - 1) >> 20;
        match (0..board.cores()).map(|core| board.core_id(core)).find(|id| shared.contains(id)) {
            Some(id) => Err(Malformed::new(format!("the shared memory overlaps core {id:#x}"))),
            None if board.core_id(0) == 0 => {
                Err(Malformed::new("no core can be at row 0, column 0"))
            }
            None => Ok(board),
        }
    }

    pub fn cores(&self) -> usize {
        (self.side * self.side) as usize
    }

    /// The mesh's name for a core. Cores are counted row by row.
    pub fn core_id(&self, core: usize) -> u32 {
        let (row, column) = (core as u32 / self.side, core as u32 % self.side);
        (self.first_row + row) * MESH_SIDE + self.first_column + column
    }

    /// What `address` means to a core, as anyone else must say it.
    pub fn global(&self, core: usize, address: u32) -> u32 {
        if address < LOCAL_ADDRESSES { self.core_id(core) << 20 | address } else { address }
    }
}

struct Lines<'a>(&'a str);

impl Lines<'_> {
    /// The first line with this key, and its value.
    fn value(&self, key: &str) -> Result<(usize, &str), Malformed> {
        for (index, line) in self.0.lines().enumerate() {
            let mut words = line.split("//").next().unwrap_or_default().split_whitespace();
            if words.next() == Some(key) {
                let value = words.next().filter(|_| words.next().is_none());
                let value = value.map(|value| (index, value));
                return value
                    .ok_or_else(|| Malformed::on_line(index, format!("{key} takes one value")));
            }
        }
        Err(Malformed::new(format!(
            "no line starts with {key}; an HDF is ASCII text, with a key and its value on each line"
        )))
    }

    fn number(
        &self,
        key: &str,
        radix: u32,
        allowed: std::ops::RangeInclusive<u32>,
    ) -> Result<u32, Malformed> {
        let (line, text) = self.value(key)?;
        let bare = text.strip_prefix("0x").or(text.strip_prefix("0X")).filter(|_| radix == 16);
        let number = u32::from_str_radix(bare.unwrap_or(text), radix).ok();
        number.filter(|number| allowed.contains(number)).ok_or_else(|| {
            let (least, most) = allowed.into_inner();
            let range = match radix {
                16 => format!("a hexadecimal number from {least:#x} to {most:#x}"),
                _ => format!("a decimal number from {least} to {most}"),
            };
            Malformed::on_line(line, format!("{key} is {text:?}, and must be {range}"))
        })
    }
}
