//! What can go wrong, and the names of OpenCL's status codes.

use opencl_sys::{CL_SUCCESS, cl_int};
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
    #[error("no OpenCL device of that kind is free; `clinfo -l` lists those installed")]
    NoDevices,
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
            Self::Argument { cause, .. } => cause.status(),
            _ => None,
        }
    }

    pub fn invalid(text: impl Into<String>) -> Self {
        Self::Invalid(text.into())
    }
}

#[inline]
pub(crate) fn check(call: &'static str, status: cl_int) -> Result<()> {
    if status == CL_SUCCESS { Ok(()) } else { Err(Error::OpenCl { call, status }) }
}

fn advice(status: cl_int) -> &'static str {
    match status {
        opencl_sys::CL_INVALID_ARG_SIZE => {
            "; the value's type must have the size of the parameter's, such as 2.0f for a float"
        }
        opencl_sys::CL_INVALID_ARG_INDEX => "; the kernel has fewer parameters",
        opencl_sys::CL_INVALID_KERNEL_ARGS => "; set every argument before the launch",
        opencl_sys::CL_INVALID_WORK_GROUP_SIZE => {
            "; the local size must divide the global size and fit the device, or be 0"
        }
        _ => "",
    }
}

/// `CL_INVALID_VALUE` for -30, and so on.
pub fn status_name(status: cl_int) -> Option<&'static str> {
    Some(match status {
        0 => "CL_SUCCESS",
        -1 => "CL_DEVICE_NOT_FOUND",
        -2 => "CL_DEVICE_NOT_AVAILABLE",
        -3 => "CL_COMPILER_NOT_AVAILABLE",
        -4 => "CL_MEM_OBJECT_ALLOCATION_FAILURE",
        -5 => "CL_OUT_OF_RESOURCES",
        -6 => "CL_OUT_OF_HOST_MEMORY",
        -7 => "CL_PROFILING_INFO_NOT_AVAILABLE",
        -8 => "CL_MEM_COPY_OVERLAP",
        -9 => "CL_IMAGE_FORMAT_MISMATCH",
        -10 => "CL_IMAGE_FORMAT_NOT_SUPPORTED",
        -11 => "CL_BUILD_PROGRAM_FAILURE",
        -12 => "CL_MAP_FAILURE",
        -13 => "CL_MISALIGNED_SUB_BUFFER_OFFSET",
        -14 => "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
        -15 => "CL_COMPILE_PROGRAM_FAILURE",
        -16 => "CL_LINKER_NOT_AVAILABLE",
        -17 => "CL_LINK_PROGRAM_FAILURE",
        -18 => "CL_DEVICE_PARTITION_FAILED",
        -19 => "CL_KERNEL_ARG_INFO_NOT_AVAILABLE",
        -30 => "CL_INVALID_VALUE",
        -31 => "CL_INVALID_DEVICE_TYPE",
        -32 => "CL_INVALID_PLATFORM",
        -33 => "CL_INVALID_DEVICE",
        -34 => "CL_INVALID_CONTEXT",
        -35 => "CL_INVALID_QUEUE_PROPERTIES",
        -36 => "CL_INVALID_COMMAND_QUEUE",
        -37 => "CL_INVALID_HOST_PTR",
        -38 => "CL_INVALID_MEM_OBJECT",
        -39 => "CL_INVALID_IMAGE_FORMAT_DESCRIPTOR",
        -40 => "CL_INVALID_IMAGE_SIZE",
        -41 => "CL_INVALID_SAMPLER",
        -42 => "CL_INVALID_BINARY",
        -43 => "CL_INVALID_BUILD_OPTIONS",
        -44 => "CL_INVALID_PROGRAM",
        -45 => "CL_INVALID_PROGRAM_EXECUTABLE",
        -46 => "CL_INVALID_KERNEL_NAME",
        -47 => "CL_INVALID_KERNEL_DEFINITION",
        -48 => "CL_INVALID_KERNEL",
        -49 => "CL_INVALID_ARG_INDEX",
        -50 => "CL_INVALID_ARG_VALUE",
        -51 => "CL_INVALID_ARG_SIZE",
        -52 => "CL_INVALID_KERNEL_ARGS",
        -53 => "CL_INVALID_WORK_DIMENSION",
        -54 => "CL_INVALID_WORK_GROUP_SIZE",
        -55 => "CL_INVALID_WORK_ITEM_SIZE",
        -56 => "CL_INVALID_GLOBAL_OFFSET",
        -57 => "CL_INVALID_EVENT_WAIT_LIST",
        -58 => "CL_INVALID_EVENT",
        -59 => "CL_INVALID_OPERATION",
        -60 => "CL_INVALID_GL_OBJECT",
        -61 => "CL_INVALID_BUFFER_SIZE",
        -62 => "CL_INVALID_MIP_LEVEL",
        -63 => "CL_INVALID_GLOBAL_WORK_SIZE",
        -64 => "CL_INVALID_PROPERTY",
        -65 => "CL_INVALID_IMAGE_DESCRIPTOR",
        -66 => "CL_INVALID_COMPILER_OPTIONS",
        -67 => "CL_INVALID_LINKER_OPTIONS",
        -68 => "CL_INVALID_DEVICE_PARTITION_COUNT",
        -69 => "CL_INVALID_PIPE_SIZE",
        -70 => "CL_INVALID_DEVICE_QUEUE",
        -71 => "CL_INVALID_SPEC_ID",
        -72 => "CL_MAX_SIZE_RESTRICTION_EXCEEDED",
        -1000 => "CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR",
        -1001 => "CL_PLATFORM_NOT_FOUND_KHR",
        _ => return None,
    })
}
