//! The steps of each action.

use crate::clang::Device;
use crate::fallback::Fallback;
use crate::frontend::{self, plain_c};
use crate::llvm::{self, Module};
use crate::prepare::{self, Checks, Rules};
use crate::signature::{self, EntryPoints};
use crate::spirv::{self, Purpose};
use crate::stages::{Stages, dump};
use crate::sub_groups::{self, Choice};
use crate::{Error, Result, backend, builtins, codegen, cores, debug, read, separate};
use coprthr_abi::binary::{ProgramBinary, Unlinked};
use coprthr_abi::portable::{Coprocessor, PortableC};
use coprthr_abi::request::{Action, Dialect, LINE_TABLES_FLAG, Request, Response, Source};
use coprthr_abi::target::Arch;

pub fn run(request: &Request) -> Response {
    let mut response = Response { binary: None, log: String::new(), included: vec![] };
    let mut stages = Stages::begin();
    match act(request, &mut response, &mut stages) {
        Ok(binary) => response.binary = Some(binary),
        Err(Error::SourceRejected) => {}
        Err(error) => response.log += &format!("error: {error}\n"),
    }
    stages.print_times();
    response
}

fn act(request: &Request, response: &mut Response, stages: &mut Stages) -> Result<ProgramBinary> {
    let for_cpu = || {
        let target =
            request.targets.first().ok_or(Error::BadRequest("the request names no target"));
        target.map(|&target| Device { target, core: None, headers: &[] })
    };
    let (action, device) = match &request.action {
        Action::Translate { core, headers, action } => {
            (&**action, Device { target: core.layout_twin(), core: Some(*core), headers })
        }
        Action::Prepare(action) => (&**action, for_cpu()?),
        action => (action, for_cpu()?),
    };
    let (arch, options) = (device.target.arch, &request.options);
    let mut with_lines = options.clone();
    with_lines.clang_flags.push(LINE_TABLES_FLAG.into());
    Ok(match action {
        Action::Build(source) => {
            let mut build = |options, response: &mut Response| {
                if source.is_spirv() {
                    let module = spirv::read(&source.text, options, arch, Purpose::Executable)?;
                    stages.finish("SPIR-V", &[]);
                    return executable(&module, None, request, device, &mut response.log, stages);
                }
                let bitcode = frontend::compile(source, &[], options, device, response);
                stages.finish("clang", &[]);
                executable(
                    &llvm::parse(&bitcode?)?,
                    Some(source),
                    request,
                    device,
                    &mut response.log,
                    stages,
                )
            };
            match build(options, response) {
                // Line tables slow a build down, so they are made only for an error to name its line.
                Err(Error::Program(_)) => build(&with_lines, &mut response.clone())?,
                result => result?,
            }
        }
        Action::Link(parts) => {
            executable(&link(parts, arch)?, None, request, device, &mut response.log, stages)?
        }
        Action::Compile { source, .. } if source.is_spirv() => {
            let module = spirv::read(&source.text, &with_lines, arch, Purpose::Object)?;
            stages.finish("SPIR-V", &[]);
            ProgramBinary::Object(Unlinked { arch, bitcode: llvm::to_bitcode(&module) })
        }
        Action::Compile { source, headers } => {
            let bitcode = frontend::compile(source, headers, &with_lines, device, response)?;
            stages.finish("clang", &[]);
            ProgramBinary::Object(Unlinked { arch, bitcode })
        }
        Action::Archive(parts) => ProgramBinary::Library(Unlinked {
            arch,
            bitcode: llvm::to_bitcode(&link(parts, arch)?),
        }),
        Action::Generate(sources) => {
            ProgramBinary::Versions(separate::generate(sources, &mut response.log, stages)?)
        }
        Action::Specialise(source, assumed) => {
            ProgramBinary::Versions(separate::specialise(source, assumed, stages)?)
        }
        Action::Translate { .. } | Action::Prepare(_) => {
            return Err(Error::BadRequest("a translation or a preparation cannot hold another"));
        }
    })
}

fn link(parts: &[Unlinked], arch: Arch) -> Result<Module> {
    if let Some(foreign) = parts.iter().find(|part| part.arch != arch) {
        return Err(Error::ForeignObject { found: foreign.arch, wanted: arch });
    }
    let (first, rest) = parts.split_first().ok_or(Error::BadRequest("there is nothing to link"))?;
    let module = parse_part(first)?;
    rest.iter().try_for_each(|part| llvm::link(&module, parse_part(part)?))?;
    Ok(module)
}

