//! Reading and writing files inside somebody else's program, which must neither hang nor die.

use std::fs::File;
use std::io;
use std::path::Path;

/// Fails at once for anything but a regular file. Opening a FIFO would wait for a writer.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let file = options.read(true).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("not a regular file")) }
}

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
