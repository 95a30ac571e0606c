//! For `--spirv`: the kernels as modules of SPIR-V.

use crate::outside::output_of;
use anyhow::Result;
use std::process::Command;

/// Names the clang to a driver's process.
pub const CLANG_VARIABLE: &str = "COPRTHR_BENCH_SPIRV";
/// As in our own front end, nothing is optimised before the driver sees it.
const OPTIONS: &str = "--target=spirv64 -c -w -O2 -Xclang -disable-llvm-passes";

/// `None` in a process that is to build from source.
pub fn module_of(source: &str) -> Result<Option<Vec<u8>>> {
    let Some(clang) = std::env::var_os(CLANG_VARIABLE) else { return Ok(None) };
    let folder = tempfile::tempdir()?;
    let [input, output] = ["kernel.cl", "kernel.spv"].map(|name| folder.path().join(name));
    std::fs::write(&input, source)?;
    output_of(Command::new(clang).args(OPTIONS.split(' ')).arg(input).arg("-o").arg(&output))?;
    Ok(Some(std::fs::read(output)?))
}
