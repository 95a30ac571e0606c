//! How a compiled kernel is called.
//!
//! A kernel's entry point is `fn(args, launch, groups, scratch)`:
//!
//! | Parameter | Points to |
//! |---|---|
//! | `args` | the argument block, aligned to [`BLOCK_ALIGN`]; read-only and shared by all threads |
//! | `launch` | a [`Launch`], likewise shared |
//! | `groups` | the [`GroupRow`] to run |
//! | `scratch` | this thread's block of [`ScratchLayout::bytes`], aligned to [`BLOCK_ALIGN`]; need not be cleared |
//!
//! On x86-64, entry points and [`Runtime`](crate::binary::Provider::Runtime) imports use the
//! System V convention on every system, Windows included. Elsewhere they use the C convention.

use crate::kernel::KernelInfo;
use std::ffi::c_void;

/// Alignment of the argument block, the scratch block and buffers: that of `long16`.
pub const BLOCK_ALIGN: usize = 128;
pub const MAX_GROUP_ITEMS: usize = 4096;

/// The import behind `printf`:
/// `fn(sink: *mut c_void, format: *const c_char, cells: *const u64, count: usize) -> i32`.
///
/// `sink` is [`Launch::printf_sink`]. Each scalar argument, and each component of a vector, takes
/// one cell: integers and addresses are zero-extended, and floating point is the bits of a double.
pub const PRINTF_IMPORT: &str = "__coprthr_printf";

/// The import `fn()` that a kernel calls in each round of a loop that waits for memory to change.
pub const PAUSE_IMPORT: &str = "__coprthr_pause";

/// The import `fn()` behind `__builtin_trap`. The launch fails; if the call returns, so does the work-item.
pub const TRAP_IMPORT: &str = "__coprthr_trap";

/// The import `fn() -> u64` behind `__builtin_readcyclecounter`.
pub const CYCLES_IMPORT: &str = "__coprthr_cycles";

/// The import `fn()` that makes the thread flush denormals, until the runtime restores its mode.
pub const FLUSH_IMPORT: &str = "__coprthr_flush_denormals";

/// The name of a last argument that [`Dialect::Threads`](crate::request::Dialect::Threads) may add.
/// Such a kernel runs as groups of one, all at once, and sees them as one group. The argument is a
/// buffer that they share: [`BLOCK_ALIGN`] zeros, then the local memory of a [`ScratchLayout`].
pub const GROUP_ARGUMENT: &str = "coprthr.group";

/// One NDRange. Unused dimensions have sizes and counts of 1 and an offset of 0.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub work_dim: usize,
    pub global_size: [usize; 3],
    pub global_offset: [usize; 3],
    /// As enqueued. The last group of a dimension is smaller if this does not divide the range.
    pub local_size: [usize; 3],
    pub group_count: [usize; 3],
    /// [`ScratchLayout::private_offset`].
    pub private_offset: usize,
    /// [`ScratchLayout::item_slots`].
    pub item_slots: usize,
    pub printf_sink: *mut c_void,
}

/// `count` groups, at least one, that follow each other along dimension 0.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct GroupRow {
    pub first: [usize; 3],
    pub count: usize,
}

/// The words of 32 bits in a cache line.
pub const SLOT_MULTIPLE: usize = 16;

/// The scratch block: declared `__local` variables, `__local` arguments, then private memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScratchLayout {
    /// The slot value of each `__local` argument, in the order given.
    pub local_arg_offsets: Vec<usize>,
    pub private_offset: usize,
    /// How many work-items the per-item arrays have room for; a multiple of [`SLOT_MULTIPLE`].
    pub item_slots: usize,
    pub bytes: usize,
}

impl ScratchLayout {
    /// `None` if the block would not fit the address space.
    pub fn new(
        kernel: &KernelInfo,
        local_size: [usize; 3],
        local_arg_bytes: &[usize],
    ) -> Option<Self> {
        let after = |start: usize, bytes: u64| {
            start.checked_add(usize::try_from(bytes).ok()?)?.checked_next_multiple_of(BLOCK_ALIGN)
        };
        let mut end = after(0, kernel.local_bytes)?;
        let mut local_arg_offsets = Vec::with_capacity(local_arg_bytes.len());
        for &bytes in local_arg_bytes {
            local_arg_offsets.push(end);
            end = after(end, bytes as u64)?;
        }
        let items = local_size.iter().try_fold(1usize, |items, &size| items.checked_mul(size))?;
        // An odd number of cache lines keeps the arrays of different values out of one cache set.
        let item_slots = (items.div_ceil(SLOT_MULTIPLE) | 1).checked_mul(SLOT_MULTIPLE)?;
        let per_item = kernel.private_bytes_per_item.checked_mul(item_slots as u64)?;
        let bytes = after(after(end, kernel.private_bytes_fixed)?, per_item)?;
        Some(Self { local_arg_offsets, private_offset: end, item_slots, bytes })
    }
}

/// An image as kernels see it. Extents that the image's type lacks are 1.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ImageDescriptor {
    pub data: *mut u8,
    pub row_pitch: usize,
    /// Bytes between the slices of a 3D image, or between the layers of a 1D or 2D array.
    pub slice_pitch: usize,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub array_size: u32,
    /// A `cl_channel_order`.
    pub channel_order: u32,
    /// A `cl_channel_type`.
    pub channel_type: u32,
    pub pixel_bytes: u32,
}

/// The bits of a sampler, equal to OpenCL C's `CLK_` constants as clang defines them.
pub mod sampler {
    pub const NORMALIZED_COORDS: usize = 1;
    pub const ADDRESS_NONE: usize = 0;
    pub const ADDRESS_CLAMP_TO_EDGE: usize = 2;
    pub const ADDRESS_CLAMP: usize = 4;
    pub const ADDRESS_REPEAT: usize = 6;
    pub const ADDRESS_MIRRORED_REPEAT: usize = 8;
    pub const FILTER_NEAREST: usize = 0x10;
    pub const FILTER_LINEAR: usize = 0x20;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scratch_parts_are_aligned_and_do_not_overlap() {
        let kernel = KernelInfo {
            local_bytes: 4,
            private_bytes_fixed: 1,
            private_bytes_per_item: 8,
            ..Default::default()
        };
        let layout = ScratchLayout::new(&kernel, [8, 4, 1], &[129, 1]).unwrap();
        let expected = ScratchLayout {
            local_arg_offsets: vec![128, 384],
            private_offset: 512,
            item_slots: 48,
            bytes: 1024,
        };
        assert_eq!(layout, expected);
    }

    #[test]
    fn an_impossible_size_is_refused() {
        assert_eq!(ScratchLayout::new(&KernelInfo::default(), [1; 3], &[usize::MAX]), None);
    }
}
