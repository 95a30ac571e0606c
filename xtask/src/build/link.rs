//! Links the C libraries: rustc gathers a crate into an archive, and the C compiler links that
//! with the crate's shims, a version script and a soname.

use super::cargo::{Artifacts, Flavour, is_system_lib_dir};
use super::exports::{self, Export};
use super::symbols::{self, Symbols};
use super::toolchain::{self, for_linker};
use super::{Build, Purpose};
use crate::component::{self, Library};
use crate::plan::Plan;
use crate::process::Run;
use crate::target::System;
use crate::{files, ui, workspace};
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn shared_libraries(build: &Build, artifacts: &Artifacts, flavour: Flavour) -> Result<()> {
    let modules = component::modules(build.plan).filter(|_| flavour == Flavour::Release);
    for library in component::libraries(build.plan).chain(modules) {
        let suffix = if flavour == Flavour::Debug { "_d" } else { "" };
        let name = format!("{}{suffix}", library.name);
        let job = Job::new(build, artifacts, vec![library], &build.plan.target.soname(&name));
        job.unless_fresh(|| {
            job.shared(library, &name, flavour)?;
            match flavour {
                Flavour::Release => symbols::set_apart(build, &job.output),
                Flavour::Debug => Ok(()),
            }
        })?;
    }
    Ok(())
}

pub fn static_libraries(build: &Build, artifacts: &Artifacts) -> Result<()> {
    let archives: BTreeSet<&str> =
        component::libraries(build.plan).map(|library| library.archive).collect();
    for name in archives {
        let members = component::libraries(build.plan).filter(|library| library.archive == name);
        let job = Job::new(build, artifacts, members.collect(), &format!("lib{name}.a"));
        job.unless_fresh(|| job.archive())?;
    }
    Ok(())
}

pub fn elf_flags(cc: &mut Command, plan: &Plan, name: &str) {
    cc.arg(format!("-Wl,-soname,{}", plan.target.soname(name)));
    // Worker threads and exit handlers outlive a dlclose.
    cc.arg("-Wl,-z,nodelete");
    cc.args(["-Wl,-z,relro,-z,now,-z,noexecstack", "-Wl,--as-needed,--build-id=sha1"]);
    cc.args(toolchain::page_size_flag(plan));
    // FreeBSD's libraries take `environ` from the program.
    if plan.target.system != System::FreeBsd {
        cc.arg("-Wl,-z,defs");
    }
}

/// The names that a Windows library offers.
pub struct Dll<'a> {
    pub name: &'a str,
    pub exports: &'a BTreeMap<String, Export>,
    /// The library that has their code, if this one has none.
    pub forward_to: Option<&'a str>,
}

impl Dll<'_> {
    /// Adds them to the link, and has the import libraries written to `lib_dir`.
    pub fn export(
        &self,
        cc: &mut Command,
        plan: &Plan,
        scratch: &Path,
        lib_dir: &Path,
    ) -> Result<()> {
        let Self { name, exports, forward_to } = *self;
        let dlltool = plan.tools.dlltool.as_ref().context("the plan has no dlltool")?;
        let file = scratch.join(format!("{name}.def"));
        files::write(&file, exports::module_definition(name, exports, forward_to))?;
        let flags = ["-m", "i386:x86-64", "-l", &format!("{name}.lib"), "-d"];
        Command::new(dlltool).current_dir(lib_dir).args(flags).arg(&file).read()?;
        cc.arg(file).args(["-Xlinker", "--no-insert-timestamp"]);
        cc.args(for_linker("--out-implib", lib_dir.join(format!("lib{name}.dll.a"))));
        Ok(())
    }
}

/// The making of one library file.
struct Job<'a> {
    build: &'a Build<'a>,
    artifacts: &'a Artifacts,
    libraries: Vec<&'a Library>,
    output: PathBuf,
    scratch: PathBuf,
}

impl<'a> Job<'a> {
    fn new(build: &'a Build, artifacts: &'a Artifacts, of: Vec<&'a Library>, file: &str) -> Self {
        let (output, scratch) = (build.lib_dir().join(file), build.folder.join("scratch"));
        Self { build, artifacts, libraries: of, output, scratch }
    }

