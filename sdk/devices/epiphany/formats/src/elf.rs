//! Epiphany executables: reading what the linker made, and writing what e-hal loads.

use crate::{LOCAL_ADDRESSES, MAX_PROGRAM_BYTES, Malformed, Segment};
use object::elf::{FileHeader32, PT_LOAD};
use object::read::elf::{ElfFile32, FileHeader, ProgramHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
};
use serde::{Deserialize, Serialize};

const MACHINE: u16 = 0x1223;
const EXECUTABLE: u16 = 2;
const RELOCATION_WORD: u32 = 3;
const RELOCATION_HIGH: u32 = 9;

const HEADER_BYTES: u32 = size_of::<FileHeader32<LittleEndian>>() as u32;
const SEGMENT_HEADER_BYTES: u32 = 32;
const SECTION_HEADER_BYTES: u32 = 40;
/// The loaders of 2016 warn of a program without these sections, and fill them.
const LOADER_SECTIONS: [(&str, u32, u32); 3] =
    [("workgroup_cfg", 0x28, 0x28), ("ext_mem_cfg", 0x50, 8), ("loader_cfg", 0x58, 0x10)];

pub struct Executable<'a>(ElfFile32<'a, LittleEndian>);

/// The address of something that holds an address outside the core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reference {
    Word(u32),
    /// A `movt` instruction, with the upper half.
    UpperHalf(u32),
}

impl<'a> Executable<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self, Malformed> {
        let elf = ElfFile32::parse(file).map_err(|error| {
            Malformed::new(format!("this is not a whole 32-bit little-endian ELF file: {error}"))
        })?;
        let header: &FileHeader32<LittleEndian> = elf.elf_header();
        match (header.e_machine(LittleEndian).0, header.e_type(LittleEndian).0) {
            (MACHINE, EXECUTABLE) => Ok(Self(elf)),
            (MACHINE, _) => Err(Malformed::new("the ELF file has not been linked")),
            (other, _) => Err(Malformed::new(format!(
                "the ELF file is for machine {other:#x}, and Epiphany is {MACHINE:#x}"
            ))),
        }
    }

    /// What is to be loaded, with the zeros that the file leaves out.
    pub fn segments(&self) -> Result<Vec<Segment>, Malformed> {
        let (mut segments, mut room) = (Vec::new(), MAX_PROGRAM_BYTES);
        for header in self.0.elf_program_headers() {
            let (address, size) = (header.p_vaddr(LittleEndian), header.p_memsz(LittleEndian));
            if header.p_type(LittleEndian) != PT_LOAD || size == 0 {
                continue;
            }
            room = room.checked_sub(size as usize).ok_or_else(|| {
                Malformed::new(format!("the program has more than {MAX_PROGRAM_BYTES} bytes"))
            })?;
            let data = header.data(LittleEndian, self.0.data()).ok();
            let fits = |data: &&[u8]| data.len() <= size as usize && size - 1 <= !address;
            let data = data.filter(fits).ok_or_else(|| {
                Malformed::new(format!("the segment at {address:#x} has impossible bounds"))
            })?;
            let mut bytes = data.to_vec();
            bytes.resize(size as usize, 0);
            segments.push(Segment { address, bytes });
        }
        Ok(segments)
    }

    /// The address of a C name. Compilers up to eSDK 2015.1, and GCC itself, put `_` before it.
    pub fn address_of(&self, name: &str) -> Option<u32> {
        let has_name = |found: &str| found == name || found.strip_prefix('_') == Some(name);
        let mut defined = self.0.symbols().filter(|symbol| !symbol.is_undefined());
        defined.find(|symbol| symbol.name().is_ok_and(has_name)).map(|found| found.address() as u32)
    }

    /// What must change if the parts outside the core move by a multiple of 64 KB. The linker
    /// keeps this only when given `--emit-relocs`.
    pub fn outward_references(&self) -> Vec<Reference> {
        let is_outside = |target| match target {
            RelocationTarget::Symbol(index) => self.0.symbol_by_index(index).is_ok_and(|symbol| {
                symbol.section_index().is_some() && symbol.address() >= LOCAL_ADDRESSES.into()
            }),
            _ => false,
        };
        let relocations = self.0.sections().flat_map(|section| section.relocations());
        let outward = relocations.filter(|(_, relocation)| is_outside(relocation.target()));
        outward
            .filter_map(|(address, relocation)| match relocation.flags() {
                RelocationFlags::Elf { r_type } => match r_type.0 {
                    RELOCATION_WORD => Some(Reference::Word(address as u32)),
                    RELOCATION_HIGH => Some(Reference::UpperHalf(address as u32)),
                    _ => None,
                },
                _ => None,
            })
            .collect()
    }
}

