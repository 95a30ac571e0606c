//! Chooses the compilers of C, C++ and Fortran for the target. The first of them also links.

use super::{Report, Search, record, require};
use crate::probe::compilers::{self, Language};
use crate::probe::{Finding, devices};
use crate::target::{Arch, System};
use crate::{files, prerequisite};
use std::path::{Path, PathBuf};

/// Rust's standard library needs these.
const OLDEST_ANDROID: u32 = 21;
const OLDEST_GLIBC_MINOR: u32 = 17;

impl Search<'_> {
    pub(super) fn uses_zig(&self) -> bool {
        let is_foreign_bsd = self.target.system == System::FreeBsd && self.is_cross();
        self.options.text("with-glibc").is_some()
            || (is_foreign_bsd && self.program("CC").is_none())
    }

    /// An option that names a program, perhaps with arguments. A path may hold spaces unquoted.
    fn program(&self, option: &str) -> Option<Vec<String>> {
        let text = self.options.text(option)?;
        let words =
            if Path::new(&text).is_file() { vec![text] } else { self.options.words(option) };
        (!words.is_empty()).then_some(words)
    }

    pub(super) fn c_compiler(&self, report: &mut Report) -> Option<Vec<String>> {
        if self.uses_zig() {
            return self.zig(report);
        }
        if self.program("CC").is_some() {
            return self.named_compiler("CC", Language::C, report);
        }
        if self.target.system == System::Android {
            return self.ndk_compiler(report);
        }
        let cross = prerequisite::cross_compiler(self.target);
        let prerequisite = if self.is_cross() { cross } else { prerequisite::C_COMPILER };
        require(report, self.usual_compiler(Language::C), prerequisite, "link the libraries")
            .map(words)
    }

    pub(super) fn cxx_compiler(&self, report: &mut Report) -> Option<Vec<String>> {
        if self.program("CXX").is_some() {
            return self.named_compiler("CXX", Language::Cxx, report);
        }
        record(report, self.usual_compiler(Language::Cxx)).map(words)
    }

    pub(super) fn fortran(&self, report: &mut Report) -> Option<Vec<String>> {
        if !self.options.is_on("enable-fortran") {
            return None;
        }
        if let Some(option) =
            ["with-fortran", "FC"].into_iter().find(|name| self.program(name).is_some())
        {
            return self.named_compiler(option, Language::Fortran, report);
        }
        let finding = self.usual_compiler(Language::Fortran);
        let cross = prerequisite::cross_fortran(self.target);
        let known = if self.is_cross() { cross } else { Some(prerequisite::FORTRAN) };
        let Some(prerequisite) = known else {
            let fix = "name one with --with-fortran=PROG";
            return self.insist(report, finding, "enable-fortran", fix).map(words);
        };
        require(report, finding, prerequisite, "build the Fortran module").map(words)
    }

    fn usual_compiler(&self, language: Language) -> Finding {
        match self.options.text("host").filter(|_| self.is_cross()) {
            Some(triple) => compilers::cross(self.machine, language, self.target, &triple),
            None => compilers::native(self.machine, language),
        }
    }

    fn named_compiler(
        &self,
        option: &str,
        language: Language,
        report: &mut Report,
    ) -> Option<Vec<String>> {
        let mut command = self.program(option)?;
        let finding = compilers::named(self.machine, language, &command[0]);
        let path =
            self.insist(report, finding, option, "give the name or path of an installed compiler")?;
        command[0] = path.to_string_lossy().into_owned();
        Some(command)
    }

    fn zig(&self, report: &mut Report) -> Option<Vec<String>> {
        let cpu = match self.target.arch {
            Arch::I686 => "x86",
            Arch::Armv7 => "arm",
            _ => self.target.cpu(),
        };
        let triple = match self.options.text("with-glibc") {
            Some(version) => {
                let minor = version.strip_prefix("2.").and_then(|minor| minor.parse::<u32>().ok());
                if minor.is_none_or(|minor| minor < OLDEST_GLIBC_MINOR) {
                    let what = format!(
                        "--with-glibc takes 2.{OLDEST_GLIBC_MINOR} or later, not `{version}`"
                    );
                    report.problems.push(self.options.problem("with-glibc", what));
                }
                let abi = if self.target.arch == Arch::Armv7 { "gnueabihf" } else { "gnu" };
                format!("{cpu}-linux-{abi}.{version}")
            }
            None => format!("{cpu}-freebsd.14.0"),
        };
        if self.program("CC").is_some() {
            report.notes.push("CC has no effect, because --with-glibc links through zig".into());
        }
        let model =
            if self.target.arch == Arch::Armv7 { "-mcpu=cortex_a9" } else { "-mcpu=baseline" };
        let zig =
            require(report, compilers::zig(self.machine), prerequisite::ZIG, "link for this host")?;
        Some([words(zig), ["cc", "-target", &triple, model].map(String::from).into()].concat())
    }

    fn ndk_compiler(&self, report: &mut Report) -> Option<Vec<String>> {
        const NDK: &str = "with-android-ndk";
        let platform = self.options.text("with-android-platform").unwrap_or_default();
        let level: Option<u32> = platform.trim_start_matches("android-").parse().ok();
        let level = level.filter(|&level| level >= OLDEST_ANDROID);
        if level.is_none() {
            let what = format!("Rust needs android-{OLDEST_ANDROID} or later, not `{platform}`");
            report.problems.push(self.options.problem("with-android-platform", what));
        }
        let finding = devices::android_ndk(self.machine, self.options.folder(NDK));
        let option = if self.options.origin(NDK).is_some() { NDK } else { "host" };
        let fix = "only the NDK has Android's C library: install r25 or later, and give --with-android-ndk=DIR";
        let root = self.insist(report, finding, option, fix)?;
        let Some(clang) = files::matching(&root, devices::NDK_CLANG).pop() else {
            let what =
                format!("the NDK at {} has no clang, so it is too old for Rust", root.display());
            report.problems.push(self.options.problem(option, what).fix("install r25 or later"));
            return None;
        };
        let triple = self.target.rust_triple().replace("armv7", "armv7a");
        Some([words(clang), vec![format!("--target={triple}{}", level?)]].concat())
    }
}

fn words(program: PathBuf) -> Vec<String> {
    vec![program.to_string_lossy().into_owned()]
}
