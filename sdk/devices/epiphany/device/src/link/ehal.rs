//! The link to a board, through the eSDK's `libe-hal.so`. Only calls that stayed the same from
//! eSDK 5 to 2016.11 are used, and no field of their structures.

use super::Link;
use crate::esdk::Esdk;
use coprthr_epiphany_formats::hdf::Board;
use coprthr_epiphany_formats::{Segment, elf, srec};
use coprthr_runtime::{Error, ErrorKind, Result, require};
use coprthr_support::sync::lock;
use libloading::Library;
use std::ffi::{CString, c_char, c_int, c_long, c_uint, c_void};
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;

/// e-hal is built without large-file support, so `off_t` has 32 bits on Arm.
type Offset = c_long;
type Transfer =
    unsafe extern "C" fn(*mut Handle, c_uint, c_uint, Offset, *mut c_void, usize) -> isize;
type LoadGroup = unsafe extern "C" fn(
    *const c_char,
    *mut Handle,
    c_uint,
    c_uint,
    c_uint,
    c_uint,
    c_int,
) -> c_int;

const BOUNCE_WORDS: usize = 8 << 10;

/// Room for any version's `e_epiphany_t` or `e_mem_t`.
#[repr(C)]
struct Handle([u64; 32]);

pub struct EHal {
    board: Board,
    /// Locked while a process has the chip.
    hdf: File,
    /// The release that brought ELF loading, 2014.11, also brought `e_shm_alloc`.
    loads_elf: bool,
    reset_system: unsafe extern "C" fn() -> c_int,
    load_group: LoadGroup,
    start: unsafe extern "C" fn(*mut Handle, c_uint, c_uint) -> c_int,
    read: Transfer,
    write: Transfer,
    /// e-hal is not made for threads.
    state: Mutex<Box<State>>,
}

struct State {
    group: Handle,
    shared: Handle,
    bounce: Vec<u64>,
}

impl EHal {
    /// Maps the chip, and leaves it undisturbed. The error says what is missing.
    pub fn open(esdk: &Esdk) -> std::result::Result<Self, String> {
        let path = esdk.hal()?;
        let (hdf_path, hdf, board) = esdk.board()?;
        // SAFETY: e-hal has no constructors that matter. It is never unloaded.
        let library = unsafe { Library::new(&path) }.map_err(|error| {
            format!("cannot load {}: {error}; source the eSDK's setup.sh", path.display())
        })?;
        let library = &*Box::leak(Box::new(library));
        macro_rules! function {
            ($name:literal) => {
                // SAFETY: each use gives it the type that every eSDK since 5 declares.
                *unsafe { library.get($name.as_bytes()) }.map_err(|_| {
                    format!("{} has no {}; install eSDK 5 or later", path.display(), $name)
                })?
            };
        }
        let (group, shared) = (Handle([0; 32]), Handle([0; 32]));
        let link = Self {
            load_group: find_loader(library, &path)?,
            reset_system: function!("e_reset_system"),
            start: function!("e_start"),
            read: function!("e_read"),
            write: function!("e_write"),
            // SAFETY: the symbol is not used.
            loads_elf: unsafe { library.get::<*const c_void>(b"e_shm_alloc") }.is_ok(),
            state: Mutex::new(Box::new(State { group, shared, bounce: vec![0; BOUNCE_WORDS] })),
            board,
            hdf,
        };
        let init: unsafe extern "C" fn(*const c_char) -> c_int = function!("e_init");
        let open: unsafe extern "C" fn(*mut Handle, c_uint, c_uint, c_uint, c_uint) -> c_int =
            function!("e_open");
        let alloc: unsafe extern "C" fn(*mut Handle, Offset, usize) -> c_int = function!("e_alloc");
        let check = |name, status| match status {
            0 => Ok(()),
            _ => Err(format!(
                "no Epiphany board answers ({name} failed); it needs the epiphany kernel module and \
                 access to /dev/epiphany, or with eSDK 5 root"
            )),
        };
        let hdf_path = c_path(&hdf_path).map_err(|error| error.to_string())?;
        let Board { side, shared_bytes, .. } = link.board;
        // SAFETY: the calls come in e-hal's order, with zeroed handles that never move.
        unsafe {
            let mut state = lock(&link.state);
            check("e_init", init(hdf_path.as_ptr()))?;
            check("e_open", open(&mut state.group, 0, 0, side, side))?;
            check("e_alloc", alloc(&mut state.shared, 0, shared_bytes as usize))?;
        }
        Ok(link)
    }

    /// e-hal uses `memcpy` on uncached mappings, where Arm faults on an unaligned access. So each
    /// piece is aligned to its size, or to 8, at both ends. `each` gets its range of the transfer,
    /// the bounce buffer, and the way to move that.
    fn transfer(
        &self,
        function: Transfer,
        address: u32,
        bytes: usize,
        mut each: impl FnMut(std::ops::Range<usize>, &mut [u8], &dyn Fn(&mut [u8]) -> bool) -> bool,
    ) -> Result<()> {
        let mut state = lock(&self.state);
        let State { group, shared, bounce } = &mut **state;
        let (handle, core, start): (*mut Handle, _, _) = match self.locate(address, bytes)? {
            (Some(core), start) => (group, core, start),
            (None, start) => (shared, 0, start),
        };
        let [row, column] = self.row_and_column(core);
        // SAFETY: words are plain bytes.
        let bounce: &mut [u8] = unsafe { bounce.align_to_mut().1 };
        let mut done = 0;
        while done < bytes {
            let (offset, left) = (start + done, (bytes - done).min(bounce.len()));
            let unit = 1 << offset.trailing_zeros().min(left.ilog2()).min(3);
            let size = if unit == 8 { left & !7 } else { unit };
            let call = |piece: &mut [u8]| {
                let data = piece.as_mut_ptr().cast();
                // SAFETY: the handle is open, and `locate` checked the range.
                unsafe { function(handle, row, column, offset as Offset, data, piece.len()) >= 0 }
            };
            let is_moved = each(done..done + size, &mut bounce[..size], &call);
            require!(is_moved, OutOfResources, "e-hal cannot reach address {address:#010x}");
            done += size;
        }
        Ok(())
    }

