//! The compiler that packages carry: conda-forge's clang and LLVM for the target, cut down to what
//! building a kernel loads and reads.

use super::Consent;
use super::conda::{self, Installed};
use super::rootless::fill_folder;
use crate::dist::bundle::OPTION;
use crate::dist::linkage::Needs;
use crate::plan::Plan;
use crate::probe::Machine;
use crate::probe::llvm::{Bundle, fetched_bundle};
use crate::target::Target;
use crate::{files, ui};
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// OpenCL C's headers, and those of standard C that a compiler supplies. The rest are intrinsics.
const HEADERS: &str = "opencl-c*.h std*.h __std*.h float.h inttypes.h iso646.h limits.h tgmath.h";
/// libxml2 has a build without this library, which would be a seventh of the whole.
const SHUNNED: &str = "icu";
/// This is part of Windows since 10, which ignores a program's own copy.
const WINDOWS_RUNTIME: &str = "ucrt";
/// The packages of GCC's libraries hold only their exception to the GPL. This one has its text.
const GPL_HOLDER: &str = "make";

/// Gets the compiler if the plan's packages carry one. The SDK builds without it, so a failure is
/// only reported.
pub fn get(machine: &Machine, plan: &Plan, consent: Consent) -> Result<()> {
    let is_wanted = plan.formats.iter().any(|format| format.carries_compiler())
        && plan.options.text(OPTION).is_none();
    let folder = fetched_bundle(machine, plan).filter(|folder| is_wanted && !folder.exists());
    let (Some(folder), Some(llvm), Some(subdir)) =
        (folder, &plan.tools.llvm, plan.target.conda_subdir())
    else {
        return Ok(());
    };
    let what = format!("conda-forge's clang {} for {subdir}", llvm.version);
    let without = "so `dist` will make packages without a compiler";
    if conda::tool(machine).is_none() {
        let fix = conda::HOW_TO_GET;
        ui::note(format!("{what} is out of reach, {without}; {fix}, and fetch again"));
    } else if !consent.yes && !ui::confirm(&format!("Download {what}, for packages to carry?"))? {
        ui::note(format!("{what} was not downloaded without a yes, {without}"));
    } else {
        ui::status("Downloading", format!("{what}, for packages to carry"));
        let packages = package_names(plan.target, llvm.version);
        let fetched = conda::gather(machine, subdir, &packages, SHUNNED).and_then(|packages| {
            fill_folder(&folder, |new| assemble(&packages, plan.target, llvm.version, new))
        });
        if let Err(error) = fetched {
            ui::note(format!("{what} could not be had, {without}: {error:#}"));
        }
    }
    Ok(())
}

fn package_names(target: Target, version: u32) -> Vec<String> {
    let clang = format!("clang-{version}");
    if target.is_windows() {
        vec![clang, format!("libllvm-c{version}")]
    } else {
        vec![clang, format!("libllvm{version}"), GPL_HOLDER.into()]
    }
}

fn assemble(packages: &[Installed], target: Target, version: u32, to: &Path) -> Result<()> {
    let (root, libraries, llvm) = if target.is_windows() {
        ("Library", "bin", "LLVM-C.dll".into())
    } else {
        ("", "lib", format!("libLLVM.so.{version}.1"))
    };
    // By each path in lower case, since Windows's programs spell their imports in any.
    let mut offered = BTreeMap::new();
    for package in packages.iter().filter(|package| package.name != WINDOWS_RUNTIME) {
        for file in &package.files {
            if let Ok(below) = file.strip_prefix(root) {
                offered.insert(below.to_string_lossy().to_lowercase(), (package, file));
            }
        }
    }
    let find = |path: &str| offered.get(&path.to_lowercase()).copied();
    let [clang, published] =
        ["clang".into(), format!("clang-{version}")].map(|name| target.executable(&name));
    let llvm = format!("{libraries}/{llvm}");
    let mut due = vec![(format!("bin/{published}"), format!("bin/{clang}")), (llvm.clone(), llvm)];
    let (mut taken, mut used) = (BTreeSet::new(), BTreeMap::new());
    while let Some((from, name)) = due.pop() {
        if !taken.insert(from.to_lowercase()) {
            continue;
        }
        let (package, file) = find(&from).with_context(|| format!("no package has {from}"))?;
        let bytes = without_symbols(files::read(&real_file(package, file, packages))?)?;
        let imports = Needs::of_binary(&bytes).with_context(|| format!("cannot read {from}"))?;
        let imports = imports.0.into_keys().map(|library| format!("{libraries}/{library}"));
        due.extend(imports.filter(|path| find(path).is_some()).map(|path| (path.clone(), path)));
        files::write_with_mode(&to.join(name), &bytes, 0o755)?;
        used.insert(&package.name, package);
    }
    let headers = format!("lib/clang/{version}/include");
    for package in used.values() {
        let from = package.extracted_package_dir.join(root).join(&headers);
        HEADERS.split(' ').try_for_each(|pattern| copy(&from, pattern, &to.join(&headers)))?;
    }
    licences(&Vec::from_iter(used.into_values()), packages, &to.join("licenses"))?;
    Ok(Bundle::read(to, target).map(drop)?)
}

