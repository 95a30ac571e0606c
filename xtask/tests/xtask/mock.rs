//! A machine in a temporary folder, and runs of xtask against it.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use xtask::files;

pub struct Mock {
    folder: tempfile::TempDir,
}

pub struct Outcome {
    pub has_passed: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Mock {
    /// Has nothing but a package manager.
    pub fn bare() -> Self {
        let mock =
            Self { folder: tempfile::Builder::new().prefix("my mächine ").tempdir().unwrap() };
        mock.program("/usr/bin/apt-get", "apt 2.6.1");
        mock
    }

    /// Has all that the default profile needs.
    pub fn complete() -> Self {
        let mock = Self::bare();
        mock.program("/usr/bin/cc", "cc (Debian 12.2.0-14) 12.2.0");
        mock.llvm("/usr/lib/llvm-19", "19.1.7");
        mock.file("/usr/include/CL/cl.h", "#ifdef CL_VERSION_1_2");
        mock
    }

    pub fn path(&self, path: &str) -> PathBuf {
        files::under(self.folder.path(), path)
    }

    pub fn text(&self, path: &str) -> String {
        self.path(path).display().to_string()
    }

    pub fn file(&self, path: &str, content: impl AsRef<[u8]>) {
        files::write(&self.path(path), content).unwrap();
    }

    /// A program that prints `version`.
    pub fn program(&self, path: &str, version: &str) {
        self.script(path, &format!("echo \"{version}\""));
    }

    pub fn script(&self, path: &str, commands: &str) {
        // A shell writes it: a descriptor of ours could leak into a parallel test's child, and
        // make the file "busy".
        let path = self.path(path);
        files::create_dir(path.parent().unwrap()).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#]);
        assert!(shell.arg(path).arg(commands).status().unwrap().success());
    }

    pub fn llvm(&self, root: &str, version: &str) {
        self.program(&format!("{root}/bin/clang"), &format!("clang version {version}"));
        self.file(&format!("{root}/lib/libLLVM.so.{}.1", &version[..2]), "");
    }

    pub fn run(&self, verb: &str, words: &[&str]) -> Outcome {
        let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
        xtask.current_dir(self.path("/")).arg(verb).args(words).env("NO_PROXY", "127.0.0.1");
        xtask.args(["--build-dir", "build", "--probe-root", "."]);
        let output = xtask.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Outcome { has_passed: output.status.success(), stdout, stderr }
    }

    /// The plan, and what was said on the way.
    #[track_caller]
    pub fn configure(&self, words: &[&str]) -> (Value, String) {
        let outcome = self.run("configure", &[words, &["--json"]].concat());
        assert!(outcome.has_passed, "{words:?}: {}", outcome.stderr);
        (serde_json::from_str(&outcome.stdout).unwrap(), outcome.stderr)
    }

    #[track_caller]
    pub fn plan(&self, words: &[&str]) -> Value {
        self.configure(words).0
    }

    #[track_caller]
    pub fn refusal(&self, words: &[&str]) -> String {
        let outcome = self.run("configure", words);
        assert!(!outcome.has_passed, "{words:?} was accepted");
        outcome.stderr
    }
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// Every file, link and folder below `root`.
pub fn everything(root: &Path) -> Vec<String> {
    let all = walkdir::WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    all.map(|entry| entry.unwrap().path().strip_prefix(root).unwrap().display().to_string())
        .collect()
}
