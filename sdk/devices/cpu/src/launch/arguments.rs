//! Lays a launch's arguments out as the kernel expects them.

use coprthr_abi::call::{BLOCK_ALIGN, ImageDescriptor, ScratchLayout};
use coprthr_abi::check::Extent;
use coprthr_abi::kernel::KernelInfo;
use coprthr_runtime::{Arg, Buffer, ErrorKind, ImageLayout, Result};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Line([u8; BLOCK_ALIGN]);

pub struct ArgumentBlock {
    lines: SmallVec<[Line; 2]>,
    /// What the image arguments point to.
    _images: Vec<ImageDescriptor>,
}

impl ArgumentBlock {
    pub fn new(kernel: &KernelInfo, args: &[Arg], scratch: &ScratchLayout) -> Result<Self> {
        let line_count = (kernel.args_bytes as usize).div_ceil(BLOCK_ALIGN);
        let mut lines: SmallVec<[Line; 2]> = smallvec![Line([0; BLOCK_ALIGN]); line_count];
        // SAFETY: lines are plain bytes without padding.
        let block = unsafe {
            std::slice::from_raw_parts_mut(
                lines.as_mut_ptr().cast::<u8>(),
                line_count * BLOCK_ALIGN,
            )
        };
        // The exact capacity, so that pushing moves no descriptor.
        let mut images =
            Vec::with_capacity(args.iter().filter(|arg| matches!(arg, Arg::Image(..))).count());
        let mut local_offsets = scratch.local_arg_offsets.iter();
        for (arg, info) in args.iter().zip(&kernel.args) {
            let slot = &mut block[info.offset as usize..][..info.bytes as usize];
            let word = match arg {
                Arg::Value(value) => {
                    slot.copy_from_slice(value);
                    continue;
                }
                Arg::Null => 0,
                Arg::Buffer(buffer) => address(buffer)? as usize,
                Arg::Address(address, _) => address.as_ptr() as usize,
                Arg::Local(_) => *local_offsets.next().expect("the layout was made from these"),
                Arg::Sampler(bits) => *bits,
                Arg::Image(buffer, layout) => {
                    images.push(describe(address(buffer)?, layout));
                    images.as_ptr().wrapping_add(images.len() - 1) as usize
                }
            };
            slot.copy_from_slice(&word.to_ne_bytes());
        }
        Ok(Self { lines, _images: images })
    }

    pub fn as_ptr(&self) -> *const u8 {
        self.lines.as_ptr().cast()
    }
}

/// What a checked kernel may reach through this argument.
pub fn extent(arg: &Arg) -> Extent {
    match arg {
        Arg::Buffer(buffer) => Extent { offset: 0, bytes: buffer.bytes() },
        Arg::Local(bytes) => Extent { offset: 0, bytes: *bytes },
        Arg::Address(address, allocation) => {
            let known =
                allocation.as_ref().and_then(|own| Some((own.host_address()?, own.bytes())));
            let (start, bytes) =
                known.map_or((0, usize::MAX), |(start, bytes)| (start.as_ptr().addr(), bytes));
            Extent { offset: address.as_ptr().addr() - start, bytes }
        }
        Arg::Null | Arg::Value(_) | Arg::Image(..) | Arg::Sampler(_) => Extent::default(),
    }
}

fn address(buffer: &Buffer) -> Result<*mut u8> {
    let address = buffer.host_address().map(|address| address.as_ptr());
    address.ok_or_else(|| ErrorKind::ArgumentValue.because("a buffer is another device's"))
}

fn describe(data: *mut u8, layout: &ImageLayout) -> ImageDescriptor {
    let [width, height, slices] = layout.extent.map(|extent| extent as u32);
    let (depth, array_size) = if layout.kind.is_array() { (1, slices) } else { (slices, 1) };
    ImageDescriptor {
        data,
        row_pitch: layout.row_pitch,
        slice_pitch: layout.slice_pitch,
        width,
        height,
        depth,
        array_size,
        channel_order: layout.format.order,
        channel_type: layout.format.channel_type,
        pixel_bytes: layout.pixel_bytes as u32,
    }
}
