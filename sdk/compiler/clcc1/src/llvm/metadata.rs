//! Metadata on instructions.

use super::sys::core::*;
use super::sys::debuginfo::*;
use super::sys::prelude::LLVMMetadataRef;
use super::{Val, context, ffi, non_null};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Metadata(pub(super) LLVMMetadataRef);

impl Metadata {
    pub fn text(text: &str) -> Self {
        Self(ffi!(LLVMMDStringInContext2(context(), text.as_ptr().cast(), text.len())))
    }

    pub fn constant(value: Val) -> Self {
        Self(ffi!(LLVMValueAsMetadata(value.0)))
    }

    /// What a loop's branch carries: a list that begins with itself.
    pub fn loop_hint(hint: Self) -> Self {
        let itself = ffi!(LLVMTemporaryMDNode(context(), std::ptr::null_mut(), 0));
        let node = Self::list([Self(itself), hint]);
        ffi!(LLVMMetadataReplaceAllUsesWith(itself, node.0));
        node
    }

    pub fn list(members: impl IntoIterator<Item = Self>) -> Self {
        let mut raw = Vec::from_iter(members.into_iter().map(|member| member.0));
        Self(ffi!(LLVMMDNodeInContext2(context(), raw.as_mut_ptr(), raw.len())))
    }

    pub fn as_value(self) -> Val {
        Val(ffi!(LLVMMetadataAsValue(context(), self.0)))
    }

    pub(super) fn of(value: Val) -> Self {
        Self(ffi!(LLVMValueAsMetadata(value.0)))
    }

    pub fn operand(self, index: u32) -> Option<Self> {
        non_null(self.as_value().operand(index).0).map(Val).map(Self::of)
    }
}

fn kind(name: &str) -> u32 {
    ffi!(LLVMGetMDKindIDInContext(context(), name.as_ptr().cast(), name.len() as u32))
}

impl Val {
    pub fn set_metadata(self, name: &str, node: Metadata) {
        ffi!(LLVMSetMetadata(self.0, kind(name), node.as_value().0));
    }

    pub fn remove_metadata(self, name: &str) {
        ffi!(LLVMSetMetadata(self.0, kind(name), std::ptr::null_mut()));
    }

    /// An instruction's metadata of that name.
    pub(super) fn attachment(self, name: &str) -> Option<Metadata> {
        non_null(ffi!(LLVMGetMetadata(self.0, kind(name)))).map(Self).map(Metadata::of)
    }
}
