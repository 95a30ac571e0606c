//! The file in which `perf` looks up code that belongs to no library.

use super::Symbol;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

/// `perf` sets the second for a command that it starts.
const VARIABLES: [&str; 2] = ["COPRTHR_PERF_MAP", "PERF_BUILDID_DIR"];

pub fn add_to_map(symbols: &[Symbol]) {
    let asked = VARIABLES.into_iter().find_map(std::env::var_os);
    if asked.is_none_or(|value| value.is_empty() || value == "0") {
        return;
    }
    let line = |Symbol { name, address, bytes }: &Symbol| format!("{address:x} {bytes:x} {name}\n");
    let lines: String = symbols.iter().map(line).collect();
    // The name is fixed and the folder is everyone's, so another user may have put something there.
    let mut options = std::fs::File::options();
    options.create(true).append(true).mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    // SAFETY: it has no precondition.
    let user = unsafe { libc::geteuid() };
    if let Ok(mut map) = options.open(format!("/tmp/perf-{}.map", std::process::id()))
        && map.metadata().is_ok_and(|map| map.is_file() && map.uid() == user && map.nlink() == 1)
    {
        let _ = map.write_all(lines.as_bytes());
    }
}
