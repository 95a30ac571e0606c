//! Probes look for tools and SDKs, and change nothing.

pub mod compilers;
pub mod devices;
pub mod llvm;
pub mod opencl;
pub mod report;
pub mod rust;

use crate::files;
use crate::process::Run;
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The machine that is searched. Tests lay one out in a folder.
#[derive(Clone, Debug)]
pub struct Machine {
    root: Option<PathBuf>,
    /// Where `fetch` puts things, one folder for each prerequisite.
    pub cache: PathBuf,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Finding {
    pub name: String,
    pub path: Option<PathBuf>,
    pub version: Option<String>,
    /// The places that were tried, in order.
    pub looked: Vec<String>,
}

impl Machine {
    /// This machine, or the one laid out below `root`.
    pub fn new(root: Option<&Path>) -> Self {
        let root =
            root.map(|root| files::normalise(std::path::absolute(root).unwrap_or(root.into())));
        let cache =
            root.as_ref().map_or_else(crate::workspace::cache_dir, |root| root.join("cache"));
        Self { root, cache }
    }

    pub fn is_real(&self) -> bool {
        self.root.is_none()
    }

    /// Where an absolute path of that machine is.
    pub fn path(&self, path: &str) -> PathBuf {
        self.root.as_ref().map_or_else(|| path.into(), |root| files::under(root, path))
    }

    /// Like [`Self::path`], for a pattern. One that matches nothing stands for itself.
    pub fn paths(&self, pattern: &str) -> Vec<PathBuf> {
        let mut found = files::matching(&self.path("/"), pattern.trim_start_matches('/'));
        // The later name is usually the newer version.
        found.reverse();
        if found.is_empty() { vec![self.path(pattern)] } else { found }
    }

    /// A folder that a variable such as `CUDA_PATH` names.
    pub fn variable(&self, name: &str) -> Option<PathBuf> {
        std::env::var_os(name)
            .filter(|value| self.is_real() && !value.is_empty())
            .map(PathBuf::from)
    }

    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let search = match self.root {
            None => std::env::var_os("PATH"),
            Some(_) => {
                std::env::join_paths(["/usr/local/bin", "/usr/bin"].map(|dir| self.path(dir))).ok()
            }
        };
        which::which_in(name, search, std::env::current_dir().ok()?).ok()
    }
}

impl Finding {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The first of `folders` that has a match for `marker`.
    pub fn folder_with(
        name: &str,
        marker: &str,
        folders: impl IntoIterator<Item = PathBuf>,
    ) -> Self {
        let mut finding = Self::named(name);
        finding.path = folders.into_iter().find(|folder| {
            finding.looked.push(folder.display().to_string());
            !files::matching(folder, marker).is_empty()
        });
        finding
    }

    /// The first of `files` that exists.
    pub fn file(name: &str, files: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut finding = Self::named(name);
        finding.path = files.into_iter().find(|file| {
            finding.looked.push(file.display().to_string());
            file.is_file()
        });
        finding
    }

    /// The first of `programs`, which are names or paths, that can be run.
    pub fn program<S: AsRef<str>>(name: &str, machine: &Machine, programs: &[S]) -> Self {
        let mut finding = Self::named(name);
        finding.path = programs.iter().map(S::as_ref).find_map(|program| {
            finding.looked.push(place_of(program));
            machine.program(program)
        });
        finding
    }

    pub fn with_version(self, read: impl FnOnce(&Path) -> Option<String>) -> Self {
        Self { version: self.path.as_deref().and_then(read), ..self }
    }

    pub fn is_found(&self) -> bool {
        self.path.is_some()
    }
}

fn place_of(program: &str) -> String {
    if program.contains(std::path::is_separator) {
        program.into()
    } else {
        format!("{program} on PATH")
    }
}

/// The version that a program prints for `--version`.
pub fn program_version(program: &Path) -> Option<String> {
    version_in(Command::new(program).arg("--version").read().ok()?.lines().next()?)
}

/// The first dotted number in `text`, outside brackets.
pub fn version_in(text: &str) -> Option<String> {
    let outside = text.split(['(', ')']).step_by(2);
    outside
        .flat_map(|part| part.split(|c: char| !c.is_ascii_digit() && c != '.'))
        .map(|word| word.trim_matches('.'))
        .find(|word| word.contains('.'))
        .map(String::from)
}

/// The version on the first line of `file` that holds `key`.
fn version_in_file(file: &Path, key: &str) -> Option<String> {
    let text = std::fs::read_to_string(file).ok()?;
    text.lines().filter(|line| line.contains(key)).find_map(version_in)
}

/// The version in a name such as `cuda-12.4`, after following links.
fn version_in_name(path: &Path) -> Option<String> {
    version_in(&path.canonicalize().ok()?.file_name()?.to_string_lossy())
}

/// The message for a search that failed. `purpose` completes "needed to".
pub fn not_found(finding: &Finding, purpose: Option<&str>) -> String {
    let purpose = purpose.map(|purpose| format!(", needed to {purpose}")).unwrap_or_default();
    format!("no {} found{purpose}\n  looked at: {}", finding.name, finding.looked.join(", "))
}
