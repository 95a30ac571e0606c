//! Packs the source tree. Cargo's own checkout of it may be cleaned away after the install.

use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

fn main() -> Result<(), Box<dyn Error>> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).ok_or("Cargo runs this");
    let (package, out) = (variable("CARGO_MANIFEST_DIR")?, variable("OUT_DIR")?);
    let root = package.ancestors().nth(2).ok_or("the package is outside its workspace")?;
    let mut archive = tar::Builder::new(File::create(out.join("source.tar"))?);
    archive.mode(tar::HeaderMode::Deterministic);
    let walk = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| is_source(entry, &out)) {
        let entry = entry?;
        if entry.depth() == 1 {
            println!("cargo::rerun-if-changed={}", entry.path().display());
        }
        if entry.path().is_file() {
            archive.append_path_with_name(entry.path(), entry.path().strip_prefix(root)?)?;
        }
    }
    Ok(archive.finish()?)
}

fn is_source(entry: &DirEntry, out: &Path) -> bool {
    let is_built = out.starts_with(entry.path()) || entry.path().join("CACHEDIR.TAG").exists();
    let is_apart = entry.depth() == 1 && [".git", "target"].iter().any(|n| entry.file_name() == *n);
    !is_built && !is_apart
}