impl Reference {
    /// Adds a multiple of 64 KB to the address that is held. `None` if no segment has the place.
    pub fn add(self, distance: u32, segments: &mut [Segment]) -> Option<()> {
        let (Self::Word(address) | Self::UpperHalf(address)) = self;
        let place: &mut [u8; 4] = segments.iter_mut().find_map(|segment| {
            let offset = address.checked_sub(segment.address)? as usize;
            segment.bytes.get_mut(offset..)?.first_chunk_mut()
        })?;
        let word = u32::from_le_bytes(*place);
        let moved = match self {
            Self::Word(_) => word.wrapping_add(distance),
            Self::UpperHalf(_) => {
                let half = (word >> 5 & 0xff | word >> 12 & 0xff00) + (distance >> 16);
                word & !0x0ff0_1fe0 | (half & 0xff) << 5 | (half & 0xff00) << 12
            }
        };
        *place = moved.to_le_bytes();
        Some(())
    }
}

/// An executable that starts at address 0.
pub fn write(segments: &[Segment]) -> Vec<u8> {
    const READ_WRITE_EXECUTE: u32 = 7;
    const STRING_TABLE: u32 = 3;
    const NO_BITS: u32 = 8;
    let words = |words: &[u32]| -> Vec<u8> { words.iter().flat_map(|w| w.to_le_bytes()).collect() };
    let (segment_count, section_count) = (segments.len() as u32, LOADER_SECTIONS.len() as u32 + 2);
    let sections_at = HEADER_BYTES + segment_count * SEGMENT_HEADER_BYTES;
    let data_at = (sections_at + section_count * SECTION_HEADER_BYTES).next_multiple_of(8);

    let mut file = b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    file.extend([EXECUTABLE, MACHINE].iter().flat_map(|half| half.to_le_bytes()));
    file.extend(words(&[1, 0, HEADER_BYTES, sections_at, 0]));
    let counts =
        [HEADER_BYTES, SEGMENT_HEADER_BYTES, segment_count, SECTION_HEADER_BYTES, section_count];
    file.extend(
        counts.iter().chain([&(section_count - 1)]).flat_map(|&n| (n as u16).to_le_bytes()),
    );

    let mut data = Vec::new();
    for Segment { address, bytes } in segments {
        let (at, size) = (data_at + data.len() as u32, bytes.len() as u32);
        file.extend(words(&[PT_LOAD.0, at, *address, *address, size, size, READ_WRITE_EXECUTE, 1]));
        data.extend(bytes);
        data.resize(data.len().next_multiple_of(8), 0);
    }
    let (names_at, mut names) = (data_at + data.len() as u32, String::from("\0.shstrtab\0"));
    file.extend(words(&[0; 10]));
    for (name, address, size) in LOADER_SECTIONS {
        file.extend(words(&[names.len() as u32, NO_BITS, 0, address, 0, size, 0, 0, 1, 0]));
        names.extend([name, "\0"]);
    }
    file.extend(words(&[1, STRING_TABLE, 0, 0, names_at, names.len() as u32, 0, 0, 1, 0]));
    file.resize(data_at as usize, 0);
    [file, data, names.into_bytes()].concat()
}
