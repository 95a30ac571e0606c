//! Finds the clang that reads kernels, and the LLVM library that goes with it. `clcc1` runs the
//! one and loads the other, and the kernel cache keys on clang.

use crate::{config, layout, trust};
use std::env::{self, consts::EXE_EXTENSION};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The major versions that `clcc1` works with.
pub const VERSIONS: RangeInclusive<u32> = 19..=22;
/// Names the clang to run.
pub const CLANG_VARIABLE: &str = "COPRTHR_CLANG";
/// Declares OpenCL C's types. Every clang has it among its own headers.
pub const BASE_HEADER: &str = "opencl-c-base.h";
/// Where a package that carries its own clang and LLVM has their `bin` and `lib`, below the prefix.
pub const BUNDLE: &str = "lib/coprthr/llvm";
/// The status with which `clcc1` ends if it can load no LLVM.
pub const NO_LIBRARY_STATUS: i32 = 127;

pub const HOW_TO_GET: &str = if cfg!(windows) {
    "install LLVM with its own installer"
} else if cfg!(target_os = "freebsd") {
    "install a package such as llvm19"
} else {
    "install it (on Debian and Ubuntu, a package such as clang-19; on Fedora, clang)"
};

/// Those of [`VERSIONS`] that this build can use: no LLVM reads the bitcode of a later clang, and
/// the built-in functions are such bitcode.
pub fn usable_versions() -> RangeInclusive<u32> {
    if VERSIONS.contains(&config::BUILT_WITH_LLVM) {
        config::BUILT_WITH_LLVM..=*VERSIONS.end()
    } else {
        VERSIONS
    }
}

/// As `19, 20 or 21`.
pub fn in_words(versions: RangeInclusive<u32>) -> String {
    let earlier = Vec::from_iter((*versions.start()..*versions.end()).map(|it| it.to_string()));
    let last = versions.end();
    if earlier.is_empty() { last.to_string() } else { format!("{} or {last}", earlier.join(", ")) }
}

#[derive(Clone, Debug)]
pub struct Clang {
    pub program: PathBuf,
    /// `ROOT/lib/clang/VERSION`, if that is known.
    resources: Option<PathBuf>,
}

impl Clang {
    /// Starts no process, so the version of a clang behind a wrapper is not known yet. The error
    /// says what was found, and the fix.
    pub fn find() -> Result<Self, String> {
        let chosen = trust::variable(CLANG_VARIABLE).map(PathBuf::from);
        let names = chosen.clone().map_or_else(candidates, |chosen| vec![chosen]);
        let mut unusable = None;
        for clang in names.iter().filter_map(|name| find_program(name)).map(Self::at) {
            match clang.checked() {
                Ok(clang) => return Ok(clang),
                Err(reason) => unusable = unusable.or(Some(reason)),
            }
        }
        Err(unusable.unwrap_or_else(|| match chosen {
            Some(chosen) => needs(&format!("{CLANG_VARIABLE} is {chosen:?}, which cannot be run")),
            None => needs("none was found"),
        }))
    }

    /// As [`Self::find`], but a clang that is not in LLVM's usual layout is asked where it is.
    pub fn find_and_ask() -> Result<Self, String> {
        Self::find()?.asked().checked()
    }

    pub fn at(program: PathBuf) -> Self {
        Self { resources: usual_resources(&program), program }
    }

    /// Starting clang takes a good part of a build's time, so it is asked only if it must be.
    pub fn asked(self) -> Self {
        let ask = || {
            let answer = Command::new(&self.program).arg("-print-resource-dir").output().ok()?;
            Some(PathBuf::from(String::from_utf8_lossy(&answer.stdout).trim()))
        };
        let resources = self.resources.clone().or_else(ask).filter(|folder| folder.is_absolute());
        Self { resources, ..self }
    }

    pub fn version(&self) -> Option<u32> {
        major_version(self.resources.as_ref()?)
    }

