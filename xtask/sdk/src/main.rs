//! xtask as `cargo install` installs it. Outside a source tree, it works on the source that it
//! was built from, which it carries.

use anyhow::{Context, Result};
use std::path::PathBuf;
use std::process::ExitCode;
use xtask::{files, workspace};

const SOURCE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/source.tar"));

fn main() -> ExitCode {
    xtask::main(env!("CARGO_BIN_NAME"), unpacked_source)
}

/// The folder appears whole or not at all, and is named after what it holds.
fn unpacked_source() -> Result<PathBuf> {
    let cache = std::path::absolute(workspace::cache_dir())?;
    let folder =
        cache.join(format!("source-{}-{}", workspace::VERSION, &files::sha256(SOURCE)[..12]));
    if !folder.exists() {
        files::create_dir(&cache)?;
        let failed = || format!("cannot unpack the source into {}", folder.display());
        let new = tempfile::tempdir_in(&cache).with_context(failed)?;
        let mut archive = tar::Archive::new(SOURCE);
        archive.set_preserve_mtime(false);
        archive.unpack(new.path().join("source")).with_context(failed)?;
        // Another run may have come first.
        let renamed = std::fs::rename(new.path().join("source"), &folder);
        if !folder.exists() {
            renamed.with_context(failed)?;
        }
    }
    Ok(folder)
}
