//! Buffers, their parts, and mapping them into the host.

use crate::context::DropCallbacks;
use crate::watch::{self, Watch};
use crate::{
    Base, BoxLayout, Context, ErrorKind, HostMemory, ImageLayout, Memory, Operation, Place, Result,
    Work, require,
};
use coprthr_abi::call::BLOCK_ALIGN;
use coprthr_support::sync::lock;
use std::any::Any;
use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, OnceLock};

/// Fields are dropped in order: callbacks run after the memory is freed, and before the parent's.
pub struct Buffer {
    watch: OnceLock<Option<Watch>>,
    /// The buffer's own range of `memory`, if the host can address that.
    on_host: Option<HostMemory>,
    /// The program's own copy, in which mappings must appear. A part's is a range of its parent's.
    borrowed: Option<HostMemory>,
    memory: Arc<dyn Memory>,
    offset: usize,
    bytes: usize,
    maps: Mutex<Maps>,
    on_drop: DropCallbacks,
    _parent: Option<Arc<Buffer>>,
    context: Arc<Context>,
}

pub enum Contents {
    Undefined,
    CopiedFrom(HostMemory),
    /// The program lends its memory for the life of the buffer.
    Borrowed(HostMemory),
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
    open: BTreeMap<usize, Vec<WriteBack>>,
    count: usize,
    /// Stands in for memory that the host cannot address. It has the buffer's offsets.
    shadow: Vec<MaybeUninit<u8>>,
}

/// The box that goes back to the device at the end of a mapping, if any does.
type WriteBack = Option<(BoxLayout, [usize; 3])>;

impl Buffer {
    pub fn new(context: &Arc<Context>, bytes: usize, contents: Contents) -> Result<Arc<Self>> {
        Self::allocate(context, bytes, contents, None)
    }

    /// A buffer that is a range of this one.
    pub fn part(self: &Arc<Self>, offset: usize, bytes: usize) -> Result<Arc<Self>> {
        BoxLayout::linear(offset).check([bytes, 1, 1], self.bytes)?;
        // SAFETY: the part holds this buffer, and only lends its ranges.
        let range_of = |memory: &HostMemory| unsafe { memory.alias(offset, bytes) };
        Ok(Arc::new(Self {
            watch: OnceLock::new(),
            memory: self.memory.clone(),
            offset: self.offset + offset,
            bytes,
            on_host: self.on_host.as_ref().map(range_of),
            borrowed: self.borrowed.as_ref().map(range_of),
            maps: Mutex::default(),
            on_drop: DropCallbacks::default(),
            _parent: Some(self.clone()),
            context: self.context.clone(),
        }))
    }

    pub fn at(self: &Arc<Self>, offset: usize) -> Place {
        self.place(BoxLayout::linear(offset))
    }

    pub fn place(self: &Arc<Self>, layout: BoxLayout) -> Place {
        Place { base: Base::Buffer(self.clone()), layout }
    }

    pub fn memory(&self) -> &dyn Memory {
        &*self.memory
    }

    /// The memory as its device's own type; `None` if it is another device's.
    pub fn memory_as<T: Memory>(&self) -> Option<&T> {
        (self.memory() as &dyn Any).downcast_ref()
    }

