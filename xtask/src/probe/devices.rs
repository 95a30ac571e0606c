//! The SDKs of co-processors and phones.

use super::{Finding, Machine, program_version, version_in_file, version_in_name};
use crate::files;
use crate::prerequisite::EPIPHANY_TOOLCHAIN;
use std::path::{Path, PathBuf};

/// The clang inside an NDK, as a pattern below its root.
pub const NDK_CLANG: &str = "toolchains/llvm/prebuilt/*/bin/clang";

pub fn esdk(machine: &Machine, given: Option<PathBuf>) -> Finding {
    let usual = ["/opt/adapteva/esdk", "/usr/local/adapteva"];
    let roots = roots(machine, given, &["EPIPHANY_HOME"], &usual);
    Finding::folder_with("Epiphany SDK", "tools/host*/lib/libe-*", roots)
        .with_version(version_in_name)
}

/// In the order in which the driver looks.
pub fn epiphany_compiler(machine: &Machine, esdk: Option<&Path>) -> Finding {
    let in_esdk = esdk.map(|root| files::matching(root, "tools/e-gnu*/bin/e-gcc"));
    let installed = ["e-gcc", "epiphany-elf-gcc"].map(PathBuf::from);
    let fetched = machine.cache.join(EPIPHANY_TOOLCHAIN.id).join("bin/epiphany-elf-gcc");
    let named = machine.variable("COPRTHR_EPIPHANY_CC");
    let all =
        named.into_iter().chain(in_esdk.unwrap_or_default()).chain(installed).chain([fetched]);
    let programs: Vec<String> = all.map(|path| path.display().to_string()).collect();
    Finding::program("Epiphany compiler", machine, &programs).with_version(program_version)
}

pub fn mpss(machine: &Machine) -> Finding {
    let roots = roots(machine, None, &[], &["/opt/mpss/*"]);
    Finding::folder_with("Intel MPSS", "sysroots/*", roots).with_version(version_in_name)
}

pub fn android_ndk(machine: &Machine, given: Option<PathBuf>) -> Finding {
    let usual = ["/usr/lib/android-ndk", "/usr/lib/android-sdk/ndk/*", "/opt/android-ndk*"];
    let in_sdk = machine.variable("ANDROID_HOME").filter(|_| given.is_none());
    let mut roots = roots(machine, given, &["ANDROID_NDK_HOME", "ANDROID_NDK_ROOT"], &usual);
    roots.extend(in_sdk.iter().flat_map(|sdk| files::matching(sdk, "ndk/*").into_iter().rev()));
    Finding::folder_with("Android NDK", "toolchains", roots).with_version(|root: &Path| {
        version_in_file(&root.join("source.properties"), "Pkg.Revision")
    })
}

fn roots(
    machine: &Machine,
    given: Option<PathBuf>,
    variables: &[&str],
    usual: &[&str],
) -> Vec<PathBuf> {
    if let Some(root) = given {
        return vec![root];
    }
    let named = variables.iter().filter_map(|name| machine.variable(name));
    named.chain(usual.iter().flat_map(|pattern| machine.paths(pattern))).collect()
}
