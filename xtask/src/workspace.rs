//! Where the sources are, and where xtask keeps what it makes.

use crate::files;
use crate::problem::Problem;
use crate::process::Run;
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The number in every library's soname.
pub const SO_VERSION: &str = env!("CARGO_PKG_VERSION_MAJOR");

/// Only this project's source tree has both.
const MARKS: [&str; 2] = ["xtask/Cargo.toml", "sdk/libs/libcoprthr/Cargo.toml"];

static ROOT: OnceLock<PathBuf> = OnceLock::new();

/// The source tree that is worked on.
pub fn root() -> &'static Path {
    ROOT.get_or_init(|| enclosing_tree().unwrap_or_else(|| built_from().into()))
}

pub fn built_from() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Settles [`root`] as the tree around the working folder, or else `own_source`.
pub fn choose_root(own_source: fn() -> Result<PathBuf>) -> Result<()> {
    let tree = enclosing_tree().map_or_else(own_source, Ok)?;
    if !is_tree(&tree) {
        let what = format!("this is no source tree of coprthr, and {} is gone", tree.display());
        bail!(Problem::new(what).fix("run it in a source tree"));
    }
    // The tables of options and components are compiled in, and belong to one version.
    let manifest: toml::Value = toml::from_str(&files::read_text(&tree.join("Cargo.toml"))?)?;
    let keys = ["workspace", "package", "version"];
    let version = keys.iter().try_fold(&manifest, |table, key| table.get(key));
    let version = version.and_then(toml::Value::as_str).unwrap_or("unknown");
    if version != VERSION {
        let what =
            format!("{} holds version {version}, and this tool is {VERSION}", tree.display());
        bail!(Problem::new(what).fix("use that tree's own xtask, or leave the tree"));
    }
    ROOT.get_or_init(|| tree);
    Ok(())
}

fn enclosing_tree() -> Option<PathBuf> {
    std::env::current_dir().ok()?.ancestors().find(|folder| is_tree(folder)).map(Path::to_owned)
}

fn is_tree(folder: &Path) -> bool {
    MARKS.iter().all(|mark| folder.join(mark).is_file())
}

/// Cargo's target folder.
pub fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// The user's cache of fetched prerequisites.
pub fn cache_dir() -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    if let Some(folder) = variable("COPRTHR_FETCH_DIR") {
        return folder.into();
    }
    let caches = variable("XDG_CACHE_HOME").map(PathBuf::from);
    let caches = caches.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    caches.unwrap_or_else(target_dir).join("coprthr-xtask")
}

/// A path for messages: relative when it is below the working folder.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().ok().filter(|here| here.parent().is_some());
    here.and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path).display().to_string()
}

pub fn git(words: &[&str]) -> Result<String> {
    Ok(Command::new("git").current_dir(root()).args(words).read()?.trim_end().into())
}
