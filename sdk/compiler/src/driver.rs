//! The steps of each action.

use crate::clang::Device;
use crate::dump::dump;
use crate::llvm::{self, Module};
use crate::prepare::Checks;
use crate::signature::EntryPoints;
use crate::{
    Result, builtins, codegen, emit, frontend, plain_c, prelink, prepare, read, signature,
};
use coprthr_abi::binary::{KernelImage, ProgramBinary, Provider, Unlinked};
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::portable::{Coprocessor, PortableC};
use coprthr_abi::request::{Action, Dialect, Request, Response, Tuning};
use coprthr_abi::target::{Arch, Target};
use coprthr_ssa::ir::Function;
use coprthr_ssa::program::{Program, Symbol};
use coprthr_ssa::{Kernel, Machine, lower_kernel, portable};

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
    let mut compile =
        |source, headers| frontend::compile(source, headers, &request.options, device, response);
    let (module, entry_points) = match action {
        Action::Build(source) => {
            let for_sdk = plain_c::is_written_for_sdk(source, &request.options)
                && request.options.dialect == Dialect::Detect;
            let entry_points =
                if for_sdk { EntryPoints::AlsoUnmarked } else { EntryPoints::Marked };
            (llvm::parse(&compile(source, &[])?)?, entry_points)
        }
        Action::Link(parts) => (link(parts, arch)?, EntryPoints::Marked),
        Action::Compile { source, headers } => {
            return Ok(ProgramBinary::Object(Unlinked {
                arch,
                bitcode: compile(source, headers)?,
            }));
        }
        Action::Archive(parts) => {
            let bitcode = llvm::to_bitcode(&link(parts, arch)?);
            return Ok(ProgramBinary::Library(Unlinked { arch, bitcode }));
        }
        Action::Translate { .. } => return Err("a translation cannot hold another".into()),
    };
    let checks = match action {
        _ if !request.options.check || device.core.is_some() => Checks::Off,
        Action::Build(source) => Checks::On(Some(source)),
        _ => Checks::On(None),
    };
    let mut program = read_program(&module, entry_points, device, checks)?;
    if request.options.dialect == Dialect::Threads {
        crate::threads::spread_blocking_groups(&mut program);
    }
    if let Some(core) = device.core {
        return portable_c(&program, core).map(ProgramBinary::PortableC);
    }
    let images = request.targets.iter().map(|&target| image(&program, target, request));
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
    let module = llvm::parse(&first.bitcode)?;
    rest.iter().try_for_each(|part| llvm::link(&module, llvm::parse(&part.bitcode)?))?;
    Ok(module)
}

fn read_program(
    module: &Module,
    entry_points: EntryPoints,
    device: Device,
    checks: Checks,
) -> Result<Program> {
    let pointer_bytes = device.target.arch.pointer_bytes();
    let kernels = signature::find_kernels(module, entry_points)?;
    // The built-ins are OpenCL C, so this must be asked before they join the module.
    let is_plain_c = signature::is_plain_c(module);
    builtins::link_into(module, pointer_bytes)?;
    let entries = prepare::flatten(module, kernels, is_plain_c, checks)?;
    dump("llvm", || module.to_string());
    read::read_program(module, entries, pointer_bytes, is_plain_c || device.core.is_some())
}

fn image(program: &Program, target: Target, request: &Request) -> Result<KernelImage> {
    let machine = Machine::new(target, request.tuning);
    let (infos, entries) = lower(program, &machine)?;
    let module = emit::emit_module(&program.symbols, &entries, target, &machine);
    let object =
        codegen::object_file(&module, target, infos.iter().any(|info| info.vector_width == 1))?;
    prelink::image(&object, target, infos, &program.symbols)
}

fn portable_c(program: &Program, core: Coprocessor) -> Result<PortableC> {
    let scalar = Tuning { vector_width: Some(1), ..Tuning::default() };
    let machine = Machine::new(core.layout_twin(), scalar);
    let (kernels, entries) = lower(program, &machine)?;
    let source =
        portable::print_program(&program.symbols, &entries, core.pointer_bytes(), &machine)?;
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
fn lower(program: &Program, machine: &Machine) -> Result<(Vec<KernelInfo>, Vec<Function>)> {
    let mut infos = vec![];
    let mut entries = vec![];
    for (info, body) in &program.kernels {
        dump("ssa", || format!("; {}\n{body}", info.name));
        let group_width =
            info.required_local_size.filter(|_| info.needs_uniform_groups).map(|sizes| sizes[0]);
        let lowered = lower_kernel(
            Kernel { body: body.clone(), may_block: info.may_block, group_width },
            machine,
        )
        .map_err(|_| {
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
