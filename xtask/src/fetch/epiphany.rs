//! Builds the `epiphany-elf` toolchain from the distribution's source packages. The work is cut
//! into stages, each of which leaves a stamp, so that an interrupted build goes on where it stopped.

use crate::prerequisite::{self, EPIPHANY_TOOLCHAIN, Missing, Prerequisite, Rootless};
use crate::probe::{Finding, Machine};
use crate::problem::Problem;
use crate::process::Run;
use crate::{files, ui};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

const PURPOSE: &str = "build the Epiphany toolchain";
const LOG_LINES_SHOWN: usize = 15;

struct Source {
    /// The folder that it is unpacked into.
    name: &'static str,
    archive: &'static str,
    package: Prerequisite,
}

const SOURCES: [Source; 3] = [
    source("binutils", "usr/src/binutils/binutils-*.tar.xz", "binutils-source"),
    source("gcc", "usr/src/gcc-12/gcc-12*.tar.xz", "gcc-12-source"),
    source("newlib", "usr/src/newlib/newlib-*.tar.xz", "newlib-source"),
];

enum Step {
    Configure(&'static str),
    Make(&'static str),
    Touch(&'static str),
}

struct Stage {
    name: &'static str,
    source: &'static str,
    cpu_minutes: u32,
    steps: &'static [Step],
}

#[rustfmt::skip]
const STAGES: [Stage; 4] = [
    Stage { name: "binutils", source: "binutils", cpu_minutes: 2, steps: &[
        Step::Configure("--with-system-zlib --disable-nls --disable-werror --disable-gprof \
            --disable-gprofng --disable-libctf --disable-plugins --without-zstd --without-debuginfod"),
        Step::Make("all-gas all-ld all-binutils"),
        Step::Make("install-gas install-ld install-binutils"),
    ] },
    Stage { name: "gcc", source: "gcc", cpu_minutes: 13, steps: &[
        Step::Configure("--enable-languages=c --with-newlib --without-headers --without-isl \
            --without-zstd --with-system-zlib --disable-nls --disable-multilib --disable-shared \
            --disable-threads --disable-lto --disable-plugin --disable-analyzer --disable-gcov \
            --disable-libssp --disable-libquadmath"),
        Step::Make("all-gcc"),
        // Debian leaves out GCC's manuals, and installing would try to check one of them.
        Step::Touch("gcc/s-tm-texi"),
        Step::Make("install-gcc"),
    ] },
    // The Epiphany back end crashes on floating-point code at -O0.
    Stage { name: "libgcc", source: "gcc", cpu_minutes: 1, steps: &[
        Step::Make("CFLAGS_FOR_TARGET=-O2 all-target-libgcc"),
        Step::Make("install-target-libgcc"),
    ] },
    Stage { name: "newlib", source: "newlib", cpu_minutes: 2, steps: &[
        Step::Configure("--disable-multilib CFLAGS_FOR_TARGET=-O2"),
        Step::Make("all"),
        Step::Make("install"),
    ] },
];

/// The sources and build tools that the machine lacks.
pub fn missing_inputs(machine: &Machine) -> Vec<Missing> {
    let mut missing = prerequisite::missing(machine, prerequisite::FOR_EPIPHANY_TOOLCHAIN, PURPOSE);
    missing.extend(SOURCES.iter().filter_map(|source| {
        let finding = source.find(machine);
        let prerequisite = source.package;
        (!finding.is_found()).then_some(Missing { prerequisite, purpose: PURPOSE, finding })
    }));
    missing
}

pub fn cpu_minutes() -> u32 {
    STAGES.iter().map(|stage| stage.cpu_minutes).sum()
}

pub fn build(machine: &Machine) -> Result<()> {
    let installed = machine.cache.join(EPIPHANY_TOOLCHAIN.id);
    let work = Work { root: installed.with_extension("work") };
    if work.root.to_string_lossy().contains(|c: char| c.is_whitespace() || "'\"$:#\\".contains(c)) {
        let what = format!("GCC cannot be built in {}", work.root.display());
        let fix = "set COPRTHR_FETCH_DIR to a folder with no spaces or punctuation in its path";
        return Err(Problem::new(what).fix(fix).into());
    }
    files::create_dir(&work.root)?;
    let lock = File::create(installed.with_extension("lock"))?;
    if lock.try_lock().is_err() {
        ui::status("Waiting", "for another build of the Epiphany toolchain");
        lock.lock()?;
        if installed.is_dir() {
            return Ok(());
        }
    }
    for source in &SOURCES {
        work.once(&format!("unpack-{}", source.name), || work.unpack(source, machine))?;
    }
    for (index, stage) in STAGES.iter().enumerate() {
        work.once(stage.name, || {
            let Stage { name, cpu_minutes, .. } = stage;
            let place = format!("{} of {}", index + 1, STAGES.len());
            ui::status("Building", format!("{name} for Epiphany ({place}, {cpu_minutes} CPU min)"));
            stage.steps.iter().try_for_each(|step| work.run(stage, step))
        })?;
    }
    // GCC finds its parts relative to itself, so the finished tree can move.
    files::fresh_dir(&installed)?;
    std::fs::rename(work.prefix(), &installed)
        .with_context(|| format!("cannot write {}", installed.display()))?;
    Ok(std::fs::remove_dir_all(&work.root)?)
}

const fn source(name: &'static str, archive: &'static str, package: &'static str) -> Source {
    let package = prerequisite::apt(package, package).rootless(Rootless::Unpack(package));
    Source { name, archive, package }
}

impl Source {
    fn find(&self, machine: &Machine) -> Finding {
        let fetched = files::matching(&machine.cache.join(self.package.id), self.archive);
        let archives = machine.paths(&format!("/{}", self.archive)).into_iter().chain(fetched);
        Finding::file(self.package.id, archives)
    }
}

/// The folder of an unfinished build.
struct Work {
    root: PathBuf,
}

impl Work {
    fn prefix(&self) -> PathBuf {
        self.root.join("prefix")
    }

    fn once(&self, name: &str, action: impl FnOnce() -> Result<()>) -> Result<()> {
        let stamp = self.root.join(format!("{name}.done"));
        if stamp.exists() {
            return Ok(());
        }
        action()?;
        files::write(&stamp, "")
    }

    fn unpack(&self, source: &Source, machine: &Machine) -> Result<()> {
        let archive = source.find(machine).path;
        let archive = archive.with_context(|| format!("{} is not installed", source.package.id))?;
        ui::status("Unpacking", archive.display());
        let folder = self.root.join(source.name);
        files::fresh_dir(&folder)?;
        files::unpack_tar(&archive, &folder)
    }

    fn run(&self, stage: &Stage, step: &Step) -> Result<()> {
        let folder = self.root.join(format!("{}.build", stage.source));
        files::create_dir(&folder)?;
        let mut command = match *step {
            Step::Touch(file) => return files::write(&folder.join(file), "timestamp\n"),
            // Configuring again would make `make` start again too.
            Step::Configure(_) if folder.join("Makefile").exists() => return Ok(()),
            Step::Configure(flags) => {
                let mut configure = Command::new(self.root.join(stage.source).join("configure"));
                configure.args(["--target=epiphany-elf", "--prefix"]).arg(self.prefix());
                configure.args(flags.split_whitespace());
                configure
            }
            Step::Make(goals) => {
                let mut make = Command::new("make");
                make.arg(format!("-j{}", jobs())).arg("MAKEINFO=true").args(goals.split(' '));
                make
            }
        };
        self.set_environment(command.current_dir(folder))?;
        run_logged(&mut command, &self.root.join(format!("{}.log", stage.name)))
    }

    fn set_environment(&self, command: &mut Command) -> Result<()> {
        let usual = std::env::var_os("PATH").unwrap_or_default();
        let path = [self.prefix().join("bin")].into_iter().chain(std::env::split_paths(&usual));
        command.env("PATH", std::env::join_paths(path)?);
        // These may describe the SDK's own target, or an outer `make`.
        for name in ["CC", "CXX", "CPPFLAGS", "LDFLAGS", "DESTDIR", "MAKEFLAGS"] {
            command.env_remove(name);
        }
        // Optimising the compiler itself would double the wait.
        for name in ["CFLAGS", "CXXFLAGS", "CFLAGS_FOR_BUILD", "CXXFLAGS_FOR_BUILD"] {
            command.env(name, "-O0");
        }
        Ok(())
    }
}

fn jobs() -> usize {
    let given = std::env::var("CARGO_BUILD_JOBS").ok().and_then(|jobs| jobs.parse().ok());
    given.or(std::thread::available_parallelism().ok()).map_or(1, usize::from)
}

fn run_logged(command: &mut Command, log: &Path) -> Result<()> {
    let file = File::options().create(true).append(true).open(log)?;
    let spinner = ProgressBar::new_spinner().with_message(command.typed());
    spinner.set_style(ProgressStyle::with_template("{elapsed:>12} {spinner} {wide_msg}")?);
    spinner.enable_steady_tick(Duration::from_millis(200));
    let result = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).run();
    spinner.finish_and_clear();
    result.map_err(|error| {
        let text = std::fs::read(log).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        let lines: Vec<&str> = text.lines().collect();
        let tail = lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n");
        let fix = format!("see {}; fetching again goes on from this step", log.display());
        Problem::new(format!("{error}\n{tail}")).fix(fix).into()
    })
}
