//! CL-ELF: kernels inside ordinary object files.
//!
//! A [`Bundle`] of programs is stored, whatever the object format, in a section named `.clelf`.
//! The system linker concatenates those sections, so a linked file holds a run of bundles.
//! [`container`] reads and writes files; [`embedded`] finds the bundles of the running process.

mod bundle;
pub mod container;
pub mod embedded;
mod tags;

pub use bundle::{Binary, Bundle, FORMAT, Program};
pub use tags::{Vendor, accelerator_tag, cpu_tag, platform_tag};

/// Short enough for a PE image, which cuts section names at eight bytes.
const SECTION: &str = ".clelf";

/// Section headers are not loaded, so on ELF systems a note says where each bundle is. Its
/// descriptor is two 32-bit words: the distance from itself to the bundle, and the bundle's size.
const NOTE_OWNER: &[u8; 8] = b"coprthr\0";
const NOTE_TYPE: u32 = 0x434c_0001;
