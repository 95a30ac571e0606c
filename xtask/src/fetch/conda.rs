//! conda-forge, through the user's own tool. That knows their mirror and proxy, and checks each
//! download against the sum in the channel's index.

use crate::probe::Machine;
use crate::process::Run;
use crate::{files, ui};
use anyhow::{Context, Result};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Completes "... and fetch again".
pub const HOW_TO_GET: &str =
    "put micromamba (one file, which needs no root), mamba or conda on PATH";

/// What an environment records of one of its packages.
#[derive(Debug, Deserialize)]
pub struct Installed {
    pub name: String,
    pub version: String,
    pub build: String,
    #[serde(default)]
    pub license: String,
    pub sha256: String,
    pub files: Vec<PathBuf>,
    /// The package as it was published. The environment's copies have its path written into them.
    pub extracted_package_dir: PathBuf,
}

/// Their shell set-up makes each a function, and names the program in a variable.
pub fn tool(machine: &Machine) -> Option<PathBuf> {
    let on_path = ["micromamba", "mamba", "conda"].iter().find_map(|name| machine.program(name));
    on_path.or_else(|| ["MAMBA_EXE", "CONDA_EXE"].iter().find_map(|name| machine.variable(name)))
}

/// An environment records its own path, so it is made in place, and removed if that fails.
pub fn create(machine: &Machine, folder: &Path, arguments: &[&str]) -> Result<()> {
    ui::status("Installing", format!("{} from conda-forge", arguments[0]));
    files::fresh_dir(folder)?;
    std::fs::remove_dir(folder)?;
    let created = command(machine, "create", folder)?.args(arguments).read();
    if created.is_err() {
        let _ = std::fs::remove_dir_all(folder);
    }
    created.map(drop)
}

/// The packages for the platform `subdir`, with all that they need. None of them is `shunned`.
pub fn gather(
    machine: &Machine,
    subdir: &str,
    packages: &[String],
    shunned: &str,
) -> Result<Vec<Installed>> {
    files::create_dir(&machine.cache)?;
    let environment = tempfile::tempdir_in(&machine.cache)?;
    let records = environment.path().join("conda-meta");
    files::write(&records.join("history"), "")?;
    files::write(&records.join("pinned"), format!("{shunned} <0.0a0\n"))?;
    let mut install = command(machine, "install", environment.path())?;
    // The solver would ask this machine for the target's system.
    install.env("CONDA_SUBDIR", subdir).env("CONDA_OVERRIDE_GLIBC", "2.17");
    install.env("CONDA_OVERRIDE_WIN", "10").args(packages).read()?;
    let read = |record: &PathBuf| {
        serde_json::from_slice(&files::read(record)?)
            .with_context(|| format!("cannot understand {}", record.display()))
    };
    files::matching(&records, "*.json").iter().map(read).collect()
}

fn command(machine: &Machine, verb: &str, environment: &Path) -> Result<Command> {
    let tool = tool(machine).with_context(|| format!("to reach conda-forge, {HOW_TO_GET}"))?;
    let mut conda = Command::new(tool);
    conda.args([verb, "--yes", "--override-channels", "--channel", "conda-forge"]);
    // Its progress would bury the cause of a failure, and --quiet hides that too.
    conda.arg("--prefix").arg(environment).stdout(Stdio::null());
    Ok(conda)
}
