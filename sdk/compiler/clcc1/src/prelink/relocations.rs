//! The relocations that LLVM emits for each architecture, as its ELF supplement defines them.

use coprthr_abi::target::Arch;
use coprthr_ir::sign_extend;
use object::elf::*;

/// All addresses count from the start of the image.
pub struct Site<'a> {
    /// From the place to the end of its segment.
    pub bytes: &'a mut [u8],
    pub place: i64,
    pub address: i64,
    /// For an import, where the loader writes its address.
    pub slot: Option<i64>,
    /// 32-bit architectures keep this in the place instead.
    pub addend: i64,
}

pub enum Effect {
    Done,
    /// The loader must add the address of the image, or of the import.
    NeedsFixup,
}

/// Code that jumps through the address at `slot`, which is eight bytes after its start.
pub fn stub_code(arch: Arch, slot: u32) -> Vec<u8> {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
    match arch {
        Arch::X86_64 => vec![0xff, 0x25, 2, 0, 0, 0], // jmp *2(%rip)
        Arch::I686 => [&[0xff, 0x25][..], &slot.to_le_bytes()].concat(), // jmp *slot
        Arch::Aarch64 => words(&[0x5800_0050, 0xd61f_0200]), // ldr x16, .+8; br x16
        Arch::Armv7 => words(&[0xe59f_f000]),         // ldr pc, [pc]
    }
}

impl Site<'_> {
    pub fn apply(mut self, arch: Arch, kind: RelocationType) -> Option<Effect> {
        let word = u32::from_le_bytes(*self.bytes.first_chunk()?);
        let (target, place) = (self.address + self.addend, self.place);
        let stored = i64::from(word as i32);
        let page = |address: i64| (address >> 12) - (place >> 12);
        match (arch, kind) {
            (Arch::X86_64, R_X86_64_64) | (Arch::Aarch64, R_AARCH64_ABS64) => {
                self.absolute(8, self.addend)
            }
            (Arch::I686, R_386_32) | (Arch::Armv7, R_ARM_ABS32) => self.absolute(4, stored),
            (Arch::X86_64, R_X86_64_PC32 | R_X86_64_PLT32) | (Arch::Aarch64, R_AARCH64_PREL32) => {
                self.signed(0, 32, target - place)
            }
            (Arch::X86_64, R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX) => {
                self.signed(0, 32, self.slot? + self.addend - place)
            }
            (Arch::I686, R_386_PC32 | R_386_PLT32) | (Arch::Armv7, R_ARM_REL32) => {
                self.signed(0, 32, target + stored - place)
            }
            (Arch::Armv7, R_ARM_GOT_PREL) => self.signed(0, 32, self.slot? + stored - place),
            (Arch::Armv7, R_ARM_CALL | R_ARM_JUMP24) => {
                self.signed(0, 24, ((target - place) >> 2) + sign_extend(word.into(), 24))
            }
            (Arch::Aarch64, R_AARCH64_CALL26 | R_AARCH64_JUMP26) => {
                self.signed(0, 26, (target - place) >> 2)
            }
            (Arch::Aarch64, R_AARCH64_ADR_PREL_PG_HI21) => self.page(page(target)),
            (Arch::Aarch64, R_AARCH64_ADR_GOT_PAGE) => self.page(page(self.slot?)),
            (Arch::Aarch64, R_AARCH64_LD64_GOT_LO12_NC) => self.within_page(self.slot?, 3),
            (Arch::Aarch64, R_AARCH64_ADD_ABS_LO12_NC | R_AARCH64_LDST8_ABS_LO12_NC) => {
                self.within_page(target, 0)
            }
            (Arch::Aarch64, R_AARCH64_LDST16_ABS_LO12_NC) => self.within_page(target, 1),
            (Arch::Aarch64, R_AARCH64_LDST32_ABS_LO12_NC) => self.within_page(target, 2),
            (Arch::Aarch64, R_AARCH64_LDST64_ABS_LO12_NC) => self.within_page(target, 3),
            (Arch::Aarch64, R_AARCH64_LDST128_ABS_LO12_NC) => self.within_page(target, 4),
            _ => None,
        }
    }

    fn absolute(&mut self, bytes: usize, addend: i64) -> Option<Effect> {
        let value = if self.slot.is_some() { addend } else { self.address + addend };
        self.bytes.get_mut(..bytes)?.copy_from_slice(&value.to_le_bytes()[..bytes]);
        Some(Effect::NeedsFixup)
    }

    /// Writes the low `width` bits of `value` at bit `start` of the word.
    fn field(&mut self, start: u32, width: u32, value: i64) -> Option<Effect> {
        let (word, mask) = (self.bytes.first_chunk_mut()?, u32::MAX >> (32 - width) << start);
        *word = (u32::from_le_bytes(*word) & !mask | (value as u32) << start & mask).to_le_bytes();
        Some(Effect::Done)
    }

    fn signed(&mut self, start: u32, width: u32, value: i64) -> Option<Effect> {
        let fits = sign_extend(value as u64, width) == value;
        if fits { self.field(start, width, value) } else { None }
    }

    fn page(&mut self, pages: i64) -> Option<Effect> {
        self.field(29, 2, pages)?;
        self.signed(5, 19, pages >> 2)
    }

    fn within_page(&mut self, address: i64, scale: u32) -> Option<Effect> {
        self.field(10, 12, (address & 0xfff) >> scale)
    }
}
