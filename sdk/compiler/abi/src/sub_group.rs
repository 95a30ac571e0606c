//! The size of a kernel's sub-groups.
//!
//! It stands among the kernel's attributes, which every stored format has room for. Where they do
//! not name it, each work-item is a sub-group of its own.

use crate::kernel::KernelInfo;

/// Those that a kernel for the CPU may require.
pub const SIZES: [u32; 4] = [4, 8, 16, 32];
/// One or two vectors on most processors, and the same on all, so that results are too.
pub const USUAL_SIZE: u32 = 16;

pub const REQUIRED: &str = "intel_reqd_sub_group_size";
/// No source has this attribute, and it comes last.
const CHOSEN: &str = "coprthr_sub_group_size";

impl KernelInfo {
    pub fn sub_group_size(&self) -> u32 {
        self.required_sub_group_size().or_else(|| self.attribute(CHOSEN)).unwrap_or(1)
    }

    pub fn required_sub_group_size(&self) -> Option<u32> {
        self.attribute(REQUIRED)
    }

    pub fn choose_sub_group_size(&mut self, size: u32) {
        self.attributes += &format!(" {CHOSEN}({size})");
    }

    /// As `CL_KERNEL_ATTRIBUTES` reports them.
    pub fn source_attributes(&self) -> &str {
        self.attributes.split(CHOSEN).next().unwrap_or_default().trim_end()
    }

    fn attribute(&self, name: &str) -> Option<u32> {
        let (_, rest) = self.attributes.split_once(name)?;
        let size = rest.strip_prefix('(')?.split_once(')')?.0.parse().ok()?;
        SIZES.contains(&size).then_some(size)
    }
}
