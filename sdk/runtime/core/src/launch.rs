//! A kernel with its arguments and its range, and the forms in which every device needs those.

use crate::{Buffer, ErrorKind, Executable, ImageLayout, Result, require};
use coprthr_abi::call::{Launch, ScratchLayout};
use coprthr_abi::kernel::{ArgInfo, KernelInfo};
use smallvec::SmallVec;
use std::any::Any;
use std::sync::Arc;

/// Only [`Kernel::launch`](crate::Kernel::launch) makes one, and what it has checked stays so.
pub struct KernelLaunch {
    pub(crate) executable: Arc<dyn Executable>,
    pub(crate) kernel: usize,
    pub(crate) args: Vec<Arg>,
    pub(crate) range: NdRange,
    /// Whether all groups must run at the same time, since they may wait for each other. No check
    /// depends on it: a device that has no room for them fails the launch.
    pub all_at_once: bool,
}

/// Unused dimensions have a size of 1 and an offset of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: usize,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    /// `None` leaves the choice to the device.
    pub local: Option<[usize; 3]>,
}

#[derive(Clone)]
pub enum Arg {
    Value(SmallVec<[u8; 16]>),
    Null,
    Buffer(Arc<Buffer>),
    /// For devices that share the host's memory, with the allocation that it is in, if that is
    /// known. Only the kernel follows it.
    Address(usize, Option<Arc<Buffer>>),
    /// This many bytes of local memory.
    Local(usize),
    Image(Arc<Buffer>, Arc<ImageLayout>),
    /// A set of [`coprthr_abi::call::sampler`] bits.
    Sampler(usize),
}

impl KernelLaunch {
    /// The executable as its device's own type, and the kernel's index in it.
    pub fn kernel<T: Executable>(&self) -> Result<(&T, usize)> {
        match (&*self.executable as &dyn Any).downcast_ref() {
            Some(executable) => Ok((executable, self.kernel)),
            None => Err(ErrorKind::NotBuilt.because("the kernel is another device's")),
        }
    }

    pub fn info(&self) -> &KernelInfo {
        &self.executable.info().kernels[self.kernel]
    }

    pub fn max_group_items(&self) -> usize {
        self.executable.info().max_group_items[self.kernel]
    }

    pub fn args(&self) -> &[Arg] {
        &self.args
    }

    pub fn range(&self) -> &NdRange {
        &self.range
    }

    /// Fails if these groups must run all at once, and are more than the device's `most`.
    pub fn check_groups_at_once(&self, groups: usize, most: usize) -> Result<()> {
        let fits = !self.all_at_once || groups <= most;
        require!(fits, OutOfResources, "at most {most} threads can run at once, not {groups}");
        Ok(())
    }

    /// The scratch block of a group of this size; `None` if it would not fit the address space.
    #[inline]
    pub fn scratch_layout(&self, local_size: [usize; 3]) -> Option<ScratchLayout> {
        let local_args: SmallVec<[usize; 8]> =
            self.args.iter().filter_map(Arg::local_bytes).collect();
        ScratchLayout::new(self.info(), local_size, &local_args)
    }

    /// Fills a zeroed argument block of [`KernelInfo::args_bytes`]. `word_for` gives the device's
    /// own word for each buffer, address, image and sampler.
    #[inline]
    pub fn pack_arguments<const POINTER_BYTES: usize>(
        &self,
        block: &mut [u8],
        scratch: &ScratchLayout,
        mut word_for: impl FnMut(&Arg, &ArgInfo) -> Result<u64>,
    ) -> Result<()> {
        let mut local_offsets = scratch.local_arg_offsets.iter();
        for (arg, info) in self.args.iter().zip(&self.info().args) {
            let slot = &mut block[info.offset as usize..][..info.bytes as usize];
            let word = match arg {
                Arg::Value(value) => {
                    slot.copy_from_slice(value);
                    continue;
                }
                Arg::Null => 0,
                Arg::Local(_) => *local_offsets.next().expect("the layout has each") as u64,
                _ => word_for(arg, info)?,
            };
            slot.copy_from_slice(&word.to_le_bytes()[..POINTER_BYTES]);
        }
        Ok(())
    }
}

impl Arg {
    #[inline]
    pub fn local_bytes(&self) -> Option<usize> {
        if let Self::Local(bytes) = self { Some(*bytes) } else { None }
    }
}

impl NdRange {
    /// One row of work-items.
    pub fn linear(items: usize, group_items: Option<usize>) -> Self {
        let local = group_items.map(|items| [items, 1, 1]);
        Self { dimensions: 1, offset: [0; 3], global: [items, 1, 1], local }
    }

    pub fn items(&self) -> usize {
        self.global.iter().product()
    }

    #[inline]
    pub fn group_count(&self, local_size: [usize; 3]) -> [usize; 3] {
        // Most dimensions are unused, and a division takes long.
        [0, 1, 2].map(|axis| match local_size[axis] {
            1 => self.global[axis],
            size => self.global[axis].div_ceil(size),
        })
    }

    /// The fields of a [`Launch`] without a `printf` sink, for a device with words of its own.
    pub fn launch_words(&self, local_size: [usize; 3], scratch: &ScratchLayout) -> Vec<usize> {
        let sizes = [self.global, self.offset, local_size, self.group_count(local_size)];
        let rest = [scratch.private_offset, scratch.item_slots, 0];
        let words = [&[self.dimensions], sizes.as_flattened(), &rest].concat();
        debug_assert_eq!(size_of_val(&words[..]), size_of::<Launch>());
        words
    }
}
