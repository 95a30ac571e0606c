//! What the runtime must know about a kernel to describe it and to call it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelInfo {
    pub name: String,
    pub args: Vec<ArgInfo>,
    /// Size of the argument block.
    pub args_bytes: u32,
    /// The kernel's attributes, with the [size of its sub-groups](crate::sub_group).
    pub attributes: String,
    pub required_local_size: Option<[u32; 3]>,
    /// Whether the local size must divide the global size, as in OpenCL C 1.x.
    pub needs_uniform_groups: bool,
    /// Bytes of the `__local` variables that the kernel declares.
    pub local_bytes: u64,
    /// Scratch bytes for each work-item of a group: what it keeps across barriers.
    pub private_bytes_per_item: u64,
    /// Scratch bytes that do not depend on the size of the group.
    pub private_bytes_fixed: u64,
    /// Work-items in the kernel's widest step; 1 if it is scalar. Rows of a multiple run best.
    pub vector_width: u32,
    pub has_barriers: bool,
    /// Whether the kernel can tell how dimension 0 is cut into groups. If not, any cut will do.
    pub observes_groups: bool,
    /// Whether it may wait for the host or for another thread (plain C only).
    pub may_block: bool,
    /// Whether it needs a [`crate::check::CheckedLaunch`].
    pub is_checked: bool,
    /// What the vectoriser decided and why, one sentence each.
    pub remarks: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ArgInfo {
    pub name: String,
    /// As `CL_KERNEL_ARG_TYPE_NAME` reports it; empty if another vendor's driver does not.
    pub type_name: String,
    pub kind: ArgKind,
    /// Where the argument's slot starts in the argument block.
    pub offset: u32,
    /// Size of the slot; 0 for a value whose size another vendor's driver does not tell.
    pub bytes: u32,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

/// What an argument is, and so what its slot holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgKind {
    /// The value itself: a scalar, a vector or a struct.
    #[default]
    Value,
    /// An address, or 0.
    Global,
    /// An address, or 0.
    Constant,
    /// A pointer-sized offset into the scratch block, from [`crate::call::ScratchLayout`].
    Local,
    /// The address of a [`crate::call::ImageDescriptor`].
    Image(ImageAccess),
    /// A pointer-sized set of [`crate::call::sampler`] bits.
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl KernelInfo {
    /// Each launch allocates the argument block, so a stored binary may not ask for more.
    pub const MAX_ARGS_BYTES: u32 = 16 << 20;

    /// Whether a launch can write every argument into its slot, on a device with such pointers.
    pub fn has_sound_arguments(&self, pointer_bytes: u32) -> bool {
        let is_sound = |arg: &ArgInfo| {
            (arg.kind == ArgKind::Value || arg.bytes == pointer_bytes)
                && arg.offset.checked_add(arg.bytes).is_some_and(|end| end <= self.args_bytes)
        };
        self.args_bytes <= Self::MAX_ARGS_BYTES && self.args.iter().all(is_sound)
    }
}
