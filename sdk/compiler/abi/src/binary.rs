//! The program binary: what `CL_PROGRAM_BINARIES` returns and what the kernel cache stores.

use crate::envelope::{Format, FormatError};
use crate::kernel::KernelInfo;
use crate::portable::PortableC;
use crate::target::{Arch, Target};
use crate::version::{SeparateKernel, Version};
use serde::{Deserialize, Serialize};

pub const FORMAT: Format =
    Format { name: "coprthr program binary", magic: *b"CPRTHBIN", version: 2 };
/// Version 2 only added variants, so the others are still written as version 1.
const FIRST_FORMAT: Format = Format { version: 1, ..FORMAT };

/// Images start on, and keep code and data apart by, a multiple of every target's page size.
pub const SEGMENT_ALIGN: u32 = 0x1_0000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ProgramBinary {
    /// One image for each target that was asked for.
    Executable(Vec<KernelImage>),
    /// Compiled, and still to be linked.
    Object(Unlinked),
    Library(Unlinked),
    /// For a co-processor's own C compiler to finish.
    PortableC(PortableC),
    /// An executable for one target, kernel by kernel.
    Separate(Vec<SeparateKernel>),
    /// The answer to [`Action::Generate`](crate::request::Action::Generate); it is no program.
    Versions(Vec<Version>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unlinked {
    pub arch: Arch,
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
}

/// Prelinked machine code. Loading is: map, copy both segments, apply the fix-ups, protect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelImage {
    pub target: Target,
    /// Code and constants, at offset 0; executable and read-only once loaded.
    #[serde(with = "serde_bytes")]
    pub code: Vec<u8>,
    /// The initialised start of the writable segment, which is at [`Self::data_offset`].
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
    /// Size of the writable segment. What `data` does not cover is zero.
    pub data_bytes: u32,
    pub fixups: Vec<Fixup>,
    pub imports: Vec<Import>,
    pub kernels: Vec<ImageKernel>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageKernel {
    pub info: KernelInfo,
    /// Offset of the entry point, whose signature is in [`crate::call`].
    pub entry: u32,
    pub code_bytes: u32,
}

/// A pointer-sized word in either segment, perhaps unaligned, to which an address is added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fixup {
    pub offset: u32,
    /// Index of the import whose address is added; `None` adds the image's own.
    pub import: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub name: String,
    pub provider: Provider,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Provider {
    /// The loader's own table: `printf`, `memcpy`, C maths and the code generator's helpers.
    Runtime,
    /// A symbol of the process, which a plain-C kernel declared.
    Host,
}

impl ProgramBinary {
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Separate(_) | Self::Versions(_) => FORMAT.encode(self),
            _ => FIRST_FORMAT.encode(self),
        }
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        match FORMAT.decode(bytes) {
            Err(FormatError::Version { found: 1, .. }) => FIRST_FORMAT.decode(bytes),
            result => result,
        }
    }

    /// The kernels of an executable for CPUs, each with its target.
    pub fn kernels(&self) -> Vec<(Target, &KernelInfo)> {
        match self {
            Self::Executable(images) => (images.iter())
                .flat_map(|image| image.kernels.iter().map(|kernel| (image.target, &kernel.info)))
                .collect(),
            Self::Separate(kernels) => {
                kernels.iter().map(|kernel| (kernel.source.target, &kernel.source.info)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The fastest image that `machine` can run.
    pub fn best_image(&self, machine: Target) -> Option<&KernelImage> {
        let Self::Executable(images) = self else { return None };
        images
            .iter()
            .filter(|image| machine.runs(image.target))
            .max_by_key(|image| image.target.simd.rank())
    }
}

impl KernelImage {
    pub fn data_offset(&self) -> usize {
        self.code.len().next_multiple_of(SEGMENT_ALIGN as usize)
    }
}
