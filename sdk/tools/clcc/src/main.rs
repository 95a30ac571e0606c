//! `clcc`: compiles kernels ahead of time into an object file.

// The program has the OpenCL loader built in.
extern crate coprthr_opencl_loader as _;

mod c_flags;
mod compilers;
mod depfile;
mod flatten;
mod scan;

use compilers::Compiler;
use coprthr_abi::binary::ProgramBinary;
use coprthr_clelf::container::Machine;
use coprthr_clelf::{Binary, Bundle, Program};
use coprthr_cross::{self as cross, CrossTarget};
use coprthr_tools_common::command::{Failure, HELP, Line, Tool, VERSION, flag, say};
use coprthr_tools_common::{filter, objects};
use flatten::Flat;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};

const TOOL: Tool = Tool {
    name: "clcc",
    usage: "[options] file...",
    summary: "Compiles OpenCL kernels into an object file that links into a program or library.",
    options: &[
        &[
            flag(&["-o"], "FILE", "the output; the input's name with .o, or out_clcc.o"),
            flag(&["-I"], "DIR", "look here for included files"),
            flag(&["-D"], "NAME[=VALUE]", "define a macro"),
            flag(&["-U"], "NAME", "undefine a macro"),
            flag(&["-cl-"], "OPTION", "an OpenCL build option, such as -cl-fast-relaxed-math"),
            flag(&["-w"], "", "no warnings"),
            flag(&["-Werror"], "", "treat warnings as errors"),
            flag(&["-s"], "", "store only the source"),
            flag(&["-b"], "", "store only the binaries"),
            flag(&["-k"], "", "add a symbol for each kernel, as clexec needs"),
            objects::SYMBOL,
            flag(&["-mavail"], "", "compile for the devices present (the default)"),
            flag(&["-mall"], "", "also for the absent devices that AMD's platform offers"),
        ],
        filter::OPTIONS,
        &[
            flag(&["--coprthr-cc"], "", "use the SDK's cross-compiler, and no OpenCL platform"),
            flag(&["-mtarget"], "TARGET", "what --coprthr-cc compiles for"),
            flag(&["-mhost"], "TARGET", "the CPU beside a co-processor, if it is not this one"),
            flag(&["--targets"], "", "list the targets"),
            flag(&["--report"], "", "say how each kernel was vectorised, or why it was not"),
            flag(&["--dump-bin"], "", "also write each binary as <input>bin.<platform>.<device>"),
            flag(&["-MD", "-MMD"], "", "write a make rule that lists the included files"),
            flag(&["-MF"], "FILE", "where -MD writes; the output's name with .d by default"),
            flag(&["-MT"], "TARGET", "the target of that rule; the output by default"),
            flag(&["-MP"], "", "add an empty rule for each included file"),
            flag(&["-j"], "", "no effect: every object suits a shared library"),
            flag(&["-x"], "LANGUAGE", "no effect; opencl, stdcl or cuda"),
            flag(&["-c"], "", "no effect"),
            flag(&["-fopencl", "-fstdcl", "-fcuda", "-fopenmp"], "", "no effect"),
            flag(&["-v"], "", "print every build log"),
        ],
        c_flags::OPTIONS,
        &[HELP, VERSION],
    ],
};

fn main() -> std::process::ExitCode {
    TOOL.main(run)
}

fn run(line: &Line) -> Result<(), Failure> {
    if line.has("--targets") {
        say(cross::target_list());
        return Ok(());
    }
    check(line)?;
    let targets = compilers::cross_targets(line)?;
    let machine = machine(line, &targets)?;
    let sources = line.files.iter().map(|file| flatten::flatten(file, line));
    let sources: Vec<_> = sources.collect::<Result<_, _>>()?;
    let output = line.path("-o").unwrap_or_else(|| default_output(&line.files));
    let rule = line.has("-MD").then(|| line.path("-MF").unwrap_or(output.with_extension("d")));
    check_apart(&output, "-o", &sources)?;
    rule.iter().try_for_each(|rule| check_apart(rule, "-MF", &sources))?;
    if rule.as_ref() == Some(&output) {
        return Err("the object and its make rule are one file; name another with -MF".into());
    }

    let compilers = match targets[..] {
        [] => compilers::installed(line),
        _ => targets.into_iter().map(Compiler::cross).collect(),
    };
    if compilers.is_empty() && line.has("-b") {
        let fix = "see clinfo -l, or use --coprthr-cc";
        return Err(format!("no OpenCL device matches, so -b leaves nothing; {fix}").into());
    } else if compilers.is_empty() && !line.has("-s") {
        TOOL.complain("warning: no OpenCL device matches, so only the source is stored");
    }
    let mut bundle = Bundle::default();
    for source in &sources {
        bundle.merge(compile(source, &compilers, line)?);
    }
    if bundle.programs.iter().all(|program| program.kernels.is_empty()) {
        let cause = "no kernel was found; declare one `__kernel`, or check the -D options";
        if line.has("-k") {
            return Err(format!("-k has nothing to bind: {cause}").into());
        }
        TOOL.complain(format_args!("warning: {cause}"));
    }
    if let Some(rule) = rule {
        objects::write_file(&rule, depfile::rule(line, &output, &sources).as_bytes())?;
    }
    objects::write(&output, machine, &bundle, line)
}

