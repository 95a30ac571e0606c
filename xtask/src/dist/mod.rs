//! `dist`: packages of the staged tree, one module for each format.

mod archive;
pub mod bundle;
mod conda;
mod deb;
mod debug;
mod kit;
pub mod licences;
pub mod linkage;
mod msi;
mod pkg;
pub mod repository;
mod rpm;
pub mod sbom;
mod service;
pub mod signing;
pub mod source;
mod tar;
pub mod version;
mod wheel;

pub use kit::missing_epiphany_compiler;

use crate::build::{Build, Purpose};
use crate::component::Package;
use crate::layout::Layout;
use crate::plan::Plan;
use crate::prerequisite::{self, Missing};
use crate::probe::Machine;
use crate::problem::{Problem, Problems};
use crate::stage::{self, Entry, Role};
use crate::target::{System, Target};
use crate::{fetch, files, ui, workspace};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use strum::Display;
use version::Version;

const SUMMARY: &str = "OpenCL driver for CPUs, with STDCL and its tools";
const ABOUT: &str = "coprthr is an SDK for OpenCL devices: a CPU driver with a whole-function\n\
    vectoriser, the STDCL library, an OpenCL loader and an offline compiler.";
pub const LICENCE: &str = env!("CARGO_PKG_LICENSE");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Tar,
    Deb,
    Rpm,
    Pkg,
    Msi,
    Wheel,
    Conda,
    /// For the machine that builds programs for a board
    Kit,
}

impl Format {
    /// Every format that the target's system takes.
    pub fn usual_for(target: Target) -> Vec<Self> {
        match target.system {
            System::Linux => {
                let conda = target.conda_subdir().map(|_| Self::Conda);
                [Self::Tar, Self::Deb, Self::Rpm, Self::Wheel].into_iter().chain(conda).collect()
            }
            System::FreeBsd => vec![Self::Tar, Self::Pkg],
            System::Windows => vec![Self::Msi],
            System::Android => vec![Self::Tar],
        }
    }

    /// The others have a package manager that brings clang and LLVM.
    pub fn carries_compiler(self) -> bool {
        matches!(self, Self::Tar | Self::Wheel | Self::Msi)
    }
}

pub fn names(formats: &[Format]) -> Vec<String> {
    formats.iter().map(Format::to_string).collect()
}

/// A finished package.
#[derive(Clone, Debug, Serialize)]
pub struct Artifact {
    pub file: String,
    pub format: Format,
    pub target: String,
    pub bytes: usize,
    pub sha256: String,
    /// The system's libraries that its binaries load.
    pub needs: Vec<String>,
    /// The compiler that it carries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compiler: Option<sbom::Compiler>,
}

/// What every format is made from.
pub struct Contents<'a> {
    build: &'a Build<'a>,
    target: Target,
    version: &'a Version,
    /// The time of every file, in seconds since 1970.
    time: u64,
    maintainer: String,
    dependencies: Vec<cargo_metadata::Package>,
}

/// A package, and the files in it.
struct Made {
    file: String,
    bytes: Vec<u8>,
    entries: Vec<Entry>,
}

pub struct Order<'a> {
    pub formats: &'a [Format],
    pub version: &'a Version,
    pub cargo_flags: &'a [&'a str],
    pub out: &'a Path,
}

pub fn run(plan: &Plan, build_dir: &Path, order: &Order) -> Result<Vec<Artifact>> {
    check(plan.target, order.formats).into_result()?;
    let time = source_date()?;
    let build = Build::new(plan, Purpose::Package, build_dir);
    build.run(order.cargo_flags)?;
    let contents = Contents {
        build: &build,
        target: plan.target,
        version: order.version,
        time,
        maintainer: maintainer(),
        dependencies: licences::Graph::of(plan, order.cargo_flags)?.outside(),
    };
    let mut artifacts = Vec::new();
    for &format in order.formats {
        let packages = match format {
            Format::Tar => tar::make(&contents),
            Format::Deb => deb::make(&contents),
            Format::Rpm => rpm::make(&contents),
            Format::Pkg => pkg::make(&contents),
            Format::Msi => msi::make(&contents),
            Format::Wheel => wheel::make(&contents),
            Format::Conda => conda::make(&contents),
            Format::Kit => kit::make(&contents, build_dir, order.cargo_flags),
        };
        for made in packages.with_context(|| format!("cannot make the {format} package"))? {
            let path = order.out.join(&made.file);
            files::write(&path, &made.bytes)?;
            ui::status("Packaged", workspace::shown(&path));
            artifacts.push(Artifact {
                file: made.file,
                format,
                target: plan.target.rust_triple(),
                bytes: made.bytes.len(),
                sha256: files::sha256(&made.bytes),
                compiler: sbom::Compiler::among(&made.entries),
                needs: linkage::Needs::of(&made.entries)?
                    .of_system(plan)
                    .beyond(&made.entries)
                    .described(),
            });
        }
    }
    Ok(artifacts)
}

