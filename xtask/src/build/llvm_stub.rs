//! A stand-in for the target's libLLVM, so that `clcc1` links without one. It has the C API's
//! names, taken from this machine's library, and is never installed.

use super::toolchain;
use crate::files;
use crate::plan::Plan;
use crate::process::Run;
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
    let define = |name: &String| format!("void {name}(void) {{}}\n");
    files::write(&source, String::from_iter(functions(own_library)?.iter().map(define)))?;
    let new = files::pending(&stub);
    let mut cc = Command::new(toolchain::c_compiler(plan)?);
    cc.args(["-shared", "-fPIC"]).arg(&source);
    if plan.target.is_windows() {
        cc.args(toolchain::for_linker("--out-implib", &new));
        cc.arg("-o").arg(folder.join("LLVM-C.dll")).read()?;
        add_wrappers(plan, &new)?;
    } else {
        cc.arg("-Wl,-soname,libLLVM.so.19.1").arg("-o").arg(&new).read()?;
    }
    std::fs::rename(&new, &stub)?;
    Ok(stub)
}

/// llvm-sys compiles these only where LLVM's headers are. `clcc1` never calls them, but MinGW's
/// linker wants them defined, and they must not become imports that the real DLL lacks.
fn add_wrappers(plan: &Plan, archive: &Path) -> Result<()> {
    let all = ["Targets", "TargetInfos", "TargetMCs", "AsmParsers", "AsmPrinters", "Disassemblers"];
    let native = ["Target", "AsmParser", "AsmPrinter", "Disassembler"];
    let names = all.map(|name| format!("All{name}")).into_iter();
    let names = names.chain(native.map(|name| format!("Native{name}")));
    let [source, object] = ["wrappers.c", "wrappers.o"].map(|name| archive.with_file_name(name));
    let define = |name| format!("void LLVM_Initialize{name}(void) {{ __builtin_trap(); }}\n");
    files::write(&source, names.map(define).collect::<String>())?;
    let mut cc = Command::new(toolchain::c_compiler(plan)?);
    cc.arg("-c").arg(source).arg("-o").arg(&object).read()?;
    toolchain::archiver(plan)?.arg("rsD").arg(archive).arg(object).read().map(drop)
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
