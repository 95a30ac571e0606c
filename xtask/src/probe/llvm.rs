//! clang and libLLVM, of the one major version that the kernel compiler is tested with.

use super::{Finding, Machine, place_of, program_version};
use crate::files;
use std::path::{Path, PathBuf};

pub const MAJOR: &str = "19";

pub fn clang(machine: &Machine) -> Finding {
    let roots = ["/usr/lib/llvm-19", "/usr/lib64/llvm19", "/usr/lib/llvm19", "/usr/local/llvm19"];
    let roots =
        roots.map(|root| machine.path(root)).into_iter().chain([machine.cache.join("llvm")]);
    let on_path = ["clang-19", "clang19", "clang"].map(PathBuf::from);
    let installed = roots.map(|root| root.join("bin/clang"));
    first_of_our_version(machine, on_path.into_iter().chain(installed))
}

pub fn clang_in(machine: &Machine, root: &Path) -> Finding {
    first_of_our_version(machine, ["bin/clang-19", "bin/clang"].map(|file| root.join(file)))
}

pub fn first_of_our_version(
    machine: &Machine,
    programs: impl IntoIterator<Item = PathBuf>,
) -> Finding {
    let mut finding = Finding::named("clang");
    for program in programs {
        let program = program.to_string_lossy();
        let Some(path) = machine.program(&program) else {
            finding.looked.push(place_of(&program));
            continue;
        };
        let version = program_version(&path).unwrap_or_else(|| "unknown".into());
        finding.looked.push(format!("{} (version {version})", path.display()));
        if version.split('.').next() == Some(MAJOR) {
            return Finding { path: Some(path), version: Some(version), ..finding };
        }
    }
    finding
}

/// The shared library that belongs to `clang`.
pub fn library(clang: &Finding) -> Finding {
    let real = clang.path.as_ref().and_then(|clang| clang.canonicalize().ok());
    let Some(root) = real.as_deref().and_then(|clang| clang.ancestors().nth(2)) else {
        return Finding::named("libLLVM");
    };
    // Debian keeps it in the system's folder, and so does a fetched copy of Debian's packages.
    let multiarch = format!("{}-linux-*", std::env::consts::ARCH.replace("x86", "*86"));
    let system = [root.parent().unwrap_or(root).to_owned(), root.join("usr/lib")];
    let system = system.iter().flat_map(|folder| files::matching(folder, &multiarch));
    let folders = system.chain(["lib", "lib64", "bin"].map(|folder| root.join(folder)));
    let names = ["libLLVM.so.19.1", "libLLVM-19.so", "libLLVM.so.19", "LLVM-C.dll"];
    let mut finding = Finding::named("libLLVM");
    for folder in folders {
        finding.looked.push(folder.display().to_string());
        if let Some(path) = names.iter().map(|name| folder.join(name)).find(|path| path.is_file()) {
            return Finding { path: Some(path), version: clang.version.clone(), ..finding };
        }
    }
    finding
}