    /// The folder of clang's own headers.
    pub fn headers(&self) -> Option<PathBuf> {
        let folder = self.resources.as_ref()?.join("include");
        folder.join(BASE_HEADER).is_file().then_some(folder)
    }

    /// The folder that holds this clang's `bin` and `lib`.
    pub fn root(&self) -> Option<&Path> {
        self.resources.as_ref()?.ancestors().nth(3)
    }

    fn checked(self) -> Result<Self, String> {
        match self.version().filter(|version| !usable_versions().contains(version)) {
            Some(version) => Err(needs(&format!("{} is {version}", self.program.display()))),
            None => Ok(self),
        }
    }
}

fn needs(found: &str) -> String {
    let versions = in_words(usable_versions());
    format!(
        "compiling kernels needs clang {versions}, and {found}; {HOW_TO_GET}, or name yours in {CLANG_VARIABLE}"
    )
}

/// The libraries to try, best first: that of `clang`, and then any that can read what it writes.
pub fn libraries(clang: Option<&Clang>) -> Vec<PathBuf> {
    let oldest = clang.and_then(Clang::version).unwrap_or(*usable_versions().start());
    let mut all = Vec::new();
    for version in oldest..=*VERSIONS.end() {
        let beside = clang.and_then(|clang| Some(clang.program.parent()?.parent()?.to_owned()));
        let roots = clang.and_then(Clang::root).map(Path::to_owned).into_iter().chain(beside);
        let roots = roots.chain(own_roots()).chain(usual_roots(version));
        all.extend(roots.flat_map(|root| libraries_in(&root, version)).filter(|it| it.is_file()));
        // Windows would search the working directory too.
        let by_search =
            |name: String| if cfg!(windows) { on_path(&[name.into()]) } else { Some(name.into()) };
        all.extend(library_names(version).into_iter().filter_map(by_search));
    }
    all
}

/// Where the library may be, for the clang in `root/bin`.
pub fn libraries_in(root: &Path, version: u32) -> Vec<PathBuf> {
    // Debian has `lib/llvm-19/bin` beside `lib/x86_64-linux-gnu`.
    let debian = crate::headers::MULTIARCH.map(|name| root.with_file_name(name));
    let folders = ["lib", "lib64", "bin"].map(|folder| root.join(folder)).into_iter().chain(debian);
    folders
        .flat_map(|folder| library_names(version).into_iter().map(move |name| folder.join(name)))
        .collect()
}

fn library_names(version: u32) -> Vec<String> {
    if cfg!(windows) {
        return vec!["LLVM-C.dll".into()];
    }
    vec![
        format!("libLLVM.so.{version}.1"),
        format!("libLLVM-{version}.so"),
        format!("libLLVM.so.{version}"),
    ]
}

/// Where Debian, Fedora, Arch and Alpine, FreeBSD and Gentoo keep one version among several.
#[cfg(not(windows))]
pub fn usual_roots(version: u32) -> Vec<PathBuf> {
    let starts = ["lib/llvm-", "lib64/llvm", "lib/llvm", "local/llvm", "lib/llvm/"];
    starts.map(|start| format!("/usr/{start}{version}").into()).into()
}

/// LLVM's installer records its folder, and leaves `PATH` alone.
#[cfg(windows)]
pub fn usual_roots(_: u32) -> Vec<PathBuf> {
    let recorded = |key| windows_registry::LOCAL_MACHINE.open(key).ok()?.get_string("").ok();
    let keys = [r"SOFTWARE\LLVM\LLVM", r"SOFTWARE\WOW6432Node\LLVM\LLVM"];
    let programs = trust::variable("ProgramFiles").map(|folder| Path::new(&folder).join("LLVM"));
    keys.into_iter().filter_map(recorded).map(PathBuf::from).chain(programs).collect()
}

