//! The programs of a context, and finding a kernel among them by name.

mod contents;
mod unit;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use contents::{file_text, is_binary, source_text};
use coprthr_abi::envelope::HEADER_BYTES;
use coprthr_abi::request::line_directive;
use coprthr_abi::spirv::is_module;
use coprthr_clelf::{Bundle, container, embedded};
use coprthr_support::clmesg;
use coprthr_support::sync::lock;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};
pub(crate) use unit::{Handles, Instance};
use unit::{Origin, State, Unit};

/// Names a loaded program. Ids are never reused, so a stale one is an error and no worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProgramId(pub NonZeroUsize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    Now,
    /// By [`Context::build`], which takes options, or else when a kernel is asked for.
    Later,
}

#[derive(Debug, Default)]
pub(crate) struct Library {
    programs: Mutex<Programs>,
    /// The kernels of generated sources; `None` for one that did not build.
    generated: Mutex<BTreeMap<String, Option<Handles>>>,
}

#[derive(Debug, Default)]
struct Programs {
    /// Oldest first.
    units: Vec<Unit>,
    /// Builds that a later one replaced. Their kernels may still be in use.
    replaced: Vec<(Option<ProgramId>, State)>,
    /// Size and header, which has a checksum, of each embedded section that was looked at.
    seen: BTreeSet<(usize, Vec<u8>)>,
}

impl Context {
    /// Loads a file: kernel source, SPIR-V, a device binary, or an object made by `clcc`.
    pub fn open(&self, path: impl AsRef<Path>, build: Build) -> Result<ProgramId> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let bytes =
            std::fs::read(path).map_err(|cause| Error::File { path: path.into(), cause })?;
        if is_module(&bytes) {
            return self
                .add(vec![Unit::new(name, Origin::Source { text: bytes, folder: None })], build);
        }
        if !is_binary(path, &bytes) {
            let text = [line_directive(1, &name).as_bytes(), file_text(&name, &bytes)?].concat();
            let folder =
                path.parent().filter(|folder| !folder.as_os_str().is_empty()).map(Path::to_owned);
            return self.add(vec![Unit::new(name, Origin::Source { text, folder })], build);
        }
        match container::read(&bytes) {
            Ok(Some(contents)) => self.add(compiled_units(contents.bundle).collect(), build),
            Ok(None) | Err(container::Error::Foreign) => {
                self.add(vec![Unit::new(name, Origin::Binaries(vec![bytes]))], build)
            }
            Err(error) => Err(Error::invalid(format!("'{name}': {error}"))),
        }
    }

    pub fn load_source(&self, source: impl AsRef<[u8]>, build: Build) -> Result<ProgramId> {
        let (name, source) = ("<string>", source.as_ref());
        let text = if is_module(source) { source } else { source_text(name, source)? }.into();
        self.add(vec![Unit::new(name.into(), Origin::Source { text, folder: None })], build)
    }

    /// Loads one binary for each device.
    pub fn load_binaries(&self, binaries: Vec<Vec<u8>>, build: Build) -> Result<ProgramId> {
        let (given, devices) = (binaries.len(), self.queues().len());
        if given != devices {
            return Err(Error::invalid(format!(
                "got {given} binaries for {devices} devices; give one for each"
            )));
        }
        self.add(vec![Unit::new("<binary>".into(), Origin::Binaries(binaries))], build)
    }

    /// Loads the programs that are linked into the process. Each is built when it is first needed.
    pub fn load_embedded(&self) {
        self.programs().load_embedded();
    }

    /// Builds one program with `options`, or with `None` all that are not built yet.
    pub fn build(&self, program: Option<ProgramId>, options: &str) -> Result<()> {
        let mut programs = self.programs();
        programs.prepare(program)?;
        let Programs { units, replaced, .. } = &mut *programs;
        let mut outcome = Ok(());
        for unit in units.iter_mut().filter(|unit| program.is_none() || unit.owner == program) {
            if matches!(&unit.state, State::Built { options: used, .. } if program.is_none() || used == options)
            {
                continue;
            }
            match unit.build(self, options) {
                Ok(old) => replaced.push((unit.owner, old)),
                Err(error) if outcome.is_ok() => outcome = Err(error),
                Err(error) => clmesg!(Error, "{error}"),
            }
        }
        outcome
    }

    /// Finds a kernel in one program, or with `None` in all, newest first. Asking again gives
    /// the same kernel.
    pub fn kernel(&self, program: Option<ProgramId>, name: &str) -> Result<Kernel> {
        let mut programs = self.programs();
        programs.prepare(program)?;
        self.search(&mut programs, name, |unit| program.is_none() || unit.owner == program)
    }

    /// Finds the kernel that a symbol made by `clcc -k` stands for, given the symbol's text.
    pub fn bound_kernel(&self, binding: &str) -> Result<Kernel> {
        let Some((name, id)) = coprthr_clelf::Program::parse_binding(binding) else {
            return self.kernel(None, binding);
        };
        let is_it =
            |unit: &Unit| matches!(&unit.origin, Origin::Compiled(program) if program.id == id);
        let mut programs = self.programs();
        if !programs.units.iter().any(is_it) {
            programs.load_embedded();
        }
        self.search(&mut programs, name, is_it)
    }

    /// The kernel of a generated source, built the first time that the source is seen. It is not
    /// one of the context's programs. `None` if it failed to build on an earlier call.
    pub fn generated_kernel(&self, source: &str, name: &str) -> Result<Option<Kernel>> {
        let mut generated = lock(&self.0.library.generated);
        if !generated.contains_key(source) {
            log_generated(source);
            let slot = generated.entry(source.into()).or_default();
            let mut unit = Unit::new(
                "<generated>".into(),
                Origin::Source { text: source.into(), folder: None },
            );
            unit.build(self, "")?;
            *slot = unit.kernel(name).cloned();
        }
        Ok(generated[source].as_ref().map(|handles| self.publish(handles)))
    }

    fn publish(&self, handles: &Handles) -> Kernel {
        crate::arguments::register(handles);
        Kernel { context: self.clone(), handles: handles.clone() }
    }

    pub fn close(&self, program: ProgramId) -> Result<()> {
        let mut programs = self.programs();
        programs.prepare(Some(program))?;
        programs.units.retain(|unit| unit.owner != Some(program));
        programs.replaced.retain(|(owner, _)| *owner != Some(program));
        Ok(())
    }

    /// How many programs are loaded, and how many kernels they have.
    pub fn program_and_kernel_counts(&self) -> (usize, usize) {
        let units = &self.programs().units;
        (units.len(), units.iter().map(|unit| unit.kernel_names().len()).sum())
    }

    fn programs(&self) -> MutexGuard<'_, Programs> {
        lock(&self.0.library.programs)
    }

    fn add(&self, mut units: Vec<Unit>, build: Build) -> Result<ProgramId> {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let id = ProgramId(NonZeroUsize::MIN.saturating_add(NEXT.fetch_add(1, Ordering::Relaxed)));
        for unit in &mut units {
            unit.owner = Some(id);
            if build == Build::Now {
                unit.build(self, "")?;
            }
        }
        self.programs().units.extend(units);
        Ok(id)
    }

    fn search(
        &self,
        programs: &mut Programs,
        name: &str,
        in_scope: impl Fn(&Unit) -> bool,
    ) -> Result<Kernel> {
        let mut failure = None;
        // Programs that do not list the name are built last: a macro may still produce it here.
        for listed in [true, false] {
            for unit in programs.units.iter_mut().rev().filter(|unit| in_scope(unit)) {
                let worth_building = || match &unit.origin {
                    Origin::Compiled(program) if listed => {
                        program.kernels.iter().any(|kernel| kernel == name)
                    }
                    Origin::Compiled(program) => program.source.is_some(),
                    _ => !listed,
                };
                if matches!(unit.state, State::Loaded)
                    && worth_building()
                    && let Err(error) = unit.build(self, "")
                {
                    failure.get_or_insert(error);
                }
                if let Some(handles) = unit.kernel(name) {
                    return Ok(self.publish(handles));
                }
            }
        }
        let scope: Vec<_> = programs.units.iter().filter(|unit| in_scope(unit)).collect();
        Err(failure.unwrap_or_else(|| Error::NoKernel { name: name.into(), hint: hint(&scope) }))
    }
}

