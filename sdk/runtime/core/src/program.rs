//! Programs, and the state of their build for each device.

use crate::{Binary, BinaryKind, BuildJob, Device, Error, ErrorKind, Executable, Result, require};
use coprthr_abi::request::Source;
use coprthr_abi::spirv::{self, Module};
use coprthr_support::sync::lock;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// Methods name devices by their index in [`Self::devices`].
pub struct Program {
    origin: Origin,
    devices: Vec<Arc<dyn Device>>,
    records: Mutex<Vec<BuildRecord>>,
    pub(crate) kernel_objects: AtomicUsize,
}

enum Origin {
    Source(Vec<u8>),
    /// With the values that its specialisation constants have been given, by id.
    Spirv(Vec<u8>, Mutex<BTreeMap<u32, Vec<u8>>>),
    /// One for each device.
    Binaries(Vec<Binary>),
    Linker,
}

#[derive(Clone, Default)]
pub struct BuildRecord {
    pub status: BuildStatus,
    pub options: String,
    pub log: String,
    /// As the device built it; [`Program::binary`] is the one to store.
    pub binary: Option<Binary>,
    pub executable: Option<Arc<dyn Executable>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuildStatus {
    #[default]
    NotStarted,
    InProgress,
    Failed,
    Succeeded,
}

impl Program {
    pub fn from_source(devices: Vec<Arc<dyn Device>>, source: Vec<u8>) -> Arc<Self> {
        Self::new(Origin::Source(source), devices)
    }

    pub fn from_spirv(devices: Vec<Arc<dyn Device>>, module: Vec<u8>) -> Arc<Self> {
        Self::new(Origin::Spirv(module, Mutex::default()), devices)
    }

    /// Each binary is one that [`Device::inspect`] accepted.
    pub fn from_binaries(devices: Vec<Arc<dyn Device>>, binaries: Vec<Binary>) -> Arc<Self> {
        let program = Self::new(Origin::Binaries(binaries.clone()), devices);
        for (record, binary) in lock(&program.records).iter_mut().zip(binaries) {
            record.binary = Some(binary);
        }
        program
    }

    /// An empty program, for [`Self::link`] to fill.
    pub fn for_linking(devices: Vec<Arc<dyn Device>>) -> Arc<Self> {
        Self::new(Origin::Linker, devices)
    }

    pub fn devices(&self) -> &[Arc<dyn Device>] {
        &self.devices
    }

    pub fn source(&self) -> Option<&[u8]> {
        match &self.origin {
            Origin::Source(source) => Some(source),
            _ => None,
        }
    }

    /// As it was given.
    pub fn spirv(&self) -> Option<&[u8]> {
        match &self.origin {
            Origin::Spirv(module, _) => Some(module),
            _ => None,
        }
    }

    /// The size of a specialisation constant, if the program has one with this id.
    pub fn constant_bytes(&self, id: u32) -> Option<usize> {
        Module::read(self.spirv()?).ok()?.constant_bytes(id)
    }

    /// For the builds from now on. `value` has [`Self::constant_bytes`].
    pub fn specialise(&self, id: u32, value: &[u8]) {
        if let Origin::Spirv(_, values) = &self.origin {
            lock(values).insert(id, value.into());
        }
    }

    pub fn record(&self, device: usize) -> BuildRecord {
        lock(&self.records)[device].clone()
    }

    /// What a program can store and load again. It waits for any code that is still to be generated.
    pub fn binary(&self, device: usize) -> Result<Option<Arc<[u8]>>> {
        let BuildRecord { binary, executable, .. } = self.record(device);
        let completed = executable.map(|executable| executable.completed_binary()).transpose()?;
        Ok(completed.flatten().or(binary.map(|binary| binary.bytes)))
    }

    /// The executable of each device that has one, with the device's index.
    pub fn executables(&self) -> Result<Vec<(usize, Arc<dyn Executable>)>> {
        if self.is_unbuilt_executable() {
            // OpenCL asks for a build first, but several drivers do not, and programs rely on them.
            self.build(&Vec::from_iter(0..self.devices.len()), "")?;
        }
        let records = lock(&self.records);
        let executable_of = |index: usize| Some((index, records[index].executable.clone()?));
        let built: Vec<_> = (0..records.len()).filter_map(executable_of).collect();
        require!(!built.is_empty(), NotBuilt, "the program has not been built");
        Ok(built)
    }

    pub fn build(&self, devices: &[usize], options: &str) -> Result<()> {
        let from_linker = matches!(self.origin, Origin::Linker);
        require!(
            !from_linker,
            InvalidOperation,
            "a program from the linker has no source or binary to build"
        );
        let input = self.input().unwrap_or_default();
        self.for_each(devices, options, |device| match &self.origin {
            Origin::Binaries(binaries) if binaries[device].kind == BinaryKind::Executable => {
                Step::Load(binaries[device].clone())
            }
            Origin::Binaries(binaries) => Step::Run(BuildJob::Link(vec![binaries[device].clone()])),
            _ => Step::Run(BuildJob::Build(&input)),
        })
    }

