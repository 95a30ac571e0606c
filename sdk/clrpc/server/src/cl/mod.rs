//! The drivers on this machine, through the loader. Any call here may block.

/// A [`Failure`] with a status and a formatted reason.
macro_rules! failure {
    ($status:expr, $($reason:tt)*) => {
        coprthr_clrpc_protocol::v1::Failure { status: $status, reason: format!($($reason)*) }
    };
}

mod describe;
mod kernel;
mod memory;
mod parameter;
mod program;
mod queue;
mod transfer;

pub use describe::describe;
pub use memory::Memory;
pub use program::{Program, build};
pub use queue::{Queue, Started, Work};

use coprthr_clrpc_protocol::limits::MAX_OBJECTS;
use coprthr_clrpc_protocol::v1::{Description, DeviceId, Failure};
use coprthr_opencl_client::{self as cl, Context};
use coprthr_support::sync::lock;
use opencl_sys::*;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

// The program has the OpenCL loader built in.
extern crate coprthr_opencl_loader as _;

pub type Result<T> = std::result::Result<T, Failure>;

pub struct Platform {
    id: cl::Platform,
    devices: Vec<cl::Device>,
    /// One for all its devices, made on first use.
    context: OnceLock<Result<Arc<Context>>>,
}

/// What one client has on this machine, besides memory.
pub struct Host {
    platforms: Vec<Platform>,
    programs: Mutex<HashMap<u64, Arc<Program>>>,
    next_program: AtomicU64,
}

#[derive(Clone)]
struct Device {
    id: cl::Device,
    context: Arc<Context>,
    platform: u32,
}

impl Host {
    pub fn open(promised: &Description) -> Result<Self> {
        let platforms = Platform::all();
        let found = platforms.iter().map(|found| (found.id.name(), found.devices.len()));
        if !found
            .eq(promised.platforms.iter().map(|known| (known.name.clone(), known.devices.len())))
        {
            return Err(failure!(
                CL_DEVICE_NOT_AVAILABLE,
                "the server's devices have changed; restart clrpcd"
            ));
        }
        Ok(Self { platforms, programs: Mutex::default(), next_program: AtomicU64::new(1) })
    }

    pub fn program(&self, id: u64) -> Result<Arc<Program>> {
        let program = lock(&self.programs).get(&id).cloned();
        program.ok_or_else(|| failure!(CL_INVALID_PROGRAM, "there is no program {id}"))
    }

    pub fn remove_program(&self, id: u64) -> Option<Arc<Program>> {
        lock(&self.programs).remove(&id)
    }

    fn add_program(&self, program: Program) -> Result<u64> {
        let (id, mut programs) = (self.next_program.fetch_add(1, Relaxed), lock(&self.programs));
        if programs.len() >= MAX_OBJECTS {
            return Err(failure!(CL_OUT_OF_RESOURCES, "a client may have {MAX_OBJECTS} programs"));
        }
        programs.insert(id, Arc::new(program));
        Ok(id)
    }

    fn device(&self, id: Option<DeviceId>) -> Result<Device> {
        let DeviceId { platform, device } = id.unwrap_or_default();
        let found = self.platforms.get(platform as usize);
        let (found, &id) = (found
            .and_then(|found| Some((found, found.devices.get(device as usize)?))))
        .ok_or_else(|| failure!(CL_INVALID_DEVICE, "there is no device {platform}:{device}"))?;
        Ok(Device { id, context: found.context()?, platform })
    }
}

impl Platform {
    /// Those that have a device.
    pub fn all() -> Vec<Self> {
        let with_devices = |id: cl::Platform| {
            let devices = id.devices(CL_DEVICE_TYPE_ALL);
            (!devices.is_empty()).then(|| Self { id, devices, context: OnceLock::new() })
        };
        cl::Platform::all().into_iter().filter_map(with_devices).collect()
    }

    fn context_of(&self, devices: &[cl::Device]) -> cl::Result<Context> {
        // SAFETY: there is no other property.
        unsafe { Context::on(self.id, devices, &[]) }
    }

    fn context(&self) -> Result<Arc<Context>> {
        let make = || self.context_of(&self.devices).map(Arc::new).map_err(refusal);
        self.context.get_or_init(make).clone()
    }
}

/// A driver's error, as the client is told of it.
fn refusal(error: cl::Error) -> Failure {
    failure!(error.status, "{error} on the server")
}
