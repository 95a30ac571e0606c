//! Modules: reading, writing, linking, and their functions and variables.

use super::sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use super::sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use super::sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use super::sys::core::*;
use super::sys::linker::LLVMLinkModules2;
use super::sys::prelude::{LLVMMemoryBufferRef, LLVMModuleRef};
use super::{Ty, Val, c_string, c_text, chain, context, ffi, items, take_errors};
use crate::{Error, Result};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

pub struct Module(pub(super) LLVMModuleRef);

impl Module {
    pub fn verify(&self) -> Result<()> {
        let (action, mut message) = (LLVMVerifierFailureAction::LLVMReturnStatusAction, null_mut());
        match ffi!(LLVMVerifyModule(self.0, action, &mut message)) {
            0 => Ok(()),
            _ => Err(Error::InvalidCode(c_string(message))),
        }
    }

    pub fn has_metadata(&self, name: &str) -> bool {
        ffi!(LLVMGetNamedMetadataNumOperands(self.0, c_text(name).as_ptr())) != 0
    }
}

impl Clone for Module {
    fn clone(&self) -> Self {
        Self(ffi!(LLVMCloneModule(self.0)))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        ffi!(LLVMDisposeModule(self.0));
    }
}

impl std::fmt::Display for Module {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&c_string(ffi!(LLVMPrintModuleToString(self.0))))
    }
}

pub fn new_module() -> Module {
    Module(ffi!(LLVMModuleCreateWithNameInContext(c"kernels".as_ptr(), context())))
}

fn buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    let start = bytes.as_ptr().cast();
    ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, bytes.len(), c"bitcode".as_ptr()))
}

/// Frees the buffer.
pub(super) fn contents(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let bytes = items(ffi!(LLVMGetBufferStart(buffer)).cast(), ffi!(LLVMGetBufferSize(buffer)));
    ffi!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

pub fn parse(bitcode: &[u8]) -> Result<Module> {
    let mut module = null_mut();
    match ffi!(LLVMParseBitcodeInContext2(context(), buffer(bitcode), &mut module)) {
        0 => Ok(Module(module)),
        _ => Err(Error::Bitcode(super::version(), take_errors())),
    }
}

/// The reverse of printing a module.
#[expect(deprecated, reason = "only LLVM 22 has its successor")]
pub fn parse_text(text: &str) -> Result<Module> {
    use super::sys::ir_reader::LLVMParseIRInContext;
    let (mut module, mut message) = (null_mut(), null_mut());
    match ffi!(LLVMParseIRInContext(context(), buffer(text.as_bytes()), &mut module, &mut message))
    {
        0 => Ok(Module(module)),
        _ => Err(Error::InvalidCode(c_string(message))),
    }
}

/// Reads function bodies only when the linker asks for them.
pub fn parse_lazily(bitcode: &[u8]) -> Result<Module> {
    let mut module = null_mut();
    match ffi!(LLVMGetBitcodeModuleInContext2(context(), buffer(bitcode), &mut module)) {
        0 => Ok(Module(module)),
        _ => Err(Error::Bitcode(super::version(), take_errors())),
    }
}

pub fn to_bitcode(module: &Module) -> Vec<u8> {
    contents(ffi!(LLVMWriteBitcodeToMemoryBuffer(module.0)))
}

pub fn link(module: &Module, other: Module) -> Result<()> {
    match ffi!(LLVMLinkModules2(module.0, ManuallyDrop::new(other).0)) {
        0 => Ok(()),
        _ => Err(Error::Link(take_errors())),
    }
}

pub fn functions(module: &Module) -> impl Iterator<Item = Val> + use<> {
    chain(ffi!(LLVMGetFirstFunction(module.0)), |it| ffi!(LLVMGetNextFunction(it))).map(Val)
}

pub fn variables(module: &Module) -> impl Iterator<Item = Val> + use<> {
    chain(ffi!(LLVMGetFirstGlobal(module.0)), |it| ffi!(LLVMGetNextGlobal(it))).map(Val)
}

/// The functions that have a body.
pub fn definitions(module: &Module) -> impl Iterator<Item = Val> + use<> {
    functions(module).filter(|function| !function.is_declaration())
}

pub fn add_function(module: &Module, name: &str, ty: Ty) -> Val {
    Val(ffi!(LLVMAddFunction(module.0, c_text(name).as_ptr(), ty.0)))
}

/// The function of that name, declared now if it was not.
pub fn declare(module: &Module, name: &str, ty: Ty) -> Val {
    let known = ffi!(LLVMGetNamedFunction(module.0, c_text(name).as_ptr()));
    if known.is_null() { add_function(module, name, ty) } else { Val(known) }
}

pub fn remove_global(module: &Module, name: &str) {
    let global = ffi!(LLVMGetNamedGlobal(module.0, c_text(name).as_ptr()));
    if !global.is_null() {
        ffi!(LLVMDeleteGlobal(global));
    }
}

pub fn add_global(module: &Module, name: &str, initial: Val) -> Val {
    let global = Val(ffi!(LLVMAddGlobal(module.0, initial.ty().0, c_text(name).as_ptr())));
    global.set_initializer(initial);
    global.make_internal();
    global
}
