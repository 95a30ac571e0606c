//! Creating programs, and building, compiling and linking them.

use crate::context::{self, ClContext};
use crate::device::ClDevice;
use crate::ffi::*;
use coprthr_abi::request::Source;
use coprthr_runtime::{Binary, BuildStatus, Device, ErrorKind, Program, Tools};
use std::collections::HashSet;
use std::sync::Arc;

pub struct ClProgram {
    pub core: Arc<Program>,
    pub context: Shared<ClContext>,
    /// In the order of the core's.
    pub devices: Vec<Shared<ClDevice>>,
}

impl Kind for ClProgram {
    const NAME: &str = "program";
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

/// Builds finish before their call returns, and this is called last.
type Notify = Option<extern "C" fn(RawHandle<ClProgram>, Address)>;

constructors!(
    fn clCreateProgramWithSource(
        context: Handle<ClContext>,
        count: cl_uint,
        strings: InArray<InArray<u8>>,
        lengths: InArray<usize>,
    ) -> ClResult<RawHandle<ClProgram>> {
        let context = context.get()?;
        let mut source = Vec::new();
        // SAFETY: the call's contract: a string has its length, or else a terminator.
        unsafe {
            for (index, string) in strings.required(count, "strings")?.iter().enumerate() {
                let part = match lengths.slice(count as usize).map_or(0, |lengths| lengths[index]) {
                    0 => string.c_string(),
                    length => string.slice(length),
                };
                let part =
                    part.ok_or_else(|| error!(CL_INVALID_VALUE, "string {index} is null"))?;
                // Lengths often come from `sizeof`, which counts the terminator.
                let end = part.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
                source.extend(&part[..end]);
            }
        }
        let devices = context.devices.clone();
        let core = Program::from_source(cores(&devices), source);
        Ok(Object::create(ClProgram { core, context: context.share(), devices }))
    }

    fn clCreateProgramWithBinary(
        context: Handle<ClContext>,
        count: cl_uint,
        devices: InArray<Handle<ClDevice>>,
        lengths: InArray<usize>,
        binaries: InArray<InArray<u8>>,
        statuses: OutArray<cl_int>,
    ) -> ClResult<RawHandle<ClProgram>> {
        let context = context.get()?;
        // SAFETY: the call's contract.
        let devices = devices_of(context, unsafe { devices.required(count, "devices") }?)?;
        // SAFETY: the call's contract.
        let given = unsafe {
            binaries.required(count, "binaries")?.iter().zip(lengths.required(count, "lengths")?)
        };
        let inspect = |((binary, &length), device): ((&InArray<u8>, &usize), &Shared<ClDevice>)| {
            // SAFETY: the call's contract.
            let bytes = unsafe { binary.slice(length) }.filter(|bytes| !bytes.is_empty());
            let bytes = bytes.ok_or_else(|| error!(CL_INVALID_VALUE, "a binary is empty"))?;
            Ok(Binary { kind: device.core.inspect(bytes)?, bytes: bytes.into() })
        };
        let binaries: Vec<ClResult<Binary>> = given.zip(&devices).map(inspect).collect();
        let codes = binaries
            .iter()
            .map(|binary| binary.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS));
        // SAFETY: the call's contract.
        unsafe { statuses.with_room(count as usize) }.fill(codes);
        let core =
            Program::from_binaries(cores(&devices), binaries.into_iter().collect::<ClResult<_>>()?);
        Ok(Object::create(ClProgram { core, context: context.share(), devices }))
    }
);

pub unsafe fn clBuildProgram(
    program: Handle<ClProgram>,
    count: cl_uint,
    devices: InArray<Handle<ClDevice>>,
    options: Text,
    notify: Notify,
    user_data: Address,
) -> cl_int {
    status(|| {
        let program = program.get()?;
        check_callback(notify, user_data)?;
        // SAFETY: the call's contract.
        let devices = program.indices(unsafe { devices.optional(count, "devices") }?)?;
        let result = program.core.build(&devices, option_text(&options, &BUILD)?);
        conclude(program, result, &BUILD, notify, user_data)
    })
}

pub unsafe fn clCompileProgram(
    program: Handle<ClProgram>,
    count: cl_uint,
    devices: InArray<Handle<ClDevice>>,
    options: Text,
    header_count: cl_uint,
    headers: InArray<Handle<ClProgram>>,
    header_names: InArray<Text>,
    notify: Notify,
    user_data: Address,
) -> cl_int {
    status(|| {
        let program = program.get()?;
        check_callback(notify, user_data)?;
        // SAFETY: the call's contract.
        let devices = program.indices(unsafe { devices.optional(count, "devices") }?)?;
        let (mut sources, mut seen) = (Vec::new(), HashSet::new());
        // SAFETY: the call's contract.
        let names = unsafe { header_names.optional(header_count, "header names") }?;
        // SAFETY: the call's contract.
        let headers = unsafe { headers.optional(header_count, "headers") }?;
        for (header, name) in headers.iter().zip(names) {
            let text = header.get()?.core.source();
            let text =
                text.ok_or_else(|| error!(CL_INVALID_OPERATION, "a header has no source"))?;
            let name =
                name.bytes().ok_or_else(|| error!(CL_INVALID_VALUE, "a header's name is null"))?;
            let name = String::from_utf8_lossy(name);
            // Of several with one name, the first counts.
            if seen.insert(name.to_string()) {
                sources.push(Source { name: name.into(), text: text.into() });
            }
        }
        let result = program.core.compile(&devices, option_text(&options, &COMPILE)?, &sources);
        conclude(program, result, &COMPILE, notify, user_data)
    })
}

