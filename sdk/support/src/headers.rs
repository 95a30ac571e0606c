//! The *standard* headers: the compiler's, the SDK's and the system's.
//!
//! Kernels may include files from the working directory, where other accounts may write too. Such
//! a file must not take the place of a standard header.

use crate::{layout, llvm, trust};
use std::path::{Path, PathBuf};

/// No file of these names is ever a program's own.
const RESERVED: [&str; 6] = [
    llvm::BASE_HEADER,
    "opencl-c.h",
    "stdcl.h",
    "coprthr.h",
    "coprthr_thread.h",
    "e32_opencl_ext.h",
];

/// Debian's folders for each architecture.
pub const MULTIARCH: [&str; 4] =
    ["x86_64-linux-gnu", "i386-linux-gnu", "aarch64-linux-gnu", "arm-linux-gnueabihf"];

/// The variables that name more folders of headers, which are searched last.
pub const PATH_VARIABLES: [&str; 2] = ["CPATH", "C_INCLUDE_PATH"];

/// Without starting clang, so `None` unless that is in LLVM's usual layout.
pub fn compiler_folder() -> Option<PathBuf> {
    llvm::Clang::find().ok()?.headers()
}

pub fn sdk_folders() -> [PathBuf; 2] {
    [layout::include_dir(), layout::include_dir().join("coprthr")]
}

/// With the folders of each architecture, on systems that have them.
pub fn system_folders() -> Vec<PathBuf> {
    let by_architecture = MULTIARCH.map(|name| Path::new("/usr/include").join(name));
    ["/usr/local/include", "/usr/include"]
        .map(PathBuf::from)
        .into_iter()
        .chain(by_architecture)
        .collect()
}

/// Where headers are looked for though no option names them: the working directory, then the
/// folders of [`PATH_VARIABLES`].
pub fn unnamed_folders() -> Vec<PathBuf> {
    let lists = PATH_VARIABLES.into_iter().filter_map(trust::variable);
    let listed = lists.flat_map(|list| Vec::from_iter(std::env::split_paths(&list)));
    [".".into()].into_iter().chain(listed.filter(|folder| folder != Path::new(""))).collect()
}

pub fn is_reserved(name: &Path) -> bool {
    RESERVED.iter().any(|reserved| name == Path::new(reserved))
}

/// Whether `#include "name"` may take `file`, in the working directory, though a standard header
/// has that name. A program may well have a `math.h` of its own.
pub fn may_hide_standard(file: &Path, name: &Path) -> bool {
    !is_reserved(name) && file.ancestors().take(name.components().count()).all(is_own)
}

/// Of the link, if it is one, since its owner chose the target.
#[cfg(unix)]
fn is_own(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: this call has no requirements.
    let user = unsafe { libc::geteuid() };
    path.symlink_metadata().is_ok_and(|facts| facts.uid() == user || facts.uid() == 0)
}

/// Windows has no folder that all accounts work in.
#[cfg(not(unix))]
fn is_own(_path: &Path) -> bool {
    true
}
