//! Programs, which are built on the server from this machine's files.

use crate::session::{Claim, Session, failed};
use coprthr_abi::kernel::{ArgInfo, ArgKind, ImageAccess, KernelInfo};
use coprthr_abi::spirv::is_module;
use coprthr_clrpc_protocol::limits::MAX_MESSAGE_BYTES;
use coprthr_clrpc_protocol::v1::build_request::Step;
use coprthr_clrpc_protocol::v1::parameter::Kind;
use coprthr_clrpc_protocol::v1::{self, BuildReply, BuildRequest, DeviceId, SubGroupQuery};
use coprthr_clrpc_protocol::{size, sizes};
use coprthr_compiler_client::flatten::Flattener;
use coprthr_runtime::{
    Binary, BinaryKind, BuildJob, Built, ErrorKind, Executable, ExecutableInfo, Result, require,
};
use opencl_sys::*;
use prost::Message;
use std::sync::Arc;

pub struct RemoteProgram {
    pub session: Arc<Session>,
    pub id: u64,
    info: ExecutableInfo,
    _claim: Claim,
}

pub fn build(
    session: &Arc<Session>,
    device: DeviceId,
    job: &BuildJob,
    options: &str,
) -> Result<(Built, Option<RemoteProgram>)> {
    let mut request =
        BuildRequest { device: Some(device), options: options.into(), ..Default::default() };
    match job {
        BuildJob::Build(module) if is_module(module) => request.spirv = module.to_vec(),
        BuildJob::Compile { source: module, .. } if is_module(module) => {
            request.set_step(Step::Compile);
            request.spirv = module.to_vec();
        }
        BuildJob::Build(source) => {
            request.source = with_includes("program.cl", source, options, &[])?
        }
        BuildJob::Compile { source, headers } => {
            let names: Vec<_> = headers.iter().map(|header| header.name.clone()).collect();
            request.set_step(Step::Compile);
            request.source = with_includes("program.cl", source, options, &names)?;
            for header in *headers {
                let text = with_includes(&header.name, &header.text, options, &names)?;
                request.headers.push(v1::Header { name: header.name.clone(), text });
            }
        }
        BuildJob::Link(inputs) => {
            request.set_step(Step::Link);
            request.binaries = inputs.iter().map(|input| input.bytes.to_vec()).collect();
        }
    }
    let BuildReply { failure, log, binary, binary_type, program } = send(session, request)?;
    let executable = program.map(|program| RemoteProgram::new(session, program));
    let binary = match failure {
        None => Some(Binary { kind: binary_kind(binary_type), bytes: binary.into() }),
        Some(failure) => match failure.status {
            CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE | CL_LINK_PROGRAM_FAILURE => None,
            _ => {
                let reason =
                    Some(log.trim().trim_start_matches("error: ")).filter(|log| !log.is_empty());
                return Err(ErrorKind::Foreign(failure.status)
                    .because(reason.map_or(failure.reason, Into::into)));
            }
        },
    };
    Ok((Built { binary, log }, executable))
}

pub fn inspect(session: &Arc<Session>, device: DeviceId, binary: &[u8]) -> Result<BinaryKind> {
    send_binary(session, device, Step::Inspect, binary).map(|reply| binary_kind(reply.binary_type))
}

pub fn load(session: &Arc<Session>, device: DeviceId, binary: &[u8]) -> Result<RemoteProgram> {
    let program = send_binary(session, device, Step::Load, binary)?.program;
    let program =
        program.ok_or_else(|| ErrorKind::InvalidBinary.because("it is not an executable"))?;
    Ok(RemoteProgram::new(session, program))
}

fn send_binary(
    session: &Arc<Session>,
    device: DeviceId,
    step: Step,
    binary: &[u8],
) -> Result<BuildReply> {
    let binaries = vec![binary.to_vec()];
    let request =
        BuildRequest { device: Some(device), step: step.into(), binaries, ..Default::default() };
    let mut reply = send(session, request)?;
    reply.failure.take().map_or(Ok(reply), |failure| Err(failed(failure)))
}

fn send(session: &Arc<Session>, request: BuildRequest) -> Result<BuildReply> {
    require!(
        request.encoded_len() <= MAX_MESSAGE_BYTES,
        OutOfResources,
        "a program for a remote device may have {} MiB of source or binaries",
        MAX_MESSAGE_BYTES >> 20
    );
    session.call(|mut stub| async move { stub.build(request).await })
}

