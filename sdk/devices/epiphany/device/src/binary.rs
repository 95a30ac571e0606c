//! The Epiphany program binary: what `CL_PROGRAM_BINARIES` returns and `clcc` stores.

use crate::layout::{CODE_ADDRESS, LINKED_SHARED_ADDRESS, LOCAL_BYTES, LOCK_ADDRESS};
use coprthr_abi::envelope::{Format, FormatError};
use coprthr_abi::kernel::KernelInfo;
use coprthr_epiphany_formats::elf::Reference;
use coprthr_epiphany_formats::{LOCAL_ADDRESSES, Segment};
use serde::{Deserialize, Serialize};

/// Its version covers `onchip/layout.h` too, since the start-up code is in the binary.
pub const FORMAT: Format =
    Format { name: "coprthr program binary for Epiphany", magic: *b"CPRTHE32", version: 1 };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// One for all kernels, or one for each if they would not fit a core together.
    pub images: Vec<Image>,
    pub kernels: Vec<Kernel>,
    pub global_bytes: u32,
}

/// Linked code and data. What is not in the core is at [`LINKED_SHARED_ADDRESS`] until it is moved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub segments: Vec<Segment>,
    pub references: Vec<Reference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub info: KernelInfo,
    pub image: u32,
    pub entry: u32,
    pub stack_bytes: u32,
}

impl Program {
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        let program: Self = FORMAT.decode(bytes)?;
        let is_sound = program.images.iter().all(Image::is_sound)
            && program.kernels.iter().all(|kernel| kernel.is_sound(program.images.len()));
        if is_sound { Ok(program) } else { Err(FormatError::Damaged(FORMAT.name)) }
    }
}

impl Image {
    /// The first address in the core that the image leaves free.
    pub fn local_end(&self) -> u32 {
        let local = self.segments.iter().filter(|segment| segment.address < LOCAL_ADDRESSES);
        local.map(|segment| segment.end() as u32).fold(CODE_ADDRESS, u32::max)
    }

    pub fn shared_bytes(&self) -> u32 {
        let ends = self.segments.iter().map(|segment| segment.end() as u32);
        ends.max().unwrap_or(0).saturating_sub(LINKED_SHARED_ADDRESS)
    }

    fn is_sound(&self) -> bool {
        let places = [0..LOCK_ADDRESS, CODE_ADDRESS..LOCAL_BYTES, LINKED_SHARED_ADDRESS..u32::MAX];
        self.segments.iter().all(|segment| {
            let mut places = places.iter();
            places
                .any(|place| place.contains(&segment.address) && segment.end() <= place.end.into())
        })
    }
}

impl Kernel {
    pub fn runs_in_core(&self) -> bool {
        self.entry < LOCAL_ADDRESSES
    }

    fn is_sound(&self, images: usize) -> bool {
        (self.image as usize) < images && self.info.has_sound_arguments(4)
    }
}