    pub fn shares_memory_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.memory, &other.memory)
    }

    /// Where the buffer starts in [`Self::memory`].
    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn host_memory(&self) -> Option<&HostMemory> {
        self.on_host.as_ref()
    }

    pub fn borrowed(&self) -> Option<&HostMemory> {
        self.borrowed.as_ref()
    }

    /// Makes it known to [checked kernels](watch). It overlaps no other that is. It `is_blank` if
    /// it has no contents yet, and only commands and mappings can give it any.
    pub fn watch(&self, is_blank: bool) {
        if self.context.home().info().shares_host_memory {
            self.watch.get_or_init(|| Watch::new(self, is_blank));
        }
    }

    /// Calls back once no command uses the buffer any more.
    pub fn on_drop(&self, callback: impl FnOnce() + Send + 'static) {
        self.on_drop.push(callback);
    }

    /// Maps a box of this buffer. The address is good once the work is done.
    pub fn map(
        self: &Arc<Self>,
        layout: BoxLayout,
        size: [usize; 3],
        access: MapAccess,
    ) -> Result<(*mut u8, Work)> {
        layout.check(size, self.bytes)?;
        let mut maps = lock(&self.maps);
        // SAFETY: it goes only into an operation on this buffer.
        let mapped = unsafe { self.mapped_memory(&mut maps) }?;
        let address = mapped.address(layout.offset);
        let is_copy = self.host_memory().map(|own| own.address(0)) != Some(mapped.address(0));
        let work = if is_copy && access != MapAccess::Overwrite {
            Operation::copy(self.place(layout), mapped.into_place(layout), size)?.into()
        } else {
            Work::Nothing
        };
        if access != MapAccess::Read {
            watch::note_write(address.addr());
        }
        let write_back = (is_copy && access != MapAccess::Read).then_some((layout, size));
        maps.open.entry(address.addr()).or_default().push(write_back);
        maps.count += 1;
        Ok((address, work))
    }

    pub fn unmap(self: &Arc<Self>, address: *mut u8) -> Result<Work> {
        let mut maps = lock(&self.maps);
        let mapping = maps.close(address.addr()).ok_or_else(|| {
            ErrorKind::InvalidValue.because("the address is not a mapping of this object")
        })?;
        let Some((layout, size)) = mapping else { return Ok(Work::Nothing) };
        // SAFETY: as in `map`.
        let mapped = unsafe { self.mapped_memory(&mut maps) }?;
        Ok(Operation::copy(mapped.into_place(layout), self.place(layout), size)?.into())
    }

    pub fn map_count(&self) -> usize {
        lock(&self.maps).count
    }

    /// Where mappings appear.
    ///
    /// # Safety
    /// `maps` are this buffer's, and the result is not used once the buffer has been dropped.
    unsafe fn mapped_memory(&self, maps: &mut Maps) -> Result<HostMemory> {
        let bytes = self.bytes;
        if let Some(memory) = self.borrowed().or(self.host_memory()) {
            // SAFETY: the caller's promise.
            return Ok(unsafe { memory.alias(0, bytes) });
        }
        let reserved = maps.shadow.try_reserve_exact(bytes.saturating_add(BLOCK_ALIGN));
        require!(reserved.is_ok(), OutOfMemory, "no host memory to map a buffer of {bytes} bytes");
        let start = maps.shadow.as_mut_ptr().cast::<u8>();
        let padding = start.addr().wrapping_neg() % BLOCK_ALIGN;
        // SAFETY: the caller's promise, and the shadow's capacity never changes again.
        Ok(unsafe { HostMemory::new(start.add(padding), bytes) })
    }

    /// For the buffer behind an image, `image` is its layout.
    pub fn allocate(
        context: &Arc<Context>,
        bytes: usize,
        contents: Contents,
        image: Option<&ImageLayout>,
    ) -> Result<Arc<Self>> {
        let (device, all) = (context.home(), [bytes, 1, 1]);
        // SAFETY: each alias is the buffer's, which holds the original, or ends with this call.
        let alias = |memory: &HostMemory| unsafe { memory.alias(0, bytes) };
        let (mut source, borrowed) = match contents {
            Contents::Undefined => (None, None),
            Contents::CopiedFrom(memory) => (Some(memory), None),
            Contents::Borrowed(memory) => {
                BoxLayout::default().check(all, memory.bytes())?;
                (Some(alias(&memory)), Some(memory))
            }
        };
        let is_in_place = borrowed.is_some() && device.info().shares_host_memory;
        let memory = match source.take_if(|_| is_in_place) {
            Some(memory) => Arc::new(memory),
            None => device.allocate(bytes, image)?,
        };
        let buffer = Arc::new(Self {
            watch: OnceLock::new(),
            on_host: memory.host_memory().map(alias),
            borrowed,
            memory,
            offset: 0,
            bytes,
            maps: Mutex::default(),
            on_drop: DropCallbacks::default(),
            _parent: None,
            context: context.clone(),
        });
        if let Some(source) = source {
            let source = source.into_place(BoxLayout::default());
            Operation::copy(source, buffer.at(0), all)?.run_now(device)?;
        }
        Ok(buffer)
    }
}

impl Maps {
    fn close(&mut self, address: usize) -> Option<WriteBack> {
        let at_address = self.open.get_mut(&address)?;
        let mapping = at_address.pop();
        if at_address.is_empty() {
            self.open.remove(&address);
        }
        self.count -= 1;
        mapping
    }
}
