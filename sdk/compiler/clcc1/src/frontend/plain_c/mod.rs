//! COPRTHR's second dialect: C with OpenCL's vector types and built-ins, where `__kernel` and
//! `__global` are optional and the system's headers and functions can be used.

mod arrays;
mod components;
mod diagnostics;
mod names;
pub mod prelude;
mod shifts;

pub use names::{Names, unexpanded_macros};
pub use shifts::WARNINGS;

use super::literals;
use super::preprocessed::{Code, Insertion, insert, lines, nesting};
use crate::clang::{Attempt, Device, Job};
use crate::llvm::{self, Val};
use crate::{Result, local, signature};
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::request::{BuildOptions, Source};
use coprthr_abi::target::{Arch, System};
use std::path::Path;

/// C would take such a cast for a copy of the bits, which nobody who wrote it for OpenCL means.
const VECTOR_CAST: &str = "invalid conversion between ext-vector type";
/// The Epiphany has none of the system's headers, and the prelude has what these declare.
const C_HEADERS: [&str; 4] = ["math.h", "stdio.h", "stdlib.h", "string.h"];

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

/// Judges by what compiling as OpenCL C gave: errors, or functions but no kernel.
pub fn is_possible(bitcode: Option<&[u8]>, log: &str) -> Result<bool> {
    let Some(bitcode) = bitcode else {
        return Ok(!errors(log).all(|error| error.contains(VECTOR_CAST)));
    };
    let module = llvm::parse(bitcode)?;
    let defined: Vec<Val> = llvm::definitions(&module).collect();
    Ok(!defined.is_empty() && !defined.into_iter().any(signature::is_opencl_kernel))
}

/// How far a source is from being valid in a language. A fatal error hides any number.
pub fn faults(log: &str) -> usize {
    if log.contains("fatal error: ") { usize::MAX } else { errors(log).count() }
}

fn errors(log: &str) -> impl Iterator<Item = &str> {
    log.lines().filter(|line| line.contains("error: "))
}

pub fn headers(device: Device) -> Vec<Source> {
    let header = |name: &str, text: &str| Source { name: name.into(), text: text.into() };
    let lacking = C_HEADERS.iter().filter(|_| device.core == Some(Coprocessor::Epiphany));
    let own = [
        header("coprthr.h", include_str!("../../../dialect/coprthr.h")),
        header("coprthr_thread.h", "#include <coprthr.h>\n"),
        header("stdcl.h", ""),
    ];
    own.into_iter().chain(lacking.map(|name| header(name, ""))).collect()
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
        System::Windows => "-ffreestanding -D__coprthr_no_pthreads__ -D__coprthr_windows__".into(),
        System::Android => "-ffreestanding".into(),
    };
    language.split(' ').chain(system.split(' ')).map(String::from).collect()
}

/// Gives what C and OpenCL C both have its meaning in OpenCL C, and adds 1.6's arrays and vector
/// members. `attempt` is that of the job as it stands, so that diagnostics quote the source as written.
pub fn with_opencl_meaning(job: &mut Job, mut attempt: Attempt) -> Result<Attempt> {
    let has_long_shifts = attempt.log.lines().any(shifts::is_warning);
    // An error of either kind may hide one of the other, or a shift.
    let has_extras =
        attempt.log.lines().any(|line| arrays::is_error(line) || components::is_error(line));
    if let Some(mut text) = job.run(&["-E"], &job.text())?.output {
        let insertions =
            [literals::splats(&text), contraction_pragmas(&text), initialised_locals(&text)]
                .concat();
        let is_edited = !insertions.is_empty();
        insert(&mut text, insertions);
        if has_extras {
            arrays::allow(job, &mut text);
            components::rewrite(job, &mut text)?;
        }
        let is_outdated = has_long_shifts || has_extras;
        if is_outdated {
            shifts::mask_constant_counts(job, &mut text)?;
        }
        if is_edited || is_outdated {
            let Attempt { output, log, .. } = job.compile(&text)?;
            let is_outdated = is_outdated || output.is_some() != attempt.output.is_some();
            let log = if is_outdated { log } else { attempt.log };
            attempt = Attempt { output, log, ..attempt };
        }
    }
    let output = attempt.output.as_deref().map(shifts::mask_counts).transpose()?;
    Ok(Attempt { output, ..attempt })
}

/// Puts C's spelling of the pragma in place of OpenCL C's, which C ignores.
fn contraction_pragmas(text: &[u8]) -> Vec<Insertion> {
    let mut insertions = vec![];
    for (at, line) in lines(text) {
        if let Some(state) = line.strip_prefix(b"#pragma OPENCL FP_CONTRACT") {
            let state = String::from_utf8_lossy(state);
            let pragma = format!("_Pragma(\"STDC FP_CONTRACT {}\") //", state.trim());
            insertions.push((at, pragma));
        }
    }
    insertions
}

/// Spoils the mark of each `__local` variable that has an initial value. OpenCL C forbids those, so
/// it is from COPRTHR 1.6, where the word meant nothing and each work-item had its own.
fn initialised_locals(text: &[u8]) -> Vec<Insertion> {
    let code = Code::of(text);
    let (tokens, mark) = (code.tokens(), format!("annotate(\"{}", local::LOCAL_MARK));
    let is_initialised = |rest: &[&str]| {
        // The mark is inside the attribute's two parentheses.
        let mut depth = 2;
        let declaration = rest.iter().map_while(|&token| {
            depth += nesting(token);
            (depth >= 0 && !matches!(token, ";" | "{")).then_some((token, depth))
        });
        let mut outermost = declaration.filter(|&(_, depth)| depth == 0).map(|(token, _)| token);
        outermost.find(|token| matches!(*token, "=" | "*")) == Some("=")
    };
    let offsets = tokens.iter().map(|token| code.offset(token)).enumerate();
    let marks = offsets.filter(|&(_, offset)| text[offset..].starts_with(mark.as_bytes()));
    let spoilt = marks.filter(|&(at, _)| is_initialised(&tokens[at..]));
    spoilt.map(|(_, offset)| (offset + mark.len(), ".not".into())).collect()
}