/// The system whose linker will take the object.
fn machine(line: &Line, targets: &[CrossTarget]) -> Result<Machine, Failure> {
    let cpu = targets.iter().find(|target| matches!(target, CrossTarget::Cpu(_)));
    let host = line.values("-mhost").last().map(|name| CrossTarget::named(&name.to_string_lossy()));
    match (cpu.or(targets.first()).copied(), host.transpose()?) {
        (Some(CrossTarget::Cpu(cpu)), None)
        | (Some(CrossTarget::Coprocessor(_)), Some(CrossTarget::Cpu(cpu))) => Ok(cpu.into()),
        (_, None) => Ok(Machine::host()),
        _ => Err("-mhost names a CPU, and goes with the -mtarget of a co-processor".into()),
    }
}

fn check(line: &Line) -> Result<(), Failure> {
    if line.has("-s") && line.has("-b") {
        return Err("-s and -b together would leave nothing; give one".into());
    }
    let is_known = |language| ["opencl", "stdcl", "cuda"].iter().any(|known| language == *known);
    if let Some(language) = line.values("-x").find(|language| !is_known(language.as_os_str())) {
        return Err(format!("-x takes opencl, stdcl or cuda, not '{}'", language.display()).into());
    }
    c_flags::check(line)?;
    if line.files.is_empty() { Err("no input files".into()) } else { Ok(()) }
}

/// An output, which `option` names, must not replace a source or a header.
fn check_apart(output: &Path, option: &str, sources: &[Flat]) -> Result<(), Failure> {
    let Ok(output) = output.canonicalize() else { return Ok(()) };
    let mut inputs = sources.iter().flat_map(|source| &source.files);
    let Some(file) = inputs.find(|file| file.canonicalize().is_ok_and(|file| file == output))
    else {
        return Ok(());
    };
    let file = file.display();
    Err(format!("'{file}' is both an input and the output; name another with {option}").into())
}

fn default_output(files: &[PathBuf]) -> PathBuf {
    match files {
        [file] => Path::new(file.file_name().unwrap_or_default()).with_extension("o"),
        _ => "out_clcc.o".into(),
    }
}

fn compile(source: &Flat, compilers: &[Compiler], line: &Line) -> Result<Program, Failure> {
    let passed_on =
        line.options.iter().filter(|(name, _)| matches!(*name, "-cl-" | "-w" | "-Werror"));
    let options: Vec<_> =
        passed_on.map(|(name, value)| format!("{name}{}", value.display())).collect();
    let digest =
        Sha256::new().chain_update(options.join(" ")).chain_update(&source.text).finalize();
    let mut program = Program {
        name: source.files[0].display().to_string(),
        id: u64::from_le_bytes(*digest.first_chunk().expect("a digest is longer")),
        strong: line.has("-k"),
        options,
        source: (!line.has("-b")).then(|| source.text.clone()),
        ..Program::default()
    };
    // Only a compiler sees the kernels that macros make or hide, and those of plain C.
    let kernels = if line.has("-s") {
        kernels_of(&program, source, compilers, line)
    } else {
        add_binaries(&mut program, source, compilers, line)?
    };
    program.add_kernels(kernels.unwrap_or_else(|| scan::kernel_names(&source.text)));
    Ok(program)
}

/// For `-s`. The source may be meant for a platform that is not here, so a failure is no error.
fn kernels_of(
    program: &Program,
    source: &Flat,
    compilers: &[Compiler],
    line: &Line,
) -> Option<Vec<String>> {
    let mut first_log = None;
    for compiler in compilers {
        match compiler.build(program, source, line) {
            Ok(built) => return built.kernels,
            Err(log) => first_log = first_log.or(Some(log)),
        }
    }
    let (name, log) = (&program.name, first_log?);
    TOOL.complain(format_args!("warning: no platform here compiles '{name}':\n{}", log.trim_end()));
    None
}

