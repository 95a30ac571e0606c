//! GDB's interface for generated code: a list of ELF files in memory, and a function that the
//! debugger stops at whenever the list changes.

use super::Symbol;
use coprthr_support::sync::lock;
use object::read::elf::FileHeader as Header;
use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};
use object::{Endianness, LittleEndian as LE, elf};
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Mutex;

#[cfg(target_pointer_width = "64")]
type NativeHeader = elf::FileHeader64<LE>;
#[cfg(target_pointer_width = "32")]
type NativeHeader = elf::FileHeader32<LE>;

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

static LIST_LOCK: Mutex<()> = Mutex::new(());

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    changed: *mut Entry,
    first: *mut Entry,
}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *const u8,
    file_bytes: u64,
}

// GDB's two names are weak, since a host with a compiler of its own has them too. We go by hidden
// names for the same places, and so never touch that host's list.
std::arch::global_asm!(
    ".pushsection .data.gdb_list, \"aw\"",
    ".balign 8",
    ".weak __jit_debug_descriptor",
    ".type __jit_debug_descriptor, %object",
    ".size __jit_debug_descriptor, 24",
    ".globl kernel_list_for_gdb",
    ".hidden kernel_list_for_gdb",
    "__jit_debug_descriptor:",
    "kernel_list_for_gdb:",
    ".long 1, 0, 0, 0, 0, 0",
    ".popsection",
    ".pushsection .text.gdb_list, \"ax\"",
    ".balign 4",
    ".weak __jit_debug_register_code",
    ".type __jit_debug_register_code, %function",
    ".globl kernel_list_has_changed",
    ".hidden kernel_list_has_changed",
    ".type kernel_list_has_changed, %function",
    "__jit_debug_register_code:",
    "kernel_list_has_changed:",
    #[cfg(target_arch = "arm")]
    "bx lr",
    #[cfg(not(target_arch = "arm"))]
    "ret",
    ".popsection",
);

unsafe extern "C" {
    static mut kernel_list_for_gdb: Descriptor;
    fn kernel_list_has_changed();
}

pub struct Registration {
    entry: *mut Entry,
    _file: Vec<u8>,
}

impl Registration {
    /// `object` is the one that the code was made from, if that has debug information.
    pub fn new(code: Range<u64>, symbols: &[Symbol], object: Option<&[u8]>) -> Option<Self> {
        let placed = object.and_then(|object| with_text_at(code.start, object));
        let file = placed.or_else(|| symbol_file(code, symbols).ok())?;
        let entry = Box::into_raw(Box::new(Entry {
            next: null_mut(),
            previous: null_mut(),
            file: file.as_ptr(),
            file_bytes: file.len() as u64,
        }));
        change(REGISTER, entry, |list| {
            // SAFETY: every entry of the list is live, and the lock is held.
            unsafe {
                (*entry).next = std::mem::replace(&mut list.first, entry);
                (*entry).next.as_mut().into_iter().for_each(|next| next.previous = entry);
            }
        });
        Some(Self { entry, _file: file })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        change(UNREGISTER, self.entry, |list| {
            // SAFETY: every entry of the list is live, and the lock is held.
            unsafe {
                let Entry { next, previous, .. } = *self.entry;
                *previous.as_mut().map_or(&mut list.first, |previous| &mut previous.next) = next;
                next.as_mut().into_iter().for_each(|next| next.previous = previous);
            }
        });
        // SAFETY: it came from a box, and has left the list.
        drop(unsafe { Box::from_raw(self.entry) });
    }
}

fn change(action: u32, entry: *mut Entry, relink: impl FnOnce(&mut Descriptor)) {
    let _lock = lock(&LIST_LOCK);
    let list = &raw mut kernel_list_for_gdb;
    // SAFETY: only a holder of the lock touches the list, and the function does nothing.
    unsafe {
        relink(&mut *list);
        ((*list).action, (*list).changed) = (action, entry);
        kernel_list_has_changed();
    }
}

/// The debugger applies the relocations itself.
fn with_text_at(address: u64, object: &[u8]) -> Option<Vec<u8>> {
    let mut file = object.to_vec();
    let header = NativeHeader::parse(&*file).ok()?;
    let (index, _) = header.sections(LE, &*file).ok()?.section_by_name(LE, b".text")?;
    let start = header.e_shoff(LE) as usize + index.0 * usize::from(header.e_shentsize(LE));
    let (text, _): (&mut <NativeHeader as Header>::SectionHeader, _) =
        object::pod::from_bytes_mut(file.get_mut(start..)?).ok()?;
    text.sh_addr.set(LE, address as _);
    Some(file)
}

/// An ELF file with the symbols, and a section that only says where the code is.
fn symbol_file(code: Range<u64>, symbols: &[Symbol]) -> object::write::Result<Vec<u8>> {
    let e_machine = match std::env::consts::ARCH {
        "x86_64" => elf::EM_X86_64,
        "x86" => elf::EM_386,
        "aarch64" => elf::EM_AARCH64,
        _ => elf::EM_ARM,
    };
    let (mut file, mut header) = (Vec::new(), Vec::new());
    let mut out = Writer::new_single_phase(Endianness::Little, usize::BITS == 64, &mut file);
    out.write_file_header(&FileHeader { e_type: elf::ET_EXEC, e_machine, ..Default::default() })?;
    let text = out.add_section_name(b".text");
    out.write_null_symbol();
    for symbol in symbols.iter().filter(|symbol| !symbol.name.contains('\0')) {
        let name = out.add_string(symbol.name.as_bytes());
        out.write_symbol(&Sym {
            section: Some(1),
            st_name: out.string_offset(Some(name)),
            st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC),
            st_other: Default::default(),
            st_shndx: Default::default(),
            st_value: symbol.address,
            st_size: symbol.bytes,
        });
    }
    out.write_strtab()?;
    out.write_shstrtab()?;
    out.write_null_section_header();
    out.write_section_header(&SectionHeader {
        sh_name: out.section_name_offset(Some(text)),
        sh_type: elf::SHT_NOBITS,
        sh_flags: elf::SHF_ALLOC | elf::SHF_EXECINSTR,
        sh_addr: code.start,
        sh_size: code.end - code.start,
        ..Default::default()
    });
    out.write_strtab_section_header();
    out.write_symtab_section_header(1);
    out.write_shstrtab_section_header();
    out.write_file_header_to(&mut header)?;
    drop(out);
    file[..header.len()].copy_from_slice(&header);
    Ok(file)
}
