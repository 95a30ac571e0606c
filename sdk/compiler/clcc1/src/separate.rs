//! Builds kernels one by one: every check first, and code when it is asked for.

use crate::backend::Backend;
use crate::fallback::{Fallback, Passes};
use crate::helpers::CallGraph;
use crate::llvm::{self, Layout, Module, Ty};
use crate::local::is_local;
use crate::prepare::{self, Entry, Rules};
use crate::stages::{Stages, dump, is_dumping};
use crate::{Error, Result, maths, read, row_walks, workers};
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::request::Tuning;
use coprthr_abi::target::Target;
use coprthr_abi::version::{Assumptions, KernelSource, Mode, SeparateKernel, Version};
use coprthr_ir::program::Program;
use coprthr_support::config::VERSION;
use coprthr_vectorise::{Candidate, Goal, Machine};

/// Instructions of a program, up to which generating all of it is quicker than starting `clcc1` again.
const SMALL_PROGRAM: usize = 1500;
/// Bytes of constants, of which each kernel and version that uses them has a copy.
const MAX_CONSTANT_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub struct Settings {
    pub target: Target,
    pub tuning: Tuning,
    pub mode: Mode,
    pub is_lean: bool,
}

/// Whether no kernel can tell that it has its own copy of the program's variables.
pub fn is_possible(module: &Module) -> bool {
    let shared = || llvm::variables(module).filter(|&variable| !is_local(variable));
    let bytes = shared().map(|variable| Layout::of(module).size(variable.global_type()));
    shared().all(|variable| variable.is_read_only()) && bytes.sum::<u64>() <= MAX_CONSTANT_BYTES
}

pub fn prepare(
    module: &Module,
    entries: &[Entry],
    settings: Settings,
    log: &mut String,
    stages: &mut Stages,
) -> Result<Vec<SeparateKernel>> {
    if let [only] = entries {
        return Ok(vec![prepare_one(module, only, settings, true, log, stages)?]);
    }
    let sizes = CallGraph::new(module, entries.iter().map(|entry| entry.function)).entry_sizes();
    let is_lean = sizes.iter().fold(0usize, |sum, &size| sum.saturating_add(size)) > SMALL_PROGRAM;
    let (generates, settings) = (is_dumping() || !is_lean, Settings { is_lean, ..settings });
    entries.iter().for_each(|entry| entry.function.link_on_demand());
    llvm::variables(module)
        .filter(|variable| !variable.is_declaration())
        .for_each(|variable| variable.make_internal());
    let (bitcode, infos) =
        (llvm::to_bitcode(module), Vec::from_iter(entries.iter().map(|entry| &entry.info)));
    workers::map(&sizes, log, stages, |kernel, log, stages| {
        let own = llvm::new_module();
        llvm::declare(
            &own,
            &prepare::entry_name(infos[kernel]),
            Ty::function(Ty::void(), &[], false),
        );
        llvm::link(&own, llvm::parse_lazily(&bitcode)?)?;
        let entry = Entry::find(&own, infos[kernel])?;
        entry.function.make_weak();
        prepare_one(&own, &entry, settings, generates, log, stages)
    })
}

/// The general version of each.
pub fn generate(
    sources: &[KernelSource],
    log: &mut String,
    stages: &mut Stages,
) -> Result<Vec<Version>> {
    let sizes = Vec::from_iter(sources.iter().map(|source| source.bitcode.len()));
    workers::map(&sizes, log, stages, |kernel, log, stages| {
        let source = &sources[kernel];
        let (module, entry) = reopen(source)?;
        let program = read_alone(&module, &entry, source.target, stages)?;
        let made = general(&program, Settings::of(source), true, log, stages)?;
        Ok(made.version.expect("it was asked for"))
    })
}

