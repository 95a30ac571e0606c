//! All that the vectoriser knows of the target and of the user's wishes.

use coprthr_abi::request::Tuning;
use coprthr_abi::target::{Arch, Simd, Target};

const MAX_LANES: u8 = 128;

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub simd: Simd,
    pub vector_registers: u32,
    /// Whether it has a fused multiply-add.
    pub fuses: bool,
    pub forced_lanes: Option<u8>,
    pub split_accesses: bool,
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
        Self {
            simd: target.simd,
            vector_registers,
            fuses: target.arch == Arch::Aarch64 || !matches!(target.simd, Simd::Sse2 | Simd::Neon),
            forced_lanes,
            split_accesses: tuning.split_accesses,
        }
    }

    pub fn lanes(&self) -> u8 {
        self.simd.lanes() as u8
    }

    /// Whether it has masked loads and stores of elements of this size.
    pub fn masks_memory(&self, bytes: u32) -> bool {
        self.simd == Simd::Avx512 || self.gathers(bytes)
    }

    /// Whether it has instructions for `Arith::Scale` and `Arith::RsqrtEstimate`.
    pub fn scales_and_estimates(&self) -> bool {
        self.simd.has_masks()
    }

    pub fn gathers(&self, bytes: u32) -> bool {
        (self.simd == Simd::Avx2 || self.simd.has_masks()) && bytes >= 4
    }

    pub fn scatters(&self, bytes: u32) -> bool {
        self.simd.has_masks() && bytes >= 4
    }
}
