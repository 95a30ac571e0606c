//! The crates that are compiled into the SDK, and their licences.

use crate::build::cargo;
use crate::files;
use crate::plan::Plan;
use crate::process::{self, Run};
use anyhow::Result;
use cargo_metadata::Package;
use std::collections::{BTreeMap, BTreeSet};

pub const FILE: &str = "THIRD-PARTY-LICENSES";
const PREFACE: &str = include_str!("../../../packaging/common/third-party.txt");
const TEXTS: [&str; 7] =
    ["LICEN[CS]E*", "licen[cs]e*", "COPYING*", "COPYRIGHT*", "NOTICE*", "UNLICENSE", "LICENSES/*"];

/// A crate's name and version.
pub type Crate = (String, String);

/// The crates that end up in some binaries.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Sorted, the SDK's own included.
    pub packages: Vec<Package>,
    /// What each crate uses; `None` has those that were asked for.
    pub edges: BTreeMap<Option<Crate>, BTreeSet<Crate>>,
}

impl Graph {
    pub fn of(plan: &Plan, cargo_flags: &[&str]) -> Result<Self> {
        let triple = plan.target.rust_triple();
        let mut selection =
            vec!["--edges=normal,no-proc-macro".into(), format!("--target={triple}")];
        selection.extend(cargo::crates(plan).iter().map(|krate| format!("--package={krate}")));
        Self::read(&selection, cargo_flags, &["--filter-platform", &triple])
    }

    /// `selection` is for `cargo tree`, and `filter` for `cargo metadata`.
    pub fn read(selection: &[String], cargo_flags: &[&str], filter: &[&str]) -> Result<Self> {
        // Unlike its metadata, Cargo's tree has only the features that these crates turn on.
        let mut tree = process::cargo();
        tree.args(["tree", "--prefix=depth", "--format= {p}", "--color=never"]);
        let (mut graph, mut way) = (Self::default(), Vec::<Crate>::new());
        for line in tree.args(selection).args(cargo_flags).read()?.lines() {
            let [depth, name, version, ..] = Vec::from_iter(line.split(' '))[..] else { continue };
            let krate = (name.to_owned(), version.trim_start_matches('v').to_owned());
            way.truncate(depth.parse()?);
            graph.edges.entry(way.last().cloned()).or_default().insert(krate.clone());
            way.push(krate);
        }
        let used = BTreeSet::from_iter(graph.edges.values().flatten());
        graph.packages = cargo::metadata(&[cargo_flags, filter].concat())?.packages;
        graph.packages.retain(|package| used.contains(&key(package)));
        graph.packages.sort_by_key(|package| (package.name.clone(), package.version.clone()));
        Ok(graph)
    }

    /// The crates that are not the SDK's own.
    pub fn outside(self) -> Vec<Package> {
        self.packages.into_iter().filter(|package| package.source.is_some()).collect()
    }
}

pub fn key(package: &Package) -> Crate {
    (package.name.to_string(), package.version.to_string())
}

/// Each crate with its licence's name, then every distinct licence text that they ship.
pub fn notices(dependencies: &[Package]) -> Result<String> {
    let mut notices = PREFACE.to_owned();
    let mut users = BTreeMap::<String, Vec<&str>>::new();
    for Package { name, version, license, manifest_path, .. } in dependencies {
        let licence = license.as_deref().unwrap_or("see its text below");
        notices += &format!("  {name} {version}: {licence}\n");
        let folder = manifest_path.as_std_path().with_file_name("");
        let found = TEXTS.iter().flat_map(|pattern| files::matching(&folder, pattern));
        for file in found.filter(|file| file.is_file()) {
            let text = String::from_utf8_lossy(&files::read(&file)?).replace('\r', "");
            users.entry(text.trim().into()).or_default().push(name);
        }
    }
    let mut texts: Vec<_> = users.iter().map(|(text, names)| (names.join(", "), text)).collect();
    texts.sort();
    for (names, text) in texts {
        notices += &format!("\n{:-<79}\n{names}\n\n{text}\n", "");
    }
    Ok(notices)
}