/// The server cannot see this machine's files. A source that needs none is sent as it is.
fn with_includes(name: &str, source: &[u8], options: &str, supplied: &[String]) -> Result<Vec<u8>> {
    // Faulty options are for the server's compiler to report.
    let mut words =
        coprthr_compiler_client::options::split(options).unwrap_or_default().into_iter();
    let mut flags = Vec::new();
    while let Some(mut word) = words.next() {
        if word == "-I" || word == "-D" {
            word.extend(words.next());
        }
        flags.push(word);
    }
    let text = Flattener::with_flags(&flags, supplied.into()).text_of(name, source);
    text.map_err(|error| ErrorKind::BuildFailed.because(error.to_string()))
}

fn binary_kind(binary_type: u32) -> BinaryKind {
    match binary_type {
        CL_PROGRAM_BINARY_TYPE_EXECUTABLE => BinaryKind::Executable,
        CL_PROGRAM_BINARY_TYPE_LIBRARY => BinaryKind::Library,
        _ => BinaryKind::Object,
    }
}

impl RemoteProgram {
    fn new(session: &Arc<Session>, program: v1::Program) -> Self {
        let info = ExecutableInfo {
            max_group_items: program.kernels.iter().map(|own| size(own.max_group_items)).collect(),
            kernels: program.kernels.into_iter().map(kernel_info).collect(),
            global_bytes: size(program.global_bytes),
        };
        Self { session: session.clone(), id: program.id, info, _claim: session.claim() }
    }

    pub fn sub_group_info(
        &self,
        kernel: usize,
        query: u32,
        input: &[usize],
        room: usize,
    ) -> Result<Vec<usize>> {
        let input = input.iter().map(|&size| size as u64).collect();
        let (program, kernel, room) = (self.id, kernel as u32, room.min(3) as u32);
        let query = SubGroupQuery { program, kernel, query, input, room };
        let answer =
            self.session.call(|mut stub| async move { stub.query_sub_groups(query).await })?;
        match answer.failure {
            Some(failure) => Err(failed(failure)),
            None => Ok(answer.sizes.into_iter().map(size).collect()),
        }
    }
}

impl Executable for RemoteProgram {
    fn info(&self) -> &ExecutableInfo {
        &self.info
    }
}

impl Drop for RemoteProgram {
    fn drop(&mut self) {
        self.session.drop_program(self.id);
    }
}

fn kernel_info(kernel: v1::Kernel) -> KernelInfo {
    KernelInfo {
        name: kernel.name,
        args: kernel.parameters.into_iter().map(arg_info).collect(),
        attributes: kernel.attributes,
        required_local_size: kernel
            .required_group
            .map(|size| sizes(Some(size)).map(|extent| extent as u32)),
        needs_uniform_groups: kernel.needs_uniform_groups,
        local_bytes: kernel.local_bytes,
        private_bytes_per_item: kernel.private_bytes,
        vector_width: kernel.preferred_multiple as u32,
        ..KernelInfo::default()
    }
}

fn arg_info(parameter: v1::Parameter) -> ArgInfo {
    let has = |qualifier| parameter.qualifiers & u64::from(qualifier) != 0;
    ArgInfo {
        kind: match parameter.kind() {
            Kind::Value => ArgKind::Value,
            Kind::Global => ArgKind::Global,
            Kind::Constant => ArgKind::Constant,
            Kind::Local => ArgKind::Local,
            Kind::Sampler => ArgKind::Sampler,
            Kind::ReadImage => ArgKind::Image(ImageAccess::ReadOnly),
            Kind::WriteImage => ArgKind::Image(ImageAccess::WriteOnly),
            Kind::ReadWriteImage => ArgKind::Image(ImageAccess::ReadWrite),
        },
        offset: 0,
        bytes: parameter.bytes,
        is_const: has(CL_KERNEL_ARG_TYPE_CONST),
        is_restrict: has(CL_KERNEL_ARG_TYPE_RESTRICT),
        is_volatile: has(CL_KERNEL_ARG_TYPE_VOLATILE),
        name: parameter.name,
        type_name: parameter.type_name,
    }
}