pub fn specialise(
    source: &KernelSource,
    assumed: &Assumptions,
    stages: &mut Stages,
) -> Result<Vec<Version>> {
    let (module, entry) = reopen(source)?;
    prepare::inline_and_simplify(
        &module,
        std::slice::from_ref(&entry),
        Rules::Version(assumed),
        source.tuning,
    )?;
    dump("llvm", || module.to_string());
    stages.finish("inline and simplify", &[]);
    let machine = Machine {
        has_byte_dots: assumed.has_byte_dots,
        ..Machine::new(source.target, source.tuning)
    };
    let build = |choose: &dyn Fn(&mut Vec<Candidate>), stages: &mut Stages| {
        let program = read_alone(&module, &entry, source.target, stages)?;
        let backend = Backend::new(&program, source.target, &machine, source.mode);
        let mut candidates = backend.plan(0, Goal::Versions(assumed), Passes::All, stages)?;
        choose(&mut candidates);
        candidates.iter().map(|it| version(&backend, it, stages)).collect::<Result<Vec<_>>>()
    };
    let mut versions = build(&|_| {}, stages)?;
    if row_walks::unroll(&module, &entry) {
        let first_in_vectors = |candidates: &mut Vec<Candidate>| {
            candidates.retain(|candidate| candidate.widest() > 1);
            candidates.truncate(1);
        };
        versions.extend(build(&first_in_vectors, stages)?);
    }
    Ok(versions)
}

impl Settings {
    fn of(&KernelSource { target, tuning, mode, is_lean, .. }: &KernelSource) -> Self {
        Self { target, tuning, mode, is_lean }
    }
}

struct General {
    info: KernelInfo,
    ignores_groups: bool,
    version: Option<Version>,
}

fn prepare_one(
    module: &Module,
    entry: &Entry,
    settings: Settings,
    generates: bool,
    log: &mut String,
    stages: &mut Stages,
) -> Result<SeparateKernel> {
    let Settings { target, tuning, mode, is_lean } = settings;
    prepare::inline_and_simplify(module, std::slice::from_ref(entry), Rules::General, tuning)?;
    maths::settle(module, Machine::new(target, tuning).floats.fused_multiply_add);
    dump("llvm", || module.to_string());
    stages.finish("inline and simplify", &[]);
    let program = read_alone(module, entry, target, stages)?;
    llvm::strip_line_tables(module);
    let (bitcode, written_by) = (llvm::to_bitcode(module), VERSION.into());
    let General { info, ignores_groups, version } =
        general(&program, settings, generates, log, stages)?;
    let source =
        KernelSource { info, target, tuning, mode, ignores_groups, is_lean, written_by, bitcode };
    Ok(SeparateKernel { source, general: version })
}

fn reopen(source: &KernelSource) -> Result<(Module, Entry)> {
    if source.written_by != VERSION {
        return Err(Error::BadRequest("another version of the SDK prepared the kernel"));
    }
    let module = llvm::parse(&source.bitcode)?;
    Entry::find(&module, &source.info).map(|entry| (module, entry))
}

fn read_alone(
    module: &Module,
    entry: &Entry,
    target: Target,
    stages: &mut Stages,
) -> Result<Program> {
    let program = read::read_program(
        module,
        std::slice::from_ref(entry),
        target.arch.pointer_bytes(),
        false,
    )?;
    stages.finish("read", &[]);
    Ok(program)
}

fn general(
    program: &Program,
    Settings { target, tuning, mode, is_lean }: Settings,
    generates: bool,
    log: &mut String,
    stages: &mut Stages,
) -> Result<General> {
    let machine = Machine::new(target, tuning);
    Fallback::new(log).build(&format!("kernel '{}'", program.kernels[0].0.name), |_, passes| {
        let backend = Backend::new(program, target, &machine, mode);
        let chosen = backend
            .plan(0, if is_lean { Goal::Lean } else { Goal::General }, passes, stages)?
            .remove(0);
        let version = generates.then(|| version(&backend, &chosen, stages)).transpose()?;
        let info = version
            .as_ref()
            .and_then(Version::info)
            .cloned()
            .unwrap_or_else(|| backend.describe(0, &chosen, stages));
        Ok(General { info, ignores_groups: chosen.ignores_groups(), version })
    })
}

fn version(backend: &Backend, candidate: &Candidate, stages: &mut Stages) -> Result<Version> {
    let image = backend.image(vec![backend.lower(0, candidate, stages)], stages)?;
    Ok(Version { image, lane_dimension: candidate.lane_dimension() })
}
