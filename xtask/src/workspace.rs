//! Where the sources are, and where xtask keeps what it makes.

use crate::process::Run;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The number in every library's soname.
pub const SO_VERSION: &str = env!("CARGO_PKG_VERSION_MAJOR");

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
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

pub fn git(words: &[&str]) -> anyhow::Result<String> {
    Ok(Command::new("git").current_dir(root()).args(words).read()?.trim_end().into())
}