/// A source may be meant for some platforms only, as plain C is. So it has failed only if none
/// took it, or one that the user named did not. Returns the kernels, if a compiler named them.
fn add_binaries(
    program: &mut Program,
    source: &Flat,
    compilers: &[Compiler],
    line: &Line,
) -> Result<Option<Vec<String>>, Failure> {
    let (name, mut failed, mut knows_kernels) = (program.name.clone(), Vec::new(), false);
    for compiler in compilers {
        let tag = compiler.binary(Vec::new()).tag();
        match compiler.build(program, source, line) {
            Ok(built) => {
                say(format_args!("clcc1: compile '{name}' [{tag}]"));
                if !built.log.is_empty() && (line.has("-v") || built.log.contains("warning")) {
                    say(built.log.trim_end());
                }
                knows_kernels |= built.kernels.is_some();
                program.add_kernels(built.kernels.unwrap_or_default());
                program.binaries.push(compiler.binary(built.code));
            }
            Err(log) => {
                say(format_args!("clcc1: compile '{name}' [{tag}] FAILED\n{}", log.trim_end()));
                failed.push(tag);
            }
        }
    }
    if !failed.is_empty() {
        let message = format!("'{name}' did not compile for [{}]", failed.join("], ["));
        if program.binaries.is_empty() || filter::Filter::of(line).is_explicit() {
            return Err(message.into());
        }
        TOOL.complain(format_args!("warning: {message}; -mplatform-exclude skips a platform"));
    }
    if line.has("--report") {
        report(program);
    }
    if line.has("--dump-bin") {
        program.binaries.iter().try_for_each(|binary| dump(&source.files[0], binary))?;
    }
    Ok(knows_kernels.then(|| program.kernels.clone()))
}

fn dump(input: &Path, binary: &Binary) -> Result<(), Failure> {
    let mut path = input.as_os_str().to_owned();
    let device = binary.device.replace(['/', '\\', ':'], "_");
    path.push(format!("bin.{}.{device}", binary.vendor as u8));
    objects::write_file(path.as_ref(), &binary.code)
}

fn report(program: &Program) {
    let ours =
        program.binaries.iter().find_map(|binary| ProgramBinary::from_bytes(&binary.code).ok());
    let Some(ProgramBinary::Executable(images)) = ours else {
        return TOOL.complain(
            "warning: --report describes binaries of the coprthr platform, and none was made",
        );
    };
    for kernel in &program.kernels {
        for image in &images {
            let infos = image.kernels.iter().map(|kernel| &kernel.info);
            for info in infos.filter(|info| info.name == *kernel) {
                let verdict = match info.vector_width {
                    1 => "scalar".into(),
                    width => format!("width {width}"),
                };
                let simd = image.target.simd.name();
                say(format_args!("{}: kernel {kernel} [{simd}]: {verdict}", program.name));
                info.remarks.iter().for_each(|remark| say(format_args!("    {remark}")));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::TOOL;

    #[test]
    fn values_are_joined_or_separate_and_no_word_is_skipped() {
        let words =
            "-Ia -I b k.cl -mplatform amd -mplatform-exclude=x -MD -MFd -DN=1 -cl-mad-enable -- -s";
        let line = TOOL.parse(words.split(' ').map(Into::into)).unwrap();
        let options: Vec<_> = line
            .options
            .iter()
            .map(|(name, value)| format!("{name} {}", value.display()))
            .collect();
        assert_eq!(
            options,
            [
                "-I a",
                "-I b",
                "-mplatform amd",
                "-mplatform-exclude x",
                "-MD ",
                "-MF d",
                "-D N=1",
                "-cl- mad-enable"
            ]
        );
        assert_eq!(line.files, ["k.cl", "-s"].map(std::path::PathBuf::from));
    }

    #[test]
    fn mistakes_are_named() {
        let message = |word: &str| match TOOL.parse([word.into()]) {
            Err(super::Failure::Message { text, .. }) => text,
            other => panic!("{other:?}"),
        };
        assert!(message("-mplatforms=amd").starts_with("unknown option '-mplatforms=amd'"));
        assert_eq!(message("-o"), "-o needs FILE after it");
    }

    #[test]
    fn the_manual_page_and_completions_are_current() {
        let folder = env!("CARGO_MANIFEST_DIR").as_ref();
        coprthr_tool_docs::compiler_style::check(
            &super::TOOL,
            folder,
            &super::cross::target_names().collect::<Vec<_>>(),
        );
    }
}
