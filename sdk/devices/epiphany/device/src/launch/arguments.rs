//! Lays a launch's arguments out. In a context with the CPU, buffers are in the host's memory,
//! and are copied to shared memory for the length of the launch.

use crate::Chip;
use crate::memory::Block;
use crate::transfer::Location;
use coprthr_abi::call::ScratchLayout;
use coprthr_runtime::{Arg, ErrorKind, KernelLaunch, Result};
use std::ops::Range;

pub struct Arguments<'a> {
    pub bytes: Vec<u8>,
    /// It holds the buffers that the copies are of.
    _launch: &'a KernelLaunch,
    copies: Vec<StagedCopy>,
}

/// Host memory that has been copied in.
struct StagedCopy {
    on_host: Range<*mut u8>,
    original: Vec<u8>,
    block: Block,
}

impl<'a> Arguments<'a> {
    pub fn new(launch: &'a KernelLaunch, scratch: &ScratchLayout, chip: &Chip) -> Result<Self> {
        let mut copies = Vec::new();
        for on_host in host_ranges(launch.args()) {
            let bytes = on_host.end.addr() - on_host.start.addr();
            let block = chip.heap.allocate(bytes)?;
            // SAFETY: the launch holds the buffers that make up the range.
            let original = unsafe { std::slice::from_raw_parts(on_host.start, bytes) }.to_vec();
            chip.link.write(block.address(), &original)?;
            copies.push(StagedCopy { on_host, original, block });
        }
        let staged = |address| copies.iter().find_map(|copy| copy.address_of(address));
        let mut bytes = vec![0; launch.info().args_bytes as usize];
        launch.pack_arguments::<4>(&mut bytes, scratch, |arg, info| match arg {
            Arg::Buffer(buffer) => match Location::of(&buffer.at(0), [0; 3])? {
                Location::Shared(address) => Ok(address.into()),
                Location::Host(address) => Ok(staged(address).unwrap_or(0).into()),
            },
            _ => Err(ErrorKind::ArgumentValue.because(format!(
                "argument `{}`: the Epiphany has no images, samplers or host addresses",
                info.name
            ))),
        })?;
        Ok(Self { bytes, _launch: launch, copies })
    }

    /// Copies back the bytes that the kernel changed. Another device may be writing the others.
    pub fn copy_back(&self, chip: &Chip) -> Result<()> {
        for copy in &self.copies {
            let mut now = vec![0; copy.original.len()];
            chip.link.read(copy.block.address(), &mut now)?;
            let pairs = now.iter().zip(&copy.original).enumerate();
            for (offset, (&byte, _)) in pairs.filter(|(_, (now, before))| now != before) {
                // SAFETY: the launch holds the buffers that make up the range.
                unsafe { copy.on_host.start.add(offset).write(byte) };
            }
        }
        Ok(())
    }
}

/// Buffers that overlap must go on doing so, so their ranges are joined.
fn host_ranges(args: &[Arg]) -> Vec<Range<*mut u8>> {
    let range = |arg: &Arg| {
        let Arg::Buffer(buffer) = arg else { return None };
        buffer.host_memory().map(|memory| memory.address(0)..memory.address(memory.bytes()))
    };
    let mut ranges: Vec<_> = args.iter().filter_map(range).collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, joined| {
        let overlaps = next.start < joined.end;
        if overlaps {
            joined.end = joined.end.max(next.end);
        }
        overlaps
    });
    ranges
}

impl StagedCopy {
    fn address_of(&self, byte: *mut u8) -> Option<u32> {
        let offset = byte.addr().wrapping_sub(self.on_host.start.addr());
        self.on_host.contains(&byte).then(|| self.block.address() + offset as u32)
    }
}
