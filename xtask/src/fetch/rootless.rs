//! Prerequisites in the user's cache. Each folder there appears whole or not at all.

use super::{conda, download};
use crate::build::{cargo::Artifacts, toolchain};
use crate::prerequisite::{LLVM, Prerequisite, Rootless};
use crate::probe::Machine;
use crate::probe::rust::Rust;
use crate::problem::Problem;
use crate::process::{self, Run};
use crate::profile::Download;
use crate::target::Target;
use crate::{files, ui};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

const CLANG_WRAPPER: &str = include_str!("../../../packaging/cross/fetched-clang.sh");

pub fn is_possible(machine: &Machine, prerequisite: &Prerequisite) -> bool {
    match prerequisite.rootless {
        Rootless::No => false,
        Rootless::BuildEpiphany => true,
        Rootless::Unpack(_) => has_apt(machine),
        Rootless::Either { .. } => has_apt(machine) || conda::tool(machine).is_some(),
        Rootless::Conda(_) => conda::tool(machine).is_some(),
        Rootless::BuildStd(_) => {
            conda::tool(machine).is_some()
                || Rust::probe().is_ok_and(|rust| rust.source(machine).is_found())
        }
    }
}

pub fn get(machine: &Machine, prerequisite: &Prerequisite, given: Option<&Download>) -> Result<()> {
    let folder = machine.cache.join(prerequisite.id);
    match (given, prerequisite.rootless) {
        (Some(download), _) => unpack(machine, std::slice::from_ref(download), prerequisite),
        (_, Rootless::Unpack(packages)) => {
            unpack(machine, &debian_files(machine, packages)?, prerequisite)
        }
        (_, Rootless::Either { debian, conda }) => {
            // An older system's apt has no such clang.
            match has_apt(machine).then(|| debian_files(machine, debian)) {
                Some(Ok(files)) => unpack(machine, &files, prerequisite),
                Some(Err(error)) if conda::tool(machine).is_none() => {
                    let fix = format!("{}, and fetch again", conda::HOW_TO_GET);
                    Err(Problem::new(format!("{error:#}")).fix(fix).into())
                }
                _ => conda::create(machine, &folder, &[conda]),
            }
        }
        (_, Rootless::Conda(package)) => conda::create(machine, &folder, &[package]),
        (_, Rootless::BuildStd(target)) => build_std(machine, target),
        (_, Rootless::BuildEpiphany) => super::epiphany::build(machine),
        (_, Rootless::No) => anyhow::bail!("{} cannot be installed without root", prerequisite.id),
    }
}

fn has_apt(machine: &Machine) -> bool {
    machine.program("apt-get").is_some()
}

/// The addresses and hashes of the packages, and of the dependencies that the system lacks.
pub fn debian_files(machine: &Machine, packages: &str) -> Result<Vec<Download>> {
    let state = machine.cache.join("apt");
    files::create_dir(&state.join("lists/partial"))?;
    files::create_dir(&state.join("cache/archives/partial"))?;
    let program = machine.program("apt-get").context("apt-get was not found")?;
    let apt = || {
        let mut apt = Command::new(&program);
        apt.arg("-o").arg(format!("Dir::State::Lists={}", state.join("lists").display()));
        apt.arg("-o").arg(format!("Dir::Cache={}", state.join("cache").display()));
        apt.args(["-qq", "-o", "Debug::NoLocking=1", "-o", "Acquire::ForceHash=sha256"]);
        apt
    };
    ui::status("Updating", "a private copy of apt's package lists");
    if let Err(error) = apt().arg("update").read() {
        ui::note(format!("{error}\ngoing on with the package lists that there are"));
    }
    let flags = ["install", "--print-uris", "--reinstall", "--no-install-recommends"];
    let listing = apt().args(flags).args(packages.split(' ')).read()?;
    let parse = |line: &str| {
        let url = line.split('\'').nth(1)?.into();
        let sha256 = line.rsplit_once("SHA256:")?.1.into();
        Some(Download { provides: String::new(), url, sha256 })
    };
    let lines = listing.lines().filter(|line| line.starts_with('\''));
    lines
        .map(|line| parse(line).with_context(|| format!("apt gives no SHA-256 for {line}")))
        .collect()
}

fn unpack(machine: &Machine, downloads: &[Download], prerequisite: &Prerequisite) -> Result<()> {
    let fetch =
        |one: &Download| download::get(&one.url, &one.sha256, &machine.cache.join("downloads"));
    let archives: Vec<PathBuf> = downloads.iter().map(fetch).collect::<Result<_>>()?;
    let folder = machine.cache.join(prerequisite.id);
    ui::status("Unpacking", folder.display());
    fill_folder(&folder, |new| {
        for archive in &archives {
            if archive.extension() == Some("deb".as_ref()) {
                Command::new("dpkg-deb").arg("-x").arg(archive).arg(new).read()?;
            } else {
                files::unpack_tar(archive, new)?;
            }
        }
        if prerequisite.id == LLVM.id && !new.join("bin/clang").exists() {
            files::write_with_mode(&new.join("bin/clang"), CLANG_WRAPPER.as_bytes(), 0o755)?;
        }
        Ok(())
    })?;
    archives.iter().try_for_each(|archive| files::remove(archive))
}

pub fn fill_folder(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let new = files::pending(folder);
    files::fresh_dir(&new)?;
    fill(&new)?;
    files::fresh_dir(folder)?;
    std::fs::rename(&new, folder).with_context(|| format!("cannot write {}", folder.display()))
}

/// Compiles the standard library once, into a sysroot that every later build shares. The SDK
/// itself is then built by the stable compiler, and the user's toolchain stays as it is.
fn build_std(machine: &Machine, target: Target) -> Result<()> {
    let rust = Rust::probe()?;
    if !rust.source(machine).is_found() {
        let package = format!("rust-src={}", rust.release);
        conda::create(machine, &rust.fetched_source(machine), &[&package, "--no-deps"])?;
    }
    let source =
        rust.source(machine).path.context("the fetched rust-src has no standard library")?;
    let triple = target.rust_triple();
    ui::status("Building", format!("Rust's library for {triple}"));
    let work = tempfile::tempdir_in(&machine.cache).or_else(|_| tempfile::tempdir())?;
    let manifest = "[package]\nname = \"empty\"\nedition = \"2024\"\n[lib]\npath = \"empty.rs\"\n[workspace]\n";
    files::write(&work.path().join("Cargo.toml"), manifest)?;
    files::write(&work.path().join("empty.rs"), "")?;
    // The second flag keeps programs from taking the library's own dependencies for theirs.
    let mut flags = vec![
        "-Cembed-bitcode=yes".into(),
        "-Zforce-unstable-if-unmarked".into(),
        toolchain::remap(&source, "library"),
    ];
    flags.extend(toolchain::registry_remaps());
    let mut cargo = process::cargo();
    cargo.current_dir(work.path()).args(["build", "--release", "--target-dir=target"]);
    cargo.args(["-Zbuild-std=std,panic_unwind,panic_abort", "--target", &triple]);
    cargo.env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", &source);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    let mut built = Artifacts::build(&mut cargo)?.crate_files;
    // The others are for this machine's build scripts.
    built.retain(|file| file.iter().any(|part| *part == *triple));
    ensure!(!built.is_empty(), "Cargo built no library for {triple}");
    fill_folder(&rust.built_sysroot(machine, target), |new| {
        let lib = new.join("lib/rustlib").join(&triple).join("lib");
        built.iter().try_for_each(|file| {
            files::write(&lib.join(file.file_name().unwrap_or_default()), files::read(file)?)
        })
    })
}
