//! Finds the installed tree from the library or tool that is running, so the tree can be moved.

use crate::config;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The root of the installed tree; the configured one in a statically linked program.
pub fn prefix() -> &'static Path {
    static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
        let module = module_path().and_then(|path| real_path(&path).ok());
        [module, std::env::current_exe().ok()]
            .iter()
            .flatten()
            .find_map(|file| prefix_above(file))
            .unwrap_or_else(|| config::PREFIX.into())
    });
    &PREFIX
}

pub fn tool(name: &str) -> PathBuf {
    prefix().join(config::BIN_DIR).join(format!("{name}{EXE_SUFFIX}"))
}

pub fn lib_dir() -> PathBuf {
    let mut folders = lib_dirs().map(|folder| prefix().join(folder));
    let holds_ours = |folder: &PathBuf| {
        folder.join(concat!("libstdcl.so.", env!("CARGO_PKG_VERSION_MAJOR"))).exists()
    };
    folders.find(holds_ours).unwrap_or_else(|| prefix().join(config::LIB_DIR))
}

pub fn include_dir() -> PathBuf {
    prefix().join(config::INCLUDE_DIR)
}

/// The library or program that holds this code.
#[cfg(unix)]
pub fn module_path() -> Option<PathBuf> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: `Dl_info` is plain pointers, which `dladdr` fills with names that live as long as
    // this module does.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(module_path as *const _, &mut info) != 0;
        (is_found && !info.dli_fname.is_null()).then(|| CStr::from_ptr(info.dli_fname))?
    };
    Some(OsStr::from_bytes(name.to_bytes()).into())
}

#[cfg(windows)]
pub use process_path::get_dylib_path as module_path;

/// A path without links. On Windows it has no `\\?\` before it, after which clang takes no `/`.
pub fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    #[cfg(windows)]
    return dunce::canonicalize(path);
    #[cfg(not(windows))]
    path.canonicalize()
}

fn lib_dirs() -> impl Iterator<Item = &'static str> {
    std::iter::once(config::LIB_DIR).chain(config::OTHER_LIB_DIRS.split_terminator(':'))
}

fn prefix_above(file: &Path) -> Option<PathBuf> {
    let folder = file.parent()?;
    let own = lib_dirs()
        .chain([config::BIN_DIR])
        .map(Path::new)
        .find(|own| own.is_relative() && folder.ends_with(own))?;
    folder.ancestors().nth(own.components().count()).map(Path::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prefix_is_above_the_library_or_tool_folder() {
        let root = Path::new("/opt/my sdk");
        assert_eq!(
            prefix_above(&root.join(config::LIB_DIR).join("libstdcl.so")).as_deref(),
            Some(root)
        );
        assert_eq!(prefix_above(&root.join(config::BIN_DIR).join("clcc")).as_deref(), Some(root));
        assert_eq!(prefix_above(&root.join("program")), None);
    }
}
