//! What clang is told so that it compiles a version of OpenCL C, or of C++ for OpenCL.

use crate::clang::Device;
use coprthr_abi::request::{EXTENSIONS, FEATURES, OPENCL_C_3_1, needs_cpu_sub_groups};

pub const PRELUDE: &str = include_str!("../../dialect/opencl_c.h");
/// clang knows no version 3.1, which adds only extensions' functions to 3.0.
pub const PRELUDE_3_1: &str = "#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ 310\n";

/// clang would look for its base header in the working directory first, so the prelude includes it.
const FIXED_FLAGS: &str = "-cl-no-stdinc -Xclang -fdeclare-opencl-builtins -cl-kernel-arg-info";

pub fn c_flags(version: u16, device: Device) -> Vec<String> {
    let known = version.min(300);
    let standard = format!("-x cl -cl-std=CL{}.{}", known / 100, known / 10 % 10);
    flags(&standard, |name| version >= 200 || is_in_version_1(name), device)
}

pub fn cxx_flags(version: u32, device: Device) -> Vec<String> {
    let standard = if version == 100 { "CLC++1.0" } else { "CLC++2021" };
    flags(&format!("-x clcpp -cl-std={standard}"), |_| true, device)
}

/// Features came with 2.0, except as parts of an extension. Float atomics need its atomic types.
fn is_in_version_1(name: &str) -> bool {
    let is_of_extension = ["dot_product", "kernel_clock"].iter().any(|part| name.contains(part));
    is_of_extension || (name.starts_with("cl_") && name != "cl_ext_float_atomics")
}

fn flags(standard: &str, has: impl Fn(&str) -> bool, device: Device) -> Vec<String> {
    let is_offered =
        |name: &str| has(name) && !(device.core.is_some() && needs_cpu_sub_groups(name));
    let names = Vec::from_iter(EXTENSIONS.iter().chain(FEATURES).filter(|name| is_offered(name)));
    let enabled = String::from_iter(names.iter().map(|name| format!(",+{name}")));
    let is_3_1 = device.core.is_none() && OPENCL_C_3_1.iter().all(|name| EXTENSIONS.contains(name));
    let version = if is_3_1 { 310 } else { 300 };
    let words = format!(
        "{standard} {FIXED_FLAGS} -D__OPENCL_VERSION__={version} -Xclang -cl-ext=-all{enabled}"
    );
    // clang defines macros only for the names that change its own work.
    let mut defined = Vec::from_iter(names.iter().map(|name| **name));
    // Its header defines these, but preprocessed text has lost them, and with them some built-ins.
    if !defined.contains(&"__opencl_c_generic_address_space") {
        defined.push("__opencl_c_named_address_space_builtins");
    }
    if defined.iter().any(|name| ["__opencl_c_subgroups", "cl_intel_subgroups"].contains(name)) {
        defined.push("__opencl_subgroup_builtins");
    }
    let macros = defined.iter().map(|name| format!("-D{name}=1"));
    words.split(' ').map(String::from).chain(macros).collect()
}
