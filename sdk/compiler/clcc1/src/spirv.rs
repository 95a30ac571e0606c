//! The front end for SPIR-V. It needs LLVM, and no clang.

use crate::llvm::{self, Module};
use crate::{Error, Result};
use coprthr_abi::request::BuildOptions;
use coprthr_abi::target::Arch;
use coprthr_spirv::{Settings, translate};

/// What the module is read for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Executable,
    Object,
}

pub fn read(bytes: &[u8], options: &BuildOptions, arch: Arch, purpose: Purpose) -> Result<Module> {
    let plain = Settings {
        pointer_bytes: arch.pointer_bytes(),
        is_whole_program: purpose == Purpose::Executable,
        keeps_lines: false,
        options: &options.clang_flags,
    };
    let text = translate(bytes, plain)?;
    let module = assemble(&text)?;
    if !options.check && !options.clang_flags.iter().any(|flag| flag.starts_with("-g")) {
        return Ok(module);
    }
    // LLVM's parser ends the process at a fault in a module with line tables, so they come second.
    let with_lines = translate(bytes, Settings { keeps_lines: true, ..plain })?;
    if with_lines == text { Ok(module) } else { assemble(&with_lines) }
}

fn assemble(text: &str) -> Result<Module> {
    crate::stages::dump("spirv.llvm", || text.into());
    match llvm::parse_text(text).and_then(|module| module.verify().map(|()| module)) {
        Err(Error::InvalidCode(message)) => Err(Error::InvalidSpirv(start_of(&message))),
        result => result,
    }
}

/// LLVM quotes whole lines, which may be long, after a place in a text that the user never sees.
fn start_of(message: &str) -> String {
    let lines = message.split_once("error: ").map_or(message, |(_, rest)| rest).lines().take(3);
    Vec::from_iter(lines.map(|line| String::from_iter(line.chars().take(200)))).join("\n")
}
