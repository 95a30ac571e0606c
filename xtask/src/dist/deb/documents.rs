//! The changelog and the copyright file, which binary and source packages share.

use crate::dist::version::Version;
use crate::dist::{date, maintainer};
use crate::stage::template;
use crate::{files, workspace};
use anyhow::Result;

const COPYRIGHT: &str = include_str!("../../../../packaging/deb/copyright");
pub const DATE: &str = "%a, %d %b %Y %H:%M:%S +0000";

pub fn version(version: &Version) -> String {
    format!("{}-1", version.with_tilde())
}

pub fn changelog(of: &Version, time: u64) -> Result<String> {
    Ok(format!(
        "coprthr ({}) unstable; urgency=medium\n\n  * Package version {of} of the SDK.\n\n -- {}  {}\n",
        version(of),
        maintainer(),
        date(time, DATE)?
    ))
}

pub fn copyright(time: u64) -> Result<String> {
    let mit = files::read_text(&workspace::root().join("LICENSE-MIT"))?;
    let year = date(time, "%Y")?;
    Ok(template::substitute(COPYRIGHT, |name| match name {
        "mit" => Some(mit.clone()),
        "year" => Some(year.clone()),
        "so_version" => Some(workspace::SO_VERSION.into()),
        _ => None,
    }))
}
