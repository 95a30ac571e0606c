//! Lays a launch's arguments out as the kernel expects them.

use coprthr_abi::call::{BLOCK_ALIGN, ImageDescriptor, ScratchLayout};
use coprthr_abi::check::Extent;
use coprthr_runtime::watch::start_of;
use coprthr_runtime::{Arg, Buffer, ErrorKind, ImageLayout, KernelLaunch, Result};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Line([u8; BLOCK_ALIGN]);

/// It is filled where it lies, since moving it would take a good part of a tiny launch.
#[derive(Default)]
pub struct ArgumentBlock {
    lines: SmallVec<[Line; 2]>,
    /// What the image arguments point to.
    images: Vec<ImageDescriptor>,
}

impl ArgumentBlock {
    pub fn fill(&mut self, launch: &KernelLaunch, scratch: &ScratchLayout) -> Result<()> {
        let Self { lines, images } = self;
        let line_count = (launch.info().args_bytes as usize).div_ceil(BLOCK_ALIGN);
        (0..line_count).for_each(|_| lines.push(Line([0; BLOCK_ALIGN])));
        // SAFETY: lines are plain bytes without padding.
        let (_, block, _) = unsafe { lines.align_to_mut::<u8>() };
        // The exact capacity, so that pushing moves no descriptor.
        let image_count = launch.args().iter().filter(|arg| matches!(arg, Arg::Image(..))).count();
        images.reserve_exact(image_count);
        launch.pack_arguments::<{ size_of::<usize>() }>(block, scratch, |arg, _| {
            let word = match arg {
                Arg::Buffer(buffer) => address(buffer)? as usize,
                Arg::Address(word, _) | Arg::Sampler(word) => *word,
                Arg::Image(buffer, layout) => {
                    images.push(describe(address(buffer)?, layout));
                    images.as_ptr().wrapping_add(images.len() - 1) as usize
                }
                Arg::Value(_) | Arg::Null | Arg::Local(_) => {
                    unreachable!("the runtime packs these")
                }
            };
            Ok(word as u64)
        })
    }

    pub fn as_ptr(&self) -> *const u8 {
        self.lines.as_ptr().cast()
    }
}

/// Where this argument points and, if that is known, what a checked kernel may reach through it.
pub fn reach(arg: &Arg) -> (usize, Option<Extent>) {
    let whole = |bytes| Some(Extent { offset: 0, bytes });
    match arg {
        Arg::Buffer(buffer) => (start_of(buffer).unwrap_or(0), whole(buffer.bytes())),
        Arg::Local(bytes) => (0, whole(*bytes)),
        Arg::Address(address, allocation) => {
            let extent =
                |all| Some(Extent { offset: address - start_of(all)?, bytes: all.bytes() });
            (*address, allocation.as_deref().and_then(extent))
        }
        Arg::Null | Arg::Value(_) | Arg::Image(..) | Arg::Sampler(_) => (0, whole(0)),
    }
}

fn address(buffer: &Buffer) -> Result<*mut u8> {
    let address = buffer.host_memory().map(|memory| memory.address(0));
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
