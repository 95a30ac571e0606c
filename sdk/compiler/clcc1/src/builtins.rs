//! Links the built-in library into a program, reading only as much of it as the program needs.

use crate::llvm::{self, Module, Val};
use crate::{ProgramError, Result};
use coprthr_builtins::FILES;
use std::collections::HashSet;

const OWN_SUFFIX: &str = ".own";

pub fn link_into(module: &Module, pointer_bytes: u32) -> Result<()> {
    // Built-ins that call each other must not reach a program's own function of that signature.
    for function in llvm::definitions(module) {
        function.set_name(&format!("{}{OWN_SUFFIX}", function.name()));
    }
    let mut asked = HashSet::new();
    // Built-ins call each other, so each round can leave new names undefined.
    loop {
        let undefined = llvm::functions(module).filter(|function| function.is_declaration());
        let undefined = undefined.map(Val::name);
        let wanted: Vec<String> = undefined.filter(|symbol| asked.insert(symbol.clone())).collect();
        if wanted.is_empty() {
            return Ok(llvm::functions(module).try_for_each(check_calls)?);
        }
        for file in FILES.iter().filter(|file| wanted.iter().any(|symbol| file.defines(symbol))) {
            llvm::link(module, llvm::parse_lazily(file.bitcode(pointer_bytes))?)?;
        }
    }
}

/// A name of the C library does not tell its parameters, so a program can declare it with others.
fn check_calls(function: Val) -> Result<(), ProgramError> {
    let name = function.name();
    if function.is_declaration() || name.ends_with(OWN_SUFFIX) || name.starts_with("_Z") {
        return Ok(());
    }
    let mut calls =
        function.users().into_iter().filter(|user| user.callee_name() == Some(name.clone()));
    match calls.find(|call| call.called_type() != function.global_type()) {
        Some(call) => Err(call.locate(ProgramError::Redeclared(name))),
        None => Ok(()),
    }
}
