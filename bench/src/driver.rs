//! The drivers to compare, and how a process is made to see only one of them.

use crate::outside::output_of;
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const VENDORS: &str = "etc/OpenCL/vendors";

pub struct Driver {
    pub name: String,
    pub description: String,
    pub role: Role,
    /// A conda prefix's own C++ library, which a C++ host must load ahead of the system's.
    pub cxx_library: Option<PathBuf>,
    /// Holds a vendors folder with only this driver, and its caches.
    home: TempDir,
    variables: Vec<(&'static str, OsString)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Ours,
    OursOnOneThread,
    OursWithSpirv,
    Peer,
}

impl Driver {
    pub fn ours(sdk: &Path) -> Result<Self> {
        Self::new(&sdk.join(VENDORS).join("coprthr.icd"), Role::Ours)
    }

    /// One that has no ICD file, such as the client of a server, which `variables` lead it to.
    pub fn of_library(
        name: &str,
        description: String,
        role: Role,
        library: &Path,
        variables: Vec<(&'static str, OsString)>,
    ) -> Result<Self> {
        let home = tempfile::tempdir()?;
        fs::create_dir(home.path().join("vendors"))?;
        fs::write(home.path().join("vendors/only.icd"), format!("{}\n", library.display()))?;
        Ok(Self { name: name.into(), description, role, cxx_library: None, home, variables })
    }

    pub fn on_one_thread(self) -> Self {
        Self { name: "1 thread".into(), role: Role::OursOnOneThread, ..self }
    }

    pub fn with_spirv(mut self) -> Self {
        self.variables.push((crate::spirv::VARIABLE, "1".into()));
        Self { name: "SPIR-V".into(), role: Role::OursWithSpirv, ..self }
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .env("OCL_ICD_VENDORS", self.home.path().join("vendors"))
            .env("COPRTHR_NO_FALLBACK", "1")
            .env_remove("OCL_ICD_FILENAMES");
        set_cache(&mut command, self.home.path());
        command.envs(self.variables.iter().cloned());
        if self.role == Role::OursOnOneThread {
            command.env("COPRTHR_MAX_NUM_ENGINES", "1");
        }
        command
    }

    fn new(icd: &Path, role: Role) -> Result<Self> {
        let name = name_of(icd);
        let home = tempfile::tempdir()?;
        fs::create_dir(home.path().join("vendors"))?;
        fs::copy(icd, home.path().join("vendors/only.icd"))
            .with_context(|| format!("cannot read {}", icd.display()))?;
        let cxx_library = icd
            .ancestors()
            .nth(4)
            .map(|prefix| prefix.join("lib/libstdc++.so.6"))
            .filter(|file| file.exists());
        let mut driver = Self {
            name,
            description: String::new(),
            role,
            cxx_library,
            home,
            variables: Vec::new(),
        };
        let described =
            output_of(driver.command(&std::env::current_exe()?).args(["--probe", "first_context"]));
        driver.description = described
            .with_context(|| format!("{} offers no CPU device", icd.display()))?
            .trim()
            .into();
        Ok(driver)
    }
}

/// The CPU drivers of each prefix, and those of the system that have other names.
pub fn peers(prefixes: &[PathBuf]) -> Result<Vec<Driver>> {
    let mut peers = Vec::new();
    for prefix in prefixes {
        let files = icd_files(prefix);
        ensure!(
            !files.is_empty(),
            "{} has no .icd file; install a driver there",
            prefix.join(VENDORS).display()
        );
        for icd in files {
            peers.push(Driver::new(&icd, Role::Peer)?);
        }
    }
    let named: Vec<String> = peers.iter().map(|peer| peer.name.clone()).collect();
    for icd in icd_files(Path::new("/")).iter().filter(|icd| !named.contains(&name_of(icd))) {
        match Driver::new(icd, Role::Peer) {
            Ok(peer) => peers.push(peer),
            Err(error) => eprintln!("skipped: {error}"),
        }
    }
    Ok(peers)
}

pub fn set_cache(command: &mut Command, folder: &Path) {
    command
        .env("XDG_CACHE_HOME", folder)
        .env_remove("POCL_CACHE_DIR")
        .env_remove("COPRTHR_CACHE_DIR");
}

fn icd_files(prefix: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(prefix.join(VENDORS))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let is_a_peers = |file: &PathBuf| {
        file.extension().is_some_and(|extension| extension == "icd")
            && !file.ends_with("coprthr.icd")
    };
    let mut files: Vec<_> = files.filter(is_a_peers).collect();
    files.sort();
    files
}

fn name_of(icd: &Path) -> String {
    let stem = icd.file_stem().unwrap_or_default().to_string_lossy();
    stem.split(['-', '_']).next().unwrap_or_default().into()
}
