//! The built-in library, as bitcode that is read only as far as a program needs it.

use crate::Result;
use crate::llvm::{self, Module};
use crate::mangling::source_name;
use std::collections::HashSet;

/// One file of `builtins/`.
struct Family {
    /// Sorted.
    names: &'static [&'static str],
    /// For 32-bit and 64-bit pointers.
    bitcode: [&'static [u8]; 2],
}

static FAMILIES: &[Family] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

pub fn link_into(module: &Module, pointer_bytes: u32) -> Result<()> {
    let mut asked = HashSet::new();
    // Built-ins call each other, so each round can leave new names undefined.
    loop {
        let undefined = llvm::functions(module)
            .filter(|function| function.is_declaration())
            .map(|function| function.name());
        let wanted: Vec<String> = undefined.filter(|symbol| asked.insert(symbol.clone())).collect();
        if wanted.is_empty() {
            return Ok(());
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
