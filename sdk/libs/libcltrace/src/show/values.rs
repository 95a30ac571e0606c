//! Single values as text.

use super::names::{self, Names};
use super::{MAX_ITEMS, MAX_TEXT};
use crate::kernels;
use coprthr_opencl_calls::status::status_name;
use opencl_sys::*;

pub fn named(names: Names, value: u64) -> Option<&'static str> {
    names.iter().find(|(known, _)| *known == value).map(|(_, name)| *name)
}

pub fn status(status: cl_int) -> String {
    status_name(status).map_or_else(|| status.to_string(), String::from)
}

/// How far a command has got.
pub fn state(state: cl_int) -> String {
    named(names::STATES, state as u64).map_or_else(|| status(state), String::from)
}

pub fn constant(value: u64) -> String {
    named(names::CONSTANTS, value).map_or_else(|| format!("{value:#x}"), String::from)
}

pub fn address(address: u64) -> String {
    if address == 0 { "NULL".into() } else { format!("{address:#x}") }
}

pub fn kernel(handle: u64) -> String {
    let name = kernels::name(handle).map(|name| format!("<{name:.MAX_TEXT$}>"));
    address(handle) + name.as_deref().unwrap_or_default()
}

/// A name that stands for several bits must come before theirs.
pub fn flags(names: Names, mut bits: u64) -> String {
    let mut parts = Vec::new();
    for &(flag, name) in names {
        if bits & flag == flag {
            parts.push(name.to_owned());
            bits &= !flag;
        }
    }
    parts.extend((bits != 0).then(|| format!("{bits:#x}")));
    if parts.is_empty() { "0".into() } else { parts.join("|") }
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<_> = items.into_iter().take(MAX_ITEMS + 1).collect();
    if let Some(extra) = items.get_mut(MAX_ITEMS) {
        *extra = "...".into();
    }
    format!("{{{}}}", items.join(", "))
}

pub fn quoted(bytes: impl Iterator<Item = u8>) -> String {
    let bytes: Vec<u8> = bytes.take(MAX_TEXT + 1).collect();
    let (shown, rest) = bytes.split_at(bytes.len().min(MAX_TEXT));
    format!("{:?}{}", String::from_utf8_lossy(shown), if rest.is_empty() { "" } else { "..." })
}

/// A kernel argument, whose type the call does not say. What is not a small integer is shown in
/// hexadecimal, and also as floating point if that makes a likely number.
pub fn scalar(value: i64, bytes: usize) -> String {
    let is_likely = |number: f64| (1e-12..1e12).contains(&number.abs());
    let (single, double) = (f32::from_bits(value as u32), f64::from_bits(value as u64));
    match bytes {
        _ if value.unsigned_abs() <= 1 << 24 => value.to_string(),
        4 if is_likely(single.into()) => format!("{:#x}={single:?}f", value as u32),
        4 => format!("{:#x}", value as u32),
        _ if is_likely(double) => format!("{value:#x}={double:?}"),
        _ => format!("{value:#x}"),
    }
}

pub fn property(key: u64, value: u64) -> String {
    format!("{}={}", constant(key), answer(key, value))
}

/// Whether a query gives a string.
pub fn is_text(what: u64) -> bool {
    const ENDINGS: [&str; 11] = [
        "_NAME",
        "_NAMES",
        "_VENDOR",
        "_VERSION",
        "_PROFILE",
        "_EXTENSIONS",
        "_LOG",
        "_OPTIONS",
        "_SOURCE",
        "_BUILT_IN_KERNELS",
        "_SUFFIX_KHR",
    ];
    named(names::CONSTANTS, what).is_some_and(|name| {
        ENDINGS.iter().any(|ending| name.ends_with(ending))
            && !name.ends_with("_NUMERIC_VERSION")
            && !name.ends_with("_WITH_VERSION")
    })
}

/// The number that a query gives, or that a property has.
pub fn answer(what: u64, value: u64) -> String {
    const HANDLES: [&str; 9] = [
        "_PLATFORM",
        "_DEVICE",
        "_CONTEXT_DEVICES",
        "_PROGRAM_DEVICES",
        "_CONTEXT",
        "_QUEUE",
        "_PROGRAM",
        "_MEMOBJECT",
        "_PTR",
    ];
    let name = named(names::CONSTANTS, what);
    match what as cl_uint {
        CL_DEVICE_TYPE => flags(names::DEVICE_TYPES, value),
        CL_MEM_FLAGS => flags(names::MEMORY_FLAGS, value),
        CL_QUEUE_PROPERTIES | CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => {
            flags(names::QUEUE_FLAGS, value)
        }
        CL_EVENT_COMMAND_EXECUTION_STATUS => state(value as cl_int),
        CL_PROGRAM_BUILD_STATUS => (value as cl_int).to_string(),
        CL_EVENT_COMMAND_TYPE
        | CL_MEM_TYPE
        | CL_SAMPLER_ADDRESSING_MODE
        | CL_SAMPLER_FILTER_MODE => constant(value),
        _ if name.is_none_or(|name| HANDLES.iter().any(|ending| name.ends_with(ending))) => {
            address(value)
        }
        _ => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_bits_and_numbers_are_kept() {
        assert_eq!(
            flags(names::MEMORY_FLAGS, 0x10_0024),
            "CL_MEM_READ_ONLY|CL_MEM_COPY_HOST_PTR|0x100000"
        );
        assert_eq!(flags(names::DEVICE_TYPES, 0xffff_ffff), "CL_DEVICE_TYPE_ALL");
        assert_eq!([status(-54), status(-9999)], ["CL_INVALID_WORK_GROUP_SIZE", "-9999"]);
        assert_eq!([constant(0x102b), constant(0x4fff)], ["CL_DEVICE_NAME", "0x4fff"]);
    }

    #[test]
    fn text_stays_on_one_short_line() {
        assert_eq!(quoted("é\r\n\"\x1b".bytes()), r#""é\r\n\"\u{1b}""#);
        assert_eq!(quoted(std::iter::repeat(b'x')), format!("\"{}\"...", "x".repeat(MAX_TEXT)));
        assert_eq!(list((0..).map(|item: u8| item.to_string())), "{0, 1, 2, 3, 4, 5, 6, 7, ...}");
    }

    #[test]
    fn a_kernel_argument_is_shown_as_what_it_most_likely_is() {
        let shown = [(-3, 4), (0x3fc0_0000, 4), (0x3ff8 << 48, 8), (0x5555_0000_1230, 8)];
        assert_eq!(
            shown.map(|(value, bytes)| scalar(value, bytes)),
            ["-3", "0x3fc00000=1.5f", "0x3ff8000000000000=1.5", "0x555500001230"]
        );
    }
}
