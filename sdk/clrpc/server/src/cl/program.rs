//! Building programs.

use super::kernel::Kernel;
use super::{Device, Handle, Host, Result, first, text};
use coprthr_clrpc_protocol::v1::build_request::Step;
use coprthr_clrpc_protocol::v1::{self, BuildReply, BuildRequest};
use coprthr_opencl_loader::api::*;
use coprthr_support::layout;
use opencl_sys::*;
use std::ffi::CString;
use std::ptr::{null, null_mut};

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
    let device = host.device(request.device)?;
    let step = Step::try_from(request.step).map_err(|_| {
        failure!(CL_INVALID_OPERATION, "this server does not know that kind of build")
    })?;
    let (program, built) = match run(device, step, request, arg_info_option(device, step))? {
        // Given that option, NVIDIA's compiler fails on a kernel that has no parameters.
        (_, Err(_)) if !arg_info_option(device, step).is_empty() => run(device, step, request, "")?,
        outcome => outcome,
    };
    if program.raw.is_null() {
        return built;
    }
    // SAFETY: the program is alive.
    let binary_type = unsafe {
        reply.log =
            text(query!(clGetProgramBuildInfo(program.raw, device.id, CL_PROGRAM_BUILD_LOG)));
        first(query!(clGetProgramBuildInfo(program.raw, device.id, CL_PROGRAM_BINARY_TYPE)))
    };
    built?;
    // OpenCL 1.1 has no other kind, and some drivers name none before a build.
    reply.binary_type = match (binary_type, step) {
        (_, Step::Compile) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        (CL_PROGRAM_BINARY_TYPE_NONE, _) | (_, Step::Build | Step::Load) => {
            CL_PROGRAM_BINARY_TYPE_EXECUTABLE
        }
        (known, _) => known,
    };
    if matches!(step, Step::Build | Step::Compile | Step::Link) {
        reply.binary = binary(&program, device)?;
    }
    if reply.binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE && step != Step::Inspect {
        let needs_uniform_groups = needs_uniform_groups(device, step, &request.options);
        let kernels = Kernel::all(&program)?;
        let describe =
            |kernel: &Kernel| Ok(v1::Kernel { needs_uniform_groups, ..kernel.describe(device)? });
        let described = kernels.iter().map(describe).collect::<Result<_>>()?;
        let name = CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE;
        // SAFETY: as above.
        let global_bytes: usize =
            first(unsafe { query!(clGetProgramBuildInfo(program.raw, device.id, name)) });
        let id = host.add_program(Program { kernels, device })?;
        reply.program =
            Some(v1::Program { id, kernels: described, global_bytes: global_bytes as u64 });
    }
    Ok(())
}

/// The program has a log even if its build failed.
fn run(
    device: Device,
    step: Step,
    request: &BuildRequest,
    added: &str,
) -> Result<(Handle, Result<()>)> {
    let options = c_string(&format!("{added} {} {}", include_option(step), request.options))?;
    let (id, options) = (&device.id, options.as_ptr());
    let binaries = request.binaries.iter().map(|binary| from_binary(device, binary));
    let mut binaries = binaries.collect::<Result<Vec<_>>>()?;
    let mut only_binary =
        || binaries.pop().ok_or_else(|| failure!(CL_INVALID_VALUE, "no binary was given"));
    // SAFETY: each list has the length that is stated, and its items outlive the call.
    unsafe {
        Ok(match step {
            Step::Inspect => (only_binary()?, Ok(())),
            Step::Build | Step::Load => {
                let program = if step == Step::Load {
                    only_binary()
                } else {
                    from_source(device, &request.source)
                }?;
                let built = call!(clBuildProgram(program.raw, 1, id, options, null(), null_mut()));
                (program, built)
            }
            Step::Compile => {
                let program = from_source(device, &request.source)?;
                let headers = request.headers.iter().map(|header| {
                    Ok((from_source(device, &header.text)?, c_string(&header.name)?))
                });
                let headers = headers.collect::<Result<Vec<_>>>()?;
                let (texts, names): (Vec<_>, Vec<_>) =
                    headers.iter().map(|(text, name)| (text.raw, name.as_ptr())).unzip();
                let (count, texts, names) =
                    (headers.len() as cl_uint, or_null(&texts), or_null(&names));
                let built = call!(clCompileProgram(
                    program.raw,
                    1,
                    id,
                    options,
                    count,
                    texts,
                    names,
                    null(),
                    null_mut()
                ));
                (program, built)
            }
            Step::Link => {
                let inputs: Vec<_> = binaries.iter().map(|input| input.raw).collect();
                let (count, mut status) = (inputs.len() as cl_uint, 0);
                let raw = clLinkProgram(
                    device.context,
                    1,
                    id,
                    options,
                    count,
                    or_null(&inputs),
                    null(),
                    null_mut(),
                    &mut status,
                );
                (Handle { raw, release: clReleaseProgram }, super::check("clLinkProgram", status))
            }
        })
    }
}

