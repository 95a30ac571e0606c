//! clang and libLLVM, of a version that the kernel compiler works with. The oldest is preferred,
//! since an SDK that is built with it can use all the others too.

use super::{Finding, Machine, place_of, program_version};
use crate::files;
use crate::plan::Plan;
use crate::problem::Problem;
use crate::target::Target;
use coprthr_support::llvm::{self, Clang, VERSIONS};
use std::path::{Path, PathBuf};

pub fn clang(machine: &Machine) -> Finding {
    let mut programs = Vec::new();
    for version in VERSIONS {
        programs.extend(llvm::program_names(version).map(PathBuf::from));
        let roots = llvm::usual_roots(version).into_iter();
        programs.extend(roots.map(|root| machine.path(&root.to_string_lossy()).join("bin/clang")));
    }
    programs.push("clang".into());
    let fetched = ["clang".into(), format!("clang-{}", VERSIONS.start())];
    programs.extend(fetched.map(|name| machine.cache.join("llvm/bin").join(name)));
    first_of_our_versions(machine, programs)
}

pub fn clang_in(machine: &Machine, root: &Path) -> Finding {
    let names = VERSIONS.flat_map(llvm::program_names).chain(["clang".into()]);
    first_of_our_versions(machine, names.map(|name| root.join("bin").join(name)))
}

pub fn first_of_our_versions(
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
        if major(&version).is_some_and(|major| VERSIONS.contains(&major)) {
            return Finding { path: Some(path), version: Some(version), ..finding };
        }
    }
    finding
}

pub fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

/// The shared library that belongs to `clang`, also behind a wrapper script or ccache's link.
pub fn library(clang: &Finding) -> Finding {
    let mut finding = Finding::named("libLLVM");
    let (Some(program), Some(version)) = (&clang.path, clang.version.as_deref().and_then(major))
    else {
        return finding;
    };
    let (asked, real) = (Clang::at(program.clone()).asked(), program.canonicalize().ok());
    let roots =
        asked.root().into_iter().chain(real.as_deref().and_then(|it| it.ancestors().nth(2)));
    for root in roots {
        finding.looked.push(root.display().to_string());
        if let Some(path) = llvm::libraries_in(root, version).into_iter().find(|it| it.is_file()) {
            return Finding { path: Some(path), version: clang.version.clone(), ..finding };
        }
    }
    finding
}

/// A compiler for a package to carry. It is for the target, so it is looked at and never run.
pub struct Bundle {
    pub version: u32,
}

impl Bundle {
    pub fn read(folder: &Path, target: Target) -> Result<Self, Problem> {
        let clang = format!("bin/{}", target.executable("clang"));
        let library = if target.is_windows() { "bin/LLVM-C.dll" } else { "lib/libLLVM*.so*" };
        let header = format!("lib/clang/*/include/{}", llvm::BASE_HEADER);
        let find = |pattern: &str| {
            files::matching(folder, pattern).pop().ok_or_else(|| {
                Problem::new(format!("{} has no {pattern}", folder.display()))
                    .fix(format!("name a folder that holds {clang}, {library} and {header}"))
            })
        };
        find(&clang)?;
        find(library)?;
        let header = find(&header)?;
        let name = header.iter().rev().nth(2).unwrap_or_default().to_string_lossy();
        let unnamed = || Problem::new(format!("{} is not below a version", header.display()));
        Ok(Self { version: major(&name).ok_or_else(unnamed)? })
    }
}

/// Where `fetch` keeps the compiler for the plan's packages. It has the version that the plan
/// builds with, since no LLVM reads the bitcode of a later one.
pub fn fetched_bundle(machine: &Machine, plan: &Plan) -> Option<PathBuf> {
    let version = plan.tools.llvm.as_ref()?.version;
    Some(machine.cache.join(format!("bundled-llvm-{version}-{}", plan.target.name())))
}
