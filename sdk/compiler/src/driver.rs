//! The steps of each action.

use crate::llvm::{self, Module};
use crate::{
    Result, builtins, codegen, emit, frontend, plain_c, prelink, prepare, read, signature,
};
use coprthr_abi::binary::{KernelImage, ProgramBinary, Unlinked};
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::request::{Action, Request, Response};
use coprthr_abi::target::{Arch, Target};
use coprthr_ssa::{Kernel, Machine, lower_kernel};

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
    let target = *request.targets.first().ok_or("the request names no target")?;
    let arch = target.arch;
    let mut compile =
        |source, headers| frontend::compile(source, headers, &request.options, target, response);
    Ok(match &request.action {
        Action::Build(source) => executable(llvm::parse(&compile(source, &[])?)?, request)?,
        Action::Compile { source, headers } => {
            ProgramBinary::Object(Unlinked { arch, bitcode: compile(source, headers)? })
        }
        Action::Link(parts) => executable(link(parts, arch)?, request)?,
        Action::Archive(parts) => ProgramBinary::Library(Unlinked {
            arch,
            bitcode: llvm::to_bitcode(&link(parts, arch)?),
        }),
    })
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

fn executable(module: Module, request: &Request) -> Result<ProgramBinary> {
    let pointer_bytes = request.targets[0].arch.pointer_bytes();
    let kernels = signature::find_kernels(&module)?;
    // The built-ins are OpenCL C, so this must be asked before they join the module.
    let allows_host = plain_c::is_dialect_of(&module);
    builtins::link_into(&module, pointer_bytes)?;
    let entries = prepare::flatten(&module, kernels)?;
    dump("llvm", || module.to_string());
    let program = read::read_program(&module, entries, pointer_bytes, allows_host)?;
    let images = request.targets.iter().map(|&target| image(&program, target, request));
    Ok(ProgramBinary::Executable(images.collect::<Result<_>>()?))
}

fn image(
    program: &crate::program::Program,
    target: Target,
    request: &Request,
) -> Result<KernelImage> {
    let machine = Machine::new(target, request.tuning);
    let mut infos = vec![];
    let mut entries = vec![];
    for (info, body) in &program.kernels {
        dump("ssa", || format!("; {}\n{body}", info.name));
        let lowered = lower_kernel(
            Kernel { body: body.clone(), may_block: info.may_block },
            &machine,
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
    let module = emit::emit_module(&program.symbols, &entries, target, &machine);
    let object =
        codegen::object_file(&module, target, infos.iter().any(|info| info.vector_width == 1))?;
    prelink::image(&object, target, infos, &program.symbols)
}

/// Appends a stage's text to `$COPRTHR_DUMP.<stage>`, if that variable is set.
pub fn dump(stage: &str, text: impl FnOnce() -> String) {
    use std::io::Write;
    let Some(mut path) = std::env::var_os("COPRTHR_DUMP") else { return };
    path.push(format!(".{stage}"));
    let written = std::fs::File::options()
        .create(true)
        .append(true)
        .open(&path)
        .and_then(|mut file| writeln!(file, "{}", text()));
    if let Err(error) = written {
        eprintln!("clcc1: cannot write {}: {error}", path.display());
    }
}
