//! What can go wrong.

use coprthr_opencl_calls::status::status_name;
use opencl_sys::cl_int;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{call} failed with {} ({status}){}", status_name(*status).unwrap_or("an unknown status"), advice(*status))]
    OpenCl { call: &'static str, status: cl_int },
    #[error("'{name}' did not build ({}):\n{log}", status_name(*status).unwrap_or("unknown status"))]
    Build { name: String, status: cl_int, log: String },
    #[error("no kernel is named '{name}'; {hint}")]
    NoKernel { name: String, hint: String },
    #[error("argument {index} of kernel '{kernel}': {cause}")]
    Argument { kernel: String, index: u32, cause: Box<Error> },
    #[error(
        "argument {index}{} of kernel '{kernel}' is not set; set every argument before the launch",
        quoted(name)
    )]
    Unset { kernel: String, index: u32, name: String },
    #[error("no OpenCL device of that kind is free; `clinfo -l` lists those installed")]
    NoDevices,
    #[error(
        "no OpenCL driver was found; install your GPU's, or this SDK's for the CPU with `cargo xtask install`, \
         and set COPRTHR_PATH to its prefix if that is not the default"
    )]
    NoDriver,
    #[error("there is no device {index}: the context has {count}, numbered from 0")]
    NoDevice { index: usize, count: usize },
    #[error("'{}': {cause}", path.display())]
    File { path: PathBuf, cause: std::io::Error },
    #[error("cannot allocate {0} bytes")]
    OutOfMemory(usize),
    #[error("{0:#x} is not memory from clmalloc")]
    ForeignPointer(usize),
    #[error("the memory is attached; call clmdetach first")]
    Attached,
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// The OpenCL status behind the error, if there is one.
    pub fn status(&self) -> Option<cl_int> {
        match self {
            Self::OpenCl { status, .. } | Self::Build { status, .. } => Some(*status),
            Self::Unset { .. } => Some(opencl_sys::CL_INVALID_KERNEL_ARGS),
            Self::Argument { cause, .. } => cause.status(),
            _ => None,
        }
    }

    pub fn invalid(text: impl Into<String>) -> Self {
        Self::Invalid(text.into())
    }
}

impl From<coprthr_opencl_client::Error> for Error {
    fn from(error: coprthr_opencl_client::Error) -> Self {
        Self::OpenCl { call: error.call, status: error.status }
    }
}

/// Not every driver knows a parameter's name.
fn quoted(name: &str) -> String {
    if name.is_empty() { String::new() } else { format!(" (`{name}`)") }
}

fn advice(status: cl_int) -> &'static str {
    match status {
        opencl_sys::CL_INVALID_ARG_SIZE => {
            "; the value's type must have the size of the parameter's"
        }
        opencl_sys::CL_INVALID_ARG_INDEX => "; the kernel has fewer parameters",
        opencl_sys::CL_INVALID_KERNEL_ARGS => "; set every argument before the launch",
        opencl_sys::CL_INVALID_WORK_GROUP_SIZE => {
            "; the local size must divide the global size and fit the device, or be 0"
        }
        _ => "",
    }
}
