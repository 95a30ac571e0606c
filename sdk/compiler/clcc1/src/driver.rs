//! The steps of each action.

use crate::clang::Device;
use crate::fallback::{Fallback, Passes};
use crate::frontend::{self, plain_c};
use crate::llvm::{self, Module};
use crate::prepare::{self, Checks};
use crate::signature::{self, EntryPoints};
use crate::stages::{Stages, dump};
use crate::{Error, ProgramError, Result, builtins, codegen, emit, prelink, read};
use coprthr_abi::binary::{ProgramBinary, Provider, Unlinked};
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::portable::{Coprocessor, PortableC};
use coprthr_abi::request::{
    Action, BuildOptions, Dialect, LINE_TABLES_FLAG, Request, Response, Source, Tuning,
};
use coprthr_abi::target::Arch;
use coprthr_ir::Function;
use coprthr_ir::program::{Program, Symbol};
use coprthr_vectorise::{Kernel, Machine, Plan, Reason, lower_kernel, with_shapes};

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
    let (action, device) = match &request.action {
        Action::Translate { core, headers, action } => {
            (&**action, Device { target: core.layout_twin(), core: Some(*core), headers })
        }
        action => {
            let target =
                *request.targets.first().ok_or(Error::BadRequest("the request names no target"))?;
            (action, Device { target, core: None, headers: &[] })
        }
    };
    let arch = device.target.arch;
    let options = &request.options;
    let mut with_lines = options.clone();
    with_lines.clang_flags.push(LINE_TABLES_FLAG.into());
    let mut program = match action {
        Action::Build(source) => {
            let mut read = |options, response: &mut Response| {
                let bitcode = frontend::compile(source, &[], options, device, response);
                stages.finish("clang", &[]);
                read_program(&llvm::parse(&bitcode?)?, Some(source), options, device, stages)
            };
            match read(options, response) {
                // Line tables slow a build down, so they are made only for an error to name its line.
                Err(Error::Program(_)) => read(&with_lines, &mut response.clone())?,
                result => result?,
            }
        }
        Action::Link(parts) => read_program(&link(parts, arch)?, None, options, device, stages)?,
        Action::Compile { source, headers } => {
            let bitcode = frontend::compile(source, headers, &with_lines, device, response)?;
            stages.finish("clang", &[]);
            return Ok(ProgramBinary::Object(Unlinked { arch, bitcode }));
        }
        Action::Archive(parts) => {
            let bitcode = llvm::to_bitcode(&link(parts, arch)?);
            return Ok(ProgramBinary::Library(Unlinked { arch, bitcode }));
        }
        Action::Translate { .. } => {
            return Err(Error::BadRequest("a translation cannot hold another"));
        }
    };
    if options.dialect == Dialect::Threads {
        crate::threads::spread_blocking_groups(&mut program);
    }
    let mut fallback = Fallback::new(&mut response.log);
    if let Some(core) = device.core {
        return portable_c(&program, core, &mut fallback, stages).map(ProgramBinary::PortableC);
    }
    let images = request.targets.iter().map(|&target| {
        let machine = Machine::new(target, request.tuning);
        fallback.build("this program", |fallback, passes| {
            let (infos, entries) = lower(&program, &machine, passes, fallback, stages)?;
            let module = emit::emit_module(&program.symbols, &entries, target, &machine);
            let has_scalar_kernel = infos.iter().any(|info| info.vector_width == 1);
            let object = codegen::object_file(&module, target, has_scalar_kernel, stages)?;
            let image = prelink::image(&object, target, infos, &program.symbols);
            stages.finish("prelink", &[]);
            image.map_err(Error::Prelink)
        })
    });
    Ok(ProgramBinary::Executable(images.collect::<Result<_>>()?))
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
    let module = llvm::parse(&part.bitcode)?;
    for function in llvm::definitions(&module).filter(|function| function.is_external()) {
        if signature::is_inline(function) || function.has_attribute(None, "noinline") {
            function.make_weak();
        }
    }
    Ok(module)
}

/// There is no source if the module was linked.
fn read_program(
    module: &Module,
    source: Option<&Source>,
    options: &BuildOptions,
    device: Device,
    stages: &mut Stages,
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
    stages.finish("link built-ins", &[]);
    let entries = prepare::inline_and_simplify(module, kernels, has_c_rules, checks)?;
    dump("llvm", || module.to_string());
    stages.finish("inline and simplify", &[]);
    let allows_host = has_c_rules || device.core.is_some();
    let program = read::read_program(module, entries, pointer_bytes, allows_host)?;
    stages.finish("read", &[]);
    Ok(program)
}

fn portable_c(
    program: &Program,
    core: Coprocessor,
    fallback: &mut Fallback,
    stages: &mut Stages,
) -> Result<PortableC> {
    let scalar = Tuning { vector_width: Some(1), ..Tuning::default() };
    let machine = Machine::new(core.layout_twin(), scalar);
    let (kernels, entries) = lower(program, &machine, Passes::All, fallback, stages)?;
    let source = coprthr_emit_c::print_program(&program.symbols, &entries, core.pointer_bytes())?;
    stages.finish("emit", &[]);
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
    stages: &mut Stages,
) -> Result<(Vec<KernelInfo>, Vec<Function>)> {
    let lower_one = |(info, body): &(KernelInfo, Function)| {
        dump("ssa", || format!("; {}\n{body}", info.name));
        let lowered = fallback.build(&format!("kernel '{}'", info.name), |_, own_passes| {
            let scalar_plan = if [passes, own_passes].contains(&Passes::Fewest) {
                Some(Plan::Scalar(Reason::PassFailed, vec![]))
            } else {
                let calls = read::blocking_calls(body, &program.symbols);
                let lines = calls.filter_map(|call| body[call].location);
                info.may_block.then(|| Plan::Scalar(Reason::MayBlock, lines.collect()))
            };
            let kernel = Kernel { info, body: body.clone(), scalar_plan, files: &program.files };
            lower_kernel(kernel, machine, |stage, made| {
                stages.finish(stage, made);
                if stage == "plan" {
                    let text = |region: &&Function| {
                        format!("; a region of {}\n{}", info.name, with_shapes(region, machine))
                    };
                    dump("shapes", || made.iter().map(text).collect());
                }
            })
        });
        let (info, entry) = lowered.map_err(|_| ProgramError::Irreducible(info.name.clone()))?;
        dump("widened", || format!("; {}\n{entry}", info.name));
        Ok((info, entry))
    };
    program.kernels.iter().map(lower_one).collect()
}
