//! Metadata on instructions.

use super::sys::core::*;
use super::sys::prelude::LLVMMetadataRef;
use super::{Val, context, ffi};

#[derive(Clone, Copy)]
pub struct Metadata(LLVMMetadataRef);

impl Metadata {
    pub fn text(text: &str) -> Self {
        Self(ffi!(LLVMMDStringInContext2(context(), text.as_ptr().cast(), text.len())))
    }

    pub fn list(members: impl IntoIterator<Item = Self>) -> Self {
        let mut raw = Vec::from_iter(members.into_iter().map(|member| member.0));
        Self(ffi!(LLVMMDNodeInContext2(context(), raw.as_mut_ptr(), raw.len())))
    }
}

impl Val {
    pub fn set_metadata(self, name: &str, Metadata(node): Metadata) {
        let kind =
            ffi!(LLVMGetMDKindIDInContext(context(), name.as_ptr().cast(), name.len() as u32));
        let node = ffi!(LLVMMetadataAsValue(context(), node));
        ffi!(LLVMSetMetadata(self.0, kind, node));
    }
}
