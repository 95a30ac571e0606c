//! Kernels as C, for the co-processors that LLVM has no code generator for.
//!
//! The file needs only `<stdint.h>`. Beside C99's maths, `memcpy`, `memmove`, `memset` and
//! [`PortableC::imports`], it may call these, which each device's library defines:
//!
//! | Function | Does |
//! |---|---|
//! | `uint32_t __coprthr_cas32(void *, uint32_t expected, uint32_t replacement)` | compares and exchanges, atomically among the cores and with a fence; returns the old value |
//! | `uint64_t __coprthr_cas64(void *, uint64_t expected, uint64_t replacement)` | likewise |
//! | `void __coprthr_fence(void)` | completes earlier accesses before later ones start |
//! | `void __coprthr_pause(void)` | is called while a thread waits, and may let others run |
//! | `__coprthr_printf` | see [`crate::call::PRINTF_IMPORT`] |

use crate::kernel::KernelInfo;
use crate::target::{Arch, Simd, System, Target};
use serde::{Deserialize, Serialize};

/// What GCC and Clang need so that each operation is rounded as it is written.
pub const C_FLAGS: [&str; 3] = ["-std=c99", "-ffp-contract=off", "-fno-math-errno"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Coprocessor {
    /// 32-bit addresses and no operating system.
    Epiphany,
    /// 64-bit addresses and Linux.
    KnightsCorner,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PortableC {
    /// One C99 file, whose only public names are the kernels' [`entry_name`]s.
    pub source: String,
    pub kernels: Vec<KernelInfo>,
    /// The functions and variables that the program declared and did not define.
    pub imports: Vec<String>,
    /// Bytes of the writable program-scope variables.
    pub global_bytes: u64,
    /// Whether the program is plain C, or from the low-level API.
    pub has_c_rules: bool,
    /// For each kernel of the source, the one that runs a single work-item of it on a core of its
    /// own, in a launch of groups of one. That is the kernel itself, or one of the further `kernels`
    /// that follow the source's and use [`ITEM_IMPORT`] and [`MEET_IMPORT`]. Only an Epiphany has any.
    pub item_kernels: Vec<Option<usize>>,
}

/// Words that tell a work-item of its real group: three each of its local id, the local size, the
/// enqueued local size, the group's id and the number of groups; then where local memory starts and ends.
pub const ITEM_IMPORT: &str = "__coprthr_item";
/// The import `fn()` that is a barrier among the cores of a group.
pub const MEET_IMPORT: &str = "__coprthr_meet";

/// The function of `kernels[number]`, with the signature that [`crate::call`] describes.
pub fn entry_name(number: usize) -> String {
    format!("coprthr_kernel_{number}")
}

impl Coprocessor {
    /// A machine that lays data out in the same way. Objects and libraries carry its architecture.
    pub const fn layout_twin(self) -> Target {
        match self {
            Self::Epiphany => Target { arch: Arch::Armv7, system: System::Linux, simd: Simd::Neon },
            Self::KnightsCorner => {
                Target { arch: Arch::X86_64, system: System::Linux, simd: Simd::Sse2 }
            }
        }
    }

    pub const fn pointer_bytes(self) -> u32 {
        self.layout_twin().arch.pointer_bytes()
    }
}