/// Every part that includes an inline function defines it. With `noinline`, only that attribute shows.
fn parse_part(part: &Unlinked) -> Result<Module> {
    codegen::set_options();
    let module = llvm::parse(&part.bitcode)?;
    for function in llvm::definitions(&module).filter(|function| function.is_external()) {
        if signature::is_inline(function) || function.has_attribute(None, "noinline") {
            function.make_weak();
        }
    }
    Ok(module)
}

/// There is no source if the module was linked, or was SPIR-V.
fn executable(
    module: &Module,
    source: Option<&Source>,
    Request { action, options, tuning, targets }: &Request,
    device: Device,
    log: &mut String,
    stages: &mut Stages,
) -> Result<ProgramBinary> {
    // Such kernels may poll memory and call the host. The built-ins are OpenCL C, so this must be
    // asked before they join the module.
    let has_c_rules = signature::is_plain_c(module) || options.dialect == Dialect::Threads;
    let is_for_sdk = options.dialect == Dialect::Detect
        && source.is_some_and(|source| plain_c::is_written_for_sdk(source, options));
    let entry_points = match (has_c_rules, is_for_sdk) {
        (true, _) => EntryPoints::AllPublic,
        (false, true) => EntryPoints::AlsoUnmarked,
        (false, false) => EntryPoints::Marked,
    };
    let checks =
        if options.check && device.core.is_none() { Checks::On(source) } else { Checks::Off };
    let pointer_bytes = device.target.arch.pointer_bytes();
    let is_debugged = !options.check && device.core.is_none() && debug::is_asked_for(module);
    let marked = is_debugged.then(|| debug::mark(module)).transpose()?;
    let module = marked.as_ref().unwrap_or(module);
    let mut kernels = signature::find_kernels(module, entry_points)?;
    let choice = if device.core.is_some() {
        Choice::Single
    } else if has_c_rules
        || is_debugged
        || options.mode().is_unoptimised
        || tuning.vector_width == Some(1)
    {
        Choice::PreferSingle
    } else {
        Choice::Lanes
    };
    sub_groups::choose_sizes(&mut kernels, choice)?;
    builtins::link_into(module, pointer_bytes)?;
    stages.finish("link built-ins", &[]);
    let entries = prepare::make_entries(module, kernels, checks);
    let debug_info = is_debugged.then(|| debug::lay_out(module, &entries));
    let is_plain = has_c_rules || device.core.is_some() || options.check || is_debugged;
    let (tuning, mut mode) = (*tuning, options.mode());
    mode.is_unoptimised |= is_debugged;
    if matches!(action, Action::Prepare(_)) && !is_plain && separate::is_possible(module) {
        let settings = separate::Settings { target: device.target, tuning, mode, is_lean: false };
        return separate::prepare(module, &entries, settings, log, stages)
            .map(ProgramBinary::Separate);
    }

    let rules = if is_plain { Rules::Plain { may_poll: has_c_rules } } else { Rules::Sole };
    prepare::inline_and_simplify(module, &entries, rules, tuning)?;
    if has_c_rules {
        crate::lengths::bound_private_arrays(module, device.core);
    }
    dump("llvm", || module.to_string());
    stages.finish("inline and simplify", &[]);
    let allows_host = has_c_rules || device.core.is_some();
    let mut program = read::read_program(module, &entries, pointer_bytes, allows_host)?;
    stages.finish("read", &[]);
    let has_many_cores = device.core == Some(Coprocessor::Epiphany);
    if has_many_cores {
        cores::excuse_thread_calls(&mut program);
    }
    if options.dialect == Dialect::Threads {
        crate::threads::spread_blocking_groups(&mut program);
    }
    let mut fallback = Fallback::new(log);
    if let Some(core) = device.core {
        let item_kernels =
            if has_many_cores { cores::add_item_kernels(&mut program, &entries) } else { vec![] };
        let c = backend::portable_c(&program, core, &mut fallback, stages)?;
        return Ok(ProgramBinary::PortableC(PortableC { has_c_rules, item_kernels, ..c }));
    }
    let image = |&target| {
        backend::whole_image(
            &program,
            target,
            tuning,
            mode,
            debug_info.as_ref(),
            &mut fallback,
            stages,
        )
    };
    Ok(ProgramBinary::Executable(targets.iter().map(image).collect::<Result<_>>()?))
}
