//! The two loaders. Each is asked for its platforms, and any working driver that it leaves out is
//! explained: loaders differ in where they look and in what they accept.

use super::drivers::{State, Tried};
use super::title;
use crate::advice::GET_A_LOADER;
use crate::child::Runner;
use crate::library;
use crate::probe::{Job, Listing, Platform};
use crate::report::{Problem, Report, problem};
use coprthr_opencl_config::sources::{self, Origin, STANDARD_FOLDER, VENDORS_KEY};
use coprthr_opencl_config::variable;
use std::path::Path;

const SYSTEM: &str = "the system's loader";
const SYSTEM_LIBRARY: &str = if cfg!(windows) {
    "OpenCL.dll"
} else if cfg!(target_os = "android") {
    "libOpenCL.so"
} else {
    "libOpenCL.so.1"
};

/// The loader of programs that link `-lOpenCL`, or the one that was `chosen` in its place.
pub fn system(
    chosen: Option<&Path>,
    has_libocl: bool,
    drivers: &[Tried],
    runner: Runner,
    report: &mut Report,
) {
    let library = chosen.unwrap_or(Path::new(SYSTEM_LIBRARY));
    let own: Vec<_> = drivers.iter().filter(|tried| tried.is_for_system).collect();
    match ask(library, &own, runner) {
        Ok((file, listing)) => {
            report.ok(SYSTEM, summary(&file, &listing));
            left_out(drivers, &listing, report);
        }
        Err(Some(problem)) => report.fault(SYSTEM, problem),
        Err(None) if chosen.is_some() => {
            let cause = format!("{} is not found", library.display());
            report.fault(SYSTEM, problem("no-loader", cause, "correct --loader"));
        }
        Err(None) => {
            let cause = format!(
                "{SYSTEM_LIBRARY} is not installed, so programs that link -lOpenCL cannot start"
            );
            if has_libocl {
                let fix = format!("{GET_A_LOADER}. STDCL and -locl do not need it");
                report.warning(SYSTEM, problem("no-loader", cause, fix));
            } else {
                report.fault(SYSTEM, problem("no-loader", cause, GET_A_LOADER));
            }
        }
    }
}

pub fn libocl(library: Option<&Path>, drivers: &[Tried], runner: Runner, report: &mut Report) {
    let Some(library) = library else {
        return report.ok("libocl", "this installation has none, so no ocl.conf is read");
    };
    let own: Vec<_> = drivers.iter().filter(|tried| tried.is_for_libocl).collect();
    match ask(library, &own, runner) {
        Ok((file, listing)) if listing.platforms.is_empty() => {
            let cause = format!("{}, so STDCL has no device", summary(&file, &listing));
            let fix = "mend what is reported for the drivers and servers";
            report.fault("libocl", problem("no-platform", cause, fix));
        }
        Ok((file, listing)) => report.ok("libocl", summary(&file, &listing)),
        Err(problem) => report.fault("libocl", problem.unwrap_or_else(|| unloadable("it is gone"))),
    }
}

/// The loader's file and what it offers. The error is `None` if it is not installed.
fn ask(
    library: &Path,
    drivers: &[&Tried],
    runner: Runner,
) -> Result<(String, Listing), Option<Problem>> {
    let file = run::<String>(&Job::OpenLoader(library.into()), runner)?
        .map_err(|error| library::explain(library, &error))?;
    if let Some(deadly) = drivers.iter().find(|tried| matches!(tried.state, State::Deadly(_))) {
        let title = title(&deadly.driver);
        let cause = format!("it loads {title}, so every program that uses it crashes or hangs");
        return Err(Some(problem("deadly-driver", cause, "mend or remove that driver")));
    }
    let listing = run(&Job::ListLoader(library.into()), runner)?;
    Ok((file, listing.map_err(|error| unloadable(&error))?))
}

fn run<T: serde::de::DeserializeOwned>(
    job: &Job,
    runner: Runner,
) -> Result<Result<T, String>, Problem> {
    let fix = "no driver fails alone, so two may clash, as different copies of LLVM do; \
        offer one at a time with OCL_ICD_VENDORS, and unset OPENCL_LAYERS";
    runner.run(job).map(|answered| answered.answer).map_err(|death| death.explain(fix))
}

