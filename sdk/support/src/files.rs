//! Writing files inside somebody else's program, which must not die of it.

use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

/// Fails if a file may not grow to this size. Writing past `ulimit -f` would end the process.
pub fn check_size_limit(bytes: usize) -> io::Result<()> {
    match size_limit() {
        Some(limit) if bytes as u64 > limit => Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("`ulimit -f` allows files of only {limit} bytes"),
        )),
        _ => Ok(()),
    }
}

/// As [`std::fs::write`], within the limit on the size of files.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    check_size_limit(bytes.as_ref().len())?;
    std::fs::write(path, bytes)
}

/// Adds to a file of this user's in a shared folder, where another may have put anything in its place.
pub fn append_to_own(path: &Path, create: bool, text: &str) -> io::Result<()> {
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    let mut file = options.create(create).append(true).open(path)?;
    let facts = file.metadata()?;
    #[cfg(unix)]
    // SAFETY: the call has no preconditions.
    if !facts.is_file() || facts.nlink() != 1 || facts.uid() != unsafe { libc::geteuid() } {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    check_size_limit(text.len().saturating_add(facts.len() as usize))?;
    file.write_all(text.as_bytes())
}

#[cfg(unix)]
#[allow(clippy::useless_conversion, reason = "the limit's type differs between systems")]
fn size_limit() -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    u64::try_from(limit.rlim_cur).ok()
}

#[cfg(not(unix))]
fn size_limit() -> Option<u64> {
    None
}
