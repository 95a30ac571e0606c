//! COPRTHR's second dialect: C with OpenCL's vector types and built-ins, where `__kernel` and
//! `__global` are optional and the system's headers and functions can be used.

mod shifts;

pub use shifts::WARNINGS;

use super::literals;
use super::preprocessed::{Insertion, insert};
use super::usage::Usage;
use crate::clang::{Attempt, Device, Job};
use crate::llvm::{self, Val};
use crate::{Result, signature};
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::request::{BuildOptions, EXTENSIONS, Source};
use coprthr_abi::target::{Arch, System};
use coprthr_builtins::PROTOTYPES;
use std::path::Path;

/// Errors in OpenCL mode that show a source to be plain C, rather than faulty OpenCL C.
const SIGNS_OF_PLAIN_C: [&str; 11] = [
    "non-kernel function variable cannot be declared in local address space",
    "cannot be used as the type of a kernel parameter",
    "does not support the 'register' storage class",
    "pointer arguments to kernel functions must reside in",
    "changes address space of pointer",
    "program scope variable must reside in",
    "kernel parameter cannot be declared as a pointer to a pointer",
    "struct kernel parameters may not contain pointers",
    "pointers to functions are not allowed",
    "variables in function scope cannot be declared static",
    ".h' file not found",
];

/// Functions of `<math.h>` that are built-ins too, with their number of parameters.
const C_MATHS: [(usize, &str); 3] = [
    (
        1,
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb rint round sin sinh sqrt tan tanh tgamma trunc",
    ),
    (2, "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"),
    (3, "fma"),
];

/// Other built-ins that the C library declares with the same parameters, and its declarations.
const LEFT_TO_LIBC: [(&str, &str); 9] = [
    ("int isinf(double ", "int isinf(double) __asm__(\"_Z5isinfd\");"),
    ("int isnan(double ", "int isnan(double) __asm__(\"_Z5isnand\");"),
    ("double lgamma_r(double ", "double lgamma_r(double, int *);"),
    ("uint abs(int ", "int abs(int) __asm__(\"_Z3absi\");"),
    ("int ilogb(double ", "int ilogb(double);"),
    ("double ldexp(double ", "double ldexp(double, int);"),
    ("double frexp(double ", "double frexp(double, int *);"),
    ("double modf(double ", "double modf(double, double *);"),
    ("double remquo(double ", "double remquo(double, double, int *);"),
];

/// OpenCL C's, which the condition makes the better of the two that take an `int`.
const UNSIGNED_ABS: &str =
    "__attribute__((overloadable, enable_if(1, \"\"))) uint abs(int) __asm__(\"_Z3absi\");\n";

pub fn is_written_for_sdk(source: &Source, options: &BuildOptions) -> bool {
    options.clang_flags.iter().any(|flag| flag.starts_with("-D__STDCL__"))
        || ["stdcl.h", "coprthr.h"].iter().any(|header| includes(source, header))
}

/// Judges by the text alone, so the line may be one that the preprocessor skips.
pub fn includes(source: &Source, header: &str) -> bool {
    let text = String::from_utf8_lossy(&source.text);
    text.lines().filter_map(included_path).any(|path| Path::new(path).ends_with(header))
}

fn included_path(line: &str) -> Option<&str> {
    let directive = line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix('#')?;
    let operand = directive.trim_start().strip_prefix("include")?.trim_start();
    operand.strip_prefix(['<', '"'])?.split(['>', '"']).next()
}

/// Judges by what compiling as OpenCL C gave: tell-tale errors, or functions but no kernel.
pub fn is_likely(bitcode: Option<&[u8]>, log: &str) -> Result<bool> {
    let Some(bitcode) = bitcode else {
        let mut c_maths = C_MATHS.iter().flat_map(|(_, names)| names.split(' '));
        let calls_c_maths =
            c_maths.any(|name| log.contains(&format!("undeclared identifier '{name}f'")));
        return Ok(calls_c_maths || SIGNS_OF_PLAIN_C.iter().any(|sign| log.contains(sign)));
    };
    let module = llvm::parse(bitcode)?;
    let defined: Vec<Val> = llvm::definitions(&module).collect();
    Ok(!defined.is_empty() && !defined.into_iter().any(signature::is_opencl_kernel))
}

pub fn headers() -> Vec<Source> {
    let header = |name: &str, text: &str| Source { name: name.into(), text: text.into() };
    vec![
        header("coprthr.h", include_str!("../../../dialect/coprthr.h")),
        header("coprthr_thread.h", "#include <coprthr.h>\n"),
        header("stdcl.h", ""),
    ]
}

