//! Building programs.

use super::kernel::Kernel;
use super::{Device, Host, Result, refusal};
use coprthr_clrpc_protocol::v1::build_request::Step;
use coprthr_clrpc_protocol::v1::{self, BuildReply, BuildRequest};
use coprthr_opencl_client as cl;
use coprthr_support::layout;
use opencl_sys::*;
use std::ffi::CString;

const NVIDIA: cl_uint = 0x10DE;

/// An executable for one device.
pub struct Program {
    pub(super) kernels: Vec<Kernel>,
    pub(super) device: Device,
}

pub fn build(host: &Host, request: &BuildRequest) -> BuildReply {
    let mut reply = BuildReply::default();
    reply.failure = try_build(host, request, &mut reply).err();
    reply
}

fn try_build(host: &Host, request: &BuildRequest, reply: &mut BuildReply) -> Result<()> {
    let device = &host.device(request.device)?;
    let step = Step::try_from(request.step).map_err(|_| {
        failure!(CL_INVALID_OPERATION, "this server does not know that kind of build")
    })?;
    let (program, built) = match run(device, step, request, arg_info_option(device, step))? {
        // Given that option, NVIDIA's compiler fails on a kernel that has no parameters.
        (_, Err(_)) if !arg_info_option(device, step).is_empty() => run(device, step, request, "")?,
        outcome => outcome,
    };
    let Some(program) = program else { return built.map_err(refusal) };
    reply.log = program.log(device.id);
    built.map_err(refusal)?;
    let binary_type = program.build_info(device.id, CL_PROGRAM_BINARY_TYPE).value();
    // OpenCL 1.1 has no other kind, and some drivers name none before a build.
    reply.binary_type = match (binary_type, step) {
        (_, Step::Compile) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        (CL_PROGRAM_BINARY_TYPE_NONE, _) | (_, Step::Build | Step::Load) => {
            CL_PROGRAM_BINARY_TYPE_EXECUTABLE
        }
        (known, _) => known,
    };
    if matches!(step, Step::Build | Step::Compile | Step::Link) {
        let own = program.binaries().map_err(refusal)?.into_iter().find(|(id, _)| *id == device.id);
        reply.binary = own.map(|(_, binary)| binary).unwrap_or_default();
    }
    if reply.binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE && step != Step::Inspect {
        let needs_uniform_groups = needs_uniform_groups(device, step, request);
        let kernels = Kernel::all(&program)?;
        let describe =
            |kernel: &Kernel| Ok(v1::Kernel { needs_uniform_groups, ..kernel.describe(device)? });
        let described = kernels.iter().map(describe).collect::<Result<_>>()?;
        let name = CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE;
        let global_bytes: usize = program.build_info(device.id, name).value();
        let id = host.add_program(Program { kernels, device: device.clone() })?;
        reply.program =
            Some(v1::Program { id, kernels: described, global_bytes: global_bytes as u64 });
    }
    Ok(())
}

/// The program has a log even if its build failed.
fn run(
    device: &Device,
    step: Step,
    request: &BuildRequest,
    added: &str,
) -> Result<(Option<cl::Program>, cl::Result<()>)> {
    let options = c_string(&format!("{added} {} {}", include_option(step), request.options))?;
    let Device { id, context, .. } = device;
    let from_source = |text| cl::Program::from_source(context, text).map_err(refusal);
    let binaries = request
        .binaries
        .iter()
        .map(|binary| cl::Program::from_binaries(context, &[*id], &[binary]));
    let mut binaries = binaries.collect::<cl::Result<Vec<_>>>().map_err(refusal)?;
    let program = match step {
        Step::Link => return Ok(cl::Program::link(context, *id, &options, &binaries)),
        Step::Build | Step::Compile if !request.spirv.is_empty() => {
            if !id.takes_spirv() {
                return Err(failure!(CL_INVALID_OPERATION, "this device takes no SPIR-V"));
            }
            cl::Program::from_spirv(context, &request.spirv).map_err(refusal)?
        }
        Step::Build | Step::Compile => from_source(&request.source)?,
        _ => binaries.pop().ok_or_else(|| failure!(CL_INVALID_VALUE, "no binary was given"))?,
    };
    let built = match step {
        Step::Inspect => Ok(()),
        Step::Compile => {
            let headers = request
                .headers
                .iter()
                .map(|header| Ok((from_source(&header.text)?, c_string(&header.name)?)));
            program.compile(*id, &options, &headers.collect::<Result<Vec<_>>>()?)
        }
        _ => program.build(&[*id], &options),
    };
    Ok((Some(program), built))
}

/// The client needs to know the parameters.
fn arg_info_option(device: &Device, step: Step) -> &'static str {
    let is_old = !device.id.has_opencl_1_2();
    let vendor: cl_uint = device.id.info(CL_DEVICE_VENDOR_ID).value();
    // The fault that `try_build` works around would show only in the link, too late to try again.
    let may_fail_later = step == Step::Compile && vendor == NVIDIA;
    if is_old || may_fail_later || !has_source(step) { "" } else { "-cl-kernel-arg-info" }
}

/// The client sends the headers that it can find, but not the SDK's.
fn include_option(step: Step) -> String {
    match layout::include_dir().display().to_string() {
        _ if !has_source(step) => String::new(),
        folder if folder.contains(' ') => format!("-I \"{folder}\""),
        folder => format!("-I {folder}"),
    }
}

fn has_source(step: Step) -> bool {
    matches!(step, Step::Build | Step::Compile)
}

/// Where a binary leaves it in doubt, the driver decides at each launch.
fn needs_uniform_groups(device: &Device, step: Step, request: &BuildRequest) -> bool {
    let options = &request.options;
    let support = device.id.info(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT).values::<cl_bool>();
    let is_old_language = !options.contains("-cl-std=") || options.contains("-cl-std=CL1");
    support.is_ok_and(|support| support == [CL_FALSE])
        || options.contains("-cl-uniform-work-group-size")
        || (step == Step::Build && request.spirv.is_empty() && is_old_language)
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text)
        .map_err(|_| failure!(CL_INVALID_VALUE, "a name or an option has a zero byte"))
}
