//! Makes a folder of packages into a repository for apt and dnf, by writing their indexes into it.

use super::deb::documents::DATE;
use super::signing::Keys;
use super::{Format, archive, date};
use crate::files;
use crate::prerequisite::{APT_FTPARCHIVE, CREATEREPO, Prerequisite};
use crate::process::Run;
use anyhow::Result;
use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

pub const TOOLS: [Prerequisite; 2] = [APT_FTPARCHIVE, CREATEREPO];

/// Signs the indexes if there is a key. The rpms must be signed by now.
pub fn write(folder: &Path, time: u64, keys: &Keys) -> Result<()> {
    let has = |extension: &str| !files::matching(folder, &format!("*.{extension}")).is_empty();
    if has(&Format::Deb.to_string()) {
        for_apt(folder, "Packages", time, keys)?;
    } else if has("dsc") {
        for_apt(folder, "Sources", time, keys)?;
    }
    if has(&Format::Rpm.to_string()) {
        for_dnf(folder, time, keys)?;
    }
    Ok(())
}

/// What apt calls a flat repository.
fn for_apt(folder: &Path, index: &str, time: u64, keys: &Keys) -> Result<()> {
    let scan = |words: &[&str]| {
        Command::new("apt-ftparchive").current_dir(folder).args(words).arg(".").read()
    };
    let listing = scan(&[&index.to_lowercase()])?;
    // They come in the order of the disk.
    let mut paragraphs = Vec::from_iter(listing.split_inclusive("\n\n"));
    paragraphs.sort_unstable();
    let listing = paragraphs.concat();
    files::write(&folder.join(format!("{index}.gz")), archive::gzip(listing.as_bytes())?)?;
    files::write(&folder.join(index), listing)?;
    let dated = format!("APT::FTPArchive::Release::Date={}", date(time, DATE)?);
    let release =
        scan(&["-o", &dated, "-o", "APT::FTPArchive::Release::Origin=coprthr", "release"])?;
    files::write(&folder.join("Release"), release)?;
    keys.sign_inline(&folder.join("Release"), &folder.join("InRelease"))
}

fn for_dnf(folder: &Path, time: u64, keys: &Keys) -> Result<()> {
    // The index records each file's time.
    for rpm in files::matching(folder, "**/*.rpm") {
        File::open(rpm)?.set_modified(UNIX_EPOCH + Duration::from_secs(time))?;
    }
    let mut createrepo = Command::new("createrepo_c");
    createrepo.args(["--no-database", "--general-compress-type=gz", "--set-timestamp-to-revision"]);
    createrepo.arg(format!("--revision={time}")).arg(folder).read()?;
    keys.sign_beside(&folder.join("repodata/repomd.xml"))
}
