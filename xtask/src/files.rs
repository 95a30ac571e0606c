//! File operations whose errors name the file, and whose results appear whole or not at all.

use crate::process::Run;
use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::process::Command;

/// Resolves `.` and `..` without looking at the disk, where the path need not exist yet.
pub use path_clean::clean as normalise;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn create_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Makes `path` an empty folder.
pub fn fresh_dir(path: &Path) -> Result<()> {
    unless_absent(fs::remove_dir_all(path), path)?;
    create_dir(path)
}

pub fn remove(path: &Path) -> Result<()> {
    unless_absent(fs::remove_file(path), path)
}

fn unless_absent(removal: io::Result<()>, path: &Path) -> Result<()> {
    match removal {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// Where a file is written before it takes its name. It is fixed, so a later run can clear it.
pub fn pending(path: &Path) -> PathBuf {
    path.with_added_extension("coprthr-new")
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with_mode(path, bytes.as_ref(), 0o644)
}

pub fn write_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    replace(path, |new| fs::write(new, bytes).and_then(|()| set_mode(new, mode)))
}

/// Leaves the time stamp alone when the content is already there.
pub fn update(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    write_with_mode(path, bytes, mode)
}

pub fn symlink(target: &str, path: &Path) -> Result<()> {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_file as symlink;
    replace(path, |new| symlink(target, new))
}

fn replace(path: &Path, create: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    if let Some(folder) = path.parent() {
        create_dir(folder)?;
    }
    let new = pending(path);
    remove(&new)?;
    create(&new)
        .and_then(|()| fs::rename(&new, path))
        .with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(unix)]
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
pub fn set_mode(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    update(path, (serde_json::to_string_pretty(value)? + "\n").as_bytes(), 0o644)
}

/// Reads a JSON object whose `version` is at most `newest`; `None` if there is no such file.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<Option<T>> {
    if !path.exists() {
        return Ok(None);
    }
    let damaged = || format!("{} is damaged", path.display());
    let value: serde_json::Value = serde_json::from_slice(&read(path)?).with_context(damaged)?;
    let version = value["version"].as_u64().with_context(damaged)?;
    anyhow::ensure!(
        version <= newest.into(),
        "{} has format version {version}, and this release reads up to {newest}",
        path.display()
    );
    serde_json::from_value(value).with_context(damaged)
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The paths below `folder` that match `pattern`, sorted. The folder's own name is no pattern.
pub fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let whole = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    glob::glob(&whole.to_string_lossy()).into_iter().flatten().flatten().collect()
}

/// An absolute path as seen from outside `root`.
pub fn under(root: &Path, path: impl AsRef<Path>) -> PathBuf {
    let is_name = |part: &Component| !matches!(part, Component::Prefix(_) | Component::RootDir);
    root.components().chain(path.as_ref().components().filter(is_name)).collect()
}

/// The way from folder `from` to `to`; both are absolute and normalised.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let way = pathdiff::diff_paths(to, from).unwrap_or_else(|| to.into());
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

/// Unpacks what the archive's one top folder holds.
pub fn unpack_tar(archive: &Path, folder: &Path) -> Result<()> {
    let flags = ["--no-same-owner", "--strip-components=1", "-xf"];
    Command::new("tar").args(flags).arg(archive).arg("-C").arg(folder).read().map(drop)
}

pub fn sha256_of_file(path: &Path) -> Result<String> {
    let mut hasher = Sha256::new();
    fs::File::open(path)
        .and_then(|mut file| io::copy(&mut file, &mut hasher))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(hex::encode(hasher.finalize()))
}