/// A link may lead to a file of another package.
fn real_file(package: &Installed, file: &Path, all: &[Installed]) -> PathBuf {
    let path = package.extracted_package_dir.join(file);
    let linked = path.read_link().map(|name| files::normalise(file.with_file_name(name)));
    let elsewhere = linked.ok().and_then(|linked| {
        let owner = all.iter().find(|other| other.files.contains(&linked))?;
        Some(owner.extracted_package_dir.join(linked))
    });
    elsewhere.unwrap_or(path)
}

/// Drops the sections that only debuggers read, which are a fifth of the whole.
fn without_symbols(bytes: Vec<u8>) -> Result<Vec<u8>> {
    if !bytes.starts_with(b"\x7fELF") {
        return Ok(bytes);
    }
    let mut elf = object::build::elf::Builder::read(&bytes[..])?;
    for section in &mut elf.sections {
        let name = &section.name[..];
        section.delete = name == b".symtab" || name == b".strtab" || name.starts_with(b".debug");
    }
    elf.symbols.iter_mut().for_each(|symbol| symbol.delete = true);
    let mut stripped = Vec::new();
    elf.write(&mut stripped)?;
    Ok(stripped)
}

/// Each package's texts in a folder of its name, and a list that leads to its source.
fn licences(used: &[&Installed], all: &[Installed], to: &Path) -> Result<()> {
    let mut list = "This compiler is made of files from these packages of conda-forge, less their \
        symbol tables.\nEach package's recipe names the source that it was built from.\n"
        .to_owned();
    let texts = |package: &Installed| package.extracted_package_dir.join("info/licenses");
    for package in used {
        let Installed { name, version, build, license, sha256, .. } = package;
        let (from, to) = (&package.extracted_package_dir, to.join(name));
        copy(&texts(package), "**/*", &to)?;
        copy(&from.join("share/licenses"), "**/*", &to)?;
        ensure!(to.is_dir(), "the package {name} has no licence text");
        if license.starts_with("GPL-3.0") {
            let holder = all.iter().find(|package| package.name == GPL_HOLDER);
            copy(&texts(holder.context("no package has the text of the GPL")?), "COPYING", &to)?;
        }
        list += &format!("\n{name} {version} {build}\n  licence: {license}\n  sha256: {sha256}\n");
        let about = files::read(&from.join("info/about.json"))?;
        let about: serde_json::Value = serde_json::from_slice(&about)?;
        let (home, recipe) = (&about["home"], &about["extra"]["remote_url"]);
        for (label, address) in [("home", home), ("recipe", recipe)] {
            list.extend(address.as_str().map(|address| format!("  {label}: {address}\n")));
        }
    }
    files::write(&to.join("README"), list)
}

fn copy(from: &Path, pattern: &str, to: &Path) -> Result<()> {
    for file in files::matching(from, pattern).iter().filter(|file| file.is_file()) {
        files::write(&to.join(file.strip_prefix(from)?), files::read(file)?)?;
    }
    Ok(())
}
