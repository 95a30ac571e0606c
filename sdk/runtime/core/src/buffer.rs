//! Buffers, their parts, and mapping them into the host.

use crate::context::DropCallbacks;
use crate::{
    Base, Context, ErrorKind, HostAddress, ImageLayout, Memory, MemoryRequest, Operation, Place,
    Result, Work, require,
};
use coprthr_abi::call::BLOCK_ALIGN;
use coprthr_support::sync::lock;
use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};

/// Fields are dropped in order: callbacks run after the memory is freed, and before the parent's.
pub struct Buffer {
    memory: Arc<dyn Memory>,
    offset: usize,
    bytes: usize,
    host_address: Option<HostAddress>,
    /// The program's own copy, in which mappings must appear.
    borrowed: Option<HostAddress>,
    maps: Mutex<Maps>,
    on_drop: DropCallbacks,
    _parent: Option<Arc<Buffer>>,
    context: Arc<Context>,
}

#[derive(Clone, Copy)]
pub enum Contents {
    Undefined,
    CopiedFrom(HostAddress),
    /// The program lends its memory for the life of the buffer.
    Borrowed(HostAddress),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapAccess {
    Read,
    ReadWrite,
    /// The host will replace every byte.
    Overwrite,
}

#[derive(Default)]
struct Maps {
    /// By address, the newest last.
    open: BTreeMap<usize, Vec<Mapping>>,
    count: usize,
    /// Stands in for memory that the host cannot address. It has the buffer's offsets.
    shadow: Vec<MaybeUninit<u8>>,
}

struct Mapping {
    /// The host's side of what goes back to the device at the end, and its size.
    write_back: Option<(Place, [usize; 3])>,
}

impl Buffer {
    pub fn new(context: &Arc<Context>, bytes: usize, contents: Contents) -> Result<Arc<Self>> {
        Self::allocate(context, bytes, contents, None)
    }

    /// The buffer behind an image.
    pub fn for_image(
        context: &Arc<Context>,
        layout: &ImageLayout,
        contents: Contents,
    ) -> Result<Arc<Self>> {
        Self::allocate(context, layout.bytes(), contents, Some(layout))
    }

    /// A buffer that is a range of this one.
    pub fn part(self: &Arc<Self>, offset: usize, bytes: usize) -> Result<Arc<Self>> {
        self.at(offset).check([bytes, 1, 1])?;
        Ok(Arc::new(Self {
            memory: self.memory.clone(),
            offset: self.offset + offset,
            bytes,
            host_address: self.host_address.map(|address| address.plus(offset)),
            borrowed: self.borrowed.map(|address| address.plus(offset)),
            maps: Mutex::default(),
            on_drop: DropCallbacks::default(),
            _parent: Some(self.clone()),
            context: self.context.clone(),
        }))
    }

    pub fn at(self: &Arc<Self>, offset: usize) -> Place {
        Place::linear(Base::Buffer(self.clone()), offset)
    }

    pub fn memory(&self) -> &Arc<dyn Memory> {
        &self.memory
    }

    /// Where the buffer starts in [`Self::memory`].
    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn host_address(&self) -> Option<HostAddress> {
        self.host_address
    }

    pub fn borrowed(&self) -> Option<HostAddress> {
        self.borrowed
    }

    /// Calls back once no command uses the buffer any more.
    pub fn on_drop(&self, callback: impl FnOnce() + Send + 'static) {
        self.on_drop.push(callback);
    }

    /// Maps a box of this buffer. The address is good once the work is done.
    pub fn map(
        self: &Arc<Self>,
        place: Place,
        size: [usize; 3],
        access: MapAccess,
    ) -> Result<(HostAddress, Work)> {
        place.check(size)?;
        let mut maps = lock(&self.maps);
        let start = match self.borrowed.or(self.host_address) {
            Some(start) => start,
            None => maps.shadow(self.bytes)?,
        };
        let is_copy = Some(start) != self.host_address;
        let address = start.plus(place.offset);
        let on_host = Place { base: Base::Host(start), ..place };
        let work = if is_copy && access != MapAccess::Overwrite {
            Operation::copy(place, on_host.clone(), size)?.into()
        } else {
            Work::Nothing
        };
        let write_back = (is_copy && access != MapAccess::Read).then_some((on_host, size));
        maps.open.entry(address.as_ptr().addr()).or_default().push(Mapping { write_back });
        maps.count += 1;
        Ok((address, work))
    }

    pub fn unmap(self: &Arc<Self>, address: *mut u8) -> Result<Work> {
        let mapping = lock(&self.maps).close(address.addr()).ok_or_else(|| {
            ErrorKind::InvalidValue.because("the address is not a mapping of this object")
        })?;
        let Some((on_host, size)) = mapping.write_back else {
            return Ok(Work::Nothing);
        };
        let place = Place { base: Base::Buffer(self.clone()), ..on_host };
        Ok(Operation::copy(on_host, place, size)?.into())
    }

    pub fn map_count(&self) -> usize {
        lock(&self.maps).count
    }

    fn allocate(
        context: &Arc<Context>,
        bytes: usize,
        contents: Contents,
        image: Option<&ImageLayout>,
    ) -> Result<Arc<Self>> {
        let (source, borrowed) = match contents {
            Contents::Undefined => (None, None),
            Contents::CopiedFrom(address) => (Some(address), None),
            Contents::Borrowed(address) => (Some(address), Some(address)),
        };
        let memory =
            context.home().allocate(&MemoryRequest { bytes, in_place: borrowed, image })?;
        let buffer = Arc::new(Self {
            host_address: memory.host_address(),
            memory,
            offset: 0,
            bytes,
            borrowed,
            maps: Mutex::default(),
            on_drop: DropCallbacks::default(),
            _parent: None,
            context: context.clone(),
        });
        if let Some(source) = source.filter(|&source| Some(source) != buffer.host_address) {
            let from = Place::linear(Base::Host(source), 0);
            Operation::copy(from, buffer.at(0), [bytes, 1, 1])?.run_now(context.home())?;
        }
        Ok(buffer)
    }
}

impl Maps {
    fn close(&mut self, address: usize) -> Option<Mapping> {
        let at_address = self.open.get_mut(&address)?;
        let mapping = at_address.pop();
        if at_address.is_empty() {
            self.open.remove(&address);
        }
        self.count -= 1;
        mapping
    }

    fn shadow(&mut self, bytes: usize) -> Result<HostAddress> {
        let reserved = self.shadow.try_reserve_exact(bytes.saturating_add(BLOCK_ALIGN));
        require!(reserved.is_ok(), OutOfMemory, "no host memory to map a buffer of {bytes} bytes");
        let start = self.shadow.as_mut_ptr().cast::<u8>();
        // SAFETY: the capacity never changes again, and each operation on it holds the buffer.
        Ok(unsafe { HostAddress::new(start) }.plus(start.addr().wrapping_neg() % BLOCK_ALIGN))
    }
}
