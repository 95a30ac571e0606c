//! Kernels whose code is generated one by one, and the versions of that code.
//!
//! A *version* is a kernel compiled under assumptions that a launch can test cheaply. The *general*
//! version assumes nothing. All versions of a kernel give the same bits.

use crate::binary::KernelImage;
use crate::kernel::KernelInfo;
use crate::request::Tuning;
use crate::target::Target;
use serde::{Deserialize, Serialize};

/// Work-items in the widest step of any kernel.
pub const MAX_LANES: u8 = 128;

/// A kernel that shares nothing writable with the rest of its program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeparateKernel {
    pub source: KernelSource,
    /// `None` until it is generated. In a stored binary every kernel has it.
    pub general: Option<Version>,
}

/// All that generating a kernel's code needs. Every check of the program has passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelSource {
    pub info: KernelInfo,
    pub target: Target,
    pub tuning: Tuning,
    pub mode: Mode,
    /// Whether no result can depend on the size of the groups, in any dimension.
    pub ignores_groups: bool,
    /// Whether its program is long, so that its general version must build quickly.
    pub is_lean: bool,
    /// The SDK version that wrote `bitcode`, and the only one that reads it.
    pub written_by: String,
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
}

/// The build options that matter after the front end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mode {
    pub flushes_denormals: bool,
    pub is_unoptimised: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// With this one kernel.
    pub image: KernelImage,
    /// The dimension whose neighbours share a vector.
    pub lane_dimension: u8,
}

/// What holds of a launch. Besides these, no global id reaches 2^31.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assumptions {
    /// That of every group. `None` if the last is smaller, or if the kernel ignores groups.
    pub local_size: Option<[u32; 3]>,
    /// The global size, rounded down to a power of two up to [`MAX_LANES`]. It only guides the plan.
    pub extents: [u8; 3],
    /// A bit for each of the first 64 arguments that is a buffer and overlaps no other.
    pub distinct_buffers: u64,
    /// The arguments that are images or samplers, in order.
    pub fixed: Vec<FixedArgument>,
    /// See [`Target::host_has_byte_dots`].
    pub has_byte_dots: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FixedArgument {
    /// As in [`ImageDescriptor`](crate::call::ImageDescriptor).
    Image {
        channel_order: u32,
        channel_type: u32,
        pixel_bytes: u32,
    },
    Sampler(u32),
}

impl Version {
    /// `None` if the image is damaged.
    pub fn info(&self) -> Option<&KernelInfo> {
        self.image.kernels.first().map(|kernel| &kernel.info)
    }
}