impl Programs {
    /// Checks that a program is loaded, or for `None` loads the embedded ones.
    fn prepare(&mut self, program: Option<ProgramId>) -> Result<()> {
        if program.is_none() {
            self.load_embedded();
        } else if !self.units.iter().any(|unit| unit.owner == program) {
            return Err(Error::invalid("the program was closed, or was opened in another context"));
        }
        Ok(())
    }

    /// Looks again each time, since libraries can be loaded at any moment.
    fn load_embedded(&mut self) {
        let mut bundles = Vec::new();
        embedded::for_each(|section| {
            if self.seen.insert((section.len(), section[..section.len().min(HEADER_BYTES)].into()))
            {
                match Bundle::from_section(section) {
                    Ok(bundle) => bundles.push(bundle),
                    Err(error) => {
                        clmesg!(Error, "kernels linked into this program are left out: {error}")
                    }
                }
            }
        });
        // The executable's go in last, so they are found first, as its functions would be.
        self.units.extend(bundles.into_iter().rev().flat_map(compiled_units));
    }
}

fn log_generated(source: &str) {
    if std::env::var_os("COPRTHR_LOG_AUTOKERN").is_some() {
        let path = format!("coprthr.autokern.log.{}", std::process::id());
        let log = std::fs::File::options().append(true).create(true).open(&path);
        if let Err(error) = log.and_then(|mut log| log.write_all(source.as_bytes())) {
            clmesg!(Warning, "cannot write {path}: {error}");
        }
    }
}

fn compiled_units(bundle: Bundle) -> impl Iterator<Item = Unit> {
    bundle
        .programs
        .into_iter()
        .map(|program| Unit::new(program.name.clone(), Origin::Compiled(program)))
}

fn hint(scope: &[&Unit]) -> String {
    if let Some(unit) = scope.iter().find(|unit| matches!(unit.state, State::Failed)) {
        return format!("'{}' did not build", unit.name);
    }
    let names: Vec<_> = scope.iter().flat_map(|unit| unit.kernel_names()).take(20).collect();
    if names.is_empty() {
        "none is loaded: open a file with clopen, or link an object made by clcc".into()
    } else {
        format!("there are: {}", names.join(", "))
    }
}