fn unloadable(error: &str) -> Problem {
    problem("unloadable", format!("it does not load: {error}"), "install it again")
}

fn summary(file: &str, Listing { maker, platforms }: &Listing) -> String {
    let maker = if maker.trim().is_empty() { String::new() } else { format!(" ({maker})") };
    let offer = if platforms.is_empty() { "no platform".into() } else { platforms.join(", ") };
    format!("{file}{maker} offers {offer}")
}

/// Explains each working platform that the system's loader does not offer.
fn left_out(drivers: &[Tried], listing: &Listing, report: &mut Report) {
    let mut named: Vec<&String> = listing.platforms.iter().collect();
    // A driver that is registered, and still left out, has the more telling reason.
    let (registered, others): (Vec<_>, Vec<_>) = drivers.iter().partition(|it| it.is_for_system);
    for tried in registered.into_iter().chain(others) {
        let State::Loaded { library, platforms } = &tried.state else { continue };
        for platform in platforms.iter().filter(|platform| !platform.devices.is_empty()) {
            if named.contains(&&platform.name) {
                continue;
            }
            named.push(&platform.name);
            let subject = format!("{} is not offered by {SYSTEM}", platform.name);
            match refusal(tried, platform) {
                Some(problem) => report.fault(subject, problem),
                None => report.warning(subject, oversight(&tried.driver.origin, library)),
            }
        }
    }
}

/// Why the system's loader turns down a driver that it was told of. `None` if it was not told.
fn refusal(tried: &Tried, platform: &Platform) -> Option<Problem> {
    let origin = &tried.driver.origin;
    if !tried.is_for_system || *origin == Origin::FileNames {
        return None;
    }
    // Windows's loader reads the registry alone.
    if cfg!(windows) && !matches!(origin, Origin::Registry | Origin::Device(_)) {
        return None;
    }
    if let Origin::IcdFile(file) = origin
        && let (Ok(text), Ok(name)) = (std::fs::read_to_string(file), sources::library_in(file))
        && Path::new(text.strip_suffix('\n').unwrap_or(&text)) != name
    {
        let cause = format!(
            "{} holds {text:?}, and the loader takes all of that for the name",
            file.display()
        );
        let fix = "save it as one line with a Unix line end, and no spaces or byte order mark";
        return Some(problem("icd-text", cause, fix));
    }
    if !platform.is_icd {
        let cause = "the platform does not report the extension cl_khr_icd";
        let fix = if cfg!(windows) {
            "update the driver"
        } else {
            "update the driver, or for ocl-icd set OCL_ICD_ASSUME_ICD_EXTENSION=1"
        };
        return Some(problem("no-icd-extension", cause, fix));
    }
    if variable("OCL_ICD_VENDORS").is_some_and(|value| !Path::new(&value).is_dir()) {
        let cause = "OCL_ICD_VENDORS names a file, and some loaders take only a folder";
        let fix = "name a folder of ICD files, or put the driver in OCL_ICD_FILENAMES";
        return Some(problem("variable-ignored", cause, fix));
    }
    let cause = format!("the driver works, but the loader does not take {}", title(&tried.driver));
    if cfg!(windows) {
        let fix = "update the graphics driver, which brings OpenCL.dll; OCL_ICD_ENABLE_TRACE=1 shows its reasons";
        return Some(problem("not-offered", cause, fix));
    }
    let fix = format!(
        "if it looks elsewhere, as conda's does, set OCL_ICD_VENDORS to the ICD file's folder, \
        usually {STANDARD_FOLDER}; OCL_ICD_DEBUG=7 or OCL_ICD_ENABLE_TRACE=1 shows its reasons"
    );
    Some(problem("not-offered", cause, fix))
}

fn oversight(origin: &Origin, library: &Path) -> Problem {
    let library = library.display();
    let fix = if cfg!(windows) {
        format!(r"add a DWORD of 0 named {library} to HKLM\{VENDORS_KEY}")
    } else {
        format!(
            "write the line {library} to a new .icd file in {STANDARD_FOLDER}, \
            or set OCL_ICD_VENDORS to that library"
        )
    };
    match origin {
        Origin::FileNames => problem("variable-ignored", "it ignores OCL_ICD_FILENAMES", fix),
        _ => {
            problem("not-registered", "its driver is not registered, so only libocl finds it", fix)
        }
    }
}
