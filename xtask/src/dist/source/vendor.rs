//! The outside crates of the source archive.

use crate::dist::licences::Graph;
use crate::files;
use crate::process::{self, Run};
use crate::stage::Entry;
use crate::workspace;
use anyhow::Result;
use cargo_metadata::Package;
use serde_json::{Value, json};
use std::path::Path;

/// For the end of `.cargo/config.toml`.
pub const CONFIG: &str = "\n[source.crates-io]\nreplace-with = \"vendored\"\n\n\
    [source.vendored]\ndirectory = \"vendor\"\n";
const TARGETS: [&str; 6] = [
    "x86_64-unknown-linux-gnu",
    "i686-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "armv7-unknown-linux-gnueabihf",
    "x86_64-unknown-freebsd",
    "aarch64-unknown-freebsd",
];
const CHECKSUMS: &str = ".cargo-checksum.json";
const LEFT_OUT: &str = "compile_error!(\"the source archive has only the crates for Linux and \
    FreeBSD, and none for the HTML manual; build this from a Git checkout\");\n";

/// What builds and tests the SDK on Linux and FreeBSD, sorted. The crates of Windows and of the
/// HTML manual hold binaries and minified scripts, which distributions refuse.
pub fn needed() -> Result<Vec<Package>> {
    let mut selection = vec!["--workspace".into(), "--exclude=coprthr-manual".into()];
    selection.extend(TARGETS.map(|target| format!("--target={target}")));
    Ok(Graph::read(&selection, &["--locked", "--all-features"], &[])?.outside())
}

/// Cargo wants every crate of the lock file to be there, so the others keep their manifests.
pub fn entries(needed: &[Package]) -> Result<Vec<Entry>> {
    files::create_dir(&workspace::target_dir())?;
    let scratch = tempfile::tempdir_in(workspace::target_dir())?;
    let flags = ["vendor", "--locked", "--versioned-dirs", "--respect-source-config"];
    process::cargo().args(flags).arg(scratch.path()).read()?;
    let mut entries = Vec::new();
    for folder in files::matching(scratch.path(), "*") {
        let name = folder.strip_prefix(scratch.path())?;
        let to = Path::new("vendor").join(name);
        // Debian's tools delete some kinds of file, and packagers patch others, so only the
        // crate's own sum is kept.
        let sums: Value = serde_json::from_slice(&files::read(&folder.join(CHECKSUMS))?)?;
        let sums = json!({ "files": {}, "package": sums["package"] });
        entries.push(super::text(to.join(CHECKSUMS), sums.to_string()));
        if needed.iter().any(|one| *name == *format!("{}-{}", one.name, one.version)) {
            let all = files::matching(&folder, "**/*");
            for file in all.iter().filter(|file| file.is_file() && is_source(file)) {
                entries.push(super::read(file, to.join(file.strip_prefix(&folder)?))?);
            }
        } else {
            entries.push(super::read(&folder.join("Cargo.toml"), to.join("Cargo.toml"))?);
            entries.push(super::text(to.join("src/lib.rs"), LEFT_OUT));
        }
    }
    Ok(entries)
}

/// Some crates carry objects for other systems, or as their own tests' data.
fn is_source(file: &Path) -> bool {
    let built = ["a", "dll", "exe", "lib", "o", "obj", "orig", "so"];
    !file.ends_with(CHECKSUMS) && !built.iter().any(|end| file.extension() == Some(end.as_ref()))
}
