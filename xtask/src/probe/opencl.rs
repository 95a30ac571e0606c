//! OpenCL's headers, loader and installed drivers, and the vendors' SDKs that bring them.

use super::{Finding, Machine, version_in, version_in_file, version_in_name};
use crate::files;
use std::path::PathBuf;

pub struct Vendor {
    /// Its name in `--with-opencl-platform`.
    pub platform: &'static str,
    pub title: &'static str,
    icd_prefixes: &'static [&'static str],
    sdks: &'static [Sdk],
}

struct Sdk {
    title: &'static str,
    variable: &'static str,
    roots: &'static [&'static str],
    marker: &'static str,
    /// A file below the root, and a word of the line there that holds the version.
    version: &'static [(&'static str, &'static str)],
    include: &'static [&'static str],
    lib: &'static [&'static str],
}

pub static VENDORS: [Vendor; 3] = [
    Vendor {
        platform: "amdapp",
        title: "AMD",
        icd_prefixes: &["amd", "ati"],
        sdks: &[
            Sdk {
                title: "AMD ROCm",
                variable: "ROCM_PATH",
                roots: &["/opt/rocm", "/opt/rocm-*"],
                marker: ".info/version",
                version: &[(".info/version", "")],
                include: &["include", "opencl/include"],
                lib: &["lib", "opencl/lib"],
            },
            Sdk {
                title: "AMD APP SDK",
                variable: "AMDAPPSDKROOT",
                roots: &["/opt/AMDAPP", "/opt/AMDAPPSDK-*", "/usr/local/atistream"],
                marker: "include/CL/cl.h",
                version: &[],
                include: &["include"],
                lib: &["lib/x86_64", "lib/x86_64/sdk"],
            },
        ],
    },
    Vendor {
        platform: "nvidia",
        title: "NVIDIA",
        icd_prefixes: &["nvidia"],
        sdks: &[Sdk {
            title: "NVIDIA CUDA",
            variable: "CUDA_PATH",
            roots: &["/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda"],
            marker: "*",
            version: &[("version.json", "\"version\""), ("version.txt", "Version")],
            include: &["OpenCL/common/inc", "include"],
            lib: &["OpenCL/common/lib/Linux64", "lib64"],
        }],
    },
    Vendor {
        platform: "intel",
        title: "Intel",
        icd_prefixes: &["intel"],
        sdks: &[
            Sdk {
                title: "Intel oneAPI",
                variable: "CMPLR_ROOT",
                roots: &["/opt/intel/oneapi/compiler/latest", "/opt/intel/oneapi/compiler/*"],
                marker: "*",
                version: &[],
                include: &["include", "include/sycl", "linux/include/sycl"],
                lib: &["lib", "linux/lib"],
            },
            Sdk {
                title: "Intel OpenCL SDK",
                variable: "INTELOCLSDKROOT",
                roots: &["/opt/intel/opencl", "/opt/intel/opencl-*", "/usr/local"],
                marker: "lib64/libintelocl.so*",
                version: &[],
                include: &["include"],
                lib: &["lib64"],
            },
        ],
    },
];

/// What a machine has of one vendor.
pub struct VendorFindings {
    pub vendor: &'static Vendor,
    pub sdks: Vec<Finding>,
    pub has_icd: bool,
}

impl Vendor {
    pub fn probe(&'static self, machine: &Machine) -> VendorFindings {
        let is_ours =
            |icd: &Finding| self.icd_prefixes.iter().any(|start| icd.name.starts_with(start));
        let sdks = self.sdks.iter().map(|sdk| sdk.probe(machine)).collect();
        VendorFindings { vendor: self, sdks, has_icd: icds(machine).iter().any(is_ours) }
    }
}

impl Sdk {
    fn probe(&self, machine: &Machine) -> Finding {
        let usual = self.roots.iter().flat_map(|pattern| machine.paths(pattern));
        let roots = machine.variable(self.variable).into_iter().chain(usual);
        Finding::folder_with(self.title, self.marker, roots).with_version(|root| {
            let stated =
                self.version.iter().find_map(|(file, key)| version_in_file(&root.join(file), key));
            stated.or_else(|| version_in_name(root))
        })
    }
}

