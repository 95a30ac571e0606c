//! Debug symbols. A build for `install` keeps whatever it was given. A build for packages has
//! none in its binaries, and with `--enable-debug-info` keeps them in files of their own.

use super::{Build, Purpose};
use crate::files;
use crate::probe::rust::Rust;
use crate::process::Run;
use crate::target::System;
use anyhow::{Context, Result};
use object::Object;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbols {
    Kept,
    Dropped,
    Apart,
}

impl Symbols {
    pub fn of(build: &Build) -> Self {
        let plan = build.plan;
        match build.purpose {
            Purpose::Install => Self::Kept,
            _ if plan.is_on("enable-debug-info") && plan.target.system == System::Linux => {
                Self::Apart
            }
            Purpose::Package => Self::Dropped,
        }
    }
}

/// Moves a binary's symbols into the build's [`folder`], if that is where they belong.
pub fn set_apart(build: &Build, binary: &Path) -> Result<()> {
    if Symbols::of(build) != Symbols::Apart {
        return Ok(());
    }
    let id = build_id(&files::read(binary)?)
        .with_context(|| format!("{} has no build ID", binary.display()))?;
    let symbols = folder(build).join(file_name(&id));
    files::create_dir(&symbols.with_file_name(""))?;
    // It reads the files of every target.
    let rust = Rust::probe()?;
    let objcopy = || rust.tool("rust-objcopy");
    objcopy().arg("--only-keep-debug").arg(binary).arg(&symbols).read()?;
    let mut strip = objcopy();
    strip.args(["--strip-unneeded", "--remove-section=.comment", "--add-gnu-debuglink"]);
    strip.arg(symbols).arg(binary).read().map(drop)
}

/// Laid out as `/usr/lib/debug` is.
pub fn folder(build: &Build) -> PathBuf {
    build.folder.join("debug")
}

/// Where debuggers look for a binary's symbols, below such a folder.
pub fn file_name(build_id: &str) -> PathBuf {
    let (first, rest) = build_id.split_at_checked(2).unwrap_or_default();
    format!(".build-id/{first}/{rest}.debug").into()
}

pub fn build_id(binary: &[u8]) -> Option<String> {
    Some(hex::encode(object::File::parse(binary).ok()?.build_id().ok()??))
}