    pub fn compile(&self, devices: &[usize], options: &str, headers: &[Source]) -> Result<()> {
        let source = &self
            .input()
            .ok_or_else(|| ErrorKind::InvalidOperation.because("the program has no source"))?;
        self.for_each(devices, options, |_| Step::Run(BuildJob::Compile { source, headers }))
    }

    /// Links for each device that all of `inputs` were compiled for.
    pub fn link(&self, inputs: &[&Program], options: &str) -> Result<()> {
        let objects: Vec<Vec<Binary>> = (self.devices.iter())
            .map(|device| inputs.iter().filter_map(|input| input.object_for(device)).collect())
            .collect();
        let devices: Vec<usize> =
            (0..objects.len()).filter(|&device| !objects[device].is_empty()).collect();
        let is_complete = !devices.is_empty()
            && devices.iter().all(|&device| objects[device].len() == inputs.len());
        require!(
            is_complete,
            InvalidOperation,
            "each input must be a compiled object or a library for the device"
        );
        self.for_each(&devices, options, |device| {
            Step::Run(BuildJob::Link(objects[device].clone()))
        })
    }

    fn new(origin: Origin, devices: Vec<Arc<dyn Device>>) -> Arc<Self> {
        let records = Mutex::new(vec![BuildRecord::default(); devices.len()]);
        Arc::new(Self { origin, devices, records, kernel_objects: AtomicUsize::new(0) })
    }

    /// What a compiler is given: the source, or the specialised module.
    fn input(&self) -> Option<Cow<'_, [u8]>> {
        let Origin::Spirv(bytes, values) = &self.origin else {
            return self.source().map(Cow::from);
        };
        let values = lock(values);
        let Some(mut module) = (!values.is_empty()).then(|| Module::read(bytes).ok()).flatten()
        else {
            return Some(bytes.into());
        };
        values.iter().for_each(|(&id, value)| module.specialise(id, value));
        Some(module.to_bytes().into())
    }

    fn is_unbuilt_executable(&self) -> bool {
        let Origin::Binaries(binaries) = &self.origin else { return false };
        binaries.iter().all(|binary| binary.kind == BinaryKind::Executable)
            && lock(&self.records).iter().all(|record| record.status == BuildStatus::NotStarted)
    }

    fn object_for(&self, device: &Arc<dyn Device>) -> Option<Binary> {
        let index = self.devices.iter().position(|own| Arc::ptr_eq(own, device))?;
        self.record(index).binary.filter(|binary| binary.kind != BinaryKind::Executable)
    }

    /// Builds for every device, even after a failure, so that each has a log. The lock is not held
    /// meanwhile: other threads may ask for the status.
    fn for_each<'a>(
        &self,
        devices: &[usize],
        options: &str,
        step: impl Fn(usize) -> Step<'a>,
    ) -> Result<()> {
        let mut records = lock(&self.records);
        require!(
            self.kernel_objects.load(Relaxed) == 0,
            InvalidOperation,
            "the program still has kernel objects"
        );
        let is_idle =
            devices.iter().all(|&device| records[device].status != BuildStatus::InProgress);
        require!(is_idle, InvalidOperation, "the program is already being built");
        for &device in devices {
            records[device].status = BuildStatus::InProgress;
            records[device].executable = None;
        }
        drop(records);

        let mut outcome = Ok(());
        for &device in devices {
            let mut record = BuildRecord { options: options.into(), ..Default::default() };
            let take = || step(device).take(&*self.devices[device], &mut record);
            let result = catch_unwind(AssertUnwindSafe(take)).unwrap_or_else(|_| {
                record.log += "error: the driver has a fault; standard error has the details\n";
                Err(ErrorKind::BuildFailed.because(record.log.clone()))
            });
            record.status =
                if result.is_ok() { BuildStatus::Succeeded } else { BuildStatus::Failed };
            lock(&self.records)[device] = record;
            outcome = outcome.and(result);
        }
        outcome
    }
}

enum Step<'a> {
    Run(BuildJob<'a>),
    Load(Binary),
}

impl Step<'_> {
    fn take(self, device: &dyn Device, record: &mut BuildRecord) -> Result<()> {
        let logged = |log: &mut String, error: Error| {
            *log += &format!("error: {error}\n");
            error
        };
        let binary = match self {
            Self::Load(binary) => binary,
            Self::Run(BuildJob::Build(source) | BuildJob::Compile { source, .. })
                if spirv::is_module(source) && device.info().spirv.is_none() =>
            {
                let error = ErrorKind::InvalidOperation
                    .because("this device takes no SPIR-V; give it the source");
                return Err(logged(&mut record.log, error));
            }
            Self::Run(job) => {
                let built = device
                    .build(&job, &record.options)
                    .map_err(|error| logged(&mut record.log, error))?;
                record.log = built.log;
                built.binary.ok_or_else(|| ErrorKind::BuildFailed.because(record.log.clone()))?
            }
        };
        if binary.kind == BinaryKind::Executable {
            record.executable =
                Some(device.load(&binary.bytes).map_err(|error| logged(&mut record.log, error))?);
        }
        record.binary = Some(binary);
        Ok(())
    }
}
