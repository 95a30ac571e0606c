//! Each driver that a loader would load, tried alone.

use super::title;
use crate::advice::FIND_THE_DEVICE;
use crate::child::Runner;
use crate::library;
use crate::probe::{Job, Platform, Refusal};
use crate::report::{Problem, Report, counted, problem};
use coprthr_opencl_config::sources::{self, Driver, Origin, VENDORS_KEY};
use coprthr_opencl_config::{Config, variable};
use std::path::{Path, PathBuf};

pub struct Tried {
    pub driver: Driver,
    pub state: State,
    pub is_for_libocl: bool,
    /// Whether a loader that knows no `ocl.conf` should load it.
    pub is_for_system: bool,
}

pub enum State {
    Loaded {
        library: PathBuf,
        platforms: Vec<Platform>,
    },
    /// Loaders skip it.
    Unusable(Problem),
    /// It takes down or stalls whatever loads it.
    Deadly(Problem),
}

impl Tried {
    pub fn platforms(&self) -> &[Platform] {
        match &self.state {
            State::Loaded { platforms, .. } => platforms,
            _ => &[],
        }
    }
}

pub fn check(
    config: &Config,
    ocl_conf: Option<&Path>,
    runner: Runner,
    report: &mut Report,
) -> Vec<Tried> {
    let local = Config { servers: Vec::new(), ..config.clone() };
    let (for_libocl, for_system) = (sources::drivers(&local), sources::drivers(&Config::stock()));
    let mut all: Vec<Tried> = Vec::new();
    for driver in for_libocl.iter().chain(&for_system) {
        if all.iter().any(|tried| tried.driver == *driver) {
            continue;
        }
        let state = try_driver(driver, runner);
        tell(driver, &state, report);
        all.push(Tried {
            driver: driver.clone(),
            state,
            is_for_libocl: for_libocl.contains(driver),
            is_for_system: for_system.contains(driver) && driver.origin != Origin::Sdk,
        });
    }
    hidden(&for_libocl, ocl_conf, report);
    all
}

fn try_driver(driver: &Driver, runner: Runner) -> State {
    let mut problems = Vec::new();
    for name in &driver.names {
        let answer = match runner.run(&Job::ListDriver(name.into())) {
            Ok(answered) => answered.answer,
            Err(death) => {
                // The system's loader crashes on a library that is cut short.
                let damage = library::locate(name).and_then(|file| library::inspect(&file));
                let fix = format!("update the driver, or {}", removal(&driver.origin));
                return State::Deadly(damage.unwrap_or_else(|| death.explain(&fix)));
            }
        };
        match answer {
            Ok(platforms) => return State::Loaded { library: name.clone(), platforms },
            Err(Refusal::Unloadable(error)) => problems.extend(library::explain(name, &error)),
            Err(Refusal::NotAnIcd) => problems.push(problem(
                "not-a-driver",
                format!(
                    "{} is not an OpenCL driver: it has no clIcdGetPlatformIDsKHR",
                    name.display()
                ),
                format!("name the vendor's driver there, or {}", removal(&driver.origin)),
            )),
        }
    }
    State::Unusable(problems.into_iter().next().unwrap_or_else(|| absence(driver)))
}

fn absence(driver: &Driver) -> Problem {
    let removal = removal(&driver.origin);
    if let Origin::IcdFile(file) = &driver.origin
        && let Err(error) = sources::library_in(file)
    {
        let fix = format!("make it a readable file of one line, the driver's path, or {removal}");
        return problem("icd-unreadable", format!("it names no driver: {error}"), fix);
    }
    let name = driver.names.last().cloned().unwrap_or_default();
    let (shown, is_bare) = (name.display(), name.components().count() == 1);
    let (cause, fix) = if is_bare {
        (format!("{shown} is not on the library search path"), "give its full path")
    } else {
        (format!("{shown} does not exist"), "correct the path")
    };
    let code = if driver.is_registered() { "stale-icd" } else { "no-driver" };
    problem(code, cause, format!("install the driver again, {fix}, or {removal}"))
}

/// How to stop loaders from asking for a driver.
fn removal(origin: &Origin) -> String {
    match origin {
        Origin::FileNames => "take it out of OCL_ICD_FILENAMES".into(),
        Origin::Vendors => "unset OCL_ICD_VENDORS".into(),
        Origin::Platforms | Origin::Servers => "take it out of ocl.conf".into(),
        Origin::IcdFile(file) if file.symlink_metadata().is_err() => "unset OCL_ICD_VENDORS".into(),
        Origin::IcdFile(file) => format!("delete {}", file.display()),
        Origin::Registry => format!(r"delete its value in HKLM\{VENDORS_KEY}"),
        Origin::Device(key) => format!(r"delete OpenCLDriverName in HKLM\{key}"),
        Origin::Sdk => "list only the other drivers in ocl.conf".into(),
    }
}

fn tell(driver: &Driver, state: &State, report: &mut Report) {
    let subject = title(driver);
    match state {
        _ if driver.origin == Origin::Sdk && driver.names.is_empty() => {
            report.ok(subject, "this installation has none");
        }
        State::Unusable(problem) | State::Deadly(problem) => report.fault(subject, problem.clone()),
        State::Loaded { library, platforms }
            if platforms.iter().all(|it| it.devices.is_empty()) =>
        {
            let cause = format!("{} loads, and finds no device", library.display());
            report.warning(subject, problem("no-device", cause, FIND_THE_DEVICE));
        }
        State::Loaded { library, platforms } => {
            let describe =
                |it: &Platform| format!("{} ({})", it.name, counted(it.devices.len(), "device"));
            let offer: Vec<_> = platforms.iter().map(describe).collect();
            report.ok(subject, format!("{} offers {}", library.display(), offer.join(", ")));
        }
    }
}

/// The drivers that are installed, and that a variable or `ocl.conf` keeps from being offered.
fn hidden(offered: &[Driver], ocl_conf: Option<&Path>, report: &mut Report) {
    let file = |name: &PathBuf| library::identity(name);
    let mut seen: Vec<_> = offered.iter().flat_map(|driver| &driver.names).map(file).collect();
    for driver in sources::defaults() {
        let Some(name) = driver.names.first().map(file).filter(|name| !seen.contains(name)) else {
            continue;
        };
        seen.push(name);
        let (cause, fix) = match ocl_conf.filter(|_| variable("OCL_ICD_VENDORS").is_none()) {
            Some(file) => (
                format!("{} does not list it, so libocl does not offer it", file.display()),
                "add the line defaults = \"yes\"; to that file",
            ),
            None => ("OCL_ICD_VENDORS takes its place".into(), "unset OCL_ICD_VENDORS"),
        };
        report.warning(title(&driver), problem("hidden", cause, fix));
    }
}
