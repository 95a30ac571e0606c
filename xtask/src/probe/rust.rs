//! The Rust toolchain, and which standard libraries it has.

use super::{Finding, Machine};
use crate::process::{self, Run};
use crate::target::Target;
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::process::Command;

#[derive(Clone, Debug)]
pub struct Rust {
    pub release: String,
    /// This machine's triple.
    pub triple: String,
    /// `None` if the SDK does not run on this machine, which can still build for others.
    pub host: Option<Target>,
    sysroot: PathBuf,
}

impl Rust {
    pub fn probe() -> Result<Self> {
        let about = process::rustc().arg("-vV").read()?;
        let field = |name: &str| {
            let value = about.lines().find_map(|line| line.strip_prefix(name));
            value.with_context(|| format!("`rustc -vV` has no line `{name}`"))
        };
        Ok(Self {
            release: field("release: ")?.into(),
            triple: field("host: ")?.into(),
            host: Target::parse(field("host: ")?).ok(),
            sysroot: process::rustc().args(["--print", "sysroot"]).read()?.trim().into(),
        })
    }

    /// The toolchain's own sysroot if it has the target, or else the one that `fetch` builds.
    pub fn standard_library(&self, machine: &Machine, target: Target) -> Finding {
        let marker = format!("lib/rustlib/{}/lib/libstd-*", target.rust_triple());
        let sysroots = [self.sysroot.clone(), self.built_sysroot(machine, target)];
        Finding::folder_with("Rust library", &marker, sysroots)
            .with_version(|_| Some(self.release.clone()))
    }

    /// A program that comes with rustc, and is not on PATH.
    pub fn tool(&self, name: &str) -> Command {
        let folder = self.sysroot.join("lib");
        let mut tool = Command::new(folder.join(format!("rustlib/{}/bin/{name}", self.triple)));
        tool.env("LD_LIBRARY_PATH", folder);
        tool
    }

    pub fn is_own(&self, sysroot: &std::path::Path) -> bool {
        sysroot == self.sysroot
    }

    pub fn built_sysroot(&self, machine: &Machine, target: Target) -> PathBuf {
        machine.cache.join(format!("rust-std-{}-{}", self.release, target.name()))
    }

    /// The `library` folder of the standard library's source.
    pub fn source(&self, machine: &Machine) -> Finding {
        let roots = [self.sysroot.clone(), self.fetched_source(machine)];
        let folders = roots.map(|root| root.join("lib/rustlib/src/rust/library"));
        Finding::folder_with("Rust source", "Cargo.lock", folders)
    }

    pub fn fetched_source(&self, machine: &Machine) -> PathBuf {
        machine.cache.join(format!("rust-src-{}", self.release))
    }
}
