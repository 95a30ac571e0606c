//! The attributes of functions, parameters and calls.

use super::sys::LLVMAttributeFunctionIndex as FUNCTION;
use super::sys::core::*;
use super::sys::prelude::LLVMAttributeRef;
use super::value::text;
use super::{Ty, Val, c_text, context, ffi, non_null};

fn kind(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

/// LLVM's number for a parameter, or for the function itself.
fn index(parameter: Option<usize>) -> u32 {
    parameter.map_or(FUNCTION, |parameter| parameter as u32 + 1)
}

fn number(attribute: LLVMAttributeRef) -> u32 {
    ffi!(LLVMGetEnumAttributeValue(attribute)) as u32
}

impl Val {
    fn attribute(self, parameter: Option<usize>, name: &str) -> Option<LLVMAttributeRef> {
        non_null(ffi!(LLVMGetEnumAttributeAtIndex(self.0, index(parameter), kind(name))))
    }

    fn argument_attribute(self, argument: u32, name: &str) -> Option<LLVMAttributeRef> {
        non_null(ffi!(LLVMGetCallSiteEnumAttribute(self.0, argument + 1, kind(name))))
    }

    /// On a parameter, or on the function itself.
    pub fn has_attribute(self, parameter: Option<usize>, name: &str) -> bool {
        self.attribute(parameter, name).is_some()
    }

    pub fn add_attribute(self, parameter: Option<usize>, name: &str) {
        let attribute = ffi!(LLVMCreateEnumAttribute(context(), kind(name), 0));
        ffi!(LLVMAddAttributeAtIndex(self.0, index(parameter), attribute));
    }

    /// Its calls still stay where they are, and in their order.
    pub fn touch_no_visible_memory(self) {
        /// `memory(inaccessiblemem: readwrite)`
        const ONLY_INACCESSIBLE: u64 = 0b1100;
        let attribute = ffi!(LLVMCreateEnumAttribute(context(), kind("memory"), ONLY_INACCESSIBLE));
        ffi!(LLVMAddAttributeAtIndex(self.0, FUNCTION, attribute));
        self.add_attribute(None, "willreturn");
    }

    pub fn remove_attribute(self, parameter: Option<usize>, name: &str) {
        ffi!(LLVMRemoveEnumAttributeAtIndex(self.0, index(parameter), kind(name)));
    }

    pub fn remove_call_attribute(self, name: &str) {
        ffi!(LLVMRemoveCallSiteEnumAttribute(self.0, FUNCTION, kind(name)));
    }

    /// The type of the struct that a parameter passes by value.
    pub fn by_value_type(self, parameter: usize) -> Option<Ty> {
        Some(Ty(ffi!(LLVMGetTypeAttributeValue(self.attribute(Some(parameter), "byval")?))))
    }

    /// The alignment that a pointer parameter is declared to have.
    pub fn parameter_alignment(self, parameter: usize) -> Option<u32> {
        self.attribute(Some(parameter), "align").map(number)
    }

    /// The alignment that a call declares for a pointer argument.
    pub fn argument_alignment(self, argument: u32) -> Option<u32> {
        self.argument_attribute(argument, "align").map(number)
    }

    pub fn set_argument_alignment(self, argument: u32, bytes: u32) {
        let attribute = ffi!(LLVMCreateEnumAttribute(context(), kind("align"), bytes.into()));
        ffi!(LLVMAddCallSiteAttribute(self.0, argument + 1, attribute));
    }

    pub fn passes_struct(self, argument: u32) -> bool {
        ["byval", "sret"].iter().any(|name| self.argument_attribute(argument, name).is_some())
    }

    pub fn string_attribute(self, key: &str) -> Option<String> {
        let (key, mut length) = (key.as_ptr().cast(), key.len() as u32);
        let found = non_null(ffi!(LLVMGetStringAttributeAtIndex(self.0, FUNCTION, key, length)))?;
        Some(text(ffi!(LLVMGetStringAttributeValue(found, &mut length)), length as usize))
    }

    pub fn set_string_attribute(self, key: &str, value: &str) {
        let (key, value) = (c_text(key), c_text(value));
        ffi!(LLVMAddTargetDependentFunctionAttr(self.0, key.as_ptr(), value.as_ptr()));
    }

    pub fn remove_string_attribute(self, key: &str) {
        ffi!(LLVMRemoveStringAttributeAtIndex(
            self.0,
            FUNCTION,
            key.as_ptr().cast(),
            key.len() as u32
        ));
    }

    /// Promises that an integer parameter is below `end`.
    pub fn bound_parameter(self, parameter: usize, end: u64) {
        let (context, bits) = (context(), self.parameters()[parameter].ty().int_bits());
        let range = ffi!(LLVMCreateConstantRangeAttribute(context, kind("range"), bits, &0, &end));
        ffi!(LLVMAddAttributeAtIndex(self.0, index(Some(parameter)), range));
    }
}
