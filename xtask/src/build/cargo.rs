//! Runs Cargo with a plan's target, crates and settings.

use super::symbols::Symbols;
use super::{Build, Purpose, toolchain};
use crate::component::{self, Library, Program};
use crate::layout::{Layout, system_config};
use crate::plan::Plan;
use crate::process::{self, Run};
use crate::target::System;
use crate::workspace;
use anyhow::{Context, Result, anyhow};
use cargo_metadata::{Message, Metadata, MetadataCommand};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    Release,
    /// For `--enable-debug-libs`: the libraries alone.
    Debug,
}

/// What a run of Cargo built, at the paths that its messages gave.
#[derive(Default)]
pub struct Artifacts {
    /// By the path of their manifests.
    rlibs: BTreeMap<PathBuf, PathBuf>,
    programs: BTreeMap<String, PathBuf>,
    /// The files of every library and macro crate, dependencies included.
    pub crate_files: Vec<PathBuf>,
    /// Where build scripts said that system libraries are.
    pub native_dirs: BTreeSet<String>,
}

impl Artifacts {
    pub fn build(cargo: &mut Command) -> Result<Self> {
        let mut artifacts = Self::default();
        cargo.arg("--message-format=json-render-diagnostics");
        let built = cargo.each_line(|line| artifacts.add(serde_json::from_str(line).ok()));
        built.map_err(|_| anyhow!("the build failed; Cargo's messages are above"))?;
        Ok(artifacts)
    }

    fn add(&mut self, message: Option<Message>) {
        match message {
            Some(Message::BuildScriptExecuted(script)) => {
                let folders = script.linked_paths.iter().map(|path| path.as_str());
                self.native_dirs.extend(folders.map(|path| path.replacen("native=", "", 1)));
            }
            Some(Message::CompilerArtifact(built)) if !built.target.is_custom_build() => {
                if let Some(program) = built.executable {
                    self.programs.insert(built.target.name, program.into());
                    return;
                }
                for file in built.filenames {
                    if file.extension() == Some("rlib") {
                        self.rlibs.insert(built.manifest_path.clone().into(), file.clone().into());
                    }
                    self.crate_files.push(file.into());
                }
            }
            _ => {}
        }
    }

    pub fn program(&self, name: &str) -> Result<&Path> {
        Ok(self.programs.get(name).with_context(|| format!("Cargo built no program `{name}`"))?)
    }

    pub fn rlib(&self, library: &Library) -> Result<&Path> {
        let rlib = self.rlibs.get(&library.folder().join("Cargo.toml"));
        Ok(rlib.with_context(|| format!("Cargo built no rlib for lib{}", library.name))?)
    }
}

pub fn metadata(flags: &[&str]) -> Result<Metadata> {
    let json = process::cargo().args(["metadata", "--format-version=1"]).args(flags).read()?;
    Ok(MetadataCommand::parse(json)?)
}

/// The plan's programs, and its libraries as rlibs.
pub fn compile(build: &Build, flavour: Flavour, flags: &[&str]) -> Result<Artifacts> {
    let plan = build.plan;
    let mut cargo = command(plan)?;
    cargo.args(flags);
    let crates = match flavour {
        Flavour::Release => crates(plan),
        Flavour::Debug => component::libraries(plan).map(Library::krate).collect(),
    };
    cargo.args(crates.iter().map(|krate| format!("--package={krate}")));
    let strip = Symbols::of(build) == Symbols::Dropped;
    for Program { krate, .. } in component::programs(plan) {
        cargo.arg(format!("--config=profile.release.package.{krate}.strip={strip}"));
    }
    if plan.is_on("enable-debug-info") {
        cargo.arg("--config=profile.release.debug='line-tables-only'");
    }
    match flavour {
        // xtask makes the final link of the libraries, so Cargo must keep their machine code.
        Flavour::Release => cargo.args(["--release", "--config=profile.release.lto=false"]),
        Flavour::Debug => cargo.arg("--config=profile.dev.debug=true"),
    };
    for (name, value) in settings(plan, build.purpose, flavour) {
        cargo.env(format!("COPRTHR_CFG_{name}"), value);
    }
    Artifacts::build(cargo.envs(llvm_variables(plan, build.purpose)))
}

/// `cargo build` for the plan's target.
fn command(plan: &Plan) -> Result<Command> {
    let triple = plan.target.rust_triple();
    let cc = toolchain::c_compiler(plan)?;
    let own = std::env::var("RUSTFLAGS").unwrap_or_default();
    let mut flags = toolchain::rust_flags(plan);
    // Generated sources are in Cargo's build folder, which may be apart from its target folder.
    let scratch = metadata(&["--no-deps"])?.build_directory;
    let apart = scratch.filter(|folder| *folder != workspace::target_dir());
    flags.extend(apart.map(|folder| toolchain::remap(folder.as_ref(), "target")));
    // The static libraries are optimised as a whole.
    flags.push("-Cembed-bitcode=yes".into());
    if plan.is_on("enable-debug-info") && plan.target.system == System::Linux {
        flags.push("-Clink-arg=-Wl,--build-id=sha1".into());
    }
    flags.extend(plan.options.words("LDFLAGS").iter().map(|flag| format!("-Clink-arg={flag}")));
    flags.extend(own.split_whitespace().map(String::from));
    let mut cargo = process::cargo();
    if plan.is_cross || cc.file_name() != Some("cc".as_ref()) {
        flags.push(format!("-Clinker={}", cc.display()));
        cargo.env(format!("CC_{}", triple.replace('-', "_")), &cc);
    }
    cargo.args(["build", "--target", &triple, "--target-dir"]).arg(target_dir(plan));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    if plan.target.is_windows() {
        // MinGW's linker would stamp each program with the present time.
        cargo.env("SOURCE_DATE_EPOCH", "1");
    }
    Ok(cargo)
}

