//! Lays a launch's arguments out. In a context with the CPU, buffers are in the host's memory,
//! and visit shared memory for the length of the launch.

use crate::Chip;
use crate::memory::Block;
use crate::transfer::Location;
use coprthr_abi::call::ScratchLayout;
use coprthr_runtime::{Arg, ErrorKind, KernelLaunch, Result};
use std::ops::Range;

pub struct Arguments {
    pub bytes: Vec<u8>,
    visitors: Vec<Visitor>,
}

/// Host memory that has been copied in.
struct Visitor {
    home: Range<*mut u8>,
    original: Vec<u8>,
    block: Block,
}

impl Arguments {
    pub fn new(launch: &KernelLaunch, scratch: &ScratchLayout, chip: &Chip) -> Result<Self> {
        let visitors = host_ranges(&launch.args).into_iter().map(|home| Visitor::new(home, chip));
        let visitors = visitors.collect::<Result<Vec<_>>>()?;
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
                    Location::Host(address) => visitors
                        .iter()
                        .find_map(|visitor| visitor.address_of(address.as_ptr()))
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
        Ok(Self { bytes, visitors })
    }

    /// Takes home the bytes that the kernel changed. Another device may be writing the others.
    pub fn return_visitors(&self, chip: &Chip) -> Result<()> {
        for visitor in &self.visitors {
            let mut now = vec![0; visitor.original.len()];
            chip.link.read(visitor.block.address(), &mut now)?;
            let pairs = now.iter().zip(&visitor.original).enumerate();
            for (offset, (&byte, _)) in pairs.filter(|(_, (now, before))| now != before) {
                // SAFETY: the launch holds the buffers that make up the range.
                unsafe { visitor.home.start.add(offset).write(byte) };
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

impl Visitor {
    fn new(home: Range<*mut u8>, chip: &Chip) -> Result<Self> {
        let bytes = home.end.addr() - home.start.addr();
        let block = chip.heap.allocate(bytes)?;
        // SAFETY: the launch holds the buffers that make up the range.
        let original = unsafe { std::slice::from_raw_parts(home.start, bytes) }.to_vec();
        chip.link.write(block.address(), &original)?;
        Ok(Self { home, original, block })
    }

    fn address_of(&self, byte: *mut u8) -> Option<u32> {
        let offset = byte.addr().wrapping_sub(self.home.start.addr());
        self.home.contains(&byte).then(|| self.block.address() + offset as u32)
    }
}
