//! Lays a launch's arguments out. In a context with the CPU, buffers are in the host's memory,
//! and are copied to shared memory for the length of the launch.

use crate::Chip;
use crate::memory::Block;
use crate::transfer::Location;
use coprthr_abi::call::ScratchLayout;
use coprthr_runtime::{Arg, ErrorKind, KernelLaunch, Result};
use std::ops::Range;

pub struct Arguments {
    pub bytes: Vec<u8>,
    copies: Vec<StagedCopy>,
}

/// Host memory that has been copied in.
struct StagedCopy {
    on_host: Range<*mut u8>,
    original: Vec<u8>,
    block: Block,
}

impl Arguments {
    pub fn new(launch: &KernelLaunch, scratch: &ScratchLayout, chip: &Chip) -> Result<Self> {
        let copies =
            host_ranges(&launch.args).into_iter().map(|on_host| StagedCopy::new(on_host, chip));
        let copies = copies.collect::<Result<Vec<_>>>()?;
        let mut bytes = vec![0; launch.info().args_bytes as usize];
        let mut local_offsets = scratch.local_arg_offsets.iter();
        for (arg, info) in launch.args.iter().zip(&launch.info().args) {
            let slot = &mut bytes[info.offset as usize..][..info.bytes as usize];
            let word = match arg {
                Arg::Value(value) => {
                    slot.copy_from_slice(value);
                    continue;
                }
                Arg::Null => 0,
                Arg::Local(_) => *local_offsets.next().expect("the layout has each") as u32,
                Arg::Buffer(buffer) => match Location::of(buffer)? {
                    Location::Shared(address) => address,
                    Location::Host(address) => copies
                        .iter()
                        .find_map(|copy| copy.address_of(address.as_ptr()))
                        .unwrap_or(0),
                },
                _ => {
                    return Err(ErrorKind::ArgumentValue.because(format!(
                        "argument `{}`: the Epiphany has no images, samplers or host addresses",
                        info.name
                    )));
                }
            };
            slot.copy_from_slice(&word.to_le_bytes());
        }
        Ok(Self { bytes, copies })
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
        let start = buffer.host_address()?.as_ptr();
        Some(start..start.wrapping_add(buffer.bytes()))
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
    fn new(on_host: Range<*mut u8>, chip: &Chip) -> Result<Self> {
        let bytes = on_host.end.addr() - on_host.start.addr();
        let block = chip.heap.allocate(bytes)?;
        // SAFETY: the launch holds the buffers that make up the range.
        let original = unsafe { std::slice::from_raw_parts(on_host.start, bytes) }.to_vec();
        chip.link.write(block.address(), &original)?;
        Ok(Self { on_host, original, block })
    }

    fn address_of(&self, byte: *mut u8) -> Option<u32> {
        let offset = byte.addr().wrapping_sub(self.on_host.start.addr());
        self.on_host.contains(&byte).then(|| self.block.address() + offset as u32)
    }
}
