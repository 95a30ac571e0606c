//! Runs xtask as a user does, with plans of the tests' own.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const EXAMPLES: [&str; 2] = ["matvec", "nbody"];

/// One test's turn at the slow tier. They take turns, since they share plans and Cargo's folder.
pub struct Tier {
    xtask: PathBuf,
    /// The SDK for this machine.
    pub sdk: PathBuf,
    /// Empty at the start of the test.
    pub scratch: PathBuf,
    _turn: MutexGuard<'static, ()>,
}

impl Tier {
    pub fn enter(name: &str) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let xtask = std::env::var_os("COPRTHR_XTASK").expect("`cargo xtask test --all` runs this");
        let _turn = coprthr_support::sync::lock(&TURN);
        let scratch = kept("scratch").join(name);
        let _ = fs::remove_dir_all(&scratch);
        fs::create_dir_all(&scratch).unwrap();
        Self { xtask: xtask.into(), sdk: coprthr_tests::prefix(), scratch, _turn }
    }

    /// xtask, with the plan that has this name.
    pub fn xtask(&self, plan: &str) -> Command {
        let mut xtask = user_command(&self.xtask);
        xtask.arg("--build-dir").arg(kept(plan));
        xtask
    }

    /// Gets what the profile needs, and returns its plan.
    pub fn configure(&self, profile: &str) -> serde_json::Value {
        self.xtask(profile).args(["fetch", "--yes", "--profile", profile]).text();
        serde_json::from_str(
            &self.xtask(profile).args(["configure", "--json", "--profile", profile]).text(),
        )
        .unwrap()
    }

    /// The packages, sorted by name. `flags` are more of `dist`'s.
    pub fn dist(&self, profile: &str, format: &str, flags: &[&str]) -> Vec<PathBuf> {
        self.configure(profile);
        let out = self.scratch.join(format!("{profile}-{format}{}", flags.concat()));
        self.xtask(profile)
            .args(["dist", "--format", format])
            .args(flags)
            .arg("--out")
            .arg(&out)
            .text();
        children(&out)
    }

    /// The profile's tar file, unpacked in a folder with an awkward name.
    pub fn unpacked(&self, profile: &str) -> PathBuf {
        let tree = self.scratch.join("unpacked é");
        fs::create_dir(&tree).unwrap();
        let mut tar = Command::new("tar");
        tar.arg("--strip-components=1")
            .arg("-xf")
            .arg(&self.dist(profile, "tar", &[])[0])
            .arg("-C")
            .arg(&tree)
            .text();
        tree
    }

    /// An example's source, changed to use linked kernels, and the object that holds them for
    /// clcc's `target` without their source. Also returns clcc's report.
    pub fn precompiled(&self, example: &str, target: &str) -> ([PathBuf; 2], String) {
        let examples = examples_in(&self.sdk);
        let [source, object] =
            ["c", "o"].map(|extension| self.scratch.join(format!("{example}.{extension}")));
        let text = fs::read_to_string(examples.join(format!("{example}.c"))).unwrap();
        let kernels = format!("\"{example}.cl\"");
        assert!(text.contains(&kernels));
        fs::write(&source, text.replace(&kernels, "NULL")).unwrap();
        let mut clcc = user_command(self.sdk.join("bin/clcc"));
        clcc.args(["--coprthr-cc", &format!("-mtarget={target}"), "-b", "--report", "-o"])
            .arg(&object);
        let report = clcc.arg(examples.join(format!("{example}.cl"))).said();
        ([source, object], report)
    }
}

/// A folder that outlives the run, for what is slow to make.
pub fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("packages").join(name)
}

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

pub fn examples_in(tree: &Path) -> PathBuf {
    tree.join("share/coprthr/examples/c")
}

/// A command with none of the variables that the test run added.
pub fn user_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        let added = [
            "COPRTHR_TEST_",
            "COPRTHR_CLCC1",
            "OCL_ICD_",
            "CARGO_PKG_",
            "CARGO_MANIFEST_",
            "LD_LIBRARY_PATH",
        ];
        if added.iter().any(|start| name.to_string_lossy().starts_with(start)) {
            command.env_remove(name);
        }
    }
    command
}

pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut children: Vec<PathBuf> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    children.sort();
    children
}

/// Every path below `root`, sorted, one to a line.
pub fn listing(root: &Path) -> String {
    Command::new("sh").args(["-c", "find . | sort"]).current_dir(root).text()
}

pub fn write_script(path: &Path, body: &str) {
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// Ways to run a command that must succeed.
pub trait Succeed {
    /// Standard output and standard error.
    fn streams(&mut self) -> [String; 2];

    #[track_caller]
    fn text(&mut self) -> String {
        let [stdout, _] = self.streams();
        stdout
    }

    #[track_caller]
    fn said(&mut self) -> String {
        self.streams().concat()
    }
}

impl Succeed for Command {
    #[track_caller]
    fn streams(&mut self) -> [String; 2] {
        let output =
            self.stdin(Stdio::null()).output().unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let streams = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let words: Vec<_> = self.get_args().collect();
        assert!(
            output.status.success(),
            "{:?} {words:?}: {}\n{}",
            self.get_program(),
            output.status,
            streams.concat()
        );
        streams
    }
}
