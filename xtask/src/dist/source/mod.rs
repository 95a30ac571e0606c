//! `source`: what a distribution builds from. One archive holds the sources and the crates that
//! they need, and the Debian source package and the source rpm both wrap it.

mod debian;
mod spec;
mod vendor;

use super::archive::Tar;
use super::version::Version;
use super::{licences, source_date};
use crate::component::Package;
use crate::prerequisite::{self, FOR_SOURCE_PACKAGES};
use crate::probe::Machine;
use crate::problem::Problems;
use crate::stage::{Content, Entry, Role};
use crate::{fetch, files, ui, workspace};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

const OLDEST_RUST: &str = env!("CARGO_PKG_RUST_VERSION");

struct Source<'a> {
    version: &'a Version,
    time: u64,
    archive: Vec<u8>,
}

pub fn check() -> Problems {
    let machine = Machine::new(None);
    let missing = prerequisite::missing(&machine, FOR_SOURCE_PACKAGES, "make a source rpm");
    fetch::problems(&machine, &missing, "cargo xtask fetch")
}

pub fn run(version: &Version, out: &Path) -> Result<()> {
    check().into_result()?;
    let time = source_date()?;
    let mut tar = Tar::new(time, "root");
    tar.tree(&format!("{}/", folder(version)), &entries()?)?;
    let source = Source { version, time, archive: tar.compressed()? };
    let mut made = debian::make(&source)?;
    made.push(spec::make(&source)?);
    made.push((format!("{}.tar.gz", folder(version)), source.archive));
    for (name, bytes) in made {
        files::write(&out.join(&name), bytes)?;
        ui::status("Packaged", workspace::shown(&out.join(name)));
    }
    Ok(())
}

fn folder(version: &Version) -> String {
    format!("coprthr-{version}")
}

fn entries() -> Result<Vec<Entry>> {
    let root = workspace::root();
    let listed = workspace::git(&["ls-files", "-z"])
        .context("the source archive is made from a Git checkout")?;
    let mut entries = Vec::new();
    for name in listed.split_terminator('\0') {
        let mut entry = read(&root.join(name), name)?;
        if name == ".cargo/config.toml" {
            entry.content = Content::File([entry.bytes(), vendor::CONFIG.as_bytes()].concat());
        }
        entries.push(entry);
    }
    for name in ["configure", "Makefile"] {
        entries.push(read(&root.join("packaging/source").join(name), name)?);
    }
    let crates = vendor::needed()?;
    entries.push(text(licences::FILE, licences::notices(&crates)?));
    entries.extend(vendor::entries(&crates)?);
    Ok(entries)
}

/// The file at `from`, under this name in an archive.
fn read(from: &Path, name: impl AsRef<Path>) -> Result<Entry> {
    let mut entry = text(name, files::read(from)?);
    if let Ok(target) = from.read_link() {
        entry.content = Content::Link(target.to_string_lossy().into());
    }
    Ok(entry)
}

/// Scripts are executable.
fn text(name: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Entry {
    let bytes = bytes.into();
    let role = if bytes.starts_with(b"#!/") { Role::Program } else { Role::Data };
    Entry::file(PathBuf::from("/").join(name), bytes, Package::Development, role)
}
