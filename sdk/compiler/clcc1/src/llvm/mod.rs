//! The only code that calls LLVM. Values and types go through untyped handles, because a
//! translator treats all of them alike.
//!
//! Every handle belongs to the context of the thread that made it, which lives as long as the
//! process. Callers keep LLVM's own preconditions, such as asking only a call for its callee;
//! `clcc1` is a process of its own so that breaking one costs no more than a build.

mod attributes;
mod build;
mod debug;
mod library;
mod location;
mod machine;
mod metadata;
mod module;
mod types;
mod value;

pub use build::Builder;
pub use debug::{DW_OP_DEREF, DW_OP_PLUS_UCONST, DebugBuilder, Location, Variable};
pub use library::{load, version};
pub use location::{Site, strip_line_tables};
pub use machine::{FileType, TargetMachine, run_passes, set_options};
pub use metadata::Metadata;
pub use module::*;
pub use sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicOp,
    LLVMIntPredicate as IntPredicate,
};
pub use sys::{LLVMOpcode as Opcode, LLVMRealPredicate as RealPredicate, LLVMTypeKind as TypeKind};
pub use types::{AddressTerm, Layout, Ty};
pub use value::{BasicBlock, Val};

use library::ffi;
use llvm_sys as sys;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use sys::core::*;
use sys::prelude::{LLVMContextRef, LLVMDiagnosticInfoRef};

thread_local!(static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

fn context() -> LLVMContextRef {
    thread_local!(static CONTEXT: LLVMContextRef = new_context());
    CONTEXT.with(|context| *context)
}

fn new_context() -> LLVMContextRef {
    // Without a handler, LLVM would end the process at an error.
    extern "C" fn note(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
        if ffi!(LLVMGetDiagInfoSeverity(diagnostic)) == sys::LLVMDiagnosticSeverity::LLVMDSError {
            let text = c_string(ffi!(LLVMGetDiagInfoDescription(diagnostic)));
            ERRORS.with_borrow_mut(|errors| errors.push(text));
        }
    }
    let context = ffi!(LLVMContextCreate());
    ffi!(LLVMContextSetDiagnosticHandler(context, Some(note), std::ptr::null_mut()));
    context
}

/// What LLVM has reported since the last call.
fn take_errors() -> String {
    ERRORS.take().join("\n")
}

fn c_text(text: &str) -> CString {
    CString::new(text).expect("names come from C strings")
}

/// Copies a string that LLVM returned.
fn c_string(text: *const c_char) -> String {
    // SAFETY: it is null or ends in a zero.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    text.unwrap_or_default().to_string_lossy().into()
}

/// Copies an array that LLVM returned with its length.
fn items<T: Clone>(start: *const T, length: usize) -> Vec<T> {
    if length == 0 {
        return Vec::new();
    }
    // SAFETY: it has that length.
    unsafe { std::slice::from_raw_parts(start, length) }.to_vec()
}

fn chain<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    std::iter::successors(non_null(first), move |&handle| non_null(next(handle)))
}

fn non_null<T>(handle: *mut T) -> Option<*mut T> {
    (!handle.is_null()).then_some(handle)
}
