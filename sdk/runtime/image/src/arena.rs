//! Memory for images. A system allows a process only so many mappings, 65,530 on Linux, and each
//! change of protection starts a new one. So small images share an *arena*: their code lies side by
//! side, and so, at the distance that each expects, does their data.
//!
//! A slot is used once, and an arena is unmapped with its last image.

use coprthr_abi::binary::SEGMENT_ALIGN;
use coprthr_support::sync::lock;
use region::Protection;
use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

const ALIGN: usize = SEGMENT_ALIGN as usize;
/// Images without data are not bound to a distance, so their arenas can be larger.
const CODE_ONLY_BYTES: usize = 512 << 10;

/// The newest arena of each shape that holds several images.
static OPEN: Mutex<Vec<Weak<Arena>>> = Mutex::new(Vec::new());

/// The place of one image. It is aligned to at least the size of either segment, up to [`ALIGN`].
pub struct Slot {
    arena: Arc<Arena>,
    offset: usize,
}

struct Arena {
    mapping: region::Allocation,
    shape: Shape,
    taken: AtomicUsize,
}

#[derive(Clone, Copy, PartialEq)]
struct Shape {
    slots: usize,
    slot_bytes: usize,
    /// From a slot's code to its data, if it has any.
    data_offset: Option<usize>,
}

// SAFETY: the mapping is owned, and each slot touches only its own pages.
unsafe impl Send for Arena {}
// SAFETY: as above.
unsafe impl Sync for Arena {}

impl Slot {
    /// Zeroed and writable, for the code and for `data`, which is counted from the code's start.
    pub fn new(code_bytes: usize, data: Range<usize>) -> io::Result<Self> {
        let data_offset = (!data.is_empty()).then_some(data.start);
        let room = data_offset.unwrap_or(CODE_ONLY_BYTES);
        let largest = code_bytes.max(data.len()).max(region::page::size());
        let Some(slot_bytes) = largest.checked_next_power_of_two().filter(|&all| all <= room / 2)
        else {
            let shape = Shape { slots: 1, slot_bytes: data.end, data_offset: None };
            return Ok(Self { arena: Arena::new(shape)?, offset: 0 });
        };
        let shape = Shape { slots: room / slot_bytes, slot_bytes, data_offset };
        let mut open = lock(&OPEN);
        open.retain(|arena| arena.upgrade().is_some_and(|arena| arena.has_room()));
        let arena = match open.iter().filter_map(Weak::upgrade).find(|own| own.shape == shape) {
            Some(arena) => arena,
            None => Arena::new(shape).inspect(|arena| open.push(Arc::downgrade(arena)))?,
        };
        Ok(Self { offset: arena.taken.fetch_add(1, Relaxed) * slot_bytes, arena })
    }

    pub fn base(&self) -> *mut u8 {
        let start = self.arena.mapping.as_ptr::<u8>().cast_mut();
        start.wrapping_add(start.addr().wrapping_neg() % ALIGN + self.offset)
    }

    /// Puts the code at the base, where it is executable and can no longer be written.
    ///
    /// # Safety
    /// It is the slot's first code.
    pub unsafe fn install(&self, code: &[u8]) -> io::Result<()> {
        let Shape { slots, slot_bytes, .. } = self.arena.shape;
        assert!(code.len() <= slot_bytes);
        // A whole slot, so that it and its neighbours stay one mapping.
        let (base, bytes) = (self.base(), if slots > 1 { slot_bytes } else { code.len() });
        // SAFETY: these pages are this slot's, and hold nothing but its code.
        unsafe {
            base.copy_from_nonoverlapping(code.as_ptr(), code.len());
            match region::protect(base, bytes, Protection::READ_EXECUTE).map_err(system_error) {
                #[cfg(target_os = "linux")]
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    install_through_alias(base, bytes, code)
                }
                result => result,
            }
        }
    }
}

/// Gives the pages back, since the arena may last much longer.
#[cfg(unix)]
impl Drop for Slot {
    fn drop(&mut self) {
        let Shape { slots, slot_bytes, data_offset } = self.arena.shape;
        for offset in [0].into_iter().chain(data_offset).filter(|_| slots > 1) {
            // SAFETY: these pages are this slot's, and nothing uses them again.
            unsafe {
                libc::madvise(self.base().add(offset).cast(), slot_bytes, libc::MADV_DONTNEED)
            };
        }
    }
}

impl Arena {
    fn new(shape: Shape) -> io::Result<Arc<Self>> {
        let slack = ALIGN + shape.data_offset.unwrap_or(0);
        let bytes = (shape.slots * shape.slot_bytes).checked_add(slack);
        let bytes = bytes.ok_or(io::ErrorKind::OutOfMemory)?;
        let mapping = region::alloc(bytes, Protection::READ_WRITE).map_err(system_error)?;
        Ok(Arc::new(Self { mapping, shape, taken: AtomicUsize::new(0) }))
    }

    fn has_room(&self) -> bool {
        self.taken.load(Relaxed) < self.shape.slots
    }
}

fn system_error(error: region::Error) -> io::Error {
    match error {
        region::Error::SystemCall(error) => error,
        other => io::Error::other(other),
    }
}

/// For a process in which memory may not become executable (`PR_SET_MDWE`, or systemd's
/// `MemoryDenyWriteExecute`). The pages are executable from the start, and are filled through a
/// second view that is not.
///
/// # Safety
/// `bytes` from `base` are the caller's to replace, and the code fits them.
#[cfg(target_os = "linux")]
unsafe fn install_through_alias(base: *mut u8, bytes: usize, code: &[u8]) -> io::Result<()> {
    let mapped = |address| match address {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        address => Ok(address),
    };
    let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
    // SAFETY: the caller's promise. With an old size of 0, `mremap` maps the same pages again.
    unsafe {
        mapped(libc::mmap(base.cast(), bytes, libc::PROT_READ | libc::PROT_EXEC, flags, -1, 0))?;
        let alias = mapped(libc::mremap(base.cast(), 0, bytes, libc::MREMAP_MAYMOVE))?;
        let written = region::protect(alias, bytes, Protection::READ_WRITE)
            .map(|()| alias.cast::<u8>().copy_from_nonoverlapping(code.as_ptr(), code.len()));
        libc::munmap(alias, bytes);
        written.map_err(system_error)
    }
}
