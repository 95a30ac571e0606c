//! The environment variables that steer a build.

use coprthr_abi::request::Tuning;
use coprthr_support::{config, layout, trust};
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

const DEFAULT_TIME_LIMIT_SECONDS: u32 = 600;

#[derive(Debug, thiserror::Error)]
#[error("{name} is {value:?}; set it to {expected}, or unset it")]
pub struct BadVariable {
    name: &'static str,
    value: OsString,
    expected: &'static str,
}

/// Where `clcc1` is expected, or the program that reaches one on another machine. It need not exist.
pub fn compiler_path() -> PathBuf {
    let remote = crate::remote::command().map(|(program, _)| program);
    remote.or_else(|| path("COPRTHR_CLCC1")).unwrap_or_else(|| layout::tool("clcc1"))
}

/// The configured settings of the vectoriser, unless `COPRTHR_VECTOR_WIDTH` overrides them.
pub fn tuning() -> Result<Tuning, BadVariable> {
    let is_width = |width: u32| width.is_power_of_two() && width <= 128;
    let chosen = number("COPRTHR_VECTOR_WIDTH", "1, 2, 4, 8, 16, 32, 64 or 128", is_width)?;
    let configured = (!config::VECTORISE).then_some(1);
    Ok(Tuning {
        vector_width: chosen.or(configured),
        split_accesses: config::SPLIT_ACCESSES,
        avoids_inlining: false,
    })
}

pub fn time_limit() -> Result<Duration, BadVariable> {
    let seconds = number("COPRTHR_BUILD_TIMEOUT", "a number of seconds", |seconds| seconds > 0)?;
    Ok(Duration::from_secs(seconds.unwrap_or(DEFAULT_TIME_LIMIT_SECONDS).into()))
}

pub fn path(name: &str) -> Option<PathBuf> {
    trust::variable(name).map(PathBuf::from)
}

pub fn number(
    name: &'static str,
    expected: &'static str,
    allows: fn(u32) -> bool,
) -> Result<Option<u32>, BadVariable> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else { return Ok(None) };
    let number = value.to_string_lossy().trim().parse().ok().filter(|&number| allows(number));
    number.map(Some).ok_or(BadVariable { name, value, expected })
}
