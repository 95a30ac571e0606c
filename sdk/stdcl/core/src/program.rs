//! Builds one OpenCL program, from source or from binaries.

use crate::error::{Error, Result};
use crate::group::Group;
use crate::platform::unwrapped;
use coprthr_abi::spirv::is_module;
use coprthr_clelf::Vendor;
use coprthr_opencl_client::{self as cl, Kernel};
use coprthr_support::layout;
use opencl_sys::*;
use std::ffi::{CStr, CString};
use std::path::Path;

/// A program that is built for every device of a group.
#[derive(Debug)]
pub struct Program {
    handle: cl::Program,
    /// What the compiler said, which may be nothing.
    pub log: String,
}

/// The options that every STDCL kernel is built with. `kind` is a `CL_DEVICE_TYPE_*` value.
pub fn implicit_options(vendor: Vendor, kind: cl_device_type) -> String {
    let kind = match kind {
        CL_DEVICE_TYPE_CPU => Some("__CPU__"),
        CL_DEVICE_TYPE_GPU => Some("__GPU__"),
        _ => None,
    };
    let macros =
        ["__STDCL__", "__stdcl_kernel__"].into_iter().chain(kind).chain(vendor.kernel_macro());
    macros.map(|name| format!("-D {name} ")).collect::<String>()
        + &include_option(&layout::include_dir())
}

/// `-I folder`, quoted only if it must be, since older drivers keep the quotes.
pub fn include_option(folder: &Path) -> String {
    let mut folder = folder.to_string_lossy().into_owned();
    if cfg!(windows) {
        folder = folder.trim_start_matches(r"\\?\").replace('\\', "/");
    }
    if folder.contains(|c: char| c.is_whitespace() || c == '\'') {
        format!("-I \"{folder}\"")
    } else {
        format!("-I {folder}")
    }
}

impl Program {
    /// The source may be a SPIR-V module.
    pub fn from_source(group: &Group, name: &str, source: &[u8], options: &str) -> Result<Self> {
        if is_module(source) {
            return Self::from_spirv(group, name, source, options);
        }
        if source.is_empty() {
            return Err(Error::invalid(format!("'{name}' is empty")));
        }
        let handle = cl::Program::from_source(&group.handle, source)?;
        match Self::build(handle, group, name, options) {
            Ok(program) => {
                Ok(Self { log: follow_line_directives(&program.log, source), ..program })
            }
            Err(Error::Build { name, status, log }) => {
                Err(Error::Build { name, status, log: follow_line_directives(&log, source) })
            }
            Err(other) => Err(other),
        }
    }

    fn from_spirv(group: &Group, name: &str, module: &[u8], options: &str) -> Result<Self> {
        if let Some(device) = group.devices.iter().find(|device| !device.takes_spirv()) {
            let device = device.name();
            return Err(Error::invalid(format!(
                "'{name}' is SPIR-V, which '{device}' does not take; give it the source"
            )));
        }
        Self::build(cl::Program::from_spirv(&group.handle, module)?, group, name, options)
    }

    /// `binaries` has one for each device of the group.
    pub(crate) fn from_binaries(group: &Group, name: &str, binaries: &[&[u8]]) -> Result<Self> {
        let handle =
            cl::Program::from_binaries(&group.handle, &unwrapped(&group.devices), binaries);
        let handle = handle.map_err(|error| Error::Build {
            name: name.into(),
            status: error.status,
            log: format!(
                "the binary is damaged, or is not for '{}' and its driver; compile it again",
                group.devices[0].name()
            ),
        })?;
        Self::build(handle, group, name, "")
    }

    fn build(handle: cl::Program, group: &Group, name: &str, options: &str) -> Result<Self> {
        // Without it a driver need not tell the types that arguments are converted to.
        let keep_types = if group.has_opencl_1_2 { " -cl-kernel-arg-info" } else { "" };
        let options = CString::new(format!("{options}{keep_types}"))
            .map_err(|_| Error::invalid("build options cannot hold a NUL"))?;
        let devices = unwrapped(&group.devices);
        let outcome = handle.build(&devices, &options);
        let mut logs: Vec<_> = devices.iter().map(|&device| handle.log(device)).collect();
        logs.dedup();
        let log = logs.join("\n").trim().to_owned();
        match outcome {
            Ok(()) => Ok(Self { handle, log }),
            Err(error) => Err(Error::Build { name: name.into(), status: error.status, log }),
        }
    }

    pub(crate) fn kernels(&self) -> Result<Vec<(String, Kernel)>> {
        Ok(self.handle.kernels()?.into_iter().map(|kernel| (kernel.name(), kernel)).collect())
    }

    pub(crate) fn kernel(&self, name: &CStr) -> Result<Kernel> {
        Ok(self.handle.kernel(name)?)
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        Ok(self.handle.kernels()?.iter().map(Kernel::name).collect())
    }

    /// The binary of a program that was built for one device.
    pub fn binary(&self) -> Result<Vec<u8>> {
        let mut binaries = self.handle.binaries()?.into_iter().map(|(_, binary)| binary);
        Ok(binaries.find(|binary| !binary.is_empty()).unwrap_or_default())
    }
}

/// NVIDIA's compiler ignores `#line` and reports `<kernel>:line:`. This puts the files' own names
/// and lines in its place.
fn follow_line_directives(log: &str, source: &[u8]) -> String {
    let original = |entry: &str| {
        let (line, rest) = entry.strip_prefix("<kernel>:")?.split_once(':')?;
        let source = String::from_utf8_lossy(source);
        let before: Vec<_> =
            source.lines().take(line.parse::<usize>().ok()?.checked_sub(1)?).collect();
        before.iter().rev().enumerate().find_map(|(distance, text)| {
            let (first, file) = text.strip_prefix("#line ")?.split_once(" \"")?;
            let line = first.parse::<usize>().ok()?.checked_add(distance)?;
            Some(format!("{}:{line}:{rest}", file.strip_suffix('"')?))
        })
    };
    log.lines()
        .map(|entry| original(entry).unwrap_or_else(|| entry.into()))
        .collect::<Vec<_>>()
        .join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn nvidias_positions_become_the_files_own() {
        let source = b"first\n#line 1 \"k.cl\"\na\n#line 7 \"my h.h\"\nb\nc\n";
        let log = "<kernel>:1:1: x\n<kernel>:3:2: y\n  ^\n<kernel>:6:5: error: z";
        assert_eq!(
            super::follow_line_directives(log, source),
            "<kernel>:1:1: x\nk.cl:1:2: y\n  ^\nmy h.h:8:5: error: z"
        );
    }
}