    /// The core, unless the range is in shared memory, and the offset in either.
    fn locate(&self, address: u32, bytes: usize) -> Result<(Option<usize>, usize)> {
        let board = &self.board;
        let cores = (0..board.cores())
            .map(|core| (Some(core), board.global(core, 0), crate::layout::LOCAL_BYTES));
        let mut memories =
            [(None, board.shared_start, board.shared_bytes)].into_iter().chain(cores);
        let found = memories.find_map(|(core, start, size)| {
            let offset = address.checked_sub(start)?;
            (bytes <= size.checked_sub(offset)? as usize).then_some((core, offset as usize))
        });
        found.ok_or_else(|| failure(format!("the board has no {bytes} bytes at {address:#010x}")))
    }

    fn row_and_column(&self, core: usize) -> [c_uint; 2] {
        [core as u32 / self.board.side, core as u32 % self.board.side]
    }
}

impl Link for EHal {
    fn board(&self) -> &Board {
        &self.board
    }

    fn claim(&self) -> Result<()> {
        // A file system without locks is no reason to refuse.
        let is_taken = matches!(self.hdf.try_lock(), Err(std::fs::TryLockError::WouldBlock));
        require!(!is_taken, OutOfResources, "another process is using the Epiphany; wait for it");
        Ok(())
    }

    fn reset(&self) -> Result<()> {
        let _state = lock(&self.state);
        // SAFETY: e-hal is initialised.
        succeeded("e_reset_system", unsafe { (self.reset_system)() })
    }

    fn load(&self, segments: &[Segment]) -> Result<()> {
        // eSDK 5 reads only SREC, and 2016.3 only ELF.
        let (suffix, program) = match self.loads_elf {
            true => (".elf", elf::write(segments)),
            false => (".srec", srec::write(segments).into_bytes()),
        };
        let file = tempfile::Builder::new().prefix("coprthr-").suffix(suffix).tempfile();
        let file = file.and_then(|mut file| {
            coprthr_support::files::check_size_limit(program.len())?;
            file.write_all(&program).map(|()| file)
        });
        let file = file.map_err(|error| {
            failure(format!("cannot write a file for e-hal to load: {error}; set TMPDIR"))
        })?;
        let (path, side, mut state) = (c_path(file.path())?, self.board.side, lock(&self.state));
        // SAFETY: the group is open, and has this many rows and columns.
        let status =
            unsafe { (self.load_group)(path.as_ptr(), &mut state.group, 0, 0, side, side, 0) };
        succeeded("e_load_group", status)
    }

    fn start(&self, core: usize) -> Result<()> {
        let [row, column] = self.row_and_column(core);
        // SAFETY: the group is open, and the core is in it.
        succeeded("e_start", unsafe { (self.start)(&mut lock(&self.state).group, row, column) })
    }

    fn read(&self, address: u32, bytes: &mut [u8]) -> Result<()> {
        self.transfer(self.read, address, bytes.len(), |range, bounce, call| {
            let is_read = call(bounce);
            bytes[range].copy_from_slice(bounce);
            is_read
        })
    }

    fn write(&self, address: u32, bytes: &[u8]) -> Result<()> {
        self.transfer(self.write, address, bytes.len(), |range, bounce, call| {
            bounce.copy_from_slice(&bytes[range]);
            call(bounce)
        })
    }
}

/// In eSDK 2014.11 to 2016.3 the function is in a library of its own, which does not name e-hal
/// as a dependency and so finds its functions only if they are global.
fn find_loader(hal: &Library, hal_path: &Path) -> std::result::Result<LoadGroup, String> {
    const NAME: &[u8] = b"e_load_group";
    let path = hal_path.with_file_name("libe-loader.so");
    // SAFETY: every eSDK since 5 declares this type, and neither library is ever unloaded.
    unsafe {
        if let Ok(function) = hal.get(NAME) {
            return Ok(*function);
        }
        let load = || {
            #[cfg(unix)]
            {
                use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
                std::mem::forget(Library::open(Some(hal_path), RTLD_LAZY | RTLD_GLOBAL)?);
            }
            Box::leak(Box::new(Library::new(&path)?)).get(NAME).map(|function| *function)
        };
        load().map_err(|error| {
            format!(
                "e_load_group is not in e-hal, nor in {}: {error}; install eSDK 5 or later",
                path.display()
            )
        })
    }
}

fn c_path(path: &Path) -> Result<CString> {
    CString::new(path.as_os_str().as_encoded_bytes()).map_err(|error| failure(error.to_string()))
}

fn succeeded(function: &str, status: c_int) -> Result<()> {
    require!(status == 0, OutOfResources, "e-hal's {function} failed");
    Ok(())
}

fn failure(reason: String) -> Error {
    ErrorKind::OutOfResources.because(reason)
}