impl VendorFindings {
    pub fn is_present(&self) -> bool {
        self.has_icd || self.sdks.iter().any(Finding::is_found)
    }

    pub fn include_dirs(&self) -> Vec<PathBuf> {
        self.folders(|sdk| sdk.include)
    }

    pub fn lib_dirs(&self) -> Vec<PathBuf> {
        self.folders(|sdk| sdk.lib)
    }

    fn folders(&self, names: fn(&Sdk) -> &[&str]) -> Vec<PathBuf> {
        let roots = self.vendor.sdks.iter().zip(&self.sdks);
        let roots = roots.filter_map(|(sdk, finding)| Some((sdk, finding.path.as_ref()?)));
        roots.flat_map(|(sdk, root)| names(sdk).iter().map(|name| root.join(name))).collect()
    }
}

/// Each registered driver: the ICD file's name, and the library that it names.
pub fn icds(machine: &Machine) -> Vec<Finding> {
    let folders = ["/etc/OpenCL/vendors", "/usr/local/etc/OpenCL/vendors"];
    let all = folders.iter().flat_map(|folder| files::matching(&machine.path(folder), "*.icd"));
    let read = |file: PathBuf| {
        let library = std::fs::read_to_string(&file).ok()?.trim().to_owned();
        Some(Finding {
            name: file.file_name()?.to_string_lossy().into_owned(),
            version: version_in(library.rsplit('/').next()?),
            path: Some(library.into()),
            looked: vec![file.display().to_string()],
        })
    };
    all.filter_map(read).collect()
}

pub fn headers_in(folders: impl IntoIterator<Item = PathBuf>) -> Finding {
    Finding::folder_with("OpenCL headers", "CL/cl.h", folders).with_version(|folder| {
        let text = std::fs::read_to_string(folder.join("CL/cl.h")).ok()?;
        let mentioned =
            |version: &&str| text.contains(&format!("CL_VERSION_{}", version.replace('.', "_")));
        let versions = ["3.0", "2.2", "2.1", "2.0", "1.2", "1.1", "1.0"];
        versions.into_iter().find(mentioned).map(String::from)
    })
}

pub fn system_include_dirs(machine: &Machine) -> Vec<PathBuf> {
    let registered =
        registered(machine, "OpenCL-Headers").map(|found| found.include_paths).unwrap_or_default();
    let usual = ["/usr/include", "/usr/local/include"].map(|folder| machine.path(folder));
    let fetched = ["usr/include", "include", ""]
        .map(|folder| files::normalise(machine.cache.join("opencl-headers").join(folder)));
    distinct(registered.into_iter().chain(usual).chain(fetched))
}

pub fn loader_in(folders: impl IntoIterator<Item = PathBuf>) -> Finding {
    let files = folders.into_iter().map(|folder| folder.join("libOpenCL.so"));
    Finding::file("OpenCL loader", files).with_version(version_in_name)
}

pub fn system_lib_dirs(machine: &Machine, multiarch: &str) -> Vec<PathBuf> {
    let own = format!("/usr/lib/{multiarch}");
    let usual =
        [&own, "/usr/lib64", "/usr/lib", "/usr/local/lib"].map(|folder| machine.path(folder));
    let fetched = [&own, "lib"].map(|lib| files::under(&machine.cache.join("opencl-loader"), lib));
    let registered =
        registered(machine, "OpenCL").map(|found| found.link_paths).unwrap_or_default();
    distinct(registered.into_iter().chain(usual).chain(fetched))
}

fn registered(machine: &Machine, package: &str) -> Option<pkg_config::Library> {
    let mut query = pkg_config::Config::new();
    query.cargo_metadata(false).env_metadata(false);
    if machine.is_real() { query.probe(package).ok() } else { None }
}

fn distinct(folders: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = std::collections::HashSet::new();
    folders.filter(|folder| seen.insert(folder.clone())).collect()
}
