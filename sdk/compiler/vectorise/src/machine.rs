//! All that the vectoriser knows of the target and of the user's wishes.

use coprthr_abi::request::Tuning;
use coprthr_abi::target::{Arch, Simd, Target};
use coprthr_abi::version::MAX_LANES;
use coprthr_ir::passes::FloatSupport;

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub simd: Simd,
    pub vector_registers: u32,
    pub floats: FloatSupport,
    pub forced_lanes: Option<u8>,
    pub split_accesses: bool,
    /// See [`Target::host_has_byte_dots`].
    pub has_byte_dots: bool,
    /// Whether the device promises that a sub-group may wait for another of its group.
    pub has_independent_progress: bool,
}

impl Machine {
    pub fn new(target: Target, tuning: Tuning) -> Self {
        let vector_registers = match (target.arch, target.simd) {
            (Arch::I686, _) => 8,
            (Arch::Aarch64, _) | (_, Simd::Avx512 | Simd::KnightsLanding) => 32,
            _ => 16,
        };
        let forced_lanes = tuning
            .vector_width
            .map(|width| width.clamp(1, MAX_LANES.into()).next_power_of_two() as u8);
        let floats = FloatSupport {
            fused_multiply_add: target.arch == Arch::Aarch64
                || !matches!(target.simd, Simd::Sse2 | Simd::Neon),
            scale_and_estimate: target.simd.has_masks(),
        };
        Self {
            simd: target.simd,
            vector_registers,
            floats,
            forced_lanes,
            split_accesses: tuning.split_accesses,
            has_byte_dots: false,
            has_independent_progress: true,
        }
    }

    pub fn lanes(&self) -> u8 {
        self.simd.lanes() as u8
    }

    /// Whether it has masked loads and stores of elements of this size.
    pub fn masks_memory(&self, bytes: u32) -> bool {
        self.simd == Simd::Avx512 || self.gathers(bytes)
    }

    pub fn gathers(&self, bytes: u32) -> bool {
        (self.simd == Simd::Avx2 || self.simd.has_masks()) && bytes >= 4
    }

    pub fn scatters(&self, bytes: u32) -> bool {
        self.simd.has_masks() && bytes >= 4
    }
}
