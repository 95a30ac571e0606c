//! The steps of each action.

use crate::clang::{Device, LINE_FLAGS};
use crate::dump::dump;
use crate::fallback::{Fallback, Passes};
use crate::frontend::{self, plain_c};
use crate::llvm::{self, Module};
use crate::prepare::{self, Checks};
use crate::signature::{self, EntryPoints};
use crate::{Result, builtins, codegen, emit, prelink, read};
use coprthr_abi::binary::{KernelImage, ProgramBinary, Provider, Unlinked};
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::portable::{Coprocessor, PortableC};
use coprthr_abi::request::{Action, BuildOptions, Dialect, Request, Response, Source, Tuning};
use coprthr_abi::target::{Arch, Target};
use coprthr_ir::Function;
use coprthr_ir::program::{Program, Symbol};
use coprthr_vectorise::{Kernel, Machine, Reason, lower_kernel};

pub fn run(request: &Request) -> Response {
    let mut response = Response { binary: None, log: String::new(), included: vec![] };
    match act(request, &mut response) {
        Ok(binary) => response.binary = Some(binary),
        Err(reason) if reason.is_empty() => {}
        Err(reason) => response.log += &format!("error: {reason}\n"),
    }
    response
}

fn act(request: &Request, response: &mut Response) -> Result<ProgramBinary> {
    let (action, device) = match &request.action {
        Action::Translate { core, headers, action } => {
            (&**action, Device { target: core.layout_twin(), core: Some(*core), headers })
        }
        action => {
            let target = *request.targets.first().ok_or("the request names no target")?;
            (action, Device { target, core: None, headers: &[] })
        }
    };
    let arch = device.target.arch;
    let options = &request.options;
    let mut with_lines = options.clone();
    with_lines.clang_flags.extend(LINE_FLAGS.map(String::from));
    let mut program = match action {
        Action::Build(source) => {
            let read = |options, response: &mut Response| {
                let bitcode = frontend::compile(source, &[], options, device, response)?;
                Ok(read_program(&llvm::parse(&bitcode)?, Some(source), options, device))
            };
            // Line tables slow every build down, so they are made only for an error to name its line.
            let first: Result<_> = read(options, response);
            first?.or_else(|_| read(&with_lines, &mut response.clone())?)?
        }
        Action::Link(parts) => read_program(&link(parts, arch)?, None, options, device)?,
        Action::Compile { source, headers } => {
            let bitcode = frontend::compile(source, headers, &with_lines, device, response)?;
            return Ok(ProgramBinary::Object(Unlinked { arch, bitcode }));
        }
        Action::Archive(parts) => {
            let bitcode = llvm::to_bitcode(&link(parts, arch)?);
            return Ok(ProgramBinary::Library(Unlinked { arch, bitcode }));
        }
        Action::Translate { .. } => return Err("a translation cannot hold another".into()),
    };
    if options.dialect == Dialect::Threads {
        crate::threads::spread_blocking_groups(&mut program);
    }
    let mut fallback = Fallback::new(&mut response.log);
    if let Some(core) = device.core {
        return portable_c(&program, core, &mut fallback).map(ProgramBinary::PortableC);
    }
    let images = request.targets.iter().map(|&target| {
        let machine = Machine::new(target, request.tuning);
        fallback.build("this program", |fallback, passes| {
            image(&program, lower(&program, &machine, passes, fallback)?, target, &machine)
        })
    });
    Ok(ProgramBinary::Executable(images.collect::<Result<_>>()?))
}

fn link(parts: &[Unlinked], arch: Arch) -> Result<Module> {
    if let Some(foreign) = parts.iter().find(|part| part.arch != arch) {
        return Err(format!(
            "an object for {:?} cannot be linked for {arch:?}; compile it again",
            foreign.arch
        ));
    }
    let (first, rest) = parts.split_first().ok_or("there is nothing to link")?;
    let module = parse_part(first)?;
    rest.iter().try_for_each(|part| llvm::link(&module, parse_part(part)?))?;
    Ok(module)
}

