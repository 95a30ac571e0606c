//! The file in which `perf` looks up code that belongs to no library.

use super::Symbol;
use coprthr_support::files::append_to_own;

/// `perf` sets the second for a command that it starts.
const VARIABLES: [&str; 2] = ["COPRTHR_PERF_MAP", "PERF_BUILDID_DIR"];

pub fn add_to_map(symbols: &[Symbol]) {
    let asked = VARIABLES.into_iter().find_map(std::env::var_os);
    if asked.is_none_or(|value| value.is_empty() || value == "0") {
        return;
    }
    let line = |Symbol { name, address, bytes }: &Symbol| format!("{address:x} {bytes:x} {name}\n");
    let lines: String = symbols.iter().map(line).collect();
    let _ = append_to_own(format!("/tmp/perf-{}.map", std::process::id()).as_ref(), true, &lines);
}
