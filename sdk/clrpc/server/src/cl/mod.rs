//! The drivers on this machine, through the loader. Any call here may block.

/// A [`Failure`] with a status and a formatted reason.
macro_rules! failure {
    ($status:expr, $($reason:tt)*) => {
        coprthr_clrpc_protocol::v1::Failure { status: $status, reason: format!($($reason)*) }
    };
}

/// Makes a call that returns a status.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cl::check(stringify!($function), $function($($argument),*))
    };
}

/// Makes a call that returns an object, and whose last argument takes the status.
macro_rules! create {
    ($release:ident, $function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 0;
        let made = $crate::cl::Handle { raw: $function($($argument,)* &mut status), release: $release };
        $crate::cl::check(stringify!($function), status).map(|()| made)
    }};
}

/// Makes a `clGet...Info` call, without its last three arguments, for a list of any length.
macro_rules! query {
    ($function:ident($($argument:expr),*)) => {
        $crate::cl::query(stringify!($function), |room, value, size| $function($($argument,)* room, value, size))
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

use coprthr_clrpc_protocol::c_text;
use coprthr_clrpc_protocol::limits::MAX_OBJECTS;
use coprthr_clrpc_protocol::v1::{Description, DeviceId, Failure};
use coprthr_opencl_loader::api::*;
use opencl_sys::*;
use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub type Result<T> = std::result::Result<T, Failure>;

/// One reference to an OpenCL object, or null.
pub struct Handle {
    raw: *mut c_void,
    release: unsafe extern "system" fn(*mut c_void) -> cl_int,
}

pub struct Platform {
    id: cl_platform_id,
    devices: Vec<cl_device_id>,
    /// One for all its devices, made on first use.
    context: OnceLock<Result<Handle>>,
}

// SAFETY: OpenCL's objects may be used from any thread. Kernels, the exception, are behind a lock.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}
// SAFETY: as above.
unsafe impl Send for Platform {}
// SAFETY: as above.
unsafe impl Sync for Platform {}

/// What one client has on this machine, besides memory.
pub struct Host {
    platforms: Vec<Platform>,
    programs: Mutex<HashMap<u64, Arc<Program>>>,
    next_program: AtomicU64,
}

#[derive(Clone, Copy)]
struct Device {
    id: cl_device_id,
    /// The [`Host`]'s, which outlives every use.
    context: cl_context,
    platform: u32,
}

// SAFETY: as for `Handle`.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

impl Host {
    pub fn open(promised: &Description) -> Result<Self> {
        let platforms = Platform::all();
        let found =
            platforms.iter().map(|found| (found.text(CL_PLATFORM_NAME), found.devices.len()));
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
        let with_devices = |id| {
            // SAFETY: the list has the room that is stated.
            let devices = ids(|room, list, count| unsafe {
                clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, room, list, count)
            });
            (!devices.is_empty()).then(|| Self { id, devices, context: OnceLock::new() })
        };
        // SAFETY: as above.
        let all = ids(|room, list, count| unsafe { clGetPlatformIDs(room, list, count) });
        all.into_iter().filter_map(with_devices).collect()
    }

    fn text(&self, name: cl_platform_info) -> String {
        // SAFETY: the platform is the loader's.
        text(unsafe { query!(clGetPlatformInfo(self.id, name)) })
    }

    fn context(&self) -> Result<cl_context> {
        let context = self.context.get_or_init(|| self.context_of(&self.devices));
        context.as_ref().map(|context| context.raw).map_err(Clone::clone)
    }

    fn context_of(&self, devices: &[cl_device_id]) -> Result<Handle> {
        let properties = [CL_CONTEXT_PLATFORM, self.id as cl_context_properties, 0];
        let count = devices.len() as cl_uint;
        // SAFETY: the properties end in 0, and the devices are this platform's.
        unsafe {
            create!(
                clReleaseContext,
                clCreateContext(properties.as_ptr(), count, devices.as_ptr(), null(), null_mut())
            )
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: this is the reference that it was made with.
            unsafe { (self.release)(self.raw) };
        }
    }
}

fn check(function: &str, status: cl_int) -> Result<()> {
    match status {
        CL_SUCCESS => Ok(()),
        _ => Err(failure!(status, "{function} returned {status} on the server")),
    }
}

fn query<T: Copy + Default>(
    function: &str,
    ask: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<Vec<T>> {
    let mut bytes = 0;
    check(function, ask(0, null_mut(), &mut bytes))?;
    let mut values = vec![T::default(); bytes.div_ceil(size_of::<T>())];
    if bytes > 0 {
        check(function, ask(bytes, values.as_mut_ptr().cast(), null_mut()))?;
    }
    Ok(values)
}

/// The answer to a query that a driver need not know.
fn first<T: Copy + Default>(answer: Result<Vec<T>>) -> T {
    answer.ok().and_then(|values| values.first().copied()).unwrap_or_default()
}

fn text(answer: Result<Vec<u8>>) -> String {
    c_text(&answer.unwrap_or_default())
}

fn ids(list: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int) -> Vec<*mut c_void> {
    let mut count = 0;
    list(0, null_mut(), &mut count);
    let mut ids = vec![null_mut(); count as usize];
    if count > 0 && list(count, ids.as_mut_ptr(), null_mut()) == CL_SUCCESS {
        ids
    } else {
        Vec::new()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
