//! Writes a file whole or not at all. make would take a part of one for up to date.

use coprthr_support::trust::is_planted_by_another_user;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Past `ulimit -f`, the write then fails like any other.
    #[cfg(unix)]
    // SAFETY: ignoring a signal runs no code.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    let file = behind_links(path)?;
    // A device or a pipe, such as /dev/null, cannot be replaced.
    if path.metadata().is_ok_and(|facts| !facts.is_file()) {
        return std::fs::write(path, bytes);
    }
    let create = |name: &Path| std::fs::File::create_new(name);
    let folder = file.with_file_name(".");
    let mut draft = tempfile::Builder::new().prefix(".coprthr-").make_in(folder, create)?;
    draft.as_file_mut().write_all(bytes)?;
    // Some file systems find out only now that they are full.
    draft.as_file().sync_data()?;
    draft.persist(file).map(drop).map_err(|failure| failure.error)
}

/// Another user's link could lead to any file of ours, and their FIFO may never be read.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match path.symlink_metadata() {
            Ok(facts) if !facts.is_file() && is_planted_by_another_user(&path, &facts) => {
                return Err(io::Error::other("it is another user's; name another output"));
            }
            Ok(facts) if facts.is_symlink() => path = path.with_file_name(path.read_link()?),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("its links go round in a circle"))
}