    fn unless_fresh(&self, make: impl FnOnce() -> Result<()>) -> Result<()> {
        let record = self.output.with_added_extension("inputs");
        let inputs = self.inputs()?;
        if self.output.exists() && std::fs::read_to_string(&record).is_ok_and(|old| old == inputs) {
            return Ok(());
        }
        let name = self.output.file_name().unwrap_or_default().display();
        ui::status("Linking", &name);
        files::remove(&record)?;
        files::fresh_dir(&self.scratch)?;
        files::create_dir(&self.build.lib_dir())?;
        make().with_context(|| format!("cannot link {name}"))?;
        files::fresh_dir(&self.scratch)?;
        files::write(&record, inputs)
    }

    /// A description of all that the output depends on.
    fn inputs(&self) -> Result<String> {
        let mut paths = vec![std::env::current_exe()?];
        for library in &self.libraries {
            paths.push(self.artifacts.rlib(library)?.into());
            for pattern in ["exports.map", "include/**/*"] {
                paths.extend(files::matching(&library.folder(), pattern));
            }
            paths.extend(library.shims.iter().map(|shim| workspace::root().join(shim)));
        }
        let mut text = serde_json::to_string(self.build.plan)?;
        for path in paths {
            text += &format!("\n{} {:?}", path.display(), path.metadata()?.modified()?);
        }
        Ok(text)
    }

    fn shared(&self, library: &Library, name: &str, flavour: Flavour) -> Result<()> {
        let plan = self.build.plan;
        let (archive, native_libraries) = self.gather(&[])?;
        let shims = self.shims()?;
        let mut cc = self.cc()?;
        cc.args(["-shared", "-o"]).arg(&self.output).args(&shims);
        let strip = flavour == Flavour::Release && Symbols::of(self.build) == Symbols::Dropped;
        cc.arg("-Wl,--gc-sections").args(strip.then_some("-s"));
        let exports = || {
            let inputs: Result<Vec<_>> =
                shims.iter().chain([&archive]).map(|file| files::read(file)).collect();
            exports::matching(&exports::script(library)?, &inputs?)
        };
        if plan.target.is_windows() {
            self.add_windows_flags(&mut cc, library, name, &exports()?)?;
            cc.arg(&archive).arg("-static-libgcc");
        } else {
            // Nothing refers to the entry points or the constructors, so each member is asked for.
            cc.arg("-Wl,--whole-archive").arg(&archive).arg("-Wl,--no-whole-archive");
            self.add_elf_flags(&mut cc, library, name)?;
            // Dispatch entries must bind to this library, not back to a loader's functions. zig
            // can only bind data along with them, which would part it from a program's copy.
            if !plan.tools.cc_is_zig {
                cc.arg("-Wl,-Bsymbolic-functions");
            } else if !exports()?.iter().any(exports::is_data_for_programs) {
                cc.arg("-Wl,-Bsymbolic");
            }
        }
        if library.calls_opencl {
            self.add_opencl(&mut cc);
        }
        cc.args(self.artifacts.native_dirs.iter().map(|folder| format!("-L{folder}")));
        cc.args(plan.options.words("LDFLAGS")).args(native_libraries).read().map(drop)
    }

    fn add_elf_flags(&self, cc: &mut Command, library: &Library, name: &str) -> Result<()> {
        let mut script = exports::script(library)?;
        for export in component::left_out(self.build.plan).flat_map(|part| part.exports) {
            script = script.replace(&format!(" {export};"), "");
        }
        files::write(&self.scratch.join("exports.map"), script)?;
        cc.args(for_linker("--version-script", self.scratch.join("exports.map")));
        elf_flags(cc, self.build.plan, name);
        Ok(())
    }

