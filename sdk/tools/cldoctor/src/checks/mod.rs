//! The checks, in the order in which one's findings explain the next one's.

mod compiler;
mod devices;
mod drivers;
mod loaders;
mod servers;
mod settings;

use crate::child::Runner;
use crate::options::Options;
use crate::report::{Area, Report};
use coprthr_opencl_config::Config;
use coprthr_opencl_config::sources::{self, Origin};
use std::time::Duration;

pub fn all(options: &Options, report: &mut Report) {
    let runner = Runner { time_limit: Duration::from_secs(options.timeout) };
    let libocl = sources::own_library("ocl").into_iter().next();

    settings::variables(report.enter(Area::Settings));
    // Only libocl reads ocl.conf.
    let (config, file) =
        if libocl.is_some() { settings::ocl_conf(report) } else { (Config::stock(), None) };
    settings::icd_folders(&config, report);

    let mut drivers = drivers::check(&config, file.as_deref(), runner, report.enter(Area::Drivers));
    let chosen = options.loader.as_deref();
    loaders::system(chosen, libocl.is_some(), &drivers, runner, report.enter(Area::Loaders));
    loaders::libocl(libocl.as_deref(), &drivers, runner, report);

    let can_compile = compiler::check(runner, report.enter(Area::Compiler));
    drivers.extend(servers::check(&config.servers, runner, report.enter(Area::Servers)));
    devices::check(&drivers, can_compile, runner, report.enter(Area::Devices));
}

/// The driver's name in the report: whatever asks for it.
fn title(driver: &sources::Driver) -> String {
    let name = driver.names.last().map(|name| name.display().to_string()).unwrap_or_default();
    match &driver.origin {
        Origin::FileNames => format!("{name} in OCL_ICD_FILENAMES"),
        Origin::Vendors => format!("{name} in OCL_ICD_VENDORS"),
        Origin::Platforms => format!("{name} in ocl.conf"),
        Origin::Registry | Origin::Device(_) => format!("{name} in the registry"),
        Origin::IcdFile(file) => file.display().to_string(),
        Origin::Sdk => "the SDK's driver".into(),
        Origin::Servers => "libclrpc".into(),
    }
}
