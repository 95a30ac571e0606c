//! The crates that are compiled into the SDK, and their licences.

use crate::build::cargo;
use crate::files;
use crate::plan::Plan;
use crate::process::{self, Run};
use anyhow::Result;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub const FILE: &str = "THIRD-PARTY-LICENSES";
const PREFACE: &str = include_str!("../../../packaging/common/third-party.txt");

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Dependency {
    pub name: String,
    pub version: String,
    pub license: Option<String>,
    /// `None` for the workspace's own crates.
    pub source: Option<String>,
    manifest_path: PathBuf,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Dependency>,
}

/// The workspace's own crates.
pub fn members() -> Result<Vec<Dependency>> {
    metadata(&["--no-deps"])
}

/// The outside crates that end up in the plan's binaries, sorted.
pub fn dependencies(plan: &Plan, cargo_flags: &[&str]) -> Result<Vec<Dependency>> {
    let triple = plan.target.rust_triple();
    let mut tree = process::cargo();
    tree.args([
        "tree",
        "--edges=normal,no-proc-macro",
        "--prefix=none",
        "--color=never",
        "--target",
        &triple,
    ]);
    tree.args(cargo_flags)
        .args(cargo::crates(plan).iter().map(|krate| format!("--package={krate}")));
    let listing = tree.read()?;
    let used: BTreeSet<Vec<&str>> =
        listing.lines().map(|line| line.split(' ').take(2).collect()).collect();
    let mut all = metadata(&[cargo_flags, &["--filter-platform", &triple]].concat())?;
    all.retain(|one| {
        one.source.is_some() && used.contains(&vec![&*one.name, &format!("v{}", one.version)])
    });
    all.sort();
    Ok(all)
}

fn metadata(flags: &[&str]) -> Result<Vec<Dependency>> {
    let json = process::cargo().args(["metadata", "--format-version=1"]).args(flags).read()?;
    Ok(serde_json::from_str::<Metadata>(&json)?.packages)
}

/// Each crate with its licence's name, then every distinct licence text that they ship.
pub fn notices(dependencies: &[Dependency]) -> Result<String> {
    let mut notices = PREFACE.to_owned();
    let mut users = BTreeMap::<String, Vec<&str>>::new();
    for dependency in dependencies {
        let Dependency { name, version, license, .. } = dependency;
        notices += &format!(
            "  {name} {version}: {}\n",
            license.as_deref().unwrap_or("see its text below")
        );
        let folder = dependency.manifest_path.with_file_name("");
        let patterns = [
            "LICEN[CS]E*",
            "licen[cs]e*",
            "COPYING*",
            "COPYRIGHT*",
            "NOTICE*",
            "UNLICENSE",
            "LICENSES/*",
        ];
        for file in patterns
            .iter()
            .flat_map(|pattern| files::matching(&folder, pattern))
            .filter(|file| file.is_file())
        {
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