    /// Also makes the library's import library, and a forwarding DLL for each alias.
    fn add_windows_flags(
        &self,
        cc: &mut Command,
        library: &Library,
        name: &str,
        exports: &BTreeMap<String, Export>,
    ) -> Result<()> {
        let lib_dir = self.build.lib_dir();
        let add_exports = |cc: &mut Command, name, forward_to| {
            Dll { name, exports, forward_to }.export(cc, self.build.plan, &self.scratch, &lib_dir)
        };
        for alias in library.aliases.iter().filter(|_| name == library.name) {
            let mut forwarder = self.cc()?;
            forwarder.args(["-shared", "-s", "-o"]).arg(lib_dir.join(format!("{alias}.dll")));
            add_exports(&mut forwarder, alias, Some(name))?;
            forwarder.read()?;
        }
        add_exports(cc, name, None)
    }

    fn add_opencl(&self, cc: &mut Command) {
        let plan = self.build.plan;
        if let Some(library) = &plan.tools.opencl_library {
            let is_for_here = self.build.purpose == Purpose::Install && !plan.is_cross;
            let own = library.parent().filter(|folder| is_for_here && !is_system_lib_dir(folder));
            cc.arg(library).args(own.iter().flat_map(|folder| for_linker("-rpath", folder)));
        } else if plan.target.is_windows() {
            cc.arg(self.build.lib_dir().join("libocl.dll.a"));
        } else {
            cc.arg(self.build.lib_dir().join(plan.target.soname("ocl")));
            cc.arg("-Wl,--enable-new-dtags").args(for_linker("-rpath", "$ORIGIN"));
        }
    }

    /// Optimised as a whole, the Rust code is one object, so a program that uses any of it gets
    /// the constructors too.
    fn archive(&self) -> Result<()> {
        let (archive, native_libraries) =
            self.gather(&["-Clto=fat", "-Copt-level=3", "-Ccodegen-units=1"])?;
        let shims = self.shims()?;
        if !shims.is_empty() {
            toolchain::archiver(self.build.plan)?.arg("rsD").arg(&archive).args(shims).read()?;
        }
        files::write(&self.output.with_added_extension("libs"), native_libraries.join(" "))?;
        Ok(std::fs::rename(archive, &self.output)?)
    }

    /// The crates and all they use as one archive, and the system libraries that it needs.
    fn gather(&self, flags: &[&str]) -> Result<(PathBuf, Vec<String>)> {
        let (archive, needs) = (self.scratch.join("libgathered.a"), self.scratch.join("needs"));
        let mut rustc = toolchain::rustc(self.build.plan);
        let mut root = String::new();
        for library in &self.libraries {
            let mut argument = OsString::from(format!("{}=", library.name));
            argument.push(self.artifacts.rlib(library)?);
            rustc.arg("--extern").arg(argument);
            root += &format!("extern crate {};\n", library.name);
        }
        let folders = self.artifacts.crate_files.iter().filter_map(|file| file.parent());
        for folder in BTreeSet::from_iter(folders) {
            rustc.arg("-L").arg(format!("dependency={}", folder.display()));
        }
        files::write(&self.scratch.join("gathered.rs"), root)?;
        rustc.current_dir(&self.scratch).arg(toolchain::remap(&self.scratch, "."));
        rustc.args(["--edition=2024", "--crate-type=staticlib", "gathered.rs"]);
        rustc.arg("--print=native-static-libs=needs").args(flags).read()?;
        Ok((archive, files::read_text(&needs)?.split_whitespace().map(String::from).collect()))
    }

    fn shims(&self) -> Result<Vec<PathBuf>> {
        let options = &self.build.plan.options;
        let mut objects = Vec::new();
        for library in &self.libraries {
            for shim in library.shims.iter().map(Path::new) {
                let stem = shim.file_stem().unwrap_or_default().display();
                let object = self.scratch.join(format!("{}-{stem}.o", library.name));
                let mut cc = self.cc()?;
                cc.current_dir(workspace::root()).args(["-c", "-O2", "-g0", "-fPIC", "-I"]);
                cc.arg(self.build.include_dir());
                cc.args(options.words("CPPFLAGS")).args(options.words("CFLAGS"));
                cc.arg(shim).arg("-o").arg(&object).read()?;
                objects.push(object);
            }
        }
        Ok(objects)
    }

    fn cc(&self) -> Result<Command> {
        Ok(Command::new(toolchain::c_compiler(self.build.plan)?))
    }
}
