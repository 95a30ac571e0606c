//! The plan: all that `configure` settled, as data. Every later step only reads it.

use crate::dist::Format;
use crate::files;
use crate::layout::Layout;
use crate::settings::Settings;
use crate::target::Target;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub version: u32,
    pub profile: String,
    pub target: Target,
    pub is_cross: bool,
    pub options: Settings,
    pub layout: Layout,
    /// STDCL's order of preference.
    pub platforms: Vec<String>,
    pub formats: Vec<Format>,
    pub tools: Tools,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tools {
    /// The target's C compiler with its first arguments.
    pub cc: Vec<String>,
    pub cc_is_zig: bool,
    pub cxx: Option<Vec<String>>,
    pub fortran: Option<Vec<String>>,
    pub llvm: Option<Llvm>,
    pub epiphany_cc: Option<PathBuf>,
    /// Writes the import libraries that Microsoft's linker takes.
    pub dlltool: Option<PathBuf>,
    /// The folder that holds `CL/`.
    pub opencl_include: PathBuf,
    /// What STDCL links when libocl is off.
    pub opencl_library: Option<PathBuf>,
    /// Holds the target's standard library, when the user's toolchain does not.
    pub rust_sysroot: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Llvm {
    pub clang: PathBuf,
    pub library: PathBuf,
    /// The major version.
    pub version: u32,
}

impl Llvm {
    /// The versions that an SDK built with this one can use.
    pub fn usable_versions(&self) -> std::ops::RangeInclusive<u32> {
        self.version..=*coprthr_support::llvm::VERSIONS.end()
    }
}

impl Plan {
    pub fn file(build_dir: &Path) -> PathBuf {
        build_dir.join("plan.json")
    }

    pub fn load(build_dir: &Path) -> Result<Option<Self>> {
        files::read_versioned(&Self::file(build_dir), FORMAT_VERSION)
            .context("cannot use the saved plan; run `cargo xtask configure` again")
    }

    pub fn save(&self, build_dir: &Path) -> Result<()> {
        files::write_json(&Self::file(build_dir), self)
    }

    pub fn is_on(&self, switch: &str) -> bool {
        self.options.is_on(switch)
    }

    /// The name after `-l` of the OpenCL library that STDCL and its users link.
    pub fn opencl_link_name(&self) -> &'static str {
        if self.is_on("enable-libocl") { "ocl" } else { "OpenCL" }
    }
}
