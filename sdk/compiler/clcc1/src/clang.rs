//! Runs clang: source to bitcode for `spir` or `spir64`.

use crate::{Error, Result};
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::request::{
    BuildOptions, DEBUG_FLAG, FLUSH_DENORMALS_FLAG, LINE_TABLES_FLAG, Source, UNOPTIMISED_FLAG,
    line_directive,
};
use coprthr_abi::target::Target;
use coprthr_support::llvm::Clang;
use coprthr_support::{files, headers};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;
use std::{fs, io};
use tempfile::TempDir;

/// With `__SPIR__` defined, clang's header advertises every extension that SPIR can express.
const COMMON_FLAGS: &str = "-U__SPIR__ -U__SPIR32__ -U__SPIR64__ -fno-strict-aliasing -fno-color-diagnostics -fdebug-compilation-dir=. -O2 -Xclang -disable-llvm-passes";
/// These act after the front end, or must come last.
const IGNORED_FLAGS: [&str; 3] = [UNOPTIMISED_FLAG, FLUSH_DENORMALS_FLAG, DEBUG_FLAG];

pub static FOUND: LazyLock<Result<Clang, String>> = LazyLock::new(Clang::find_and_ask);

/// What a source is compiled for.
#[derive(Clone, Copy)]
pub struct Device<'a> {
    /// For a co-processor, its layout twin.
    pub target: Target,
    pub core: Option<Coprocessor>,
    pub headers: &'a [Source],
}

/// One source, and all that clang is told about it.
pub struct Job {
    program: PathBuf,
    pub arguments: Vec<OsString>,
    /// Where clang's own headers are.
    pub compiler_headers: PathBuf,
    /// Where the headers that came with the request were written.
    pub given_headers: Option<TempDir>,
    /// `-D` and `-U`, as directives: systems limit the length of a command line.
    macros: String,
    /// What the language declares, before the source.
    pub prelude: String,
    source: Vec<u8>,
}

pub struct Attempt {
    /// Bitcode, unless other output was asked for.
    pub output: Option<Vec<u8>>,
    pub log: String,
    /// In the order of reading, each with its depth of nesting, from 1.
    pub included: Vec<(usize, String)>,
}

fn core_macros(core: Coprocessor) -> [&'static str; 3] {
    let name = match core {
        Coprocessor::Epiphany => "-D__COPRTHR__",
        Coprocessor::KnightsCorner => "-D__coprthr_mic__",
    };
    [name, "-D__coprthr_no_pthreads__", "-U__IMAGE_SUPPORT__"]
}

