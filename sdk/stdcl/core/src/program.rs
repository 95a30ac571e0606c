//! Builds one OpenCL program, from source or from binaries.

use crate::error::{Error, Result, check};
use crate::ffi;
use crate::group::Group;
use crate::handle::{Handle, list, query, query_text};
use coprthr_clelf::Vendor;
use coprthr_support::layout;
use opencl_sys::*;
use std::ffi::{CStr, CString};
use std::path::Path;
use std::ptr;

/// A program that is built for every device of a group.
#[derive(Debug)]
pub struct Program {
    handle: Handle,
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
    pub fn from_source(group: &Group, name: &str, source: &[u8], options: &str) -> Result<Self> {
        if source.is_empty() {
            return Err(Error::invalid(format!("'{name}' is empty")));
        }
        // SAFETY: one text of the stated size.
        let handle = unsafe {
            Handle::create("clCreateProgramWithSource", ffi::clReleaseProgram, |status| {
                ffi::clCreateProgramWithSource(
                    group.raw(),
                    1,
                    &source.as_ptr(),
                    &source.len(),
                    status,
                )
            })
        }?;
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

    /// `binaries` has one for each device of the group.
    pub(crate) fn from_binaries(group: &Group, name: &str, binaries: &[&[u8]]) -> Result<Self> {
        assert_eq!(binaries.len(), group.devices.len());
        let (starts, sizes): (Vec<_>, Vec<_>) =
            binaries.iter().map(|binary| (binary.as_ptr(), binary.len())).unzip();
        let (count, devices) = (binaries.len() as cl_uint, group.devices.as_ptr().cast());
        // SAFETY: the three lists are equally long.
        let handle = unsafe {
            Handle::create("clCreateProgramWithBinary", ffi::clReleaseProgram, |status| {
                ffi::clCreateProgramWithBinary(
                    group.raw(),
                    count,
                    devices,
                    sizes.as_ptr(),
                    starts.as_ptr(),
                    ptr::null_mut(),
                    status,
                )
            })
        };
        let handle = handle.map_err(|error| Error::Build {
            name: name.into(),
            status: error.status().unwrap_or(CL_INVALID_BINARY),
            log: format!(
                "the binary is damaged, or is not for '{}' and its driver; compile it again",
                group.devices[0].name()
            ),
        })?;
        Self::build(handle, group, name, "")
    }

    fn build(handle: Handle, group: &Group, name: &str, options: &str) -> Result<Self> {
        // Without it a driver need not tell the types that arguments are converted to.
        let keep_types = if group.has_opencl_1_2 { " -cl-kernel-arg-info" } else { "" };
        let options = CString::new(format!("{options}{keep_types}"))
            .map_err(|_| Error::invalid("build options cannot hold a NUL"))?;
        let (count, devices) = (group.devices.len() as cl_uint, group.devices.as_ptr().cast());
        // SAFETY: a `Device` is its id. With no callback, the call returns when the build is done.
        let status = unsafe {
            ffi::clBuildProgram(
                handle.raw(),
                count,
                devices,
                options.as_ptr(),
                ptr::null(),
                ptr::null(),
            )
        };
        let mut logs: Vec<_> = (group.devices.iter())
            .map(|device| {
                // SAFETY: `query_text` gives the room that it states.
                query_text(|room, value, size| unsafe {
                    ffi::clGetProgramBuildInfo(
                        handle.raw(),
                        device.raw(),
                        CL_PROGRAM_BUILD_LOG,
                        room,
                        value,
                        size,
                    )
                })
            })
            .collect();
        logs.dedup();
        let log = logs.join("\n").trim().to_owned();
        if status == CL_SUCCESS {
            Ok(Self { handle, log })
        } else {
            Err(Error::Build { name: name.into(), status, log })
        }
    }

    pub(crate) fn kernels(&self) -> Result<Vec<(String, Handle)>> {
        // SAFETY: `list` gives the room that it states.
        let kernels = list("clCreateKernelsInProgram", |room, kernels, count| unsafe {
            ffi::clCreateKernelsInProgram(self.handle.raw(), room, kernels, count)
        })?;
        // SAFETY: each was just created.
        Ok(kernels
            .into_iter()
            .map(|kernel| unsafe { (kernel_name(kernel), Handle::kernel(kernel)) })
            .collect())
    }

    pub(crate) fn kernel(&self, name: &CStr) -> Result<Handle> {
        // SAFETY: the program is alive, and the name is a C string.
        unsafe {
            Handle::create("clCreateKernel", ffi::clReleaseKernel, |status| {
                ffi::clCreateKernel(self.handle.raw(), name.as_ptr(), status)
            })
        }
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        Ok(self.kernels()?.into_iter().map(|(name, _)| name).collect())
    }

    /// The binary of a program that was built for one device.
    pub fn binary(&self) -> Result<Vec<u8>> {
        // SAFETY: `query` gives the room that it states.
        let sizes = query::<usize>("clGetProgramInfo", |room, value, size| unsafe {
            ffi::clGetProgramInfo(self.handle.raw(), CL_PROGRAM_BINARY_SIZES, room, value, size)
        })?;
        let mut binaries: Vec<_> = sizes.into_iter().map(|size| vec![0; size]).collect();
        let mut starts: Vec<*mut u8> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        // SAFETY: each binary has the room that the driver asked for.
        check("clGetProgramInfo", unsafe {
            ffi::clGetProgramInfo(
                self.handle.raw(),
                CL_PROGRAM_BINARIES,
                size_of_val(&starts[..]),
                starts.as_mut_ptr().cast(),
                ptr::null_mut(),
            )
        })?;
        Ok(binaries.into_iter().find(|binary| !binary.is_empty()).unwrap_or_default())
    }
}

/// # Safety
/// `kernel` is alive.
pub(crate) unsafe fn kernel_name(kernel: cl_kernel) -> String {
    // SAFETY: `query_text` gives the room that it states.
    query_text(|room, value, size| unsafe {
        ffi::clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, room, value, size)
    })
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
