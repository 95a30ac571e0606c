//! For `--spirv`: the kernels as modules of SPIR-V.

/// Tells a driver's process to use them.
pub const VARIABLE: &str = "COPRTHR_BENCH_SPIRV";
/// As in our own front end, nothing is optimised before the driver sees it. Only the header
/// declares Intel's functions.
const OPTIONS: [&str; 5] = ["-O2", "-Xclang", "-disable-llvm-passes", "-include", "opencl-c.h"];

/// `None` in a process that is to build from source.
pub fn module_of(source: &str) -> Option<Vec<u8>> {
    std::env::var_os(VARIABLE).map(|_| coprthr_spirv_tools::compile(source, &OPTIONS))
}
