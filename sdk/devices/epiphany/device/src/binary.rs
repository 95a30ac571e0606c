//! The Epiphany program binary: what `CL_PROGRAM_BINARIES` returns and `clcc` stores.

use crate::layout::{LINKED_SHARED_ADDRESS, LOCAL_BYTES, LOCK_ADDRESS, TEAM_ADDRESS};
use coprthr_abi::envelope::{Format, FormatError};
use coprthr_abi::kernel::KernelInfo;
use coprthr_epiphany_formats::elf::Reference;
use coprthr_epiphany_formats::{LOCAL_ADDRESSES, Segment};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Its version covers `onchip/layout.h` too, since the start-up code is in the binary.
pub const FORMAT: Format =
    Format { name: "coprthr program binary for Epiphany", magic: *b"CPRTHE32", version: 2 };
const FIRST_FORMAT: Format = Format { version: 1, ..FORMAT };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// One for all kernels, or one for each if they would not fit a core together.
    pub images: Vec<Image>,
    pub kernels: Vec<Kernel>,
    pub global_bytes: u32,
    /// `None` in the first format, whose start-up code runs each group on one core.
    pub teams: Option<Teams>,
}

/// What it takes to give each work-item of a group a core.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Teams {
    /// By kernel, the code for one work-item.
    pub item_kernels: Vec<Option<Kernel>>,
    /// The addresses of the variables of which each core has a copy.
    pub variables: Range<u32>,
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
        let program: Self = match FORMAT.decode(bytes) {
            Err(FormatError::Version { found: 1, .. }) => {
                let (images, kernels, global_bytes) = FIRST_FORMAT.decode(bytes)?;
                Self { images, kernels, global_bytes, teams: None }
            }
            result => result?,
        };
        let is_sound = program.images.iter().all(Image::is_sound)
            && program.all_kernels().all(|kernel| kernel.is_sound(program.images.len()))
            && program.variables().end <= LOCAL_BYTES;
        if is_sound { Ok(program) } else { Err(FormatError::Damaged(FORMAT.name)) }
    }

    pub fn item_kernel(&self, kernel: usize) -> Option<&Kernel> {
        self.teams.as_ref()?.item_kernels.get(kernel)?.as_ref()
    }

    /// The source's, and then those for one work-item.
    pub fn all_kernels(&self) -> impl Iterator<Item = &Kernel> {
        let for_items = self.teams.iter().flat_map(|teams| teams.item_kernels.iter().flatten());
        self.kernels.iter().chain(for_items)
    }

    pub fn variables(&self) -> Range<u32> {
        self.teams.as_ref().map_or(0..0, |teams| teams.variables.clone())
    }
}

impl Image {
    /// The first address in the core that the image leaves free.
    pub fn local_end(&self) -> u32 {
        let local = self.segments.iter().filter(|segment| segment.address < LOCAL_ADDRESSES);
        local.map(|segment| segment.end() as u32).fold(TEAM_ADDRESS, u32::max)
    }

    pub fn shared_bytes(&self) -> u32 {
        let ends = self.segments.iter().map(|segment| segment.end() as u32);
        ends.max().unwrap_or(0).saturating_sub(LINKED_SHARED_ADDRESS)
    }

    fn is_sound(&self) -> bool {
        let places = [0..LOCK_ADDRESS, TEAM_ADDRESS..LOCAL_BYTES, LINKED_SHARED_ADDRESS..u32::MAX];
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
