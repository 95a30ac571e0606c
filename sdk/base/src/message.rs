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
    static HIGHEST: LazyLock<i64> = LazyLock::new(|| {
        let chosen =
            std::env::var("COPRTHR_CLMESG_LEVEL").ok().and_then(|text| text.trim().parse().ok());
        chosen.unwrap_or(config::DEFAULT_MESSAGE_LEVEL.into())
    });
    (0..config::MESSAGE_LEVELS).contains(&(level as u32)) && level as i64 <= *HIGHEST
}

pub fn write(level: Level, file: &str, line: u32, text: Arguments<'_>) {
    let message = format!(
        "[{}] clmesg {}: {file}({line}): {text}\n",
        std::process::id(),
        LABELS[level as usize]
    );
    // One write keeps the lines of different threads whole, and a closed stderr must not panic.
    let _ = std::io::stderr().write_all(message.as_bytes());
}
