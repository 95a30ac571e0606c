//! A server, its devices and their memory.

use crate::connection::Endpoint;
use crate::program::{self, RemoteProgram};
use crate::session::{Claim, Session};
use crate::{info, operation};
use coprthr_clrpc_protocol::v1::{self, DeviceId};
use coprthr_opencl_driver::{Answer, Devices, ForeignDevice, Platform};
use coprthr_runtime::{
    BinaryKind, BuildJob, Built, Device, DeviceInfo, Executable, ImageLayout, Memory, Operation,
    Result, Task, Tools,
};
use coprthr_support::sync::lock;
use std::any::Any;
use std::sync::{Arc, Mutex};

pub struct Remote {
    endpoint: Endpoint,
    max_memory_bytes: u64,
    session: Mutex<Option<Arc<Session>>>,
}

pub struct RemoteDevice {
    remote: Arc<Remote>,
    id: DeviceId,
    info: DeviceInfo,
    answers: info::Answers,
    /// A build leaves its executable on the server, and the runtime then asks to load its binary.
    just_built: Mutex<Vec<(Arc<[u8]>, RemoteProgram)>>,
}

pub struct RemoteMemory {
    pub session: Arc<Session>,
    pub id: u64,
    pub image: Option<ImageLayout>,
    bytes: u64,
    _claim: Claim,
}

impl Remote {
    pub fn new(endpoint: Endpoint, max_memory_bytes: u64) -> Self {
        Self { endpoint, max_memory_bytes, session: Mutex::default() }
    }

    pub fn hang_up(&self) {
        lock(&self.session).take().iter().for_each(|session| session.close());
    }

    /// A lost session is replaced only when none of its buffers and programs is left.
    fn session(&self) -> Arc<Session> {
        let mut current = lock(&self.session);
        current.take_if(|session| session.is_inherited() || session.is_replaceable());
        current
            .get_or_insert_with(|| Session::open(self.endpoint.clone(), self.max_memory_bytes))
            .clone()
    }
}

impl RemoteDevice {
    pub fn platform(remote: &Arc<Remote>, index: u32, platform: &v1::Platform) -> Platform {
        let device = |(device, described)| -> Arc<dyn ForeignDevice> {
            Arc::new(Self {
                remote: remote.clone(),
                id: DeviceId { platform: index, device },
                info: info::device_info(described, remote.max_memory_bytes),
                answers: info::Answers::of(described),
                just_built: Mutex::default(),
            })
        };
        Platform {
            name: platform.name.clone(),
            vendor: platform.vendor.clone(),
            // What follows "OpenCL X.Y ", since the API is this library's.
            version: platform.version.splitn(3, ' ').nth(2).unwrap_or_default().into(),
            devices: Devices::Remote((0..).zip(&platform.devices).map(device).collect()),
        }
    }
}

impl Device for RemoteDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn build(&self, job: &BuildJob, options: &str) -> Result<Built> {
        let (built, executable) = program::build(&self.remote.session(), self.id, job, options)?;
        let binary = built.binary.as_ref().map(|binary| binary.bytes.clone());
        lock(&self.just_built).extend(binary.zip(executable));
        Ok(built)
    }

    fn inspect(&self, binary: &[u8]) -> Result<BinaryKind> {
        program::inspect(&self.remote.session(), self.id, binary)
    }

    fn load(&self, executable: &[u8]) -> Result<Arc<dyn Executable>> {
        let is_it = |(binary, _): &mut (Arc<[u8]>, _)| std::ptr::eq(&**binary, executable);
        let built = lock(&self.just_built).extract_if(.., is_it).next();
        Ok(Arc::new(match built {
            Some((_, program)) => program,
            None => program::load(&self.remote.session(), self.id, executable)?,
        }))
    }

    fn allocate(&self, bytes: usize, image: Option<&ImageLayout>) -> Result<Arc<dyn Memory>> {
        let (session, bytes) = (self.remote.session(), bytes as u64);
        let id = session.allocate(self.id.platform, bytes, image.map(operation::image))?;
        let image = image.copied();
        Ok(Arc::new(RemoteMemory { _claim: session.claim(), session, id, image, bytes }))
    }

    fn start(&self, task: Task) {
        // SAFETY: the session keeps the task for as long as it uses the command.
        match unsafe { operation::translate(task.operation()) } {
            Ok((session, command)) => session.submit(self.id, task, command),
            Err(error) => task.finish(Err(error)),
        }
    }

    /// Starting one only queues a message.
    fn is_brief(&self, _: &Operation) -> bool {
        true
    }

    fn tools(&self) -> Tools {
        if self.info.has_compiler { Tools::Compiler } else { Tools::None }
    }
}

impl ForeignDevice for RemoteDevice {
    fn answer(&self, query: u32) -> Answer<'_> {
        self.answers.get(query)
    }

    fn extension_version(&self, name: &str) -> Option<u32> {
        self.answers.version_of(name)
    }

    fn sub_group_info(
        &self,
        (executable, kernel): (&dyn Executable, usize),
        query: u32,
        input: &[usize],
        room: usize,
    ) -> Result<Vec<usize>> {
        let program: &RemoteProgram =
            (executable as &dyn Any).downcast_ref().expect("this device has loaded it");
        program.sub_group_info(kernel, query, input, room)
    }
}

impl Memory for RemoteMemory {}

impl Drop for RemoteMemory {
    fn drop(&mut self) {
        self.session.drop_memory(self.id, self.bytes);
    }
}
