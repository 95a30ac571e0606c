//! The machines that kernels are compiled for.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub arch: Arch,
    pub system: System,
    pub simd: Simd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Arch {
    X86_64,
    I686,
    Aarch64,
    /// Hard-float calls, except on Android.
    Armv7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum System {
    Linux,
    FreeBsd,
    Windows,
    Android,
}

/// A level of vector instructions. Levels are sets of feature bits, never CPU models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Simd {
    Sse2,
    /// With FMA, F16C, BMI1, BMI2, LZCNT and POPCNT.
    Avx2,
    /// All of `Avx2`, and AVX-512 F, CD, VL, DQ and BW.
    Avx512,
    Neon,
    /// All of `Avx2`, and AVX-512 F and CD alone.
    KnightsLanding,
}

impl Arch {
    pub const fn pointer_bytes(self) -> u32 {
        match self {
            Self::X86_64 | Self::Aarch64 => 8,
            Self::I686 | Self::Armv7 => 4,
        }
    }

    /// From the baseline, which every CPU has, to the fastest.
    pub const fn simd_levels(self) -> &'static [Simd] {
        match self {
            Self::X86_64 | Self::I686 => &[Simd::Sse2, Simd::Avx2, Simd::Avx512],
            Self::Aarch64 | Self::Armv7 => &[Simd::Neon],
        }
    }
}

impl Simd {
    /// How many 32-bit values one register holds.
    pub const fn lanes(self) -> u32 {
        match self {
            Self::Sse2 | Self::Neon => 4,
            Self::Avx2 => 8,
            Self::Avx512 | Self::KnightsLanding => 16,
        }
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::Sse2 => "sse2",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
            Self::KnightsLanding => "knl",
        }
    }

    /// Whether it has AVX-512 F: 32 registers of 512 bits, masks and scatters.
    pub const fn has_masks(self) -> bool {
        matches!(self, Self::Avx512 | Self::KnightsLanding)
    }

    /// Each level has all the instructions of its architecture's lower ones.
    pub const fn rank(self) -> u32 {
        match self {
            Self::Sse2 | Self::Neon => 0,
            Self::Avx2 => 1,
            Self::KnightsLanding => 2,
            Self::Avx512 => 3,
        }
    }
}

impl Target {
    /// This machine, at the best level that its CPU and system support.
    pub fn host() -> Self {
        let arch = if cfg!(target_arch = "x86_64") {
            Arch::X86_64
        } else if cfg!(target_arch = "x86") {
            Arch::I686
        } else if cfg!(target_arch = "aarch64") {
            Arch::Aarch64
        } else {
            Arch::Armv7
        };
        let system = if cfg!(windows) {
            System::Windows
        } else if cfg!(target_os = "freebsd") {
            System::FreeBsd
        } else if cfg!(target_os = "android") {
            System::Android
        } else {
            System::Linux
        };
        Self { arch, system, simd: host_simd() }
    }

    /// The same architecture and system at each level, baseline first. Knights Landing is too rare
    /// to cost every build its time, so it takes AVX-512's place only if `self` is one.
    pub fn all_levels(self) -> impl DoubleEndedIterator<Item = Self> {
        self.arch.simd_levels().iter().map(move |&simd| match (simd, self.simd) {
            (Simd::Avx512, Simd::KnightsLanding) => self,
            _ => Self { simd, ..self },
        })
    }

    /// Whether this machine has an instruction for the dot product of four bytes, in vectors of
    /// this level: VNNI on x86, and `sdot` on AArch64. No level promises it, so only versions use it.
    pub fn host_has_byte_dots(self) -> bool {
        match self.simd {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Simd::Avx2 => std::arch::is_x86_feature_detected!("avxvnni"),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Simd::Avx512 => std::arch::is_x86_feature_detected!("avx512vnni"),
            #[cfg(target_arch = "aarch64")]
            Simd::Neon => std::arch::is_aarch64_feature_detected!("dotprod"),
            _ => false,
        }
    }

    /// Whether this machine can run code that was made for `code`.
    pub fn runs(self, code: Self) -> bool {
        self.arch == code.arch && self.system == code.system && code.simd.rank() <= self.simd.rank()
    }
}

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
fn host_simd() -> Simd {
    macro_rules! has {
        ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
    }
    if !has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt") {
        Simd::Sse2
    } else if has!("avx512f" "avx512cd" "avx512vl" "avx512dq" "avx512bw") {
        Simd::Avx512
    } else if has!("avx512f" "avx512cd") {
        Simd::KnightsLanding
    } else {
        Simd::Avx2
    }
}

#[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
fn host_simd() -> Simd {
    Simd::Neon
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knights_landing_runs_avx2_code_and_not_that_of_later_chips() {
        let at = |simd| Target { arch: Arch::X86_64, system: System::Linux, simd };
        let landing = at(Simd::KnightsLanding);
        assert!(landing.runs(at(Simd::Avx2)) && !landing.runs(at(Simd::Avx512)));
        assert!(at(Simd::Avx512).runs(landing) && !at(Simd::Avx2).runs(landing));
        assert!(landing.all_levels().all(|level| landing.runs(level)));
    }

    #[test]
    fn stored_levels_keep_their_numbers() {
        let levels = [Simd::Sse2, Simd::Avx2, Simd::Avx512, Simd::Neon, Simd::KnightsLanding];
        assert_eq!(postcard::to_stdvec(&levels).unwrap(), [0, 1, 2, 3, 4]);
    }
}
