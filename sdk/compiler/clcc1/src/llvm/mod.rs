//! The only code that calls LLVM. inkwell owns modules, passes and target machines; values and
//! types go through untyped handles, because a translator treats all of them alike.
//!
//! Every handle belongs to one context, which lives as long as the process and is used by one
//! thread. Callers keep LLVM's own preconditions, such as asking only a call for its callee;
//! `clcc1` is a process of its own so that breaking one costs no more than a build.

mod attributes;
mod build;
mod location;
mod types;
mod value;

pub use build::Builder;
pub use location::{Site, strip_line_tables};
pub use sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicOp,
    LLVMIntPredicate as IntPredicate,
};
pub use sys::{LLVMOpcode as Opcode, LLVMRealPredicate as RealPredicate, LLVMTypeKind as TypeKind};
pub use types::{AddressTerm, Layout, Ty};
pub use value::{BasicBlock, Val};

use crate::{Error, Result};
use inkwell::context::Context;
use inkwell::llvm_sys as sys;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::TargetMachine;
use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use sys::core::*;
use sys::ir_reader::LLVMParseIRInContext;
use sys::transforms::pass_builder::LLVMRunPasses;

pub type Module = inkwell::module::Module<'static>;

/// Calls LLVM's C API.
macro_rules! ffi {
    ($call:expr) => {
        // SAFETY: the handles are live and of one context and thread; see the module's description.
        unsafe { $call }
    };
}
use ffi;

fn context() -> &'static Context {
    thread_local!(static CONTEXT: &'static Context = Box::leak(Box::new(Context::create())));
    CONTEXT.with(|context| *context)
}

fn c_text(text: &str) -> CString {
    CString::new(text).expect("names come from C strings")
}

/// Sets options that only LLVM's command line reaches. It takes them once.
pub fn set_options(options: &str) {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let words = Vec::from_iter(["clcc1"].into_iter().chain(options.split(' ')).map(c_text));
        let words = Vec::from_iter(words.iter().map(|word| word.as_ptr()));
        let (count, first) = (words.len() as i32, words.as_ptr());
        ffi!(sys::support::LLVMParseCommandLineOptions(count, first, c"".as_ptr()));
    });
}

pub fn new_module() -> Module {
    context().create_module("kernels")
}

fn buffer(bytes: &[u8]) -> sys::prelude::LLVMMemoryBufferRef {
    let start = bytes.as_ptr().cast();
    ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, bytes.len(), c"bitcode".as_ptr()))
}

pub fn parse(bitcode: &[u8]) -> Result<Module> {
    let (mut module, mut message) = (null_mut(), null_mut());
    if ffi!(LLVMParseIRInContext(context().raw(), buffer(bitcode), &mut module, &mut message)) != 0
    {
        let message = ffi!(CStr::from_ptr(message)).to_string_lossy();
        return Err(Error::Bitcode(message.trim().into()));
    }
    Ok(ffi!(Module::new(module)))
}

/// Reads function bodies only when the linker asks for them.
pub fn parse_lazily(bitcode: &'static [u8]) -> Module {
    let mut module = null_mut();
    let (context, bitcode) = (context().raw(), buffer(bitcode));
    let failed = ffi!(LLVMGetBitcodeModuleInContext2(context, bitcode, &mut module));
    assert_eq!(failed, 0, "the built-in library is valid bitcode");
    ffi!(Module::new(module))
}

pub fn to_bitcode(module: &Module) -> Vec<u8> {
    let buffer = ffi!(sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(module.as_mut_ptr()));
    ffi!(std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)))
        .to_vec()
}

pub fn link(module: &Module, other: Module) -> Result<()> {
    module.link_in_module(other).map_err(|error| Error::Link(error.to_string()))
}

/// Runs a pipeline that is written as `opt -passes` takes it.
pub fn run_passes(module: &Module, passes: &str, machine: Option<&TargetMachine>) {
    let (options, machine) =
        (PassBuilderOptions::create(), machine.map_or(null_mut(), TargetMachine::as_mut_ptr));
    let passes = c_text(&passes.split_whitespace().collect::<String>());
    let error =
        ffi!(LLVMRunPasses(module.as_mut_ptr(), passes.as_ptr(), machine, options.as_mut_ptr()));
    assert!(error.is_null(), "{:?}", ffi!(CStr::from_ptr(sys::error::LLVMGetErrorMessage(error))));
}

fn chain<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    std::iter::successors(non_null(first), move |&handle| non_null(ffi!(next(handle))))
}

fn non_null<T>(handle: *mut T) -> Option<*mut T> {
    (!handle.is_null()).then_some(handle)
}

pub fn functions(module: &Module) -> impl Iterator<Item = Val> + use<> {
    chain(ffi!(LLVMGetFirstFunction(module.as_mut_ptr())), LLVMGetNextFunction).map(Val)
}

/// The functions that have a body.
pub fn definitions(module: &Module) -> impl Iterator<Item = Val> + use<> {
    functions(module).filter(|function| !function.is_declaration())
}

pub fn add_function(module: &Module, name: &str, ty: Ty) -> Val {
    Val(ffi!(LLVMAddFunction(module.as_mut_ptr(), c_text(name).as_ptr(), ty.0)))
}

/// The function of that name, declared now if it was not.
pub fn declare(module: &Module, name: &str, ty: Ty) -> Val {
    let known = ffi!(LLVMGetNamedFunction(module.as_mut_ptr(), c_text(name).as_ptr()));
    if known.is_null() { add_function(module, name, ty) } else { Val(known) }
}

pub fn remove_global(module: &Module, name: &str) {
    let global = ffi!(LLVMGetNamedGlobal(module.as_mut_ptr(), c_text(name).as_ptr()));
    if !global.is_null() {
        ffi!(LLVMDeleteGlobal(global));
    }
}

pub fn add_global(module: &Module, name: &str, initial: Val) -> Val {
    let global =
        Val(ffi!(LLVMAddGlobal(module.as_mut_ptr(), initial.ty().0, c_text(name).as_ptr())));
    global.set_initializer(initial);
    global.make_internal();
    global
}
