//! A kernel on each device, each in a process of its own.

use super::drivers::{State, Tried};
use crate::child::Runner;
use crate::probe::{Failure, Job, Trial};
use crate::report::{Problem, Report, problem};
use coprthr_opencl_calls::status::status_name;
use coprthr_opencl_config::sources::Origin;
use std::path::Path;

const OWN_PLATFORM: &str = "coprthr";
const UPDATE: &str = "update the device's driver, or report this to its maker";

/// `can_compile` is whether the SDK's own compiler works.
pub fn check(drivers: &[Tried], can_compile: bool, runner: Runner, report: &mut Report) {
    let mut files = Vec::new();
    for tried in drivers {
        let State::Loaded { library, platforms } = &tried.state else { continue };
        // One driver is often asked for twice, under different names.
        let file = crate::library::identity(library);
        if files.contains(&file) {
            continue;
        }
        files.push(file);
        let is_remote = tried.driver.origin == Origin::Servers;
        for (platform_index, platform) in platforms.iter().enumerate() {
            let lacks_compiler =
                platform.name.starts_with(OWN_PLATFORM) && !is_remote && !can_compile;
            let trial = if lacks_compiler { Trial::Memory } else { Trial::Kernel };
            for (index, name) in platform.devices.iter().enumerate() {
                let place = if is_remote { ", remote" } else { "" };
                let subject = format!("{name} ({}{place})", platform.name);
                match try_device(library, [platform_index, index], trial, runner) {
                    Ok(Trial::Kernel) => report.ok(subject, "a kernel ran, with the right result"),
                    Ok(Trial::Memory) => {
                        report.ok(subject, "its memory works; with no compiler, no kernel was run")
                    }
                    Err(problem) => report.fault(subject, problem),
                }
            }
        }
    }
    if drivers.iter().flat_map(Tried::platforms).all(|platform| platform.devices.is_empty()) {
        let fix = "mend what is reported above, or install a driver: the SDK's own serves any CPU";
        report.fault("this machine", problem("no-platform", "no driver offers a device", fix));
    }
}

/// Returns the trial that the device passed.
fn try_device(
    driver: &Path,
    [platform, device]: [usize; 2],
    trial: Trial,
    runner: Runner,
) -> Result<Trial, Problem> {
    let job = Job::TryDevice { driver: driver.into(), platform, device, trial };
    let Err(failure): Result<(), Failure> =
        runner.run(&job).map_err(|death| death.explain(UPDATE))?.answer
    else {
        return Ok(trial);
    };
    Err(match failure {
        Failure::NoCompiler => {
            return try_device(driver, [platform, device], Trial::Memory, runner);
        }
        Failure::Gone => problem(
            "call-failed",
            "its driver listed it once, and not a second time",
            "check whether another program holds it",
        ),
        Failure::Call { name, status } => {
            let status = status_name(status).map_or_else(|| status.to_string(), Into::into);
            let fix = format!("check that no other program holds it or its memory; else {UPDATE}");
            problem("call-failed", format!("{name} returned {status}"), fix)
        }
        Failure::Build { log } => problem(
            "build-failed",
            format!("it cannot build a simple kernel:\n{log}"),
            "install what the log asks for, such as a compiler, linker or headers",
        ),
        Failure::WrongResult { item, found, expected } => problem(
            "wrong-result",
            format!("element {item} came back as {found}, not {expected}"),
            UPDATE,
        ),
    })
}
