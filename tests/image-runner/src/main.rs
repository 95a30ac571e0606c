//! Reads a program binary from the file that is named, runs its kernel `f(global float*)` over
//! two groups, and prints the floats.

use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::call::{GroupRow, Launch, ScratchLayout};
use coprthr_abi::target::Target;
use coprthr_runtime_image::LoadedImage;
use std::error::Error;

const GROUP: usize = 19;
const GROUPS: usize = 2;

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Block([usize; 16]);

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args_os().nth(1).ok_or("usage: coprthr-image-runner BINARY")?;
    let binary = ProgramBinary::from_bytes(&std::fs::read(file)?)?;
    let image = binary.best_image(Target::host()).ok_or("no image suits this machine")?;
    let loaded = LoadedImage::load(image)?;
    let layout =
        ScratchLayout::new(&image.kernels[0].info, [GROUP, 1, 1], &[]).ok_or("too large")?;
    let mut scratch = vec![Block([0; 16]); layout.bytes / size_of::<Block>() + 1];
    let mut results = vec![0f32; GROUP * GROUPS];
    let mut args = Block([0; 16]);
    args.0[0] = results.as_mut_ptr() as usize;
    let launch = Launch {
        work_dim: 1,
        global_size: [results.len(), 1, 1],
        global_offset: [0; 3],
        local_size: [GROUP, 1, 1],
        group_count: [GROUPS, 1, 1],
        private_offset: layout.private_offset,
        item_slots: layout.item_slots,
        printf_sink: std::ptr::null_mut(),
    };
    let groups = GroupRow { first: [0; 3], count: GROUPS };
    // SAFETY: the test's kernel takes one buffer, writes one float for each item, and never prints.
    unsafe {
        loaded.entry(0).call(args.0.as_ptr().cast(), &launch, &groups, scratch.as_mut_ptr().cast())
    };
    println!("{results:?}");
    Ok(())
}
