//! The built-in library, as bitcode that is read only as far as a program needs it.

use crate::Result;
use crate::llvm::{self, Module, Val};
use crate::mangling::source_name;
use std::collections::HashSet;

/// One file of `builtins/`.
struct Family {
    /// Sorted.
    names: &'static [&'static str],
    /// For 32-bit and 64-bit pointers.
    bitcode: [&'static [u8]; 2],
}

const OWN_SUFFIX: &str = ".own";

static FAMILIES: &[Family] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

pub fn link_into(module: &Module, pointer_bytes: u32) -> Result<()> {
    // Built-ins that call each other must not reach a program's own function of that signature.
    for function in llvm::functions(module).filter(|function| !function.is_declaration()) {
        function.set_name(&format!("{}{OWN_SUFFIX}", function.name()));
    }
    let mut asked = HashSet::new();
    // Built-ins call each other, so each round can leave new names undefined.
    loop {
        let undefined = llvm::functions(module)
            .filter(|function| function.is_declaration())
            .map(|function| function.name());
        let wanted: Vec<String> = undefined.filter(|symbol| asked.insert(symbol.clone())).collect();
        if wanted.is_empty() {
            return llvm::functions(module).try_for_each(check_calls);
        }
        for family in FAMILIES {
            if wanted.iter().any(|symbol| family.names.binary_search(&source_name(symbol)).is_ok())
            {
                llvm::link(
                    module,
                    llvm::parse_lazily(family.bitcode[usize::from(pointer_bytes == 8)]),
                )?;
            }
        }
    }
}

/// A name of the C library does not tell its parameters, so a program can declare it with others.
fn check_calls(function: Val) -> Result<()> {
    let name = function.name();
    if function.is_declaration() || name.ends_with(OWN_SUFFIX) || name.starts_with("_Z") {
        return Ok(());
    }
    let mut calls =
        function.users().into_iter().filter(|user| user.callee_name() == Some(name.clone()));
    match calls.find(|call| call.called_type() != function.global_type()) {
        Some(call) => Err(call.blame(format!("'{name}' is used with other types than C gives it"))),
        None => Ok(()),
    }
}
