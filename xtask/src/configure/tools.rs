//! Runs the probes that the options call for, and chooses among what they find.

use super::Report;
use crate::plan::{Llvm, Tools};
use crate::prerequisite::{self, Missing, Prerequisite};
use crate::probe::compilers::{self, Language};
use crate::probe::opencl::{self, VENDORS, VendorFindings};
use crate::probe::rust::Rust;
use crate::probe::{Finding, Machine, devices, llvm};
use crate::problem::{Problem, nearest};
use crate::settings::Settings;
use crate::target::{Arch, System, Target};
use crate::{files, probe};
use std::path::{Path, PathBuf};

const PLATFORMS: [&str; 4] = ["amdapp", "nvidia", "coprthr", "intel"];
/// Rust's standard library needs these.
const OLDEST_ANDROID: u32 = 21;
const OLDEST_GLIBC_MINOR: u32 = 17;

pub struct Search<'a> {
    pub machine: &'a Machine,
    pub options: &'a Settings,
    pub rust: &'a Rust,
    pub target: Target,
}

impl Search<'_> {
    /// The tools, and STDCL's order of platforms. Whatever is lacking is in the report.
    pub fn run(&self, report: &mut Report) -> (Tools, Vec<String>) {
        let vendors: Vec<_> = VENDORS.iter().map(|vendor| vendor.probe(self.machine)).collect();
        let platforms = self.platforms(&vendors, report);
        // Without libocl, the preferred vendor supplies the headers and the library.
        let suppliers: Vec<_> = platforms
            .iter()
            .filter(|_| !self.options.is_on("enable-libocl") && !self.is_cross())
            .filter_map(|name| vendors.iter().find(|found| found.vendor.platform == name))
            .collect();
        let cc = self.c_compiler(report).unwrap_or_default();
        let tools = Tools {
            cc_is_zig: self.uses_zig(),
            cc,
            cxx: self.cxx_compiler(report),
            fortran: self.fortran(report),
            llvm: self.llvm(report),
            epiphany_cc: self.epiphany(report),
            dlltool: self.dlltool(report),
            opencl_include: self.headers(&suppliers, report).unwrap_or_default(),
            opencl_library: self.loader(&suppliers, report),
            rust_sysroot: self.rust_library(report),
        };
        self.mic(report);
        (tools, platforms)
    }

    /// The card's compiler is looked for again at each build of a kernel, so it may come later.
    fn mic(&self, report: &mut Report) {
        if self.options.is_on("enable-mic-cross-compile")
            && !self.is_cross()
            && record(report, devices::mpss(self.machine)).is_none()
        {
            let note = "MPSS was not found: kernels for Knights Corner will need it, icc, or \
                a compiler named in COPRTHR_MIC_CC";
            report.notes.push(note.into());
        }
    }

    fn is_cross(&self) -> bool {
        self.target != self.rust.host
    }

    fn uses_zig(&self) -> bool {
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

    fn platforms(&self, vendors: &[VendorFindings], report: &mut Report) -> Vec<String> {
        const OPTION: &str = "with-opencl-platform";
        let is_present =
            |name: &str| match vendors.iter().find(|found| found.vendor.platform == name) {
                Some(found) => self.is_cross() || found.is_present(),
                None => self.options.is_on("enable-libcoprthr"),
            };
        let sdks = vendors.iter().flat_map(|found| &found.sdks);
        report.findings.extend(sdks.filter(|sdk| sdk.is_found() && !self.is_cross()).cloned());
        let Some(list) = self.options.text(OPTION) else {
            return PLATFORMS
                .into_iter()
                .filter(|name| is_present(name))
                .map(String::from)
                .collect();
        };
        if list.trim().is_empty() {
            let problem = self.options.problem(OPTION, format!("--{OPTION} needs a value"));
            report.problems.push(problem.fix(format!("list some of {}", PLATFORMS.join(", "))));
        }
        let mut platforms = Vec::new();
        for name in list.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            if !PLATFORMS.contains(&name) {
                let guess = nearest(name, PLATFORMS).unwrap_or_default();
                report.notes.push(format!(
                    "the unknown platform `{name}` is left out; the nearest is `{guess}`"
                ));
                continue;
            }
            if !is_present(name) {
                let vendor = VENDORS.iter().find(|vendor| vendor.platform == name);
                report.notes.push(format!(
                    "no {} OpenCL driver or SDK was found; STDCL will prefer `{name}` once there is one",
                    vendor.map_or(name, |vendor| vendor.title)
                ));
            }
            platforms.push(name.into());
        }
        platforms
    }

    fn c_compiler(&self, report: &mut Report) -> Option<Vec<String>> {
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

    fn cxx_compiler(&self, report: &mut Report) -> Option<Vec<String>> {
        if self.program("CXX").is_some() {
            return self.named_compiler("CXX", Language::Cxx, report);
        }
        record(report, self.usual_compiler(Language::Cxx)).map(words)
    }

    fn fortran(&self, report: &mut Report) -> Option<Vec<String>> {
        if !self.options.is_on("enable-fortran") {
            return None;
        }
        if let Some(option) =
            ["with-fortran", "FC"].into_iter().find(|name| self.program(name).is_some())
        {
            return self.named_compiler(option, Language::Fortran, report);
        }
        let finding = self.usual_compiler(Language::Fortran);
        if self.is_cross() {
            return self
                .insist(report, finding, "enable-fortran", "name one with --with-fortran=PROG")
                .map(words);
        }
        require(report, finding, prerequisite::FORTRAN, "build the Fortran module").map(words)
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
        let level = platform
            .trim_start_matches("android-")
            .parse()
            .ok()
            .filter(|&n: &u32| n >= OLDEST_ANDROID);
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

    fn llvm(&self, report: &mut Report) -> Option<Llvm> {
        const PURPOSE: &str = "compile kernels";
        if !self.options.is_on("enable-libcoprthrcc") {
            return None;
        }
        let root = self.options.folder("with-llvm");
        let (finding, option) = match (self.options.text("with-libcoprthr-cc"), &root) {
            (Some(name), _) => (
                llvm::first_of_our_version(self.machine, [name.into()]),
                Some("with-libcoprthr-cc"),
            ),
            (None, Some(root)) => (llvm::clang_in(self.machine, root), Some("with-llvm")),
            (None, None) => (llvm::clang(self.machine), None),
        };
        let beside = root.map(|root| llvm::library(&llvm::clang_in(self.machine, &root)));
        let library = beside.unwrap_or_else(|| llvm::library(&finding));
        let fix = format!(
            "kernels are compiled by clang and LLVM {}; name those, or leave the option out",
            llvm::MAJOR
        );
        let mut demand = |finding| match option {
            Some(option) => self.insist(report, finding, option, &fix),
            None => require(report, finding, prerequisite::LLVM, PURPOSE),
        };
        Some(Llvm { clang: demand(finding)?, library: demand(library)? })
    }

    /// The C compiler for Epiphany. An SDK for another machine looks for its tools when it runs.
    fn epiphany(&self, report: &mut Report) -> Option<PathBuf> {
        const OPTION: &str = "with-esdk";
        if !self.options.is_on("enable-epiphany") {
            return None;
        }
        if self.is_cross() {
            let note = "on the board, the Epiphany device needs an eSDK from 5 to 2016.11";
            report.notes.extend(self.is_for_board().then(|| note.into()));
            return None;
        }
        let given = self.options.folder(OPTION);
        let esdk = devices::esdk(self.machine, given.clone());
        let compiler = devices::epiphany_compiler(self.machine, esdk.path.as_deref());
        if given.is_some() {
            self.insist(report, esdk, OPTION, "name the folder that holds tools/host/lib");
        } else if self.is_for_board() && record(report, esdk).is_none() {
            let note = "no eSDK was found, so there will be no Epiphany device until one is \
                installed; --profile epiphany-sim gives a simulated one";
            report.notes.push(note.into());
        }
        let compiler = self.options.is_on("enable-libcoprthrcc").then_some(compiler)?;
        require(report, compiler, prerequisite::EPIPHANY_TOOLCHAIN, "compile kernels for Epiphany")
    }

    fn is_for_board(&self) -> bool {
        self.options.text("with-epiphany-link").as_deref() == Some("board")
    }

    fn dlltool(&self, report: &mut Report) -> Option<PathBuf> {
        let programs = ["llvm-dlltool-19", "llvm-dlltool"];
        let finding = self
            .target
            .is_windows()
            .then(|| Finding::program("llvm-dlltool", self.machine, &programs))?;
        require(report, finding, prerequisite::DLLTOOL, "write import libraries")
    }

    fn headers(&self, suppliers: &[&VendorFindings], report: &mut Report) -> Option<PathBuf> {
        const OPTION: &str = "with-opencl-include";
        if let Some(folder) = self.options.folder(OPTION) {
            return self.insist(
                report,
                opencl::headers_in([folder]),
                OPTION,
                "name the folder that holds CL/cl.h",
            );
        }
        let folders = suppliers.iter().flat_map(|vendor| vendor.include_dirs());
        let finding = opencl::headers_in(folders.chain(opencl::system_include_dirs(self.machine)));
        require(report, finding, prerequisite::OPENCL_HEADERS, "compile programs that use OpenCL")
    }

    fn loader(&self, suppliers: &[&VendorFindings], report: &mut Report) -> Option<PathBuf> {
        const OPTION: &str = "with-opencl-lib";
        const FIX: &str = "name the folder that holds libOpenCL.so";
        let given = self.options.folder(OPTION);
        if self.options.is_on("enable-libocl") {
            let folder = given?;
            let files = ["libocl.so", "libOpenCL.so"].map(|name| folder.join(name));
            self.insist(report, Finding::file("OpenCL loader", files), OPTION, FIX);
            return None;
        }
        if let Some(folder) = given {
            return self.insist(report, opencl::loader_in([folder]), OPTION, FIX);
        }
        let system = opencl::system_lib_dirs(self.machine, self.target.multiarch());
        let finding =
            opencl::loader_in(suppliers.iter().flat_map(|vendor| vendor.lib_dirs()).chain(system));
        if self.is_cross() {
            return None;
        }
        require(report, finding, prerequisite::OPENCL_LOADER, "link STDCL without libocl")
    }

    fn rust_library(&self, report: &mut Report) -> Option<PathBuf> {
        if !self.is_cross() {
            return None;
        }
        let finding = self.rust.standard_library(self.machine, self.target);
        require(report, finding, prerequisite::rust_library(self.target), "compile for this host")
            .filter(|sysroot| !self.rust.is_own(sysroot))
    }

    /// For what `option` names or calls for, which no fetch can mend.
    fn insist(
        &self,
        report: &mut Report,
        finding: Finding,
        option: &str,
        fix: &str,
    ) -> Option<PathBuf> {
        if !finding.is_found() {
            let problem = Problem::new(probe::not_found(&finding, None)).fix(fix);
            report.problems.push(self.options.locate(option, problem));
        }
        record(report, finding)
    }
}

fn require(
    report: &mut Report,
    finding: Finding,
    prerequisite: Prerequisite,
    purpose: &'static str,
) -> Option<PathBuf> {
    if !finding.is_found() {
        report.missing.push(Missing { prerequisite, purpose, finding: finding.clone() });
    }
    record(report, finding)
}

fn record(report: &mut Report, finding: Finding) -> Option<PathBuf> {
    let path = finding.path.clone();
    report.findings.push(finding);
    path
}

fn words(program: PathBuf) -> Vec<String> {
    vec![program.to_string_lossy().into_owned()]
}
