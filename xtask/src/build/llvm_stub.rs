//! A stand-in for the target's libLLVM, so that `clcc1` links without one. It has the C API's
//! names, taken from this machine's library, and is never installed.

use super::toolchain;
use crate::files;
use crate::plan::Plan;
use crate::process::Run;
use crate::target::System;
use anyhow::{Context, Result};
use object::{Object, ObjectSymbol};
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn make(plan: &Plan, own_library: &Path) -> Result<PathBuf> {
    let folder = toolchain::folder().join(format!("llvm-{}", plan.target.name()));
    let stub =
        folder.join(if plan.target.is_windows() { "libLLVM-19.dll.a" } else { "libLLVM-19.so" });
    if stub.exists() {
        return Ok(stub);
    }
    let source = folder.join("stub.c");
    files::write(
        &source,
        functions(own_library)?
            .iter()
            .map(|name| format!("void {name}(void) {{}}\n"))
            .collect::<String>(),
    )?;
    let new = files::pending(&stub);
    let mut cc = Command::new(toolchain::c_compiler(plan)?);
    cc.args(["-shared", "-fPIC"]).arg(&source);
    match plan.target.system {
        System::Windows => cc
            .args(["-Xlinker", "--out-implib", "-Xlinker"])
            .arg(&new)
            .arg("-o")
            .arg(folder.join("LLVM-C.dll")),
        _ => cc.arg("-Wl,-soname,libLLVM.so.19.1").arg("-o").arg(&new),
    }
    .read()?;
    std::fs::rename(&new, &stub)?;
    Ok(stub)
}

fn functions(library: &Path) -> Result<Vec<String>> {
    let bytes = files::read(library)?;
    let file = object::File::parse(&*bytes)
        .with_context(|| format!("cannot read {}", library.display()))?;
    let defined = file.dynamic_symbols().filter(|symbol| symbol.is_definition());
    let names =
        defined.filter_map(|symbol| symbol.name().ok()).filter(|name| name.starts_with("LLVM"));
    Ok(names.map(String::from).collect())
}