/// The names under which systems put one version on `PATH`.
pub fn program_names(version: u32) -> [String; 2] {
    [format!("clang-{version}"), format!("clang{version}")]
}

/// The SDK's own copy, and one that shares its prefix, as in a conda environment.
fn own_roots() -> [PathBuf; 2] {
    [layout::prefix().join(BUNDLE).components().collect(), layout::prefix().into()]
}

fn candidates() -> Vec<PathBuf> {
    let [bundle, prefix] = own_roots();
    let mut all = vec![bundle.join("bin/clang")];
    all.extend(option_env!("COPRTHR_CFG_CLANG").map(PathBuf::from));
    let names = || usable_versions().flat_map(program_names);
    all.extend(names().map(|name| prefix.join("bin").join(name)));
    all.extend(names().map(PathBuf::from));
    all.extend([prefix.join("bin/clang"), "clang".into()]);
    all.extend(usable_versions().flat_map(usual_roots).map(|root| root.join("bin/clang")));
    all
}

/// By its path, or by its name on `PATH`.
pub fn find_program(name: &Path) -> Option<PathBuf> {
    let spellings = [name.with_added_extension(EXE_EXTENSION), name.into()];
    match name.components().count() {
        1 => on_path(&spellings),
        _ => spellings.iter().find(|it| it.is_file()).map(|it| it.components().collect()),
    }
}

/// A relative folder on `PATH` is passed over: anyone may have written to the working directory.
fn on_path(names: &[PathBuf]) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/usr/local/bin".into());
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    let mut files = folders.flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    files.find(|file| file.is_file())
}

/// `None` behind a wrapper or ccache's link, and where several versions share the folder.
fn usual_resources(program: &Path) -> Option<PathBuf> {
    let real = layout::real_path(program).ok()?;
    let rest = real.file_stem()?.to_str()?.strip_prefix("clang")?;
    let folder = real.ancestors().nth(2)?.join("lib/clang");
    if let Ok(version) = rest.trim_start_matches('-').parse::<u32>() {
        return Some(folder.join(version.to_string())).filter(|folder| folder.is_dir());
    }
    let all = Vec::from_iter(folder.read_dir().ok()?.flatten().map(|entry| entry.path()));
    let version = major_version(all.first()?)?;
    all.iter().all(|other| major_version(other) == Some(version)).then(|| all[0].clone())
}

/// Of a folder such as `19` or `14.0.6`.
fn major_version(resources: &Path) -> Option<u32> {
    resources.file_name()?.to_str()?.split('.').next()?.parse().ok()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn version_in(files: &[&str], link: Option<&str>) -> Option<u32> {
        let root = tempfile::tempdir().unwrap();
        for file in files.iter().map(|file| root.path().join(file)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        }
        let program = root.path().join("bin/clang");
        link.inspect(|to| std::os::unix::fs::symlink(to, &program).unwrap());
        Clang::at(program).version()
    }

    #[test]
    fn the_version_is_read_from_the_layout_only_where_that_is_certain() {
        let [old, new] = ["lib/clang/19/include/h", "lib/clang/21/include/h"];
        assert_eq!(version_in(&["bin/clang", new], None), Some(21));
        assert_eq!(
            version_in(&["bin/clang", "lib/clang/14.0.6/h", "lib/clang/14/h"], None),
            Some(14)
        );
        assert_eq!(version_in(&["bin/clang-21", old, new], Some("clang-21")), Some(21));
        assert_eq!(version_in(&["bin/clang", old, new], None), None);
        assert_eq!(version_in(&["bin/ccache", old], Some("ccache")), None);
    }

    #[test]
    fn another_version_is_refused_with_those_that_are_taken() {
        let clang = Clang { program: "/x/clang".into(), resources: Some("/x/lib/clang/18".into()) };
        let reason = clang.checked().unwrap_err();
        assert!(reason.contains("needs clang 19, 20, 21 or 22, and /x/clang is 18"), "{reason}");
    }
}