/// Builds for this machine through zig are kept apart, or each would undo the ordinary one.
fn target_dir(plan: &Plan) -> PathBuf {
    let shared = workspace::target_dir();
    if plan.tools.cc_is_zig && !plan.is_cross { shared.join("zig") } else { shared }
}

/// The crates that the plan names.
pub fn crates(plan: &Plan) -> Vec<String> {
    let libraries = component::libraries(plan).chain(component::modules(plan)).map(Library::krate);
    libraries.chain(component::programs(plan).map(|program| program.krate.into())).collect()
}

/// The values behind `coprthr_support::config`.
pub fn settings(plan: &Plan, purpose: Purpose, flavour: Flavour) -> Vec<(&'static str, String)> {
    let options = &plan.options;
    let switch = |name| u32::from(options.is_on(name)).to_string();
    let (levels, shown) = match flavour {
        Flavour::Debug => (8, 7),
        Flavour::Release if options.is_on("enable-silent") => (0, 0),
        Flavour::Release => (
            options.number("with-max-clmesg-level") + 1,
            options.number("with-default-clmesg-level"),
        ),
    };
    let mut settings = vec![
        ("WFV", switch("enable-wfv")),
        ("WFV_SPLIT", switch("enable-wfv-split")),
        ("PROFILING", switch("enable-profiling")),
        ("HOOKS", switch("enable-libocl-hook")),
        ("THREADS", options.number("with-threads").to_string()),
        ("MESSAGE_LEVELS", levels.to_string()),
        ("DEFAULT_MESSAGE_LEVEL", shown.to_string()),
    ];
    // The detected order is the built-in one without the absent vendors, which may yet arrive.
    if options.text("with-opencl-platform").is_some() {
        settings.push(("PLATFORMS", plan.platforms.join(",")));
    }
    if options.is_on("enable-epiphany") {
        settings.extend(options.text("with-epiphany-link").map(|link| ("EPIPHANY", link)));
        settings.extend(options.text("with-esdk").map(|root| ("ESDK", root)));
        let compiler = plan.tools.epiphany_cc.as_ref().filter(|_| purpose == Purpose::Install);
        settings.extend(compiler.map(|path| ("EPIPHANY_CC", path.display().to_string())));
    }
    if options.is_on("enable-mic-cross-compile") {
        settings.push(("MIC", "1".into()));
        settings.extend(options.text("with-lib-mic").map(|folder| ("MIC_LIB_DIR", folder)));
    }
    settings.extend(folder_settings(plan, purpose));
    settings
}

fn folder_settings(plan: &Plan, purpose: Purpose) -> Vec<(&'static str, String)> {
    let target = plan.target;
    let layout = match (purpose, target.system) {
        (Purpose::Install, _) => plan.layout.clone(),
        (_, System::FreeBsd) => Layout::standard("/usr/local", "lib", system_config(target)),
        (_, System::Windows) => Layout::standard(r"C:\Program Files\coprthr", "lib", "etc"),
        _ => Layout::standard("/usr", "lib", system_config(target)),
    };
    let inside =
        |folder: &Path| folder.strip_prefix(&layout.prefix).unwrap_or(folder).display().to_string();
    let icd_dir = match plan.options.text("with-opencl-icd-path") {
        Some(_) if purpose == Purpose::Install => layout.icd.display().to_string(),
        _ => format!("{}/OpenCL/vendors", system_config(target)),
    };
    // One build serves the tar, deb and rpm packages, whose library folders differ.
    let other_lib_dirs = format!("lib/{}:lib64", target.multiarch());
    let mut settings = vec![
        ("BIN_DIR", inside(&layout.bin)),
        ("LIB_DIR", inside(if target.is_windows() { &layout.bin } else { &layout.lib })),
        ("OTHER_LIB_DIRS", other_lib_dirs),
        ("INCLUDE_DIR", inside(&layout.include)),
        ("ICD_DIR", icd_dir),
    ];
    // Binaries find the tree from their own place. Unless some cannot, they need not know the
    // prefix, and a new one costs no rebuild.
    let is_whole =
        [&layout.bin, &layout.lib].iter().all(|folder| folder.starts_with(&layout.prefix));
    if plan.is_on("enable-static") || !is_whole {
        settings.push(("PREFIX", layout.prefix.display().to_string()));
    }
    settings
}

/// Tells the kernel compiler's build script which clang and libLLVM to use, now and at run time.
pub fn llvm_variables(plan: &Plan, purpose: Purpose) -> Vec<(&'static str, OsString)> {
    let Some(llvm) = &plan.tools.llvm else { return Vec::new() };
    let mut variables = vec![
        ("COPRTHR_BUILD_CLANG", llvm.clang.clone().into()),
        ("COPRTHR_CFG_BUILT_WITH_LLVM", llvm.version.to_string().into()),
    ];
    if purpose == Purpose::Install && !plan.is_cross {
        variables.push(("COPRTHR_CFG_CLANG", llvm.clang.clone().into()));
        let folder = llvm.library.parent().filter(|folder| !is_system_lib_dir(folder));
        variables.extend(folder.map(|folder| ("COPRTHR_LLVM_RPATH", folder.into())));
    }
    variables
}

/// Whether the dynamic loader searches `folder` unasked.
pub fn is_system_lib_dir(folder: &Path) -> bool {
    let is_multiarch =
        folder.file_name().is_some_and(|name| name.to_string_lossy().contains("-linux-"));
    let top = if is_multiarch { folder.parent().unwrap_or(folder) } else { folder };
    ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].iter().any(|system| top == Path::new(system))
}
