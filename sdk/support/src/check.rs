//! Whether kernels are to be checked, as `cldebug --check` asks.

/// Turns checks on for every build of a process, unless it is empty or 0.
pub const VARIABLE: &str = "COPRTHR_CHECK";

pub fn is_on() -> bool {
    std::env::var_os(VARIABLE).is_some_and(|value| !value.is_empty() && value != "0")
}
