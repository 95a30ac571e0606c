//! Reads a SPIR-V module of the kernel flavour, and writes the LLVM assembly that clang would have
//! made of the same kernels. It calls OpenCL C's built-in functions by their mangled names.
//!
//! Text needs no LLVM to write, and means the same to every version. This crate checks what it must
//! to write it; LLVM's parser and verifier then check the types and the order of definitions.

mod body;
mod constants;
mod decorations;
mod error;
mod fold;
mod kernels;
mod mangling;
mod module;
mod operands;
mod output;
mod types;

pub use error::Error;

use error::{Result, unsupported};
use module::Module;
use output::Output;
use rustc_hash::FxHashMap as Map;

type Id = u32;

/// The newest version that is read. Those after 1.4 add nothing to the kernel flavour that matters.
const NEWEST_VERSION: (u8, u8) = (1, 6);

#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    pub pointer_bytes: u32,
    /// Whether nothing will be linked to the module, so that only what its kernels use is needed.
    pub is_whole_program: bool,
    pub keeps_lines: bool,
    /// OpenCL's build options, one word each.
    pub options: &'a [String],
}

pub fn translate(bytes: &[u8], settings: Settings) -> Result<String> {
    let words = coprthr_abi::spirv::Module::read(bytes)?;
    let (major, minor) = words.version();
    if !((1, 0)..=NEWEST_VERSION).contains(&(major, minor)) {
        return Err(unsupported(format!("version {major}.{minor}")));
    }
    let instructions = Vec::from_iter(words.instructions());
    let module = Module::read(&instructions, bytes.len(), settings)?;
    let mut output = Output::new(&module);
    for kernel in &module.kernels {
        body::write_function(&module, kernel.function, Some(kernel), &mut output)?;
    }
    module.exported_functions().for_each(|id| output.request(id));
    while let Some(id) = output.next_request() {
        body::write_function(&module, id, None, &mut output)?;
    }
    Ok(output.finish())
}

impl Settings<'_> {
    fn has_option(&self, wanted: &str) -> bool {
        self.options.iter().any(|option| option == wanted)
    }
}
