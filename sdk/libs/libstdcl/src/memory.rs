//! `clmalloc` and its relatives. A table of live blocks turns a pointer, even one into the middle
//! of a block, into that block without reading any memory near it.

use crate::context::Cp;
use crate::errors::{attempt, or_null, set_clerrno};
use crate::flags;
use coprthr_support::sync::unpoisoned;
use opencl_sys::{cl_event, cl_image_format, cl_mem_flags};
use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint, c_void};
use std::ptr;
use std::sync::{Arc, RwLock};
use stdcl::memory::{Block, Contents, Direction, Image, Place, Shape};
use stdcl::{Error, Result};

pub struct Allocation {
    pub block: Block,
    pub gl: Option<stdcl::gl::Object>,
}

static LIVE: RwLock<BTreeMap<usize, Arc<Allocation>>> = RwLock::new(BTreeMap::new());

impl Allocation {
    pub fn plain(block: Block) -> Self {
        Self { block, gl: None }
    }

    pub fn register(self) -> *mut c_void {
        let host = self.block.host();
        unpoisoned(LIVE.write()).insert(host.addr(), Arc::new(self));
        host.cast()
    }

    /// The one that `pointer` points into.
    pub fn around(pointer: *const c_void) -> Result<Arc<Self>> {
        let (found, offset) = Self::reaching(pointer)?;
        let is_inside = offset < found.block.bytes().max(1);
        is_inside.then_some(found).ok_or(Error::ForeignPointer(pointer.addr()))
    }

    /// The one that `pointer` points into or just past, and its offset there.
    #[inline]
    pub fn reaching(pointer: *const c_void) -> Result<(Arc<Self>, usize)> {
        let (live, address) = (unpoisoned(LIVE.read()), pointer.addr());
        // Most pointers are the start of a block, and that search is the quicker.
        match live.get_key_value(&address).or_else(|| live.range(..=address).next_back()) {
            Some((start, found)) if address - start <= found.block.bytes() => {
                Ok((found.clone(), address - start))
            }
            _ => Err(Error::ForeignPointer(address)),
        }
    }

    /// The one that starts at `pointer`.
    fn at(pointer: *const c_void) -> Result<Arc<Self>> {
        let live = unpoisoned(LIVE.read());
        live.get(&pointer.addr()).cloned().ok_or(Error::ForeignPointer(pointer.addr()))
    }

    fn unregister(pointer: *const c_void) -> Result<Arc<Self>> {
        let mut live = unpoisoned(LIVE.write());
        live.remove(&pointer.addr()).ok_or(Error::ForeignPointer(pointer.addr()))
    }
}

/// With `CL_MEM_IMAGE2D` the size counts pixels.
fn bytes_and_shape(size: usize, flags: c_int) -> Result<(usize, Shape)> {
    if flags & flags::MEM_IMAGE2D == 0 {
        return Ok((size, Shape::Buffer));
    }
    let image = Image::rgba_float(size, 1);
    Ok((image.bytes()?, Shape::Image(image)))
}

#[unsafe(no_mangle)]
extern "C" fn clmalloc(cp: Cp<'_>, size: usize, flags: c_int) -> *mut c_void {
    or_null("clmalloc", || {
        let (bytes, shape) = bytes_and_shape(size, flags)?;
        let block = Block::new(bytes, shape)?;
        if flags & flags::MEM_DETACHED == 0 {
            block.attach(cp.get()?, Contents::Undefined)?;
        }
        Ok(Allocation::plain(block).register())
    })
}

#[unsafe(no_mangle)]
extern "C" fn clmrealloc(
    cp: Cp<'_>,
    pointer: *mut c_void,
    size: usize,
    flags: c_int,
) -> *mut c_void {
    if pointer.is_null() {
        return clmalloc(cp, size, flags);
    }
    or_null("clmrealloc", || {
        let (old, (bytes, shape)) = (Allocation::at(pointer)?, bytes_and_shape(size, flags)?);
        let block = old.block.resized(bytes, shape)?;
        let context =
            cp.0.map(|cp| cp.context.clone()).or_else(|| old.block.state().context().cloned());
        if let Some(context) = context.filter(|_| flags & flags::MEM_DETACHED == 0) {
            block.attach(&context, Contents::FromHost)?;
        }
        Allocation::unregister(pointer)?;
        Ok(Allocation::plain(block).register())
    })
}

