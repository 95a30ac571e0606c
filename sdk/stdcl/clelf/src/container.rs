//! Object files around a bundle: ELF and COFF, and the programs and libraries linked from them.

use crate::{Bundle, FORMAT, NOTE_OWNER, NOTE_TYPE, SECTION};
use coprthr_abi::envelope::FormatError;
use coprthr_abi::target::{Arch, System, Target};
use object::write::{self, Relocation, SectionId, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, FileKind, Object as _, ObjectSection as _,
    RelocationEncoding, RelocationFlags, RelocationKind, SectionFlags, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope, elf,
};
use std::collections::BTreeMap;
use std::fmt;

/// `clexec` refers to a kernel by this prefix and its name.
pub const SYMBOL_PREFIX: &str = "_CLkv8";

const NOTE_SECTION: &str = ".note.coprthr";

/// The note reaches its bundle by a signed 32-bit distance.
const MAX_BUNDLE_BYTES: usize = 1 << 30;

/// The kind of object file that a system's linker takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    arch: Arch,
    flavour: Flavour,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flavour {
    Elf,
    FreeBsdElf,
    Coff,
}

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum Error {
    #[error("not an ELF or COFF file; give an object made by clcc or clld")]
    Foreign,
    #[error("the file is damaged or cut short ({0}); build it again")]
    Damaged(String),
    #[error(transparent)]
    Kernels(#[from] FormatError),
    #[error("the kernels take more than 1 GiB; split them over several libraries")]
    TooLarge,
}

/// The kernels of a file.
#[derive(Debug, PartialEq)]
pub struct Contents {
    pub machine: Machine,
    pub bundle: Bundle,
}

impl Machine {
    pub fn host() -> Self {
        Target::host().into()
    }
}

impl From<Target> for Machine {
    fn from(target: Target) -> Self {
        let flavour = match target.system {
            System::Linux | System::Android => Flavour::Elf,
            System::FreeBsd => Flavour::FreeBsdElf,
            System::Windows => Flavour::Coff,
        };
        Self { arch: target.arch, flavour }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flavour = ["ELF", "FreeBSD ELF", "COFF"][self.flavour as usize];
        write!(out, "{} {flavour}", crate::cpu_tag(self.arch))
    }
}

const ARCHITECTURES: [(Arch, Architecture); 4] = [
    (Arch::X86_64, Architecture::X86_64),
    (Arch::I686, Architecture::I386),
    (Arch::Aarch64, Architecture::Aarch64),
    (Arch::Armv7, Architecture::Arm),
];

/// Reads an object, program or shared library. `None` if it is sound but holds no kernels.
pub fn read(bytes: &[u8]) -> Result<Option<Contents>, Error> {
    let damaged = |error: object::Error| Error::Damaged(error.to_string());
    if FileKind::parse(bytes).is_err() && !bytes.starts_with(&elf::ELFMAG) {
        return Err(Error::Foreign);
    }
    let file = object::File::parse(bytes).map_err(damaged)?;
    let mut bundle = None;
    for section in file.sections() {
        // Reading every section notices a cut wherever it is.
        let (name, data) =
            (section.name_bytes().map_err(damaged)?, section.data().map_err(damaged)?);
        if name == SECTION.as_bytes() {
            bundle = Some(Bundle::from_section(data)?);
        } else if name == b".clprgtab" {
            return Err(Error::Damaged("it holds kernels in the format of COPRTHR 1.6".into()));
        }
    }
    let Some(bundle) = bundle else {
        return match file.section_by_name(NOTE_SECTION) {
            Some(_) => Err(Error::Damaged(format!("its {SECTION} section is gone"))),
            None => Ok(None),
        };
    };
    let (arch, _) = ARCHITECTURES
        .into_iter()
        .find(|(_, architecture)| *architecture == file.architecture())
        .ok_or_else(|| Error::Damaged("its architecture is not one that clcc writes".into()))?;
    let flavour = match file.flags() {
        FileFlags::Elf { os_abi: elf::ELFOSABI_FREEBSD, .. } => Flavour::FreeBsdElf,
        FileFlags::Elf { .. } => Flavour::Elf,
        _ => Flavour::Coff,
    };
    Ok(Some(Contents { machine: Machine { arch, flavour }, bundle }))
}

/// Makes a relocatable object. It has no code and needs no library, so it links anywhere.
pub fn write(machine: Machine, bundle: &Bundle) -> Result<Vec<u8>, Error> {
    write_with_symbol(machine, bundle, None)
}

/// A linker that is asked for the symbol takes the object out of a static library.
pub fn write_with_symbol(
    machine: Machine,
    bundle: &Bundle,
    symbol: Option<&str>,
) -> Result<Vec<u8>, Error> {
    let frame = FORMAT.encode(bundle);
    if frame.len() > MAX_BUNDLE_BYTES {
        return Err(Error::TooLarge);
    }
    let format =
        if machine.flavour == Flavour::Coff { BinaryFormat::Coff } else { BinaryFormat::Elf };
    let (_, architecture) =
        ARCHITECTURES.into_iter().find(|(arch, _)| *arch == machine.arch).expect("all are listed");
    let mut file = write::Object::new(format, architecture, Endianness::Little);
    let section = file.add_section(Vec::new(), SECTION.into(), SectionKind::ReadOnlyData);
    file.append_section_data(section, &frame, 1);
    add_bindings(&mut file, bundle);
    if let Some(name) = symbol {
        add_data(&mut file, name, &[0]);
    }
    if format == BinaryFormat::Elf {
        add_note(&mut file, section, frame.len() as u32);
        // Without this section, linkers make the stack executable.
        file.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
        file.flags = FileFlags::Elf {
            os_abi: if machine.flavour == Flavour::FreeBsdElf {
                elf::ELFOSABI_FREEBSD
            } else {
                elf::ELFOSABI_NONE
            },
            abi_version: 0,
            // With no float ABI named, the object suits hard-float Linux and soft-float Android.
            e_flags: if machine.arch == Arch::Armv7 {
                elf::EF_ARM_EABI_VER5
            } else {
                Default::default()
            },
        };
    }
    Ok(file.write().expect("these sections and relocations exist on every machine"))
}

fn add_bindings(file: &mut write::Object<'_>, bundle: &Bundle) {
    // Of two kernels with one name the later wins, as it does in clsym.
    let bindings: BTreeMap<_, _> = (bundle.programs.iter().filter(|program| program.strong))
        .flat_map(|program| {
            program.kernels.iter().map(|kernel| (kernel, program.binding(kernel) + "\0"))
        })
        .collect();
    for (kernel, binding) in bindings {
        add_data(file, &format!("{SYMBOL_PREFIX}{kernel}"), binding.as_bytes());
    }
}

fn add_data(file: &mut write::Object<'_>, name: &str, bytes: &[u8]) {
    let section = file.section_id(StandardSection::ReadOnlyData);
    let value = file.append_section_data(section, bytes, 16);
    file.add_symbol(Symbol {
        name: name.into(),
        value,
        size: bytes.len() as u64,
        kind: SymbolKind::Data,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Section(section),
        flags: SymbolFlags::None,
    });
}

fn add_note(file: &mut write::Object<'_>, bundle: SectionId, bundle_bytes: u32) {
    let header = [NOTE_OWNER.len() as u32, 8, NOTE_TYPE].map(u32::to_le_bytes).concat();
    let note = [&header[..], NOTE_OWNER, &[0; 4], &bundle_bytes.to_le_bytes()].concat();
    let section = file.add_section(Vec::new(), NOTE_SECTION.into(), SectionKind::Note);
    file.section_mut(section).flags =
        SectionFlags::Elf { sh_type: elf::SHT_NOTE, sh_flags: elf::SHF_ALLOC };
    file.append_section_data(section, &note, 4);
    let flags = match file.architecture() {
        Architecture::Arm => RelocationFlags::Elf { r_type: elf::R_ARM_REL32 },
        _ => RelocationFlags::Generic {
            kind: RelocationKind::Relative,
            encoding: RelocationEncoding::Generic,
            size: 32,
        },
    };
    let (offset, symbol) = ((header.len() + NOTE_OWNER.len()) as u64, file.section_symbol(bundle));
    file.add_relocation(section, Relocation { offset, symbol, addend: 0, flags })
        .expect("every machine has a 32-bit relative relocation");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Program;

    fn bundle() -> Bundle {
        let program = Program {
            name: "k.cl".into(),
            kernels: vec!["a_kernel_with_a_long_name".into()],
            strong: true,
            source: Some(b"kernel void k() {}".into()),
            ..Program::default()
        };
        Bundle { programs: vec![program] }
    }

    fn machines() -> impl Iterator<Item = Machine> {
        let linux = ARCHITECTURES.map(|(arch, _)| Machine { arch, flavour: Flavour::Elf });
        let others = [Flavour::FreeBsdElf, Flavour::Coff]
            .map(|flavour| Machine { arch: Arch::X86_64, flavour });
        linux.into_iter().chain(others)
    }

    #[test]
    fn every_machine_reads_what_it_wrote() {
        for machine in machines() {
            let bytes = write(machine, &bundle()).unwrap();
            assert_eq!(read(&bytes), Ok(Some(Contents { machine, bundle: bundle() })));
        }
    }

    #[test]
    fn a_cut_is_an_error_and_a_flipped_byte_never_changes_the_kernels() {
        for machine in machines() {
            let bytes = write(machine, &bundle()).unwrap();
            for at in 0..bytes.len() {
                assert!(read(&bytes[..at]).is_err(), "{machine} cut at {at} of {}", bytes.len());
                let mut flipped = bytes.clone();
                flipped[at] ^= 0x41;
                if let Ok(Some(contents)) = read(&flipped) {
                    assert_eq!(contents.bundle, bundle(), "{machine} flipped at {at}");
                }
            }
        }
    }
}
