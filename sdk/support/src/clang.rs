//! Finds the clang that reads kernels. `clcc1` runs it, and the kernel cache keys on it.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Names the clang to run.
pub const VARIABLE: &str = "COPRTHR_CLANG";
/// Declares OpenCL C's types. Every clang has it among its own headers.
pub const BASE_HEADER: &str = "opencl-c-base.h";

/// The error says what was tried, and the fix.
pub fn locate() -> Result<PathBuf, String> {
    let candidates: Vec<PathBuf> = match crate::trust::variable(VARIABLE) {
        Some(chosen) => vec![chosen.into()],
        None => (option_env!("COPRTHR_CFG_CLANG").into_iter())
            .chain(["clang-19", "clang19", "clang"])
            .map(PathBuf::from)
            .collect(),
    };
    candidates.iter().find_map(|name| find_program(name)).ok_or_else(|| {
        format!("compiling kernels needs clang 19, and {candidates:?} cannot be run; install it, or name it in {VARIABLE}")
    })
}

/// A relative folder on `PATH` is passed over: anyone may have written to the working directory.
fn find_program(name: &Path) -> Option<PathBuf> {
    let folders: Vec<PathBuf> = if name.components().count() > 1 {
        vec![PathBuf::new()]
    } else {
        let path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/usr/local/bin".into());
        env::split_paths(&path).filter(|folder| folder.is_absolute()).collect()
    };
    let spellings = |folder: PathBuf| {
        [folder.join(name).with_added_extension(EXE_SUFFIX.trim_matches('.')), folder.join(name)]
    };
    folders.into_iter().flat_map(spellings).find(|program| program.is_file())
}

/// The folder of clang's own headers. Starting clang takes a good part of a build's time, so it is
/// asked only when it is not in LLVM's usual layout, as behind a wrapper script.
pub fn header_folder(clang: &Path) -> Option<PathBuf> {
    usual_header_folder(clang).or_else(|| {
        let answer = Command::new(clang).arg("-print-resource-dir").output().ok()?;
        headers_in(Path::new(String::from_utf8_lossy(&answer.stdout).trim()))
    })
}

pub fn usual_header_folder(clang: &Path) -> Option<PathBuf> {
    headers_in(&clang.canonicalize().ok()?.ancestors().nth(2)?.join("lib/clang/19"))
}

fn headers_in(resources: &Path) -> Option<PathBuf> {
    let folder = resources.join("include");
    (folder.is_absolute() && folder.join(BASE_HEADER).is_file()).then_some(folder)
}
