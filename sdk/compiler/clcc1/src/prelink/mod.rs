//! Turns the code generator's object file into a kernel image, so that loading needs no linker.

mod relocations;

use crate::emit::entry_name;
use coprthr_abi::binary::{Fixup, ImageKernel, Import, KernelImage, Provider};
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::target::{Arch, Target};
use coprthr_ir::program::Symbol;
use object::{
    Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex,
    SectionKind, SymbolIndex,
};
use relocations::{Effect, Site};
use std::collections::HashMap;

/// A defect of the object or of this linker; nothing that a user or a caller can act on.
type Fault = Box<dyn std::error::Error + Send + Sync>;

/// A stub is a jump through the address that follows it, which also serves as a GOT entry.
const STUB_BYTES: usize = 16;
const STUB_ADDRESS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Segment {
    Code,
    Data,
}

struct Linker<'a> {
    file: object::File<'a>,
    image: KernelImage,
    sections: HashMap<SectionIndex, usize>,
    stubs: HashMap<SymbolIndex, usize>,
    imports: HashMap<SymbolIndex, u32>,
}

pub fn image(
    object: &[u8],
    target: Target,
    kernels: Vec<KernelInfo>,
    symbols: &[&Symbol],
) -> Result<KernelImage, Fault> {
    let image = KernelImage {
        target,
        code: vec![],
        data: vec![],
        data_bytes: 0,
        fixups: vec![],
        imports: vec![],
        kernels: vec![],
    };
    let mut linker = Linker {
        file: object::File::parse(object)?,
        image,
        sections: HashMap::new(),
        stubs: HashMap::new(),
        imports: HashMap::new(),
    };
    linker.place_sections(Segment::Code)?;
    linker.make_stubs(symbols)?;
    if linker.file.has_debug_symbols() {
        coprthr_abi::debug::append(&mut linker.image.code, object);
    }
    linker.place_sections(Segment::Data)?;
    linker.relocate()?;
    for (number, info) in kernels.into_iter().enumerate() {
        let symbol =
            linker.file.symbol_by_name(&entry_name(number)).ok_or("an entry point is missing")?;
        let kernel = ImageKernel {
            info,
            entry: linker.address(symbol.index())?.try_into()?,
            code_bytes: symbol.size().try_into()?,
        };
        linker.image.kernels.push(kernel);
    }
    let mut image = linker.image;
    image.data_bytes = image.data.len().try_into()?;
    // The loader supplies the zeros at the end, but not where it applies a fix-up.
    let end_in_data =
        |fixup: &Fixup| (fixup.offset as usize + 8).saturating_sub(image.data_offset());
    let patched = image.fixups.iter().map(end_in_data).max().unwrap_or(0);
    let filled = image.data.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    image.data.truncate(filled.max(patched));
    Ok(image)
}

impl Linker<'_> {
    fn place_sections(&mut self, which: Segment) -> object::Result<()> {
        let (start, segment) = match which {
            Segment::Code => (0, &mut self.image.code),
            Segment::Data => (self.image.data_offset(), &mut self.image.data),
        };
        for section in self.file.sections() {
            let wanted = match section.kind() {
                SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => {
                    which == Segment::Code && section.name()? != ".eh_frame"
                }
                SectionKind::Data | SectionKind::UninitializedData => which == Segment::Data,
                _ => false,
            };
            if wanted {
                let offset = segment.len().next_multiple_of(section.align().max(1) as usize);
                segment.resize(offset, 0);
                segment.extend(section.data()?);
                // The loader aligns an image to no more than the size of its segments.
                segment.resize((offset + section.size() as usize).max(section.align() as usize), 0);
                self.sections.insert(section.index(), start + offset);
            }
        }
        Ok(())
    }

    /// One for each undefined symbol that placed code uses; all that we define is reached directly.
    fn make_stubs(&mut self, symbols: &[&Symbol]) -> object::Result<()> {
        let is_loaded = |section: &object::Section<'_, '_>| {
            self.sections.contains_key(&section.index()) || section.kind() == SectionKind::Data
        };
        let loaded = self.file.sections().filter(is_loaded);
        for (_, relocation) in loaded.flat_map(|section| Vec::from_iter(section.relocations())) {
            let RelocationTarget::Symbol(index) = relocation.target() else { continue };
            let symbol = self.file.symbol_by_index(index)?;
            if !symbol.is_undefined() || self.stubs.contains_key(&index) {
                continue;
            }
            let name = symbol.name()?;
            let is_host = symbols.iter().any(|known| matches!(known, Symbol::Import { name: known, provider: Provider::Host } if known == name));
            let provider = if is_host { Provider::Host } else { Provider::Runtime };
            let KernelImage { target, code, fixups, imports, .. } = &mut self.image;
            let (import, stub) = (imports.len() as u32, code.len().next_multiple_of(STUB_BYTES));
            let slot = (stub + STUB_ADDRESS) as u32;
            imports.push(Import { name: name.into(), provider });
            fixups.push(Fixup { offset: slot, import: Some(import) });
            if target.arch == Arch::I686 {
                fixups.push(Fixup { offset: stub as u32 + 2, import: None });
            }
            code.resize(stub, 0);
            code.extend(relocations::stub_code(target.arch, slot));
            code.resize(stub + STUB_BYTES, 0);
            self.stubs.insert(index, stub);
            self.imports.insert(index, import);
        }
        Ok(())
    }

    /// For an import, that of its stub.
    fn address(&self, index: SymbolIndex) -> Result<usize, Fault> {
        let defined = || {
            let symbol = self.file.symbol_by_index(index).ok()?;
            Some(self.sections.get(&symbol.section_index()?)? + symbol.address() as usize)
        };
        let address = self.stubs.get(&index).copied().or_else(defined);
        Ok(address.ok_or_else(|| format!("symbol {index} is in no loaded section"))?)
    }

    fn relocate(&mut self) -> Result<(), Fault> {
        let data_offset = self.image.data_offset();
        for section in self.file.sections() {
            let Some(&start) = self.sections.get(&section.index()) else { continue };
            for (offset, relocation) in section.relocations() {
                let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                    (relocation.target(), relocation.flags())
                else {
                    continue;
                };
                let (place, address) = (start + offset as usize, self.address(symbol)? as i64);
                let import = self.imports.get(&symbol).copied();
                let bytes = if place < data_offset {
                    &mut self.image.code[place..]
                } else {
                    &mut self.image.data[place - data_offset..]
                };
                let slot = import.map(|_| address + STUB_ADDRESS as i64);
                let site =
                    Site { bytes, place: place as i64, address, slot, addend: relocation.addend() };
                let effect = site.apply(self.image.target.arch, r_type).ok_or_else(|| {
                    format!("relocation {r_type:?} is unknown, or its target is out of reach")
                })?;
                if matches!(effect, Effect::NeedsFixup) {
                    self.image.fixups.push(Fixup { offset: place as u32, import });
                }
            }
        }
        Ok(())
    }
}
