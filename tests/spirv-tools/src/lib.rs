//! Makes SPIR-V modules for tests, with Khronos's assembler and translator.

use coprthr_support::llvm::find_program;
use std::io::Write;
use std::process::{Command, Stdio};

/// `kernel void k(global int *out)`, whose `%i` is the global id and whose `%result` goes to `out[%i]`.
/// The three parts are the module's own decorations, declarations and instructions.
pub fn kernel(annotations: &str, declarations: &str, body: &str) -> Vec<u8> {
    let parts =
        [("; annotations", annotations), ("; declarations", declarations), ("; body", body)];
    let frame = include_str!("frame.spvasm").to_owned();
    assemble(&parts.iter().fold(frame, |text, (mark, part)| text.replacen(mark, part, 1)))
}

pub fn assemble(text: &str) -> Vec<u8> {
    filter(
        Command::new("spirv-as").args(["--target-env", "spv1.4", "-o", "-", "-"]),
        text.as_bytes(),
    )
}

/// From OpenCL C, with more of clang's `options`.
pub fn compile(source: &str, options: &[&str]) -> Vec<u8> {
    // The translator reads only the bitcode of its own LLVM.
    let suffixes = (14..=22).map(|version| format!("-{version}")).chain([String::new()]);
    let mut pairs =
        suffixes.map(|suffix| [format!("clang{suffix}"), format!("llvm-spirv{suffix}")]);
    let pair = pairs.find(|pair| pair.iter().all(|name| find_program(name.as_ref()).is_some()));
    let [clang, translator] = pair.expect("the tests need llvm-spirv, and a clang of its version");
    let fixed = "-target spir64 -x cl -w -fno-strict-aliasing -emit-llvm -c - -o -".split(' ');
    let bitcode = filter(Command::new(clang).args(fixed).args(options), source.as_bytes());
    let extensions = "--spirv-ext=+SPV_KHR_bit_instructions,+SPV_KHR_integer_dot_product,+SPV_KHR_linkonce_odr,\
        +SPV_KHR_subgroup_rotate,+SPV_INTEL_subgroups,+SPV_INTEL_arbitrary_precision_integers,\
        +SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max";
    filter(Command::new(translator).args([extensions, "-o", "-", "-"]), &bitcode)
}

/// For programs that read all their input before they write.
fn filter(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let started =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = started.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    child.stdin.take().expect("it was piped").write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
