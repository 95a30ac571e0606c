//! e-hal's C interface over the simulator, for testing the link to a board.
//!
//! A file `release` beside the HDF names the eSDK to behave as. The library is stricter than the
//! real one: a call out of order, a range out of bounds, or a transfer that would fault on Arm's
//! uncached mappings fails. The cores run whenever the host reads.

#![expect(clippy::missing_safety_doc, reason = "the contracts are e-hal's")]

use coprthr_epiphany_formats::elf::Executable;
use coprthr_epiphany_formats::hdf::Board;
use coprthr_epiphany_formats::srec;
use coprthr_epiphany_sim::{Chip, map};
use std::ffi::{CStr, c_char, c_int, c_long, c_uint};
use std::path::Path;
use std::sync::Mutex;

const ROUNDS_PER_READ: usize = 4;
const GROUP: u32 = 1;
const MEMORY: u32 = 2;

static SYSTEM: Mutex<Option<System>> = Mutex::new(None);

struct System {
    chip: Chip,
    release: String,
    has_been_reset: bool,
}

/// Stands for both `e_epiphany_t` and `e_mem_t`, which also start with their kind.
#[repr(C)]
pub struct Handle {
    kind: u32,
    /// The offset in shared memory, and the size.
    window: [u32; 2],
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn e_init(hdf: *const c_char) -> c_int {
    let init = || {
        // SAFETY: it is a path.
        let hdf = unsafe { path(hdf)? };
        (Board::parse(&std::fs::read(hdf).ok()?).ok()? == Board::PARALLELLA_16).then_some(())?;
        let release = std::fs::read_to_string(hdf.with_file_name("release")).ok()?;
        Some(System { chip: Chip::default(), release, has_been_reset: false })
    };
    let system = &mut *SYSTEM.lock().unwrap();
    *system = init();
    if system.is_some() { 0 } else { -1 }
}

#[unsafe(no_mangle)]
pub extern "C" fn e_reset_system() -> c_int {
    status(|system| {
        system.chip.reset();
        system.has_been_reset = true;
        Some(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn e_open(
    group: &mut Handle,
    row: c_uint,
    column: c_uint,
    rows: c_uint,
    columns: c_uint,
) -> c_int {
    *group = Handle { kind: GROUP, window: [0; 2] };
    status(|_| is_whole_chip([row, column, rows, columns]))
}

#[unsafe(no_mangle)]
pub extern "C" fn e_alloc(memory: &mut Handle, offset: c_long, bytes: usize) -> c_int {
    status(|_| {
        let window = [offset.try_into().ok()?, bytes.try_into().ok()?];
        *memory = Handle { kind: MEMORY, window };
        (window[0].checked_add(window[1])? <= map::DRAM_BYTES).then_some(())
    })
}

/// `e_load_group`, which the tests put in the library where each release has it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn simulated_load_group(
    program: *const c_char,
    group: &Handle,
    row: c_uint,
    column: c_uint,
    rows: c_uint,
    columns: c_uint,
    starts: c_int,
) -> c_int {
    status(|system| {
        is_whole_chip([row, column, rows, columns])?;
        (group.kind == GROUP && system.has_been_reset && starts == 0).then_some(())?;
        // SAFETY: it is a path.
        let file = std::fs::read(unsafe { path(program)? }).ok()?;
        let segments = match (system.release.trim(), file.starts_with(b"S0")) {
            ("2016.3", true) | ("5.13.07" | "5.13.09", false) => return None,
            (_, true) => srec::read(&file).ok()?,
            (_, false) => Executable::parse(&file).ok()?.segments().ok()?,
        };
        for core in 0..map::CORES {
            // eSDK 5 leaves in a core whatever was there.
            system.chip.write(map::global(core, 0), &[0xa5; map::LOCAL_BYTES as usize]).ok()?;
            for segment in &segments {
                let address = Board::PARALLELLA_16.global(core, segment.address);
                system.chip.write(address, &segment.bytes).ok()?;
            }
            system.chip.write(map::global(core, 0x28), &[0x5a; 0x40]).ok()?;
        }
        Some(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn e_start(group: &Handle, row: c_uint, column: c_uint) -> c_int {
    status(|system| core_of(group, row, column).map(|core| system.chip.start(core)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn e_read(
    handle: &Handle,
    row: c_uint,
    column: c_uint,
    offset: c_long,
    data: *mut u8,
    bytes: usize,
) -> isize {
    transfer(handle, [row, column], offset, data, bytes, |chip, address| {
        (0..ROUNDS_PER_READ).for_each(|_| _ = chip.run());
        // SAFETY: the caller's buffer has this size.
        chip.read(address, unsafe { std::slice::from_raw_parts_mut(data, bytes) }).ok()
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn e_write(
    handle: &Handle,
    row: c_uint,
    column: c_uint,
    offset: c_long,
    data: *const u8,
    bytes: usize,
) -> isize {
    transfer(handle, [row, column], offset, data, bytes, |chip, address| {
        // SAFETY: the caller's buffer has this size.
        chip.write(address, unsafe { std::slice::from_raw_parts(data, bytes) }).ok()
    })
}

fn transfer(
    handle: &Handle,
    [row, column]: [c_uint; 2],
    offset: c_long,
    data: *const u8,
    bytes: usize,
    perform: impl FnOnce(&mut Chip, u32) -> Option<()>,
) -> isize {
    let outcome = status(|system| {
        let offset = u32::try_from(offset).ok()?;
        let (start, size) = match handle.kind {
            MEMORY => (map::DRAM_START + handle.window[0], handle.window[1]),
            _ => (map::global(core_of(handle, row, column)?, 0), map::LOCAL_BYTES),
        };
        let unit = bytes.next_power_of_two().min(8);
        let is_aligned = (offset as usize | data.addr() | bytes).is_multiple_of(unit);
        (is_aligned && bytes <= size.checked_sub(offset)? as usize).then_some(())?;
        perform(&mut system.chip, start + offset)
    });
    if outcome == 0 { bytes as isize } else { -1 }
}

fn status(call: impl FnOnce(&mut System) -> Option<()>) -> c_int {
    SYSTEM.lock().unwrap().as_mut().and_then(call).map_or(-1, |()| 0)
}

fn is_whole_chip(group: [c_uint; 4]) -> Option<()> {
    (group == [0, 0, map::SIDE, map::SIDE]).then_some(())
}

fn core_of(group: &Handle, row: c_uint, column: c_uint) -> Option<usize> {
    let is_in_group = group.kind == GROUP && row < map::SIDE && column < map::SIDE;
    is_in_group.then(|| (row * map::SIDE + column) as usize)
}

unsafe fn path<'a>(text: *const c_char) -> Option<&'a Path> {
    // SAFETY: it is null or a C string.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?.to_str().ok().map(Path::new)
}
