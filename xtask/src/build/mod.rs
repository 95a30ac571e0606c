//! `build`: Cargo compiles the plan's crates, and xtask links the C libraries from them.

pub mod cargo;
mod driver;
pub mod exports;
pub mod link;
pub mod symbols;
pub mod toolchain;

use crate::component::{self, Item};
use crate::files;
use crate::plan::Plan;
use crate::problem::Problem;
use anyhow::{Result, bail, ensure};
use cargo::Flavour;
use std::path::{Path, PathBuf};

/// Where the result of a build will run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// At the plan's prefix, with the tools that configure found.
    Install,
    /// Wherever a package puts it, so it records nothing of this machine.
    Package,
}

pub struct Build<'a> {
    pub plan: &'a Plan,
    pub purpose: Purpose,
    /// Holds `bin/`, `lib/`, `include/CL/` and `generated/`.
    pub folder: PathBuf,
}

impl<'a> Build<'a> {
    pub fn new(plan: &'a Plan, purpose: Purpose, build_dir: &Path) -> Self {
        let folder = build_dir.join(if purpose == Purpose::Install { "built" } else { "packaged" });
        Self { plan, purpose, folder }
    }

    /// Brings every product up to date. `cargo_flags` are such as `--locked`.
    pub fn run(&self, cargo_flags: &[&str]) -> Result<()> {
        files::remove(&self.record())?;
        self.copy_opencl_headers()?;
        let artifacts = cargo::compile(self, Flavour::Release, cargo_flags)?;
        for program in component::programs(self.plan) {
            // Cargo's own copy is replaced by the next build of another plan.
            let bytes = files::read(artifacts.program(program.name)?)?;
            files::update(&self.program(program.name), &bytes, 0o755)?;
            symbols::set_apart(self, &self.program(program.name))?;
        }
        link::shared_libraries(self, &artifacts, Flavour::Release)?;
        component::driver(self.plan).map_or(Ok(()), |driver| driver::link(self, driver))?;
        if self.plan.is_on("enable-static") {
            link::static_libraries(self, &artifacts)?;
        }
        if self.plan.is_on("enable-debug-libs") {
            let debug = cargo::compile(self, Flavour::Debug, cargo_flags)?;
            link::shared_libraries(self, &debug, Flavour::Debug)?;
        }
        for (index, item) in component::items(self.plan).enumerate() {
            if let Item::Generated { make, .. } = item {
                files::fresh_dir(&self.generated(index))?;
                make(self.plan, &self.generated(index))?;
            }
        }
        files::write_json(&self.record(), self.plan)
    }

    /// Fails unless the last build that finished was of this plan.
    pub fn check_done(&self) -> Result<()> {
        let built = std::fs::read_to_string(self.record()).unwrap_or_default();
        if built.trim_end() != serde_json::to_string_pretty(self.plan)? {
            bail!(Problem::new("this plan has not been built").fix("run `cargo xtask build`"));
        }
        Ok(())
    }

    pub fn program(&self, name: &str) -> PathBuf {
        self.folder.join("bin").join(self.plan.target.executable(name))
    }

    pub fn lib_dir(&self) -> PathBuf {
        self.folder.join("lib")
    }

    /// Holds Khronos's headers alone, so that a cross compiler sees none of this system's others.
    pub fn include_dir(&self) -> PathBuf {
        self.folder.join("include")
    }

    /// The output of the plan's item with this index.
    pub fn generated(&self, index: usize) -> PathBuf {
        self.folder.join("generated").join(index.to_string())
    }

    fn record(&self) -> PathBuf {
        self.folder.join("plan.json")
    }

    fn copy_opencl_headers(&self) -> Result<()> {
        let (from, to) = (self.plan.tools.opencl_include.join("CL"), self.include_dir().join("CL"));
        ensure!(from.is_dir(), "{} is gone; run `cargo xtask configure` again", from.display());
        files::fresh_dir(&to)?;
        for header in files::matching(&from, "*.h") {
            files::write(&to.join(header.strip_prefix(&from)?), files::read(&header)?)?;
        }
        Ok(())
    }
}
