//! The buffers of a launch.

use crate::Range;
use crate::syntax::*;
use crate::types::{FLOAT, Type, Value};
use fastrand::Rng;

/// Aligned for any vector.
#[derive(Clone, Copy, PartialEq)]
#[repr(C, align(128))]
struct Block([u8; 128]);

// SAFETY: a block is bytes, without padding.
unsafe impl bytemuck::Zeroable for Block {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Block {}

const NAMES: [&str; 6] = ["out", "in", "reals", "counters", "records", "cells"];

#[derive(Clone, PartialEq)]
pub struct Memory([Vec<Block>; NAMES.len()]);

/// Of a size at which sums and products keep their low digits.
fn real(rng: &mut Rng, ty: Type) -> Value {
    Value::new(ty, |_| ty.scalar.encode_real(rng.f64() * 400.0 - 200.0))
}

impl Memory {
    pub(crate) fn new(kernel: &Kernel, range: Range, rng: &mut Rng) -> Self {
        let items: usize = range.global.iter().product();
        let sizes = [
            4 * kernel.outputs * items,
            2 * REACH * LARGEST_ELEMENT,
            2 * REACH * LARGEST_ELEMENT,
            COUNTER_BYTES,
            kernel.record.bytes * RECORDS_PER_ITEM * items,
            4 * range.groups().iter().product::<usize>(),
        ];
        let mut memory =
            Self(sizes.map(|bytes| vec![Block([0; 128]); bytes.div_ceil(size_of::<Block>())]));
        memory.buffers().for_each(|bytes| rng.fill(bytes));
        let spaced = memory.buffer(Space::In).chunks_exact_mut(4 * SENTINEL_SPACING);
        spaced.for_each(|words| words[3] |= 0x80);
        for bytes in memory.buffer(Space::Reals).chunks_exact_mut(4) {
            let special = [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, 3e9, -1e30];
            match special.get(rng.usize(..400)) {
                Some(special) => bytes.copy_from_slice(&special.to_le_bytes()),
                None => real(rng, FLOAT).store(bytes),
            }
        }
        for record in memory.buffer(Space::Records).chunks_exact_mut(kernel.record.bytes) {
            let reals = kernel.record.elements().filter(|(ty, _)| ty.scalar.is_real());
            reals.for_each(|(ty, offset)| real(rng, ty).store(&mut record[offset..]));
        }
        memory
    }

    /// In the order of the kernel's parameters.
    pub fn buffers(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.0.iter_mut().map(|blocks| bytemuck::cast_slice_mut(blocks))
    }

    pub(crate) fn buffer(&mut self, space: Space) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0[space as usize])
    }

    /// A kernel may leave anything there.
    pub(crate) fn clear_padding(&mut self, record: &Record) {
        let mut mask = vec![0; record.bytes];
        record
            .elements()
            .for_each(|(ty, at)| mask[at..][..ty.scalar.bytes() * ty.components].fill(0xff));
        let bytes = self.buffer(Space::Records).iter_mut();
        bytes.zip(mask.iter().cycle()).for_each(|(byte, mask)| *byte &= mask);
    }

    pub(crate) fn first_difference(&self, expected: &Self) -> Option<String> {
        let mut buffers = NAMES.iter().zip(self.0.iter().zip(&expected.0));
        let (name, (actual, expected)) = buffers.find(|(_, (left, right))| left != right)?;
        let [actual, expected]: [&[u32]; 2] = [actual, expected].map(|it| bytemuck::cast_slice(it));
        let at = (0..actual.len()).find(|&at| actual[at] != expected[at])?;
        Some(format!("word {at} of `{name}` is {:#x} and not {:#x}", actual[at], expected[at]))
    }
}
