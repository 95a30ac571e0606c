//! One loaded program: where it came from, and its kernels once it is built.

use super::ProgramId;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::group::Group;
use crate::program::{Program, implicit_options, include_option};
use crate::signature::{Signature, Source};
use coprthr_opencl_client::Kernel;
use coprthr_support::clmesg;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// One kernel: its OpenCL object in each group of the context.
pub type Handles = Arc<[Instance]>;

#[derive(Debug)]
pub struct Instance {
    pub handle: Kernel,
    pub signature: Signature,
}

#[derive(Debug)]
pub struct Unit {
    /// `None` for one that is linked into the process.
    pub owner: Option<ProgramId>,
    pub name: String,
    pub origin: Origin,
    pub state: State,
}

#[derive(Debug)]
pub enum Origin {
    /// Or SPIR-V.
    Source {
        text: Vec<u8>,
        folder: Option<PathBuf>,
    },
    /// One for each device of the context, or one for all.
    Binaries(Vec<Vec<u8>>),
    Compiled(coprthr_clelf::Program),
}

#[derive(Debug)]
pub enum State {
    Loaded,
    Failed,
    Built { options: String, kernels: BTreeMap<String, Handles> },
}

impl Unit {
    pub fn new(name: String, origin: Origin) -> Self {
        Self { owner: None, name, origin, state: State::Loaded }
    }

    pub fn kernel(&self, name: &str) -> Option<&Handles> {
        match &self.state {
            State::Built { kernels, .. } => kernels.get(name),
            _ => None,
        }
    }

    /// The kernels that it has, or before it is built those that `clcc` listed.
    pub fn kernel_names(&self) -> Vec<&str> {
        match (&self.state, &self.origin) {
            (State::Built { kernels, .. }, _) => kernels.keys().map(String::as_str).collect(),
            (_, Origin::Compiled(program)) => program.kernels.iter().map(String::as_str).collect(),
            _ => Vec::new(),
        }
    }

    /// Builds it, and returns the state that it had.
    pub fn build(&mut self, context: &Context, options: &str) -> Result<State> {
        match self.make_kernels(context, options) {
            Ok(kernels) => Ok(std::mem::replace(
                &mut self.state,
                State::Built { options: options.into(), kernels },
            )),
            Err(error) => {
                if matches!(self.state, State::Loaded) {
                    self.state = State::Failed;
                }
                Err(error)
            }
        }
    }

    fn make_kernels(&self, context: &Context, options: &str) -> Result<BTreeMap<String, Handles>> {
        let mut kernels = BTreeMap::<_, Vec<_>>::new();
        let mut first_device = 0;
        for group in context.groups() {
            let (program, source) = match &self.origin {
                Origin::Source { text, folder } => {
                    let implicit = implicit_options(group.platform.vendor(), context.kind());
                    let beside = folder.as_deref().map(include_option).unwrap_or_default();
                    let source = Source::new(text, format!("{implicit} -I . {beside} {options}"));
                    (source.build_as(group, &self.name)?, Some(source))
                }
                Origin::Binaries(all) => {
                    let own = all.iter().cycle().skip(first_device).take(group.devices.len());
                    let own = Vec::from_iter(own.map(Vec::as_slice));
                    (Program::from_binaries(group, &self.name, &own)?, None)
                }
                Origin::Compiled(program) => {
                    let source = source_of(program, group, options);
                    (build_compiled(program, source.as_deref(), group, options)?, source)
                }
            };
            if !program.log.is_empty() {
                clmesg!(Info, "built '{}':\n{}", self.name, program.log);
            }
            for (name, handle) in program.kernels()? {
                let signature = Signature::new(&handle, source.clone());
                kernels.entry(name).or_default().push(Instance { handle, signature });
            }
            first_device += group.devices.len();
        }
        // A kernel that only some platforms have, behind a vendor's macro, is not the context's.
        kernels.retain(|_, handles| handles.len() == context.groups().len());
        Ok(kernels.into_iter().map(|(name, handles)| (name, handles.into())).collect())
    }
}

/// Uses the binaries if every device has one that its driver accepts, and the source otherwise.
fn build_compiled(
    program: &coprthr_clelf::Program,
    source: Option<&Source>,
    group: &Group,
    options: &str,
) -> Result<Program> {
    let (name, platform) = (&program.name, group.platform.name());
    let binaries: Option<Vec<_>> = (group.devices.iter())
        .map(|device| {
            let tag = device.tag();
            program
                .binaries
                .iter()
                .find(|binary| binary.is_for(&platform, &tag))
                .map(|binary| &binary.code[..])
        })
        .collect();
    // Options given now can only act on source, and so can checks.
    let prefers_source = !options.is_empty() || coprthr_support::check::is_on();
    if let Some(binaries) = binaries.filter(|_| !prefers_source || program.source.is_none()) {
        match Program::from_binaries(group, name, &binaries) {
            Err(error) if program.source.is_some() => {
                clmesg!(Info, "compiling the source, as {error}")
            }
            outcome => return outcome,
        }
    }
    let Some(source) = source else {
        let held: Vec<_> = program.binaries.iter().map(coprthr_clelf::Binary::tag).collect();
        let mut tags = group.devices.iter().map(|device| device.tag());
        let lacking = tags.find(|tag| !program.binaries.iter().any(|b| b.is_for(&platform, tag)));
        return Err(Error::invalid(format!(
            "'{name}' has no source and no binary for [{}:{}], only [{}]; run clcc without -b, or where that device is",
            coprthr_clelf::platform_tag(&platform),
            lacking.unwrap_or_default(),
            held.join("], [")
        )));
    };
    source.build_as(group, name)
}

fn source_of(
    program: &coprthr_clelf::Program,
    group: &Group,
    options: &str,
) -> Option<Arc<Source>> {
    // The macros are those that clcc gives this device, so source and binary agree.
    let kind = group.devices.iter().fold(0, |kinds, device| kinds | device.kind());
    let implicit = implicit_options(group.platform.vendor(), kind);
    let options = format!("{implicit} -I . {} {options}", program.options.join(" "));
    Some(Source::new(program.source.as_ref()?, options))
}