/// The client needs to know the parameters.
fn arg_info_option(device: Device, step: Step) -> &'static str {
    // SAFETY: the device is the loader's.
    let version = text(unsafe { query!(clGetDeviceInfo(device.id, CL_DEVICE_VERSION)) });
    let is_old = version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1");
    // SAFETY: as above.
    let vendor: cl_uint = first(unsafe { query!(clGetDeviceInfo(device.id, CL_DEVICE_VENDOR_ID)) });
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
fn needs_uniform_groups(device: Device, step: Step, options: &str) -> bool {
    let name = CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT;
    // SAFETY: the device is the loader's.
    let support: Result<Vec<cl_bool>> = unsafe { query!(clGetDeviceInfo(device.id, name)) };
    let is_old_language = !options.contains("-cl-std=") || options.contains("-cl-std=CL1");
    support.is_ok_and(|support| support == [CL_FALSE])
        || options.contains("-cl-uniform-work-group-size")
        || (step == Step::Build && is_old_language)
}

fn from_source(device: Device, source: &[u8]) -> Result<Handle> {
    // A length of 0 means a C string.
    let text = if source.is_empty() { c"".as_ptr() } else { source.as_ptr().cast() };
    // SAFETY: one text of the stated length.
    unsafe {
        create!(
            clReleaseProgram,
            clCreateProgramWithSource(device.context, 1, &text, &source.len())
        )
    }
}

fn from_binary(device: Device, binary: &[u8]) -> Result<Handle> {
    let (length, binary) = (binary.len(), binary.as_ptr());
    // SAFETY: one binary of the stated length.
    unsafe {
        create!(
            clReleaseProgram,
            clCreateProgramWithBinary(device.context, 1, &device.id, &length, &binary, null_mut())
        )
    }
}

fn binary(program: &Handle, device: Device) -> Result<Vec<u8>> {
    // SAFETY: each place has the size that the driver asked for.
    unsafe {
        let devices: Vec<usize> = query!(clGetProgramInfo(program.raw, CL_PROGRAM_DEVICES))?;
        let sizes: Vec<usize> = query!(clGetProgramInfo(program.raw, CL_PROGRAM_BINARY_SIZES))?;
        let mut binaries: Vec<Vec<u8>> = sizes.into_iter().map(|size| vec![0; size]).collect();
        let mut places: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        let (room, places) = (size_of_val(&places[..]), places.as_mut_ptr().cast());
        call!(clGetProgramInfo(program.raw, CL_PROGRAM_BINARIES, room, places, null_mut()))?;
        let ours = devices.into_iter().zip(binaries).find(|(id, _)| *id == device.id.addr());
        Ok(ours.map(|(_, binary)| binary).unwrap_or_default())
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text)
        .map_err(|_| failure!(CL_INVALID_VALUE, "a name or an option has a zero byte"))
}

fn or_null<T>(list: &[T]) -> *const T {
    if list.is_empty() { null() } else { list.as_ptr() }
}
