//! Runs the probes that the options call for, and chooses among what they find.

mod compilers;

use super::Report;
use crate::plan::{Llvm, Tools};
use crate::prerequisite::{self, Missing, Prerequisite};
use crate::probe::opencl::{self, VENDORS, VendorFindings};
use crate::probe::rust::Rust;
use crate::probe::{self, Finding, Machine, devices, llvm};
use crate::problem::{Problem, nearest};
use crate::settings::Settings;
use crate::target::Target;
use coprthr_support::llvm::{VERSIONS, in_words};
use std::path::PathBuf;

const PLATFORMS: [&str; 4] = ["amdapp", "nvidia", "coprthr", "intel"];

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
            opencl_include: self.headers(&suppliers, &vendors, report).unwrap_or_default(),
            opencl_library: self.loader(&suppliers, report),
            rust_sysroot: self.rust_library(report),
        };
        self.mic(report);
        self.bundle(report);
        (tools, platforms)
    }

    fn bundle(&self, report: &mut Report) {
        use crate::dist::bundle::OPTION;
        let given = self.options.folder(OPTION).filter(|folder| folder.is_absolute());
        if let Some(Err(problem)) = given.map(|folder| llvm::Bundle::read(&folder, self.target)) {
            report.problems.push(self.options.locate(OPTION, problem));
        }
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
        Some(self.target) != self.rust.host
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
            let present = PLATFORMS.into_iter().filter(|name| is_present(name));
            return present.map(String::from).collect();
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

    fn llvm(&self, report: &mut Report) -> Option<Llvm> {
        const PURPOSE: &str = "compile kernels";
        if !self.options.is_on("enable-libcoprthrcc") {
            return None;
        }
        let root = self.options.folder("with-llvm");
        let (finding, option) = match (self.options.text("with-libcoprthr-cc"), &root) {
            (Some(name), _) => (
                llvm::first_of_our_versions(self.machine, [name.into()]),
                Some("with-libcoprthr-cc"),
            ),
            (None, Some(root)) => (llvm::clang_in(self.machine, root), Some("with-llvm")),
            (None, None) => (llvm::clang(self.machine), None),
        };
        let beside = root.map(|root| llvm::library(&llvm::clang_in(self.machine, &root)));
        let library = beside.unwrap_or_else(|| llvm::library(&finding));
        let fix = format!(
            "kernels are compiled by clang and LLVM {}; name those, or leave the option out",
            in_words(VERSIONS)
        );
        let version = finding.version.as_deref().and_then(llvm::major);
        let mut demand = |finding| match option {
            Some(option) => self.insist(report, finding, option, &fix),
            None => require(report, finding, prerequisite::LLVM, PURPOSE),
        };
        Some(Llvm { clang: demand(finding)?, library: demand(library)?, version: version? })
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
        if !self.target.is_windows() {
            return None;
        }
        let names = Vec::from_iter(VERSIONS.map(|version| format!("llvm-dlltool-{version}")));
        let names = Vec::from_iter(names.iter().map(String::as_str).chain(["llvm-dlltool"]));
        let finding = Finding::program("llvm-dlltool", self.machine, &names);
        require(report, finding, prerequisite::DLLTOOL, "write import libraries")
    }

    /// Khronos's own are newer than a vendor's copy, so they come first unless it is a supplier.
    fn headers(
        &self,
        suppliers: &[&VendorFindings],
        vendors: &[VendorFindings],
        report: &mut Report,
    ) -> Option<PathBuf> {
        const OPTION: &str = "with-opencl-include";
        if let Some(folder) = self.options.folder(OPTION) {
            let fix = "name the folder that holds CL/cl.h";
            return self.insist(report, opencl::headers_in([folder]), OPTION, fix);
        }
        let folders = suppliers.iter().flat_map(|vendor| vendor.include_dirs());
        let folders = folders.chain(opencl::system_include_dirs(self.machine));
        let finding = opencl::headers_in(
            folders.chain(vendors.iter().flat_map(VendorFindings::include_dirs)),
        );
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
