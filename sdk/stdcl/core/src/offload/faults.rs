//! The checks that a kernel makes where Rust would panic, and what is said when one fails.

use super::{Tracer, Value};
use std::fmt;
use std::panic::Location;

/// What follows the loop's body. The first work-item that fails leaves its site and its index.
pub const REPORT: &str = "fail:
    if (atomic_cmpxchg(fault, 0, site) == 0) {
        fault[1] = (uint)detail;
        fault[2] = (uint)(detail >> 32);
    }";

pub type Report = [u32; 3];

pub enum Fault {
    /// With the slice's or the array's name, and its length if that is fixed.
    Index(&'static str, Option<i128>),
    Overlap(&'static str),
    Other(&'static str),
}

pub struct Site(Fault, &'static Location<'static>);

impl Tracer<'_> {
    #[track_caller]
    pub(super) fn fail_if(
        &self,
        condition: fmt::Arguments<'_>,
        fault: Fault,
        index: Option<Value<usize>>,
    ) {
        self.0.borrow_mut().sites.push(Site(fault, Location::caller()));
        let site = self.0.borrow().sites.len();
        let detail = index.map_or("0".into(), |index| index.to_string());
        self.line(format_args!(
            "if ({condition}) {{ site = {site}; detail = {detail}; goto fail; }}"
        ));
    }
}

/// `None` if no check has failed.
pub fn explain(sites: &[Site], [site, low, high]: Report) -> Option<String> {
    let Site(fault, place) = sites.get((site as usize).checked_sub(1)?)?;
    let index = u64::from(high) << 32 | u64::from(low);
    let what = match fault {
        Fault::Index(name, len) => {
            let size = len.map(|len| format!(", which has {len} elements")).unwrap_or_default();
            format!("used index {index}, past the end of `{name}`{size}")
        }
        Fault::Overlap(name) => {
            format!("used index {index}, in another iteration's part of `{name}`, which it writes")
        }
        Fault::Other(text) => text.to_string(),
    };
    let (file, line) = (place.file(), place.line());
    Some(format!("at {file}:{line} the offloaded loop {what}; no slice was changed"))
}
