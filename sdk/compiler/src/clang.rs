//! Runs clang: source to bitcode for `spir` or `spir64`.

use crate::Result;
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::request::{BuildOptions, Source, line_directive};
use coprthr_abi::target::Target;
pub use coprthr_base::clang::locate;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Component, Path};
use std::process::{Command, Stdio};
use std::{fs, io};

/// They would only keep the vectoriser from seeing the program's structure.
const IGNORED_FLAGS: [&str; 2] = ["-cl-opt-disable", "-g"];
/// What a checked kernel's reports need: lines, files as they were named, and variables' names.
const REPORT_FLAGS: [&str; 3] =
    ["-gline-tables-only", "-fdebug-compilation-dir=.", "-fno-discard-value-names"];

/// What a source is compiled for.
#[derive(Clone, Copy)]
pub struct Device<'a> {
    /// For a co-processor, its layout twin.
    pub target: Target,
    pub core: Option<Coprocessor>,
    pub headers: &'a [Source],
}

pub struct Attempt {
    pub bitcode: Option<Vec<u8>>,
    pub log: String,
    pub included: Vec<String>,
}

fn macros(core: Coprocessor) -> [&'static str; 3] {
    let name = match core {
        Coprocessor::Epiphany => "-D__COPRTHR__",
        Coprocessor::KnightsCorner => "-D__coprthr_mic__",
    };
    [name, "-D__coprthr_no_pthreads__", "-U__IMAGE_SUPPORT__"]
}

pub fn attempt(
    source: &Source,
    headers: &[Source],
    options: &BuildOptions,
    device: Device,
    flags: Vec<String>,
    prelude: &str,
) -> Result<Attempt> {
    let mut arguments: Vec<OsString> = flags.into_iter().map(OsString::from).collect();
    let triple = if device.target.arch.pointer_bytes() == 8 { "spir64" } else { "spir" };
    // With `__SPIR__` defined, clang's header advertises every extension that SPIR can express.
    let common = [
        "-target",
        triple,
        "-U__SPIR__",
        "-U__SPIR32__",
        "-U__SPIR64__",
        "-fno-strict-aliasing",
        "-fno-color-diagnostics",
    ];
    let output = ["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "-H", "-o", "-"];
    arguments.extend(common.into_iter().chain(output).map(OsString::from));
    arguments.extend(device.core.into_iter().flat_map(macros).map(OsString::from));
    if options.check {
        arguments.extend(REPORT_FLAGS.map(OsString::from));
    }
    let header_folder = (!headers.is_empty()).then(|| write_headers(headers)).transpose()?;
    if let Some(folder) = &header_folder {
        arguments.extend(["-I".into(), folder.path().into()]);
    }
    if let Some(folder) =
        Path::new(&source.name).parent().filter(|folder| !folder.as_os_str().is_empty())
    {
        arguments.extend(["-iquote".into(), folder.into()]);
    }
    arguments.extend(
        options
            .clang_flags
            .iter()
            .filter(|flag| !IGNORED_FLAGS.contains(&flag.as_str()))
            .map(OsString::from),
    );
    arguments.push("-".into());

    let text = source.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&source.text);
    let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
    let result = run_clang(
        &arguments,
        &[prelude.as_bytes(), line_directive(1, &source.name).as_bytes(), text].concat(),
    )?;

    let mut outcome = Attempt {
        bitcode: result.status.success().then_some(result.stdout),
        log: String::new(),
        included: vec![],
    };
    for line in String::from_utf8_lossy(&result.stderr).lines() {
        // `-H` lists each header behind a dot for each level of nesting, with backslashes doubled.
        match line.strip_prefix('.').and_then(|rest| rest.trim_start_matches('.').strip_prefix(' '))
        {
            Some(file) => outcome.included.push(file.replace("\\\\", "\\").replace("\\\"", "\"")),
            None => outcome.log += &format!("{line}\n"),
        }
    }
    outcome.included.retain(|file| {
        header_folder.as_ref().is_none_or(|folder| !Path::new(file).starts_with(folder))
    });
    if result.status.code().is_none() {
        outcome.log += &format!("error: clang ended abnormally ({})\n", result.status);
    }
    Ok(outcome)
}

fn write_headers(headers: &[Source]) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir().map_err(|error| {
        format!("cannot make a folder for headers: {error}; set TMPDIR to a writable one")
    })?;
    // The first header of a name is the one that counts.
    for header in headers.iter().rev() {
        if !Path::new(&header.name)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Err(format!(
                "the header name '{}' must be a relative path without '..'",
                header.name
            ));
        }
        let path = folder.path().join(&header.name);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder.path()))
            .and_then(|()| fs::write(&path, &header.text));
        written.map_err(|error| format!("cannot write the header '{}': {error}", header.name))?;
    }
    Ok(folder)
}

fn run_clang(arguments: &[OsString], input: &[u8]) -> Result<std::process::Output> {
    let program = locate()?;
    let mut command = Command::new(&program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut clang =
        command.spawn().map_err(|error| format!("cannot run {}: {error}", program.display()))?;
    // clang reads all its input before it writes, and closes the pipe early only to report an error.
    let written = clang.stdin.as_mut().expect("it was piped").write_all(input);
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => clang.wait_with_output(),
    }
    .map_err(|error| format!("cannot talk to clang: {error}"))
}