#[unsafe(no_mangle)]
extern "C" fn clfree(pointer: *mut c_void) -> c_int {
    if pointer.is_null() {
        return 0;
    }
    attempt("clfree", || Allocation::unregister(pointer).map(drop)).err().unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn clsizeofmem(pointer: *const c_void) -> usize {
    Allocation::at(pointer).map_or(0, |found| found.block.bytes())
}

#[unsafe(no_mangle)]
extern "C" fn clmemptr(_: Cp<'_>, pointer: *const c_void) -> *mut c_void {
    Allocation::around(pointer).map_or(ptr::null_mut(), |found| found.block.host().cast())
}

#[unsafe(no_mangle)]
pub extern "C" fn clmattach(cp: Cp<'_>, pointer: *mut c_void) -> c_int {
    attempt("clmattach", || Allocation::at(pointer)?.block.attach(cp.get()?, Contents::FromHost))
        .err()
        .unwrap_or(0)
}

#[unsafe(no_mangle)]
pub extern "C" fn clmdetach(pointer: *mut c_void) -> c_int {
    attempt("clmdetach", || Allocation::at(pointer)?.block.detach()).err().unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clmsync(
    cp: Cp<'_>,
    device: c_uint,
    pointer: *mut c_void,
    flags: c_int,
) -> cl_event {
    or_null("clmsync", || {
        let (context, device, found) = (cp.get()?, device as usize, Allocation::around(pointer)?);
        let direction = match flags & (flags::MEM_DEVICE | flags::MEM_HOST) {
            0 => {
                coprthr_support::clmesg!(
                    Warning,
                    "clmsync: nothing is copied; give CL_MEM_DEVICE or CL_MEM_HOST"
                );
                return Ok(ptr::null_mut());
            }
            flags::MEM_HOST => Direction::ToHost,
            _ => Direction::ToDevice,
        };
        if flags & flags::MEM_NOFORCE != 0
            && found.block.state().synced_to == Some(direction.target(device))
        {
            return Ok(ptr::null_mut());
        }
        // SAFETY: the program keeps away from the block until the transfer is done.
        unsafe { found.block.sync(context, device, direction, flags::transfer_completion(flags)) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn clmcopy(
    cp: Cp<'_>,
    device: c_uint,
    source: *const c_void,
    target: *mut c_void,
    flags: c_int,
) -> cl_event {
    or_null("clmcopy", || {
        let (source, target) = (Allocation::around(source)?, Allocation::around(target)?);
        source.block.copy_to(
            &target.block,
            cp.get()?,
            device as usize,
            flags::transfer_completion(flags),
        )
    })
}

/// `clmctl`, once `shims/clmctl_va.c` has unpacked its arguments.
#[unsafe(no_mangle)]
unsafe extern "C" fn __stdcl_mctl(
    pointer: *mut c_void,
    operation: c_int,
    first: c_uint,
    second: c_uint,
    format: Option<&cl_image_format>,
) -> c_int {
    const GET_STATUS: c_int = 1;
    const GET_DEVNUM: c_int = 2;
    const SET_DEVNUM: c_int = 3;
    const MARK_CLEAN: c_int = 4;
    const SET_IMAGE2D: c_int = 5;
    const SET_USRFLAGS: c_int = 6;
    const CLR_USRFLAGS: c_int = 7;

    let mut refused = false;
    let outcome = attempt("clmctl", || {
        let found = Allocation::at(pointer)?;
        let (block, bits) = (&found.block, cl_mem_flags::from(first));
        let changed = match operation {
            GET_STATUS => return Ok(status_bits(block)),
            GET_DEVNUM => {
                return Ok(if let Some(Place::Device(device)) = block.state().synced_to {
                    device as c_int
                } else {
                    -1
                });
            }
            SET_DEVNUM => {
                block.state().synced_to =
                    Some(usize::try_from(first.cast_signed()).map_or(Place::Host, Place::Device));
                Ok(())
            }
            MARK_CLEAN => {
                block.state().dirty = false;
                Ok(())
            }
            SET_IMAGE2D => {
                let mut image = Image::rgba_float(first as usize, second as usize);
                if let Some(format) = format {
                    (image.order, image.channel) =
                        (format.image_channel_order, format.image_channel_data_type);
                }
                block.set_shape(Shape::Image(image))
            }
            // SAFETY: a program that asks for `CL_MEM_USE_HOST_PTR` takes on OpenCL's rules for it.
            SET_USRFLAGS => unsafe { block.change_flags(|flags| flags | bits) },
            // SAFETY: this only takes flags away.
            CLR_USRFLAGS => unsafe { block.change_flags(|flags| flags & !bits) },
            _ => Err(Error::invalid(format!("{operation} is not a CL_MCTL_ operation"))),
        };
        refused = matches!(changed, Err(Error::Attached));
        changed.map(|()| 0)
    });
    outcome.unwrap_or_else(|code| if refused { set_clerrno(libc::EPERM) } else { code })
}

fn status_bits(block: &Block) -> c_int {
    let state = block.state();
    let bits = [
        (true, 0x3),
        (state.context().is_some(), 0x4),
        (state.dirty, 0x10),
        (state.shape() != Shape::Buffer, 0x300),
    ];
    bits.into_iter().filter(|(is_set, _)| *is_set).map(|(_, bits)| bits).sum()
}
