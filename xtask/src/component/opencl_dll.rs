//! An `OpenCL.dll` for a Windows that has none. It forwards each call to libocl.

use crate::build::exports::Export;
use crate::build::{link, toolchain};
use crate::files;
use crate::plan::Plan;
use crate::process::Run;
use anyhow::Result;
use std::path::Path;
use std::process::Command;

/// Below the libraries' folder. Windows searches PATH last, so any other copy comes first; in
/// `bin` it would hide that copy from the SDK's own tools.
pub const FOLDER: &str = "coprthr/fallback";

/// Writes the DLL and its import libraries.
pub fn forwarder(plan: &Plan, lib_dir: &Path) -> Result<()> {
    let calls = coprthr_opencl_calls::EXPORTS.iter().map(|(_, call)| call.name.to_string_lossy());
    let exports = calls.map(|name| (name.into(), Export::Function)).collect();
    let scratch = tempfile::tempdir()?;
    files::create_dir(&lib_dir.join(FOLDER))?;
    let mut cc = Command::new(toolchain::c_compiler(plan)?);
    cc.current_dir(lib_dir.join(FOLDER)).args(["-shared", "-s", "-o", "OpenCL.dll"]);
    let dll = link::Dll { name: "OpenCL", exports: &exports, forward_to: Some("ocl") };
    dll.export(&mut cc, plan, scratch.path(), lib_dir)?;
    cc.read().map(drop)
}
