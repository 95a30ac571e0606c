//! Where `ocl.conf` is looked for, and which files and variables are trusted to choose code.

use coprthr_base::layout;
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 1 << 20;
const HOME: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
const ROOT: Option<u32> = Some(0);

/// A file that `ocl.conf` names is relative to it, or with `~` to the home folder.
pub fn locate(file: &Path, ocl_conf: &Path) -> PathBuf {
    match (file.strip_prefix("~"), variable(HOME)) {
        (Ok(below), Some(home)) => Path::new(&home).join(below),
        _ => ocl_conf.with_file_name("").join(file),
    }
}

/// A variable that chooses libraries, which a program with raised rights must not obey.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty() && !is_privileged())
}

/// Where `ocl.conf` may be, in order.
pub fn candidates() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    // Windows has no check of ownership here, so it does not look in the working directory.
    if cfg!(unix) && !is_privileged() {
        paths.push("./ocl.conf".into());
        paths.extend((!cfg!(target_os = "android")).then(|| "./.ocl.conf".into()));
    }
    let below = |name: &str, file: &str| {
        variable(name).map(|folder| Path::new(&folder).join(file)).filter(|path| path.is_absolute())
    };
    paths.extend([below(HOME, "ocl.conf"), below(HOME, ".ocl.conf")].into_iter().flatten());
    paths.extend(cfg!(unix).then(|| "/etc/ocl.conf".into()));
    paths.extend(below("COPRTHR_PATH", "ocl.conf"));
    paths.extend(own_prefix().map(|prefix| prefix.join("etc/ocl.conf")));
    paths.extend(cfg!(unix).then(|| "/usr/local/browndeer/ocl.conf".into()));
    paths
}

/// The tree is found from the running file's path, which a hard link lets any user choose. So a
/// program with raised rights uses it only if nobody but root can have made it.
pub fn own_prefix() -> Option<&'static Path> {
    let is_trusted = |prefix: &Path| {
        prefix
            .ancestors()
            .all(|folder| folder.metadata().is_ok_and(|facts| is_writable_only_by(ROOT, &facts)))
    };
    Some(layout::prefix())
        .filter(|prefix| prefix.is_absolute() && (!is_privileged() || is_trusted(prefix)))
}

pub fn read(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let facts = file.metadata()?;
    if path.is_relative() && !is_writable_only_by(None, &facts) {
        return Err(io::Error::other(
            "in the working directory it must be yours, and writable by nobody else (chmod go-w)",
        ));
    }
    if facts.len() > MAX_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// `None` means the user who runs the program.
#[cfg(unix)]
fn is_writable_only_by(user: Option<u32>, facts: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: the call has no preconditions.
    let user = user.unwrap_or_else(|| unsafe { libc::geteuid() });
    facts.uid() == user && facts.mode() & 0o022 == 0
}

#[cfg(not(unix))]
fn is_writable_only_by(_: Option<u32>, _: &Metadata) -> bool {
    false
}

/// Whether the process runs setuid, setgid or with file capabilities.
fn is_privileged() -> bool {
    #[cfg(target_os = "linux")]
    // SAFETY: the call has no preconditions.
    return unsafe { libc::getauxval(libc::AT_SECURE) != 0 };
    #[cfg(target_os = "freebsd")]
    // SAFETY: the call has no preconditions.
    return unsafe { libc::issetugid() != 0 };
    #[cfg(target_os = "android")]
    // SAFETY: the calls have no preconditions.
    return unsafe { libc::getuid() != libc::geteuid() || libc::getgid() != libc::getegid() };
    #[cfg(windows)]
    return false;
}