impl Job {
    /// `flags` choose the language.
    pub fn new(
        source: &Source,
        headers: &[Source],
        options: &BuildOptions,
        device: Device,
        flags: Vec<String>,
    ) -> Result<Self> {
        let clang = FOUND.clone().map_err(Error::NoClang)?;
        let compiler_headers =
            clang.headers().ok_or_else(|| Error::NoBaseHeader(clang.program.clone()))?;
        let program = clang.program;
        let mut arguments: Vec<OsString> = flags.into_iter().map(OsString::from).collect();
        let triple = if device.target.arch.pointer_bytes() == 8 { "spir64" } else { "spir" };
        let common = ["-target", triple].into_iter().chain(COMMON_FLAGS.split(' '));
        let for_core = device.core.into_iter().flat_map(core_macros);
        arguments.extend(common.chain(for_core).map(OsString::from));
        if options.check {
            arguments.extend([LINE_TABLES_FLAG, "-fno-discard-value-names"].map(Into::into));
        }
        let given_headers = (!headers.is_empty()).then(|| write_headers(headers)).transpose()?;
        if let Some(folder) = &given_headers {
            arguments.extend(["-I".into(), folder.path().into()]);
        }
        if let Some(folder) =
            Path::new(&source.name).parent().filter(|folder| !folder.as_os_str().is_empty())
        {
            arguments.extend(["-iquote".into(), folder.into()]);
        }
        let mut macros = String::new();
        for flag in &options.clang_flags {
            match macro_directive(flag) {
                Some(directive) => macros += &directive,
                None if IGNORED_FLAGS.contains(&flag.as_str()) => {}
                // Unlike `-w`, this lets a later option bring back a warning that we act on.
                None if flag == "-w" => arguments.push("-Wno-everything".into()),
                None => arguments.push(flag.into()),
            }
        }
        if options.clang_flags.iter().any(|flag| flag == DEBUG_FLAG) && !options.check {
            // With lifetimes, leaving a scope goes back through the lines of its variables.
            arguments.extend([DEBUG_FLAG, "-Xclang", "-disable-lifetime-markers"].map(Into::into));
        }
        // A client on another machine does not know where this SDK's headers are.
        let is_named =
            |folder: &PathBuf| options.clang_flags.contains(&format!("-I{}", folder.display()));
        let own = headers::sdk_folders().into_iter().filter(|folder| !is_named(folder));
        for folder in own.chain(headers::unnamed_folders()) {
            arguments.extend(["-idirafter".into(), folder.into()]);
        }
        arguments.push("-Wno-gnu-line-marker".into());
        // From clang 22 on this is an error, though kernels in use have it.
        if !options.clang_flags.iter().any(|flag| flag.starts_with("-Werror")) {
            arguments.insert(0, "-Wno-error=incompatible-pointer-types".into());
        }
        let text = source.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&source.text);
        let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
        let source = [line_directive(1, &source.name).as_bytes(), text].concat();
        let prelude = String::new();
        Ok(Self { program, arguments, compiler_headers, given_headers, macros, prelude, source })
    }

    /// The directive that includes one of clang's own headers, wherever else its name is found.
    pub fn include(&self, name: &str) -> String {
        let path = self.compiler_headers.join(name).display().to_string();
        format!("#include \"{}\"\n", path.trim_start_matches(r"\\?\"))
    }

    /// All that clang reads. The flag 3 makes the prelude a system header, which gets no warnings.
    pub fn text(&self) -> Vec<u8> {
        let Self { macros, prelude, .. } = self;
        let start = format!(
            "# 1 \"<command line>\"\n{macros}# 1 \"<prelude>\" 3\n{prelude}# 1 \"<source>\"\n"
        );
        [start.as_bytes(), &self.source].concat()
    }

    pub fn compile(&self, text: &[u8]) -> Result<Attempt> {
        self.run(&["-emit-llvm", "-c", "-H"], text)
    }

    pub fn run(&self, action: &[&str], text: &[u8]) -> Result<Attempt> {
        let result = self.exchange(action, text)?;
        let mut outcome = Attempt {
            output: result.status.success().then_some(result.stdout),
            log: String::new(),
            included: vec![],
        };
        for line in String::from_utf8_lossy(&result.stderr).lines() {
            // `-H` lists each header behind a dot for each level of nesting, with backslashes doubled.
            let rest = line.trim_start_matches('.');
            match (line.len() - rest.len(), rest.strip_prefix(' ')) {
                (depth @ 1.., Some(file)) => {
                    outcome.included.push((depth, file.replace("\\\\", "\\").replace("\\\"", "\"")))
                }
                _ => outcome.log += &format!("{line}\n"),
            }
        }
        if result.status.code().is_none() {
            outcome.log += &format!("error: clang ended abnormally ({})\n", result.status);
        }
        Ok(outcome)
    }

    fn exchange(&self, action: &[&str], input: &[u8]) -> Result<Output> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).args(action).args(["-o", "-", "-"]);
        // clang would search these folders before its own, and take any option from the last.
        for variable in headers::PATH_VARIABLES.into_iter().chain(["CCC_OVERRIDE_OPTIONS"]) {
            command.env_remove(variable);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut clang =
            command.spawn().map_err(|error| Error::StartClang(self.program.clone(), error))?;
        // clang takes longer to start than this does.
        crate::llvm::load();
        // clang reads all its input before it writes, and closes the pipe early only to report an error.
        let written = clang.stdin.as_mut().expect("it was piped").write_all(input);
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
            _ => clang.wait_with_output(),
        }
        .map_err(Error::TalkToClang)
    }
}

/// What `-D` or `-U` stands for. As in clang, the value ends with its first line.
fn macro_directive(flag: &str) -> Option<String> {
    let flag = flag.split(['\n', '\r']).next()?;
    if let Some(name) = flag.strip_prefix("-U") {
        return Some(format!("#undef {name}\n\n"));
    }
    let definition = flag.strip_prefix("-D")?;
    let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
    Some(format!("#define {name} {value}\n\n"))
}

pub fn write_headers(headers: &[Source]) -> Result<TempDir> {
    let folder = tempfile::tempdir().map_err(Error::HeaderFolder)?;
    // The first header of a name is the one that counts.
    for header in headers.iter().rev() {
        let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(&header.name).components().all(is_plain) {
            return Err(Error::HeaderName(header.name.clone()));
        }
        let path = folder.path().join(&header.name);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder.path()))
            .and_then(|()| files::write(&path, &header.text));
        written.map_err(|error| Error::WriteHeader(header.name.clone(), error))?;
    }
    Ok(folder)
}
