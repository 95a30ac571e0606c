//! A conda package, in a channel of its own. conda-forge supplies its compiler.

use super::archive::Tar;
use super::linkage::Needs;
use super::{ABOUT, Contents, LICENCE, Made, SUMMARY};
use crate::component::Package;
use crate::files;
use crate::layout::Layout;
use crate::stage::{Content, Entry, Role};
use anyhow::{Context, Result};
use md5::{Digest, Md5};
use serde_json::{Value, json};
use std::io::Write;

const CHANNEL: &str = "conda";
/// The installer writes the environment's folder over this.
const PLACEHOLDER: &str = "/opt/anaconda1anaconda2anaconda3";
const BUILD: &str = "0";

pub(super) fn make(contents: &Contents) -> Result<Vec<Made>> {
    let subdir = contents.target.conda_subdir().context("conda has no such platform")?;
    let entries = files_of_environment(contents)?;
    let mut index = json!({
        "name": "coprthr", "version": contents.version.for_python(), "build": BUILD,
        "build_number": 0, "subdir": subdir, "license": LICENCE,
        "depends": dependencies(contents, &entries)?, "timestamp": contents.time * 1000,
    });
    let paths = Vec::from_iter(entries.iter().map(|entry| path(entry, &entries)));
    let paths = json!({ "paths_version": 1, "paths": paths });
    let about = json!({ "summary": SUMMARY, "description": ABOUT, "license": LICENCE });
    let mut tar = Tar::new(contents.time, "root");
    for (name, value) in [("index", &index), ("paths", &paths), ("about", &about)] {
        tar.file(&format!("info/{name}.json"), 0o644, &serde_json::to_vec_pretty(value)?)?;
    }
    tar.tree("", &entries)?;
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::best());
    bzip2.write_all(&tar.bytes()?)?;
    let bytes = bzip2.finish()?;

    let name = format!("coprthr-{}-{BUILD}.tar.bz2", contents.version.for_python());
    index["size"] = bytes.len().into();
    index["sha256"] = files::sha256(&bytes).into();
    index["md5"] = hex::encode(Md5::digest(&bytes)).into();
    Ok(vec![
        Made { file: format!("{CHANNEL}/{subdir}/{name}"), bytes, entries },
        repodata(subdir, json!({ name: index }))?,
        // A folder is a channel only if it has this one.
        repodata("noarch", json!({}))?,
    ])
}

fn files_of_environment(contents: &Contents) -> Result<Vec<Entry>> {
    let standard = Layout::standard("/", "lib", "/etc");
    let layout = Layout { is_system: false, is_portable: true, ..standard };
    let mut entries = contents.tree(&layout)?;
    // Khronos's headers have a package of their own, and activation does the script's work.
    let others = [layout.include.join("CL"), layout.data.join("coprthr/env.sh")];
    entries.retain(|entry| !others.iter().any(|other| entry.path.starts_with(other)));
    for icd in entries.iter_mut().filter(|entry| entry.path.starts_with(&layout.icd)) {
        let line = [PLACEHOLDER.as_bytes(), b"/lib/", icd.bytes()].concat();
        *icd = Entry::file(icd.path.clone(), line, Package::Runtime, Role::Data);
    }
    Ok(entries)
}

fn dependencies(contents: &Contents, entries: &[Entry]) -> Result<Vec<String>> {
    let (plan, needs) = (contents.build.plan, Needs::of(entries)?);
    let mut all = vec!["opencl-headers".to_owned()];
    all.extend(needs.glibc().map(|version| format!("__glibc >={version},<3.0.a0")));
    all.extend(needs.0.contains_key("libgcc_s.so.1").then(|| "libgcc".into()));
    all.extend((!plan.is_on("enable-libocl")).then(|| "ocl-icd".into()));
    // Unlike `clang`, this brings no linker, and stands beside any other version.
    all.extend(plan.tools.llvm.iter().map(|llvm| format!("clang-{}", llvm.version)));
    Ok(all)
}

/// A link has the size and sum of the file that it leads to.
fn path(entry: &Entry, all: &[Entry]) -> Value {
    let (kind, bytes) = match &entry.content {
        Content::File(bytes) => ("hardlink", &bytes[..]),
        Content::Link(name) => {
            let file = all.iter().find(|other| other.path == entry.path.with_file_name(name));
            ("softlink", file.map(Entry::bytes).unwrap_or_default())
        }
    };
    let mut path = json!({
        "_path": entry.path.strip_prefix("/").unwrap_or(&entry.path), "path_type": kind,
        "sha256": files::sha256(bytes), "size_in_bytes": bytes.len(),
    });
    if bytes.starts_with(PLACEHOLDER.as_bytes()) {
        path["prefix_placeholder"] = PLACEHOLDER.into();
        path["file_mode"] = "text".into();
    }
    // An edit to a hard link would reach the cache, and so other environments.
    if entry.role == Role::Config {
        path["no_link"] = true.into();
    }
    path
}

fn repodata(subdir: &str, packages: Value) -> Result<Made> {
    let listing = json!({
        "info": { "subdir": subdir }, "packages": packages, "packages.conda": {},
        "repodata_version": 1,
    });
    let file = format!("{CHANNEL}/{subdir}/repodata.json");
    Ok(Made { file, bytes: serde_json::to_vec_pretty(&listing)?, entries: Vec::new() })
}
