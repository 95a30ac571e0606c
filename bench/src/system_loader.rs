//! OpenCL's functions, from the system's loader, so that every platform is reached as most
//! programs reach it. It is opened at run time, so building the benchmark needs none.

use anyhow::{Result, ensure};
use coprthr_opencl_calls::types::*;
use libloading::Library;
use std::sync::LazyLock;

static LOADER: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: the library is an OpenCL loader.
    unsafe { Library::new(if cfg!(windows) { "OpenCL.dll" } else { "libOpenCL.so.1" }) }.ok()
});

/// This must come before any call.
pub fn require() -> Result<()> {
    ensure!(
        LOADER.is_some(),
        "the benchmark needs the system's OpenCL loader; on Debian, install ocl-icd-libopencl1"
    );
    Ok(())
}

macro_rules! define {
    ($($route:ident $version:literal $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)* @$($rest:tt)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            static FUNCTION: LazyLock<unsafe extern "C" fn($($type),*) -> $result> = LazyLock::new(|| {
                let loader = LOADER.as_ref().expect("it has been required");
                // SAFETY: OpenCL fixes the function's type.
                *unsafe { loader.get(stringify!($name).as_bytes()) }.expect("loaders have it")
            });
            // SAFETY: the caller keeps OpenCL's contract.
            unsafe { FUNCTION($($argument),*) }
        }
    )*};
}

coprthr_opencl_calls::every_call!(define);
