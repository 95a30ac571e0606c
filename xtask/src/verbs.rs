//! Joins each verb of the command line to the steps behind it.

use crate::build::{Build, Purpose};
use crate::cli::{CargoFlags, Cli, Verb};
use crate::configure::{self, Request, summary, wizard};
use crate::dist::{self, Order, version::Version};
use crate::fetch::Consent;
use crate::install::{Destination, Foreign};
use crate::plan::Plan;
use crate::probe::{self, rust::Rust};
use crate::problem::Problem;
use crate::{codegen, files, process, profile, quickstart, sdk, stage, test, ui, workspace};
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};

pub fn run(cli: Cli) -> Result<()> {
    let build_dir =
        &absolute(cli.build_dir)?.unwrap_or_else(|| workspace::target_dir().join("xtask"));
    match cli.verb {
        Verb::Quickstart { consent, words } => {
            quickstart::run(&sdk::request(build_dir, &words), consent)
        }
        Verb::Configure { choice, interactive, json } => {
            let request = if interactive { ask(choice.request())? } else { choice.request() };
            configure(&request, build_dir, json)
        }
        Verb::Profiles => {
            for name in profile::names() {
                let description = profile::load(&name, workspace::root()).description;
                ui::print(format!("{name:<15}{description}"));
            }
            Ok(())
        }
        Verb::Probe { choice, json } => probe(&choice.request(), json),
        Verb::Fetch { choice, consent } => {
            let request = choice.request();
            request.fetch(Vec::new(), consent)?;
            let (plan, _) = request.plan()?;
            crate::fetch::bundle::get(&request.machine, &plan, consent)?;
            ui::status("Ready", format!("profile {} has all that it needs", request.profile));
            Ok(())
        }
        Verb::Build(cargo) => {
            Build::new(&configure::saved_plan(build_dir)?, Purpose::Install, build_dir)
                .run(&cargo.words())?;
            ui::status("Built", "next: cargo xtask install");
            Ok(())
        }
        Verb::Install { destdir, no_build, force, cargo } => {
            let foreign = if force { Foreign::Replace } else { Foreign::Refuse };
            let cargo = (!no_build).then_some(cargo);
            install(build_dir, destination_root(destdir)?.as_deref(), cargo, foreign)
        }
        Verb::Uninstall { prefix, destdir } => {
            uninstall(build_dir, absolute(prefix)?, destination_root(destdir)?)
        }
        Verb::Test(arguments) => test::run(&arguments, build_dir),
        Verb::Bench(arguments) => crate::bench::run(&arguments, build_dir),
        Verb::Conformance(arguments) => crate::conformance::run(&arguments, build_dir),
        Verb::Dist { format, out, candidate, cargo } => {
            let plan = configure::saved_plan(build_dir)?;
            let own = Version::parse(workspace::VERSION)?;
            let as_candidate = |number| Version::parse(&format!("{}-rc.{number}", own.release()));
            let order = Order {
                formats: if format.is_empty() { &plan.formats } else { &format },
                version: &candidate.map_or(Ok(own.clone()), as_candidate)?,
                cargo_flags: &cargo.words(),
                out: &absolute(out)?.unwrap_or_else(|| workspace::target_dir().join("dist")),
            };
            dist::run(&plan, build_dir, &order).map(drop)
        }
        Verb::Source { out } => {
            let out = absolute(out)?.unwrap_or_else(|| workspace::target_dir().join("dist/source"));
            dist::source::run(&Version::parse(workspace::VERSION)?, &out)
        }
        Verb::Examples { run } => {
            let goal = if run { "check" } else { "all" };
            crate::examples::run(&configure::saved_plan(build_dir)?, build_dir, goal)
        }
        Verb::Release(arguments) => crate::release::run(&arguments),
        Verb::Doc => crate::doc::run(),
        Verb::Codegen => codegen::run(),
    }
}

fn absolute(path: Option<PathBuf>) -> Result<Option<PathBuf>> {
    Ok(path.map(std::path::absolute).transpose()?.map(files::normalise))
}

/// Makefiles often pass an empty `DESTDIR`, which means none.
fn destination_root(flag: Option<PathBuf>) -> Result<Option<PathBuf>> {
    let variable = std::env::var_os("DESTDIR").filter(|value| !value.is_empty());
    absolute(flag.or(variable.map(PathBuf::from)))
}

fn ask(request: Request) -> Result<Request> {
    let request = wizard::ask(request)?;
    request.fetch(Vec::new(), Consent::default())?;
    Ok(request)
}

fn configure(request: &Request, build_dir: &Path, as_json: bool) -> Result<()> {
    let (plan, report) = request.plan().inspect_err(|_| {
        if Plan::file(build_dir).exists() {
            ui::note("the last good plan is kept");
        }
    })?;
    plan.save(build_dir)?;
    ui::print(if as_json {
        serde_json::to_string_pretty(&plan)?
    } else {
        summary::text(&plan, &report) + "\n"
    });
    let next = if plan.is_cross { "dist" } else { "build" };
    let file = workspace::shown(&Plan::file(build_dir));
    ui::status("Saved", format!("{file}; next: cargo xtask {next}"));
    Ok(())
}

fn probe(request: &Request, as_json: bool) -> Result<()> {
    let (_, report) = request.settle()?;
    let findings = probe::report::all(&request.machine, Rust::probe()?.host, report.findings);
    if as_json {
        ui::print(serde_json::to_string_pretty(&findings)?);
    } else {
        findings.iter().map(probe::report::with_places).for_each(ui::print);
    }
    Ok(report.problems.into_result()?)
}

fn install(
    build_dir: &Path,
    destdir: Option<&Path>,
    cargo: Option<CargoFlags>,
    foreign: Foreign,
) -> Result<()> {
    let plan = configure::saved_plan(build_dir)?;
    if plan.is_cross && destdir.is_none() && !plan.is_on("enable-user-install") {
        let what = format!("this plan is for {}, not this machine", plan.target.rust_triple());
        let fix = "add --destdir DIR, or make packages with `cargo xtask dist`";
        bail!(Problem::new(what).fix(fix));
    }
    let build = Build::new(&plan, Purpose::Install, build_dir);
    match cargo {
        Some(flags) => build.run(&flags.words())?,
        None => build.check_done()?,
    }
    let tree = stage::tree(&build, &plan.layout)?;
    let destination = Destination::new(&plan.layout, destdir);
    destination.install(&tree, foreign)?;
    let prefix = destination.real(&plan.layout.prefix);
    ui::status("Installed", format!("{} files; the prefix is {}", tree.len(), prefix.display()));
    if destdir.is_none() && !plan.is_cross && !plan.layout.is_system {
        let script = plan.layout.data.join("coprthr/env.sh");
        ui::note(format!("to put it on a shell's search paths: . {}", process::quote(script)));
    }
    Ok(())
}

fn uninstall(build_dir: &Path, prefix: Option<PathBuf>, destdir: Option<PathBuf>) -> Result<()> {
    let no_plan =
        || Problem::new("there is no plan to take the prefix from").fix("add --prefix DIR");
    let prefix = match prefix {
        Some(prefix) => prefix,
        None => Plan::load(build_dir)?.ok_or_else(no_plan)?.layout.prefix,
    };
    let destination = Destination { prefix, destdir };
    let count = destination.uninstall()?;
    let prefix = destination.real(&destination.prefix);
    ui::status("Removed", format!("{count} files; the prefix was {}", prefix.display()));
    Ok(())
}
