//! The Fortran module, whose format belongs to the compiler that writes it.

use crate::plan::Plan;
use crate::process::{self, Run};
use crate::workspace;
use anyhow::{Context, Result};
use std::path::Path;

/// Writes `stdcl.mod`. The module is all interfaces, so its object file is not needed.
pub fn module(plan: &Plan, folder: &Path) -> Result<()> {
    let compiler = plan.tools.fortran.as_ref().context("the plan names no Fortran compiler")?;
    let source = workspace::root().join("sdk/libs/libstdcl/fortran/stdcl.f90");
    let mut fortran = process::command(compiler);
    fortran.current_dir(folder).args(["-c", "-o", "stdcl.o"]).arg(source).run()?;
    Ok(std::fs::remove_file(folder.join("stdcl.o"))?)
}