/// Every part that includes an inline function defines it. With `noinline`, only that attribute shows.
fn parse_part(part: &Unlinked) -> Result<Module> {
    let module = llvm::parse(&part.bitcode)?;
    let defined = llvm::definitions(&module);
    defined
        .filter(|&function| {
            signature::is_inline(function) || function.has_attribute(None, "noinline")
        })
        .filter(|function| function.is_external())
        .for_each(llvm::Val::make_weak);
    Ok(module)
}

/// There is no source if the module was linked.
fn read_program(
    module: &Module,
    source: Option<&Source>,
    options: &BuildOptions,
    device: Device,
) -> Result<Program> {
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
    let kernels = signature::find_kernels(module, entry_points)?;
    builtins::link_into(module, pointer_bytes)?;
    let entries = prepare::inline_and_simplify(module, kernels, has_c_rules, checks)?;
    dump("llvm", || module.to_string());
    read::read_program(module, entries, pointer_bytes, has_c_rules || device.core.is_some())
}

fn image(
    program: &Program,
    (infos, entries): (Vec<KernelInfo>, Vec<Function>),
    target: Target,
    machine: &Machine,
) -> Result<KernelImage> {
    let module = emit::emit_module(&program.symbols, &entries, target, machine);
    let object =
        codegen::object_file(&module, target, infos.iter().any(|info| info.vector_width == 1))?;
    prelink::image(&object, target, infos, &program.symbols)
}

fn portable_c(program: &Program, core: Coprocessor, fallback: &mut Fallback) -> Result<PortableC> {
    let scalar = Tuning { vector_width: Some(1), ..Tuning::default() };
    let machine = Machine::new(core.layout_twin(), scalar);
    let (kernels, entries) = lower(program, &machine, Passes::All, fallback)?;
    let source = coprthr_emit_c::print_program(&program.symbols, &entries, core.pointer_bytes())?;
    dump("c", || source.clone());
    let (mut imports, mut global_bytes) = (vec![], 0);
    for symbol in &program.symbols {
        match symbol {
            Symbol::Import { name, provider: Provider::Host } => imports.push(name.clone()),
            Symbol::Data(data) if data.writable => global_bytes += data.bytes.len() as u64,
            _ => {}
        }
    }
    Ok(PortableC { source, kernels, imports, global_bytes })
}

/// Each kernel's description and entry point.
fn lower(
    program: &Program,
    machine: &Machine,
    passes: Passes,
    fallback: &mut Fallback,
) -> Result<(Vec<KernelInfo>, Vec<Function>)> {
    let mut infos = vec![];
    let mut entries = vec![];
    for (info, body) in &program.kernels {
        dump("ssa", || format!("; {}\n{body}", info.name));
        let group_width =
            info.required_local_size.filter(|_| info.needs_uniform_groups).map(|sizes| sizes[0]);
        let lowered = fallback.build(&format!("kernel '{}'", info.name), |_, own_passes| {
            let scalar_because = if [passes, own_passes].contains(&Passes::Fewest) {
                Some(Reason::PassFailed)
            } else {
                info.may_block.then_some(Reason::MayBlock)
            };
            lower_kernel(Kernel { body: body.clone(), scalar_because, group_width }, machine)
        });
        let lowered = lowered.map_err(|_| {
            format!(
                "kernel '{}' has barriers and jumps into the middle of a loop; remove that goto",
                info.name
            )
        })?;
        dump("widened", || format!("; {}\n{}", info.name, lowered.entry));
        entries.push(lowered.entry);
        infos.push(KernelInfo {
            vector_width: lowered.vector_width,
            private_bytes_per_item: lowered.private_bytes_per_item,
            private_bytes_fixed: lowered.private_bytes_fixed,
            has_barriers: lowered.has_barriers,
            observes_groups: lowered.observes_groups,
            remarks: lowered.remarks,
            ..info.clone()
        });
    }
    Ok((infos, entries))
}