pub fn flags(Device { target, core, .. }: Device) -> Vec<String> {
    // `-fzvector` is the one switch that gives C the literal `(float4)(a, b, c, d)`.
    let language = "-x c -std=gnu11 -fno-knr-functions -fno-builtin -fno-finite-loops -fno-discard-value-names -Xclang -fzvector -Wno-ignored-attributes";
    let (macros, multiarch) = match target.arch {
        Arch::X86_64 => ("-D__x86_64__", "x86_64-linux-gnu"),
        Arch::I686 => ("-D__i386__", "i386-linux-gnu"),
        Arch::Aarch64 => ("-D__aarch64__", "aarch64-linux-gnu"),
        Arch::Armv7 => ("-D__arm__ -D__ARM_EABI__ -D__ARM_PCS_VFP", "arm-linux-gnueabihf"),
    };
    let system = match target.system {
        _ if core == Some(Coprocessor::Epiphany) => "-ffreestanding -nostdlibinc".into(),
        System::Linux => format!(
            "{macros} -D__linux__ -idirafter /usr/include/{multiarch} -idirafter /usr/include"
        ),
        System::FreeBsd => format!("{macros} -D__FreeBSD__=14 -idirafter /usr/include"),
        System::Windows => "-ffreestanding -D__coprthr_no_pthreads__".into(),
        System::Android => "-ffreestanding".into(),
    };
    language.split(' ').chain(system.split(' ')).map(String::from).collect()
}

/// `base` includes clang's header of OpenCL C's types.
pub fn prelude(base: &str, usage: Usage) -> String {
    const FOREIGN: [&str; 6] = ["image", "intel", "bit_ops", "dot_product", "clock", "cl_ext_"];
    let mut text = String::from(include_str!("../../../dialect/plain_c.h"));
    let extensions =
        EXTENSIONS.iter().filter(|name| !FOREIGN.iter().any(|part| name.contains(part)));
    text.extend(extensions.map(|name| format!("#define {name} 1\n")).chain([base.into()]));
    if !usage.declares_abs {
        text += UNSIGNED_ABS;
    }
    // C allows one overload without the attribute, so these agree with a later `<math.h>`.
    let mut taken: Vec<String> = LEFT_TO_LIBC.iter().map(|(start, _)| start.to_string()).collect();
    for (count, name) in
        C_MATHS.iter().flat_map(|&(count, names)| names.split(' ').map(move |name| (count, name)))
    {
        for (ty, suffix) in [("double", ""), ("float", "f")] {
            let parameters = vec![ty; count].join(", ");
            let symbol = format!("_Z{}{name}{}", name.len(), ty[..1].repeat(count));
            text += &format!("{ty} {name}{suffix}({parameters}) __asm__(\"{symbol}\");\n");
        }
        taken.push(format!("double {name}(double "));
    }
    text.extend(LEFT_TO_LIBC.map(|(_, declaration)| format!("{declaration}\n")));
    // C has one address space, so of the overloads that differ in nothing else the private one stays.
    let foreign = [
        "__global",
        "__local",
        "__constant",
        "__generic",
        "image",
        "sampler_t",
        "atomic_",
        "memory_",
    ];
    for prototype in PROTOTYPES.lines().filter(|it| usage.sub_groups || !it.contains("sub_group")) {
        let (_, parameters) = prototype.split_once('(').unwrap_or_default();
        if !foreign.iter().any(|word| parameters.contains(word))
            && !taken.iter().any(|start| prototype.starts_with(start))
        {
            text += &format!("__attribute__((overloadable)) {prototype};\n");
        }
    }
    text
}

/// Gives what C and OpenCL C both have its meaning in OpenCL C. `attempt` is that of the job as it
/// stands, so that diagnostics quote the source as it was written.
pub fn with_opencl_meaning(job: &Job, mut attempt: Attempt) -> Result<Attempt> {
    let has_long_shifts = attempt.log.lines().any(shifts::is_warning);
    if let Some(mut text) = job.run(&["-E"], &job.text())?.output {
        let insertions = [literals::splats(&text), contraction_pragmas(&text)].concat();
        let is_edited = !insertions.is_empty();
        insert(&mut text, insertions);
        if has_long_shifts {
            shifts::mask_constant_counts(job, &mut text)?;
        }
        if is_edited || has_long_shifts {
            let Attempt { output, log, .. } = job.compile(&text)?;
            let is_outdated = has_long_shifts || output.is_some() != attempt.output.is_some();
            let log = if is_outdated { log } else { attempt.log };
            attempt = Attempt { output, log, ..attempt };
        }
    }
    let output = attempt.output.as_deref().map(shifts::mask_counts).transpose()?;
    Ok(Attempt { output, ..attempt })
}

/// Puts C's spelling of the pragma in place of OpenCL C's, which C ignores.
fn contraction_pragmas(text: &[u8]) -> Vec<Insertion> {
    let (mut insertions, mut at) = (vec![], 0);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        if let Some(state) = line.strip_prefix(b"#pragma OPENCL FP_CONTRACT") {
            let state = String::from_utf8_lossy(state);
            let pragma = format!("_Pragma(\"STDC FP_CONTRACT {}\") //", state.trim());
            insertions.push((at, pragma));
        }
        at += line.len();
    }
    insertions
}
