//! `fetch`: gets missing prerequisites, through the system's package manager or into the user's
//! cache. Nothing is installed without a yes.

pub mod bundle;
mod conda;
pub mod download;
pub mod epiphany;
mod rootless;
mod system;

use crate::prerequisite::{Missing, Prerequisite, Rootless};
use crate::probe::{self, Machine};
use crate::problem::{Problem, Problems};
use crate::profile::Download;
use crate::ui;
use anyhow::{Result, bail};
use system::Manager;

#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Consent {
    /// Install what is missing without asking
    #[arg(short, long)]
    pub yes: bool,
    /// Use no root: put what is missing into your own cache
    #[arg(long)]
    pub user: bool,
}

/// Each missing prerequisite, with the command that brings it on this system.
pub fn problems(machine: &Machine, missing: &[Missing], fetch_command: &str) -> Problems {
    let manager = Manager::find(machine);
    let problem = |missing: &Missing| {
        let prerequisite = &missing.prerequisite;
        let by_system = manager.and_then(|manager| manager.typed_command(prerequisite));
        let fix = match (by_system, prerequisite.rootless) {
            (Some(command), Rootless::No) => format!("run `{command}`"),
            (Some(command), _) => {
                format!("run `{command}`, or without root `{fetch_command} --user`")
            }
            (None, Rootless::No) => format!("install it (Debian calls it {})", prerequisite.apt),
            (None, _) => format!("run `{fetch_command}`"),
        };
        Problem::new(probe::not_found(&missing.finding, Some(missing.purpose))).fix(fix)
    };
    Problems(missing.iter().map(problem).collect())
}

pub fn get(
    machine: &Machine,
    missing: &[Missing],
    downloads: &[Download],
    consent: Consent,
) -> Result<()> {
    let manager = Manager::find(machine).filter(|_| !consent.user && system::can_be_root(machine));
    let (mut packages, mut private, mut beyond_reach) = (Vec::new(), Vec::new(), Vec::new());
    for one in &with_inputs(machine, missing) {
        let prerequisite = one.prerequisite;
        let download = downloads.iter().find(|download| download.provides == prerequisite.id);
        let names = manager.map(|manager| manager.packages(&prerequisite)).unwrap_or_default();
        if download.is_none() && !names.is_empty() {
            packages.extend(names);
        } else if download.is_some() || rootless::is_possible(machine, &prerequisite) {
            private.push((prerequisite, download));
        } else {
            beyond_reach.push(unfetchable(machine, one));
        }
    }
    Problems(beyond_reach).into_result()?;
    packages.sort_unstable();
    packages.dedup();
    private.dedup();

    let manager = manager.filter(|_| !packages.is_empty());
    let mut steps: Vec<String> =
        manager.iter().map(|manager| format!("run `{}`", manager.typed(&packages))).collect();
    steps.extend(private.iter().map(|(prerequisite, _)| describe(machine, prerequisite)));
    if steps.is_empty() {
        return Ok(());
    }
    let list: String = steps.iter().map(|step| format!("\n    {step}")).collect();
    ui::note(format!("some prerequisites are missing. To get them, xtask will:{list}"));
    if !consent.yes && !ui::confirm("Go ahead?")? {
        let problem = Problem::new("nothing was installed without a yes");
        bail!(problem.fix("add --yes, or install them yourself"));
    }
    if let Some(manager) = manager {
        manager.install(&packages)?;
    }
    private
        .into_iter()
        .try_for_each(|(prerequisite, download)| rootless::get(machine, &prerequisite, download))
}

/// Puts what a prerequisite is built from before it.
fn with_inputs(machine: &Machine, missing: &[Missing]) -> Vec<Missing> {
    let is_built = |one: &Missing| one.prerequisite.rootless == Rootless::BuildEpiphany;
    let inputs = missing.iter().any(is_built).then(|| epiphany::missing_inputs(machine));
    [&inputs.unwrap_or_default(), missing].concat()
}

fn describe(machine: &Machine, prerequisite: &Prerequisite) -> String {
    let cache = machine.cache.display();
    match prerequisite.rootless {
        Rootless::BuildStd(target) => {
            format!("build Rust's library for {} in {cache}", target.rust_triple())
        }
        Rootless::BuildEpiphany => format!(
            "build the Epiphany toolchain in {cache}, which takes about {} CPU minutes",
            epiphany::cpu_minutes()
        ),
        _ => format!("download {} into {cache}", prerequisite.id),
    }
}

fn unfetchable(machine: &Machine, missing: &Missing) -> Problem {
    let prerequisite = &missing.prerequisite;
    let by_system = Manager::find(machine).and_then(|manager| manager.typed_command(prerequisite));
    let with_conda = format!("{}, and fetch again", conda::HOW_TO_GET);
    let fix = match (prerequisite.rootless, by_system) {
        (Rootless::BuildStd(target), _) => {
            format!("run `rustup target add {}`, or {with_conda}", target.rust_triple())
        }
        (Rootless::Conda(package), _) => format!("put {package} on PATH, or {with_conda}"),
        (Rootless::Either { .. }, Some(command)) => format!("run `{command}`, or {with_conda}"),
        (Rootless::Either { .. }, None) => with_conda,
        (_, Some(command)) => format!("it needs root: run `{command}`"),
        (_, None) => format!("install it (Debian calls it {})", prerequisite.apt),
    };
    Problem::new(probe::not_found(&missing.finding, Some(missing.purpose))).fix(fix)
}
