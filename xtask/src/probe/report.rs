//! `cargo xtask probe`: all that was found, and where each search looked.

use super::compilers::{self, Language};
use super::{Finding, Machine, devices, llvm, opencl};
use crate::target::Target;
use console::style;

/// Every probe, including those that this plan has no use for. `chosen` takes precedence.
pub fn all(machine: &Machine, host: Option<Target>, chosen: Vec<Finding>) -> Vec<Finding> {
    let clang = llvm::clang(machine);
    let mut general = vec![
        compilers::native(machine, Language::C),
        compilers::native(machine, Language::Cxx),
        compilers::native(machine, Language::Fortran),
        llvm::library(&clang),
        clang,
        opencl::headers_in(opencl::system_include_dirs(machine)),
        opencl::loader_in(opencl::system_lib_dirs(machine, host.map_or("", Target::multiarch))),
    ];
    general.extend(opencl::icds(machine));
    general.extend(opencl::VENDORS.iter().flat_map(|vendor| vendor.probe(machine).sdks));
    let esdk = devices::esdk(machine, None);
    general.extend([
        devices::epiphany_compiler(machine, esdk.path.as_deref()),
        esdk,
        devices::mpss(machine),
        devices::android_ndk(machine, None),
        compilers::zig(machine),
    ]);
    general.retain(|finding| chosen.iter().all(|other| other.name != finding.name));
    [chosen, general].concat()
}

pub fn line(finding: &Finding) -> String {
    let found = match (&finding.path, &finding.version) {
        (Some(path), Some(version)) => format!("{} ({version})", path.display()),
        (Some(path), None) => path.display().to_string(),
        (None, _) => style("not found").yellow().to_string(),
    };
    format!("  {:<18}{found}", format!("{} ", finding.name))
}

pub fn with_places(finding: &Finding) -> String {
    let places = format!("{:20}looked at: {}", "", finding.looked.join(", "));
    format!("{}\n{}", line(finding), style(places).dim())
}