/// The tools that these formats need and the machine lacks.
pub fn missing_tools(machine: &Machine, formats: &[Format]) -> Vec<Missing> {
    let wanted = if formats.contains(&Format::Msi) { prerequisite::FOR_MSI } else { &[] };
    prerequisite::missing(machine, wanted, "make an MSI")
}

pub fn check(target: Target, formats: &[Format]) -> Problems {
    let usual = Format::usual_for(target);
    let refuse = |format: &Format| {
        let fix = format!("use --format {}, or configure another profile", names(&usual).join(","));
        Problem::new(format!("{format} is not a format for {}", target.name())).fix(fix)
    };
    let mut problems = Problems(
        formats
            .iter()
            .filter(|format| !usual.contains(format) && **format != Format::Kit)
            .map(refuse)
            .collect(),
    );
    if problems.0.is_empty() {
        let machine = Machine::new(None);
        problems =
            fetch::problems(&machine, &missing_tools(&machine, formats), "cargo xtask fetch");
    }
    problems
}

/// `SOURCE_DATE_EPOCH`, or else the time of the last commit, or else that of the sources.
pub fn source_date() -> Result<u64> {
    if let Ok(text) = std::env::var("SOURCE_DATE_EPOCH") {
        let seconds = text.trim().parse::<u32>().map(u64::from);
        return seconds.with_context(|| {
            format!("SOURCE_DATE_EPOCH must be seconds since 1970, not `{text}`")
        });
    }
    let committed = workspace::git(&["log", "-1", "--format=%ct"]);
    if let Some(seconds) = committed.ok().and_then(|text| text.parse().ok()) {
        return Ok(seconds);
    }
    let changed = workspace::root().join("Cargo.toml").metadata()?.modified()?;
    Ok(changed.duration_since(std::time::UNIX_EPOCH)?.as_secs())
}

/// Packages must name someone, so without Debian's usual variables it is an address of no one.
fn maintainer() -> String {
    let name = std::env::var("DEBFULLNAME").unwrap_or_else(|_| "The coprthr contributors".into());
    let address = std::env::var("DEBEMAIL").unwrap_or_else(|_| "coprthr@packages.invalid".into());
    format!("{name} <{address}>")
}

impl Contents<'_> {
    /// The staged tree, with the licences of all that is compiled into it.
    fn tree(&self, layout: &Layout) -> Result<Vec<Entry>> {
        let mut tree = stage::tree(self.build, layout)?;
        let notices = licences::notices(&self.dependencies)?;
        let path = layout.doc.join(licences::FILE);
        tree.push(Entry::file(path, notices, Package::Runtime, Role::Data));
        Ok(tree)
    }
}

fn date(time: u64, format: &str) -> Result<String> {
    Ok(jiff::Timestamp::from_second(time.try_into()?)?.strftime(format).to_string())
}

/// The entries of each package that has any.
fn split(tree: Vec<Entry>) -> BTreeMap<Package, Vec<Entry>> {
    let mut packages = BTreeMap::<_, Vec<_>>::new();
    for entry in tree {
        packages.entry(entry.package).or_default().push(entry);
    }
    packages
}

/// The folders above these entries, parents first, without the root.
fn folders(entries: &[Entry]) -> BTreeSet<PathBuf> {
    let above = entries.iter().flat_map(|entry| entry.path.ancestors().skip(1));
    above.filter(|folder| folder.parent().is_some()).map(Path::to_owned).collect()
}

impl Package {
    /// A line, and a sentence that follows [`ABOUT`].
    fn description(self) -> (&'static str, &'static str) {
        match self {
            Self::Runtime => (
                "OpenCL driver for CPUs, STDCL and loader libraries",
                "This package holds the shared libraries and registers the driver.",
            ),
            Self::Development => (
                "development files of the coprthr SDK",
                "This package holds the headers, manual pages and examples.",
            ),
            Self::Compiler => (
                "kernel compiler of the coprthr OpenCL driver",
                "This package lets the driver build kernels from source.",
            ),
            Self::Tools => (
                "offline kernel compiler and tools of the coprthr SDK",
                "This package holds clcc and the other command-line tools.",
            ),
            Self::Server => (
                "server that offers OpenCL devices to other machines",
                "This package holds clrpcd.",
            ),
        }
    }

    /// The packages that must be there at the same version, and those that usually should be.
    fn relations(self) -> (&'static [Self], &'static [Self]) {
        match self {
            Self::Runtime => (&[], &[Self::Compiler]),
            Self::Development => (&[Self::Runtime], &[Self::Tools]),
            Self::Compiler | Self::Server => (&[Self::Runtime], &[]),
            Self::Tools => (&[Self::Runtime], &[Self::Compiler]),
        }
    }
}
