//! Runs clang: source to bitcode for `spir` or `spir64`.

use crate::{Result, plain_c};
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::request::{BuildOptions, Dialect, EXTENSIONS, FEATURES, Response, Source};
use coprthr_abi::target::Target;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Component, Path};
use std::process::{Command, Stdio};
use std::{env, fs, io};

/// Defined for sources that were written for this SDK, in either dialect.
const SDK_PRELUDE: &str = include_str!("../dialect/sdk.h");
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

struct Attempt {
    bitcode: Option<Vec<u8>>,
    log: String,
    included: Vec<String>,
}

/// The diagnostics and included files go into `response`. An empty error means that they say it all.
pub fn compile(
    source: &Source,
    headers: &[Source],
    options: &BuildOptions,
    device: Device,
    response: &mut Response,
) -> Result<Vec<u8>> {
    let headers = &[headers, device.headers].concat()[..];
    let for_sdk = matches!(options.dialect, Dialect::PlainC | Dialect::Threads)
        || plain_c::is_written_for_sdk(source, options);
    let sdk_prelude = if for_sdk { SDK_PRELUDE } else { "" };
    let as_opencl =
        |version| attempt(source, headers, options, device, opencl_flags(version), sdk_prelude);
    let as_plain_c = || {
        let headers = [headers, &plain_c::headers()].concat();
        attempt(
            source,
            &headers,
            options,
            device,
            plain_c::flags(device),
            &(plain_c::prelude() + SDK_PRELUDE),
        )
    };
    let outcome = match options.dialect {
        Dialect::OpenCl(version) => as_opencl(version)?,
        Dialect::PlainC => as_plain_c()?,
        Dialect::Threads => match as_plain_c()? {
            first if first.bitcode.is_some() => first,
            first => Some(as_opencl(120)?).filter(|other| other.bitcode.is_some()).unwrap_or(first),
        },
        // Its mutexes are functions of the host or the device, which OpenCL C cannot call.
        Dialect::Detect if plain_c::includes(source, "coprthr.h") => as_plain_c()?,
        Dialect::Detect => match as_opencl(120)? {
            first if first.included.iter().any(|file| Path::new(file).ends_with("coprthr.h")) => {
                as_plain_c()?
            }
            first if for_sdk && plain_c::is_likely(first.bitcode.as_deref(), &first.log)? => {
                as_plain_c()?
            }
            first => first,
        },
    };
    response.log += &outcome.log;
    response.included = outcome.included;
    outcome.bitcode.ok_or_else(String::new)
}

fn opencl_flags(version: u16) -> Vec<String> {
    let features = if version >= 200 { FEATURES } else { &[] };
    let enabled: String =
        EXTENSIONS.iter().chain(features).map(|name| format!(",+{name}")).collect();
    let fixed = ["-x", "cl", "-cl-kernel-arg-info", "-D__OPENCL_VERSION__=300", "-Xclang"]
        .map(String::from);
    let chosen = [
        format!("-cl-ext=-all{enabled}"),
        format!("-cl-std=CL{}.{}", version / 100, version / 10 % 10),
    ];
    fixed
        .into_iter()
        .chain(chosen)
        .chain(features.iter().map(|name| format!("-D{name}=1")))
        .collect()
}

fn macros(core: Coprocessor) -> [&'static str; 3] {
    let name = match core {
        Coprocessor::Epiphany => "-D__COPRTHR__",
        Coprocessor::KnightsCorner => "-D__coprthr_mic__",
    };
    [name, "-D__coprthr_no_pthreads__", "-U__IMAGE_SUPPORT__"]
}

fn attempt(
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

    let name = source.name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " ");
    let text = source.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&source.text);
    let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
    let result = run_clang(
        &arguments,
        &[prelude.as_bytes(), format!("#line 1 \"{name}\"\n").as_bytes(), text].concat(),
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
    let candidates: Vec<OsString> = match env::var_os("COPRTHR_CLANG") {
        Some(chosen) => vec![chosen],
        None => option_env!("COPRTHR_CFG_CLANG")
            .into_iter()
            .chain(["clang-19", "clang19", "clang"])
            .map(OsString::from)
            .collect(),
    };
    let spawn = |clang: &OsString| {
        Command::new(clang)
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .ok()
    };
    let mut clang = candidates.iter().find_map(spawn).ok_or_else(|| {
        format!("compiling kernels needs clang 19, and {candidates:?} cannot be run; install it, or name it in COPRTHR_CLANG")
    })?;
    // clang reads all its input before it writes, and closes the pipe early only to report an error.
    let written = clang.stdin.as_mut().expect("it was piped").write_all(input);
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => clang.wait_with_output(),
    }
    .map_err(|error| format!("cannot talk to clang: {error}"))
}
