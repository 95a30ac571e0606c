//! What another account could have chosen: the variables of a program with raised rights, and
//! whatever lies in a shared folder.

use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// A variable that chooses a file, a library or a server, which raised rights must not obey.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty() && !has_raised_rights())
}

/// Whether the process runs setuid, setgid or with file capabilities; on Windows, elevated.
pub fn has_raised_rights() -> bool {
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
    return is_elevated();
}

/// A process that cannot tell counts as elevated.
#[cfg(windows)]
fn is_elevated() -> bool {
    use windows_sys::Win32::Security::{GetTokenInformation, TOKEN_ELEVATION, TokenElevation};
    /// `GetCurrentProcessToken()`, which is inline in the Windows SDK.
    const OWN_TOKEN: isize = -4;
    let mut elevation = TOKEN_ELEVATION { TokenIsElevated: 1 };
    let (place, room) = ((&raw mut elevation).cast(), size_of::<TOKEN_ELEVATION>() as u32);
    // SAFETY: the answer has the room that is stated.
    let is_told =
        unsafe { GetTokenInformation(OWN_TOKEN as _, TokenElevation, place, room, &mut 0) };
    is_told == 0 || elevation.TokenIsElevated != 0
}

/// Opens a regular file to read it. Anything else is an error at once: a FIFO would wait for a writer.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        libc::O_NONBLOCK | libc::O_NOCTTY,
    );
    regular(options.read(true).open(path)?)
}

/// As [`open_regular`], and it follows no link at the end of the path.
pub fn open_regular_in_place(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        libc::O_NONBLOCK | libc::O_NOFOLLOW,
    );
    let opened = options.read(true).open(path);
    regular(opened.map_err(|error| if path.is_symlink() { irregular() } else { error })?)
}

fn regular(file: File) -> io::Result<File> {
    if file.metadata()?.is_file() { Ok(file) } else { Err(irregular()) }
}

fn irregular() -> io::Error {
    io::Error::other("it is not a regular file")
}

/// Whether the entry at `path`, which has these facts, belongs neither to this user, to root, nor
/// to the owner of its folder. Anyone can put such a thing in `/tmp`.
#[cfg(unix)]
pub fn is_planted_by_another_user(path: &Path, facts: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    let folder = || path.with_file_name(".").metadata();
    // SAFETY: the call has no preconditions.
    ![0, unsafe { libc::geteuid() }].contains(&facts.uid())
        && !folder().is_ok_and(|folder| folder.uid() == facts.uid())
}

#[cfg(not(unix))]
pub fn is_planted_by_another_user(_: &Path, _: &Metadata) -> bool {
    false
}