/// A link that fails still returns its program, for the sake of the log.
pub unsafe fn clLinkProgram(
    context: Handle<ClContext>,
    count: cl_uint,
    devices: InArray<Handle<ClDevice>>,
    options: Text,
    input_count: cl_uint,
    inputs: InArray<Handle<ClProgram>>,
    notify: Notify,
    user_data: Address,
    code: Out<cl_int>,
) -> RawHandle<ClProgram> {
    let mut made = RawHandle::default();
    code.set(status(|| {
        let context = context.get()?;
        check_callback(notify, user_data)?;
        // SAFETY: the call's contract.
        let devices = match unsafe { devices.optional(count, "devices") }? {
            [] => context.devices.clone(),
            listed => devices_of(context, listed)?,
        };
        // SAFETY: the call's contract.
        let inputs = unsafe { inputs.required(input_count, "programs") }?;
        let inputs = inputs.iter().map(|input| Ok(&*input.get()?.core));
        let inputs = inputs.collect::<ClResult<Vec<_>>>()?;
        let core = Program::for_linking(cores(&devices));
        let program = ClProgram { core, context: context.share(), devices };
        let result =
            program.explain(program.core.link(&inputs, option_text(&options, &LINK)?), &LINK);
        if has_begun(&result, &LINK) {
            made = Object::create(program);
            if let Some(notify) = notify {
                notify(made, user_data);
            }
        }
        result
    }));
    made
}

/// The codes that differ between the three kinds of build.
struct Codes {
    options: cl_int,
    failure: cl_int,
    no_compiler: cl_int,
    needs: Tools,
}

const BUILD: Codes = Codes {
    options: CL_INVALID_BUILD_OPTIONS,
    failure: CL_BUILD_PROGRAM_FAILURE,
    no_compiler: CL_COMPILER_NOT_AVAILABLE,
    needs: Tools::Compiler,
};
const COMPILE: Codes =
    Codes { options: CL_INVALID_COMPILER_OPTIONS, failure: CL_COMPILE_PROGRAM_FAILURE, ..BUILD };
const LINK: Codes = Codes {
    options: CL_INVALID_LINKER_OPTIONS,
    failure: CL_LINK_PROGRAM_FAILURE,
    no_compiler: CL_LINKER_NOT_AVAILABLE,
    needs: Tools::Linker,
};

impl ClProgram {
    /// Where the listed devices, and their sub-devices, are among the program's. An empty list
    /// means all.
    fn indices(&self, listed: &[Handle<ClDevice>]) -> ClResult<Vec<usize>> {
        if listed.is_empty() {
            return Ok((0..self.devices.len()).collect());
        }
        let named = listed.iter().map(|&device| context::position(&self.devices, device));
        let named = named.collect::<ClResult<Vec<_>>>()?;
        let is_covered = |device: &Shared<ClDevice>| {
            let mut lineage =
                std::iter::successors(Some(device), |device| Some(&device.origin.as_ref()?.0));
            lineage.any(|ancestor| named.iter().any(|&index| self.devices[index].is(ancestor)))
        };
        Ok((0..self.devices.len()).filter(|&index| is_covered(&self.devices[index])).collect())
    }

    fn explain(&self, result: coprthr_runtime::Result<()>, codes: &Codes) -> ClResult<()> {
        // SPIR-V needs only what linking does.
        let needs = if self.core.spirv().is_some() { Tools::Linker } else { codes.needs };
        let is_from_binaries = needs == Tools::Compiler && self.core.source().is_none();
        let lacks_tools = |(index, device): (usize, &Shared<ClDevice>)| {
            self.core.record(index).status == BuildStatus::Failed && device.core.tools() < needs
        };
        result.map_err(|error| match error.kind {
            ErrorKind::InvalidOptions => error!(codes.options, "{error}"),
            ErrorKind::BuildFailed
                if is_from_binaries || !self.devices.iter().enumerate().any(lacks_tools) =>
            {
                error!(codes.failure, "{error}")
            }
            ErrorKind::BuildFailed => error!(codes.no_compiler, "{error}"),
            _ => error.into(),
        })
    }
}

fn has_begun(result: &ClResult<()>, codes: &Codes) -> bool {
    result.as_ref().err().is_none_or(|error| error.code == codes.failure)
}

fn conclude(
    program: &Object<ClProgram>,
    result: coprthr_runtime::Result<()>,
    codes: &Codes,
    notify: Notify,
    user_data: Address,
) -> ClResult<()> {
    let result = program.explain(result, codes);
    if let Some(notify) = notify.filter(|_| has_begun(&result, codes)) {
        notify(program.handle(), user_data);
    }
    result
}

fn option_text<'a>(options: &'a Text, codes: &Codes) -> ClResult<&'a str> {
    str::from_utf8(options.bytes().unwrap_or_default())
        .map_err(|_| error!(codes.options, "the options are not UTF-8"))
}

fn devices_of(context: &ClContext, listed: &[Handle<ClDevice>]) -> ClResult<Vec<Shared<ClDevice>>> {
    listed.iter().map(|&device| context.device(device).cloned()).collect()
}

pub fn cores(devices: &[Shared<ClDevice>]) -> Vec<Arc<dyn Device>> {
    devices.iter().map(|device| device.core.clone()).collect()
}
