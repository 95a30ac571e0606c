//! Checking, mapping and fixing up an image.

use crate::arena::Slot;
use crate::imports;
use coprthr_abi::binary::{KernelImage, Provider};
use coprthr_abi::call::{GroupRow, Launch};
use coprthr_abi::target::Target;
use std::marker::PhantomData;
use std::ops::Range;

/// An image in memory, ready to run. Dropping it frees the code.
pub struct LoadedImage {
    #[cfg(unix)]
    _names: crate::symbols::Announcement,
    _slot: Slot,
    entries: Vec<EntryFn>,
}

/// A kernel's entry point.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a>(EntryFn, PhantomData<&'a LoadedImage>);

#[cfg(target_arch = "x86_64")]
type EntryFn = unsafe extern "sysv64" fn(*const u8, *const Launch, *const GroupRow, *mut u8);
#[cfg(not(target_arch = "x86_64"))]
type EntryFn = unsafe extern "C" fn(*const u8, *const Launch, *const GroupRow, *mut u8);

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(
        "the kernels were compiled for {image:?} and this machine is {host:?}; build them again from source"
    )]
    Target { image: Target, host: Target },
    #[error("the kernel image is damaged ({0}); build it again")]
    Damaged(&'static str),
    #[error("the kernels call `{0}`, which this runtime lacks; use the SDK that compiled them")]
    RuntimeImport(String),
    #[error(
        "the kernels use `{0}`, which is not defined; define it in the kernel source, or export it from the program (link with -rdynamic)"
    )]
    HostImport(String),
    #[error("cannot map the kernels' code: {0}")]
    Map(#[from] std::io::Error),
}

// SAFETY: the mapping is owned, and is not changed through `&self`.
unsafe impl Send for LoadedImage {}
// SAFETY: as above.
unsafe impl Sync for LoadedImage {}

impl LoadedImage {
    pub fn load(image: &KernelImage) -> Result<Self, LoadError> {
        let host = Target::host();
        if !host.runs(image.target) {
            return Err(LoadError::Target { image: image.target, host });
        }
        let data = checked_data_segment(image)?;
        let imports = resolve_imports(image)?;

        let slot = Slot::new(image.code.len(), data.clone())?;
        let (base, mut code) = (slot.base(), image.code.clone());
        // SAFETY: the slot's data is new, zeroed and writable.
        let variables =
            unsafe { std::slice::from_raw_parts_mut(base.wrapping_add(data.start), data.len()) };
        variables[..image.data.len()].copy_from_slice(&image.data);
        for fixup in &image.fixups {
            let address = fixup.import.map_or(base.addr(), |index| imports[index as usize]);
            let place = match (fixup.offset as usize).checked_sub(data.start) {
                Some(offset) => &mut variables[offset..],
                None => &mut code[fixup.offset as usize..],
            };
            let word = place.first_chunk_mut().expect("checked above");
            *word = usize::from_ne_bytes(*word).wrapping_add(address).to_ne_bytes();
        }
        if !code.is_empty() {
            // SAFETY: the slot is new.
            unsafe { slot.install(&code) }?;
            flush_instruction_cache(base, code.len());
        }

        let entries = image.kernels.iter().map(|kernel| {
            let address = base.wrapping_add(kernel.entry as usize);
            // SAFETY: the address is inside the code segment; calling it is `unsafe` in turn.
            unsafe { std::mem::transmute::<*mut u8, EntryFn>(address) }
        });
        Ok(Self {
            entries: entries.collect(),
            #[cfg(unix)]
            _names: crate::symbols::announce(image, base.addr()),
            _slot: slot,
        })
    }

    /// The entry point of `kernels[kernel_index]` of the image.
    pub fn entry(&self, kernel_index: usize) -> Entry<'_> {
        Entry(self.entries[kernel_index], PhantomData)
    }
}

impl Entry<'_> {
    /// Runs a row of work-groups.
    ///
    /// # Safety
    /// The arguments are as [`coprthr_abi::call`] describes, and the kernel, which is native code,
    /// is trusted to stay inside the memory it was given.
    #[inline]
    pub unsafe fn call(
        self,
        args: *const u8,
        launch: *const Launch,
        groups: &GroupRow,
        scratch: *mut u8,
    ) {
        // SAFETY: the caller's promise.
        unsafe { (self.0)(args, launch, groups, scratch) }
    }
}

/// Checks every offset in the image, and returns where its writable segment goes.
fn checked_data_segment(image: &KernelImage) -> Result<Range<usize>, LoadError> {
    let require = |holds: bool, fault| holds.then_some(()).ok_or(LoadError::Damaged(fault));
    let end = image.data_offset().checked_add(image.data_bytes as usize);
    let data = image.data_offset()..end.ok_or(LoadError::Damaged("too large"))?;
    let code = 0..image.code.len();
    let within = |segment: &Range<usize>, offset: u32, bytes: usize| {
        let end = (offset as usize).checked_add(bytes);
        segment.contains(&(offset as usize)) && end.is_some_and(|end| end <= segment.end)
    };
    require(image.data.len() <= data.len(), "its data is larger than its data segment")?;
    for fixup in &image.fixups {
        let inside = |segment| within(segment, fixup.offset, size_of::<usize>());
        require(inside(&code) || inside(&data), "a fix-up lies outside it")?;
        let known = fixup.import.is_none_or(|index| (index as usize) < image.imports.len());
        require(known, "a fix-up names no import")?;
    }
    for kernel in &image.kernels {
        // The low bit of an ARM address selects the instruction set and is no part of the range.
        let start = if cfg!(target_arch = "arm") { kernel.entry & !1 } else { kernel.entry };
        require(within(&code, start, kernel.code_bytes as usize), "a kernel lies outside it")?;
        let fit = kernel.info.has_sound_arguments(image.target.arch.pointer_bytes());
        require(fit, "a kernel's arguments do not fit their block")?;
    }
    Ok(data)
}

fn resolve_imports(image: &KernelImage) -> Result<Vec<usize>, LoadError> {
    let addresses = image.imports.iter().map(|import| match import.provider {
        Provider::Runtime => imports::runtime_import(&import.name)
            .ok_or_else(|| LoadError::RuntimeImport(import.name.clone())),
        Provider::Host => imports::host_import(&import.name)
            .ok_or_else(|| LoadError::HostImport(import.name.clone())),
    });
    addresses.collect()
}

#[cfg(any(target_arch = "arm", target_arch = "aarch64"))]
fn flush_instruction_cache(code: *mut u8, bytes: usize) {
    unsafe extern "C" {
        fn __clear_cache(start: *mut u8, end: *mut u8);
    }
    // SAFETY: the range is mapped.
    unsafe { __clear_cache(code, code.wrapping_add(bytes)) }
}

/// x86 keeps its instruction cache coherent.
#[cfg(not(any(target_arch = "arm", target_arch = "aarch64")))]
fn flush_instruction_cache(_code: *mut u8, _bytes: usize) {}
