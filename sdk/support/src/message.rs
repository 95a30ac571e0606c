//! The `clmesg` log on standard error.

use crate::config;
use std::fmt::Arguments;
use std::io::Write;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Emergency,
    Alert,
    Critical,
    Error,
    Warning,
    Notice,
    Info,
    Debug,
}

const LABELS: [&str; 8] =
    ["EMERGENCY", "ALERT", "CRITICAL", "ERROR", "WARNING", "notice", "info", "debug"];

static HIGHEST_SHOWN: LazyLock<i64> = LazyLock::new(|| {
    let chosen = std::env::var("COPRTHR_CLMESG_LEVEL").ok();
    chosen.and_then(|text| text.trim().parse().ok()).unwrap_or(config::DEFAULT_MESSAGE_LEVEL.into())
});

/// Logs at a [`Level`]: `clmesg!(Warning, "cannot open {path}")`.
#[macro_export]
macro_rules! clmesg {
    ($level:ident, $($text:tt)*) => {
        if $crate::message::is_shown($crate::message::Level::$level) {
            $crate::message::write($crate::message::Level::$level, file!(), line!(), format_args!($($text)*));
        }
    };
}

#[inline]
pub fn is_shown(level: Level) -> bool {
    (0..config::MESSAGE_LEVELS).contains(&(level as u32)) && level as i64 <= *HIGHEST_SHOWN
}

/// Our own file and line help only those who debug the SDK, so they come with the level `Info`.
pub fn write(level: Level, file: &str, line: u32, text: Arguments<'_>) {
    let place = if is_shown(Level::Info) { format!("{file}({line}): ") } else { String::new() };
    let (process, label) = (std::process::id(), LABELS[level as usize]);
    let message = format!("[{process}] clmesg {label}: {place}{text}\n");
    // One write keeps the lines of different threads whole, and a closed stderr must not panic.
    let _ = std::io::stderr().write_all(message.as_bytes());
}
