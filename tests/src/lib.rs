//! The harness of the end-to-end tests.
//!
//! `cargo xtask test` installs an SDK and names it in `COPRTHR_TEST_PREFIX`. A test is marked
//! `#[ignore = "needs installed-sdk"]`, copies its programs into a scratch folder, and types there
//! what a user would:
//!
//! ```text
//! let work = Work::with(&["stdcl/memory.c"]);
//! work.run("cc memory.c $INC $LIB -lstdcl -o memory").succeeds();
//! work.on(Platform::Pocl).run("./memory").passes();
//! ```

pub mod accounts;
pub mod manual;
pub mod remote;

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use tempfile::TempDir;

/// A command that takes longer has hung.
const TIME_LIMIT_SECONDS: &str = "900";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Ours,
    Pocl,
}

pub const PLATFORMS: [Platform; 2] = [Platform::Ours, Platform::Pocl];

/// The installed SDK: the one that `COPRTHR_TEST_PREFIX` names, or else that in `target/sdk`.
pub fn prefix() -> PathBuf {
    let named = std::env::var_os("COPRTHR_TEST_PREFIX");
    let prefix = named.map_or_else(|| repository().join("target/sdk"), PathBuf::from);
    assert!(
        prefix.join("lib").is_dir(),
        "there is no SDK in {}; run `cargo xtask test`, or set COPRTHR_TEST_PREFIX",
        prefix.display()
    );
    prefix
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tests/ is in the repository")
}

/// A scratch folder, and the environment of the commands that run in it.
///
/// That has the SDK on its search paths, `PREFIX`, and the flags `INC` and `LIB`. Clones share the folder.
#[derive(Clone)]
pub struct Work {
    pub prefix: PathBuf,
    folder: Arc<TempDir>,
    variables: Vec<(OsString, OsString)>,
    /// Who runs the commands, if not the user of the tests.
    user: Option<u32>,
}

impl Work {
    /// Starts with `check.h`, and these files and folders' files from `tests/programs`.
    pub fn with(programs: &[&str]) -> Self {
        Self::in_folder(TempDir::new().unwrap(), prefix(), programs)
    }

    fn in_folder(folder: TempDir, prefix: PathBuf, programs: &[&str]) -> Self {
        let mut path = prefix.join("bin").into_os_string();
        path.push(":");
        path.push(std::env::var_os("PATH").unwrap_or_default());
        let caches = repository().join("target/test-caches");
        let folder = Arc::new(folder);
        let work = Self { prefix: prefix.clone(), folder, variables: Vec::new(), user: None };
        let work = (work.env("PATH", path).env("PREFIX", &prefix).env("HOME", work.path("home")))
            .env("LD_LIBRARY_PATH", prefix.join("lib"))
            .env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"))
            .env("COPRTHR_CACHE_DIR", caches.join("coprthr"))
            .env("COPRTHR_NO_FALLBACK", "1")
            .env("POCL_CACHE_DIR", caches.join("pocl"))
            .env("OPENCL_VENDOR_PATH", work.path(".vendors"))
            .env("INC", "-I.sdk/include")
            .env("LIB", "-L.sdk/lib")
            .env("LC_ALL", "C.UTF-8");
        // Through the link, the flags are single words wherever the SDK is.
        work.run(
            "mkdir home .vendors; cp /etc/OpenCL/vendors/pocl.icd .vendors; ln -s \"$PREFIX\" .sdk",
        )
        .succeeds();
        for program in programs.iter().chain(&["check.h"]) {
            let source = repository().join("tests/programs").join(program);
            let source = if source.is_dir() { source.join(".") } else { source };
            work.env("SOURCE", source).run("cp -R \"$SOURCE\" .").succeeds();
        }
        work
    }

    #[must_use]
    pub fn env(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut work = self.clone();
        work.variables.push((name.into(), value.into()));
        work
    }

    /// Commands see only this platform. Otherwise libocl offers ours and then PoCL.
    #[must_use]
    pub fn on(&self, platform: Platform) -> Self {
        match platform {
            Platform::Ours => {
                self.env("OCL_ICD_VENDORS", self.prefix.join("lib/libcoprthr_opencl.so"))
            }
            Platform::Pocl => self.env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd"),
        }
    }

    pub fn on_each_platform(&self) -> [Self; 2] {
        PLATFORMS.map(|platform| self.on(platform))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        let new: Vec<_> = path.ancestors().take_while(|part| !part.exists()).collect();
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        for part in new.into_iter().filter(|_| self.user.is_some()) {
            let mode = if part.is_dir() { 0o755 } else { 0o644 };
            std::fs::set_permissions(part, PermissionsExt::from_mode(mode)).unwrap();
            std::os::unix::fs::chown(part, self.user, self.user).unwrap();
        }
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = match self.user {
            Some(user) => accounts::as_user(user, program),
            None => Command::new(program),
        };
        command.current_dir(self.path("")).stdin(Stdio::null());
        command.env_clear().envs(self.variables.iter().cloned());
        command
    }

    /// Runs a line of `sh -e`.
    pub fn run(&self, line: &str) -> Outcome {
        let output =
            self.command("timeout").args([TIME_LIMIT_SECONDS, "sh", "-ec", line]).output().unwrap();
        let platform = self.variables.iter().rev().find(|(name, _)| name == "OCL_ICD_VENDORS");
        Outcome {
            line: platform
                .map(|(_, value)| format!("OCL_ICD_VENDORS={} ", value.display()))
                .unwrap_or_default()
                + line,
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

#[must_use]
pub struct Outcome {
    line: String,
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        self.require(self.status == status, format_args!("exit with {status}"))
    }

    /// It succeeds, prints exactly this, and writes nothing to standard error.
    #[track_caller]
    pub fn prints(&self, stdout: &str) -> &Self {
        self.succeeds().require(
            self.stdout == stdout && self.stderr.is_empty(),
            format_args!("print only {stdout:?}"),
        )
    }

    /// A program that uses `check.h` reached its end, and the SDK said nothing.
    #[track_caller]
    pub fn passes(&self) -> &Self {
        self.prints("passed\n")
    }

    #[track_caller]
    pub fn says(&self, part: &str) -> &Self {
        self.require(self.stdout.contains(part), format_args!("print {part:?}"))
    }

    #[track_caller]
    pub fn complains(&self, part: &str) -> &Self {
        self.require(self.stderr.contains(part), format_args!("write {part:?} to standard error"))
    }

    #[track_caller]
    pub fn never_mentions(&self, part: &str) -> &Self {
        self.require(
            !self.stdout.contains(part) && !self.stderr.contains(part),
            format_args!("not mention {part:?}"),
        )
    }

    #[track_caller]
    fn require(&self, holds: bool, what: std::fmt::Arguments<'_>) -> &Self {
        let Self { line, status, stdout, stderr } = self;
        assert!(
            holds,
            "`{line}` should {what}\n--- status {status}; stdout:\n{stdout}--- stderr:\n{stderr}"
        );
        self
    }
}

impl Work {
    /// Commands see our platform, and PoCL posing as a vendor's `gpu` or `acc`.
    #[must_use]
    pub fn with_vendor(&self, platform_name: &str, kind: &str) -> Self {
        let source = repository().join("tests/programs/disguise.c");
        self.env("SOURCE", source)
            .run("test -f disguise.so || cc -shared -fPIC \"$SOURCE\" -o disguise.so")
            .succeeds();
        let work = self.on(Platform::Ours).env("OCL_ICD_FILENAMES", self.path("disguise.so"));
        work.env("DISGUISE_NAME", platform_name).env("DISGUISE_TYPE", kind)
    }
}
