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

/// The outside crates that end up in the plan's binaries, sorted.
pub fn dependencies(plan: &Plan, cargo_flags: &[&str]) -> Result<Vec<Package>> {
    let triple = plan.target.rust_triple();
    // Unlike its metadata, Cargo's tree has only the features that these crates turn on.
    let mut tree = process::cargo();
    tree.args(["tree", "--edges=normal,no-proc-macro", "--prefix=none", "--color=never"]);
    tree.args(["--target", &triple]).args(cargo_flags);
    tree.args(cargo::crates(plan).iter().map(|krate| format!("--package={krate}")));
    let listing = tree.read()?;
    let used: BTreeSet<Vec<&str>> =
        listing.lines().map(|line| line.split(' ').take(2).collect()).collect();
    let mut all =
        cargo::metadata(&[cargo_flags, &["--filter-platform", &triple]].concat())?.packages;
    all.retain(|one| {
        one.source.is_some()
            && used.contains(&vec![one.name.as_str(), &format!("v{}", one.version)])
    });
    all.sort_by_key(|one| (one.name.clone(), one.version.clone()));
    Ok(all)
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
