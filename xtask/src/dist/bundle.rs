//! The clang and LLVM that a package carries, for the formats that have no package manager to
//! bring them.

use super::{Contents, Format};
use crate::component::Package;
use crate::layout::Layout;
use crate::plan::Plan;
use crate::probe::Machine;
use crate::probe::llvm::{Bundle, fetched_bundle};
use crate::stage::{Entry, Role};
use crate::{files, ui};
use anyhow::{Context, Result, ensure};
use coprthr_support::llvm::{BUNDLE, in_words};
use std::path::{Path, PathBuf};

pub const OPTION: &str = "with-bundled-llvm";

/// The compiler's files below the layout's prefix, licences included, with no links among them.
/// If there is no compiler, this says so and is empty.
pub(super) fn entries(contents: &Contents, layout: &Layout, format: Format) -> Result<Vec<Entry>> {
    let plan = contents.build.plan;
    let Some(llvm) = &plan.tools.llvm else {
        return Ok(Vec::new());
    };
    let versions = in_words(llvm.usable_versions());
    let folder = match folder(plan) {
        Ok(folder) => folder,
        Err(why) => {
            ui::note(format!(
                "the {format} package has no compiler, so building kernels from source will take \
                 an installed clang and LLVM {versions}: {why}"
            ));
            return Ok(Vec::new());
        }
    };
    let Bundle { version } = Bundle::read(&folder, plan.target)?;
    ensure!(
        llvm.usable_versions().contains(&version),
        "{} holds clang {version}, and this build takes {versions}",
        folder.display()
    );
    read(&folder, &layout.prefix.join(BUNDLE))
}

/// The error completes "there is no compiler:".
fn folder(plan: &Plan) -> Result<PathBuf, String> {
    match plan.options.text(OPTION) {
        Some(given) if given.is_empty() => Err("--without-bundled-llvm was given".into()),
        Some(given) => Ok(given.into()),
        None => fetched_bundle(&Machine::new(None), plan)
            .filter(|folder| folder.is_dir())
            .ok_or_else(|| match plan.target.conda_subdir() {
                Some(_) => format!("`cargo xtask fetch` gets one, or --{OPTION}=DIR names yours"),
                None => {
                    format!("none is published for this target, but --{OPTION}=DIR names yours")
                }
            }),
    }
}

pub(super) fn read(folder: &Path, to: &Path) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for found in walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let found = found.with_context(|| format!("cannot read {}", folder.display()))?;
        if found.file_type().is_dir() {
            continue;
        }
        let (below, bytes) = (found.path().strip_prefix(folder)?, files::read(found.path())?);
        let is_binary = bytes.starts_with(b"\x7fELF") || bytes.starts_with(b"MZ");
        let is_program =
            below.starts_with("bin") && below.extension().is_none_or(|end| end != "dll");
        let role = match (is_binary, is_program) {
            (true, true) => Role::Program,
            (true, false) => Role::SharedLibrary,
            (false, _) if bytes.starts_with(b"#!") => Role::Program,
            (false, _) => Role::Data,
        };
        entries.push(Entry::file(to.join(below), bytes, Package::Compiler, role));
    }
    Ok(entries)
}
