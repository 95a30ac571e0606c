//! Contexts.

use crate::device::{self, ClDevice};
use crate::ffi::*;
use crate::memory::allocations::Allocations;
use crate::platform::Driver;
use coprthr_runtime::{Context, DeviceInfo, Queue, call_program};
use coprthr_support::sync::lock;
use std::ffi::CString;
use std::sync::{Arc, Mutex, Weak};

pub struct ClContext {
    pub allocations: Allocations,
    /// A queue that the program has released stays for as long as it has commands.
    queues: Mutex<Vec<Weak<Queue>>>,
    pub core: Arc<Context>,
    pub devices: Vec<Shared<ClDevice>>,
    properties: Vec<cl_context_properties>,
    notify: Notify,
    user_data: Address,
}

impl Kind for ClContext {
    const NAME: &str = "context";
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

/// Is told why a device failed a command. The errors of calls are not repeated to it.
type Notify = Option<extern "C" fn(*const c_char, *const c_void, usize, Address)>;

impl ClContext {
    pub fn infos(&self) -> impl Iterator<Item = &DeviceInfo> {
        self.devices.iter().map(|device| device.info())
    }

    /// The device, which must be one of this context's.
    pub fn device(&self, handle: Handle<ClDevice>) -> ClResult<&Shared<ClDevice>> {
        Ok(&self.devices[position(&self.devices, handle)?])
    }

    pub fn max_buffer_bytes(&self) -> u64 {
        self.infos().map(|info| info.max_buffer_bytes).max().unwrap_or(0)
    }

    pub fn check_buffer_size(&self, bytes: usize) -> ClResult<()> {
        let most = self.max_buffer_bytes();
        let fits = (1..=most).contains(&(bytes as u64));
        ensure!(fits, CL_INVALID_BUFFER_SIZE, "a buffer has 1 to {most} bytes, not {bytes}");
        Ok(())
    }

    pub fn add_queue(&self, queue: &Arc<Queue>) {
        let mut queues = lock(&self.queues);
        queues.retain(|queue| queue.strong_count() > 0);
        queues.push(Arc::downgrade(queue));
    }

    /// Waits for every command so far, of all queues.
    pub fn await_commands(&self) {
        let queues = Vec::from_iter(lock(&self.queues).iter().filter_map(Weak::upgrade));
        queues.iter().for_each(|queue| queue.await_commands());
    }

    /// Checks that an object which a call was given belongs here.
    pub fn ensure_owns(&self, owner: &ClContext, what: &str) -> ClResult<()> {
        ensure!(
            std::ptr::eq(self, owner),
            CL_INVALID_CONTEXT,
            "the {what} belongs to another context"
        );
        Ok(())
    }
}

/// Passes the queue's failures to the context's callback, if it has one.
pub fn report_faults(context: &Object<ClContext>, queue: &Queue) {
    let Some(notify) = context.notify else { return };
    let context = Arc::downgrade(&context.share());
    queue.on_fault(move |error| {
        let message = CString::new(error.reason.replace('\0', " ")).expect("it has no zero left");
        let context = context.clone();
        // The user data need not outlive the context, which is therefore held during the call.
        call_program(move || {
            if let Some(context) = context.upgrade() {
                notify(message.as_ptr(), std::ptr::null(), 0, context.user_data);
            }
        });
    });
}

pub fn position(devices: &[Shared<ClDevice>], handle: Handle<ClDevice>) -> ClResult<usize> {
    let found = devices.iter().position(|device| device.handle().address() == handle.address());
    found.ok_or_else(|| {
        error!(CL_INVALID_DEVICE, "{:#x} is not a device of this object", handle.address())
    })
}

pub fn handles(devices: &[Shared<ClDevice>]) -> Info {
    list(&devices.iter().map(|device| device.handle()).collect::<Vec<_>>())
}

constructors!(
    fn clCreateContext(
        properties: Properties<cl_context_properties>,
        count: cl_uint,
        devices: InArray<Handle<ClDevice>>,
        notify: Notify,
        user_data: Address,
    ) -> ClResult<RawHandle<ClContext>> {
        let properties = properties.list();
        let named = check(properties, notify, user_data)?;
        // SAFETY: the call's contract.
        let devices = unsafe { devices.required(count, "devices") }?;
        let devices = devices.iter().map(Handle::get).collect::<ClResult<Vec<_>>>()?;
        let first = devices[0].platform;
        let platform = named.map_or(Ok(first), |address| first.driver.find(address))?;
        let are_of_one = devices.iter().all(|device| device.platform.is(platform));
        ensure!(are_of_one, CL_INVALID_DEVICE, "the devices are not all of the context's platform");
        Ok(create(&devices, properties, notify, user_data))
    }

    fn clCreateContextFromType(
        driver: &'static Driver,
        properties: Properties<cl_context_properties>,
        types: cl_device_type,
        notify: Notify,
        user_data: Address,
    ) -> ClResult<RawHandle<ClContext>> {
        let properties = properties.list();
        let platform = driver.find(check(properties, notify, user_data)?.unwrap_or(0))?;
        Ok(create(&device::of_type(platform, types)?, properties, notify, user_data))
    }
);

/// Returns the address of the platform that the properties name.
fn check(
    properties: &[cl_context_properties],
    notify: Notify,
    user_data: Address,
) -> ClResult<Option<usize>> {
    check_callback(notify, user_data)?;
    let (mut platform, mut has_sync) = (None, false);
    for &[name, setting] in properties.as_chunks().0 {
        match name {
            CL_CONTEXT_PLATFORM if platform.is_none() => {
                ensure!(setting != 0, CL_INVALID_PLATFORM, "the platform is null");
                platform = Some(setting as usize);
            }
            CL_CONTEXT_INTEROP_USER_SYNC if !has_sync && matches!(setting, 0 | 1) => {
                has_sync = true
            }
            _ => {
                return Err(error!(
                    CL_INVALID_PROPERTY,
                    "property {name:#x} is unknown, repeated or has a wrong value"
                ));
            }
        }
    }
    Ok(platform)
}

fn create(
    listed: &[&Object<ClDevice>],
    properties: &[cl_context_properties],
    notify: Notify,
    user_data: Address,
) -> RawHandle<ClContext> {
    let mut devices: Vec<Shared<ClDevice>> = Vec::new();
    for device in listed {
        if !devices.iter().any(|earlier| earlier.is(device)) {
            devices.push(device.share());
        }
    }
    let core = Context::new(devices.iter().map(|device| device.core.clone()).collect());
    Object::create(ClContext {
        allocations: Allocations::default(),
        queues: Mutex::default(),
        core,
        devices,
        properties: properties.into(),
        notify,
        user_data,
    })
}

queries!(
    fn clGetContextInfo(context: Handle<ClContext>, name: cl_context_info) -> ClResult<Info> {
        let context = context.get()?;
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => value::<cl_uint>(context.reference_count()),
            CL_CONTEXT_NUM_DEVICES => value::<cl_uint>(context.devices.len() as cl_uint),
            CL_CONTEXT_DEVICES => handles(&context.devices),
            CL_CONTEXT_PROPERTIES => list(&context.properties),
            _ => return Err(unknown_query(name)),
        })
    }
);

pub fn clSetContextDestructorCallback(
    context: Handle<ClContext>,
    callback: Option<extern "C" fn(RawHandle<ClContext>, UserData)>,
    user_data: UserData,
) -> cl_int {
    status(|| {
        let core = &context.get()?.core;
        let callback = callback.ok_or_else(|| error!(CL_INVALID_VALUE, "the callback is null"))?;
        let context = context.raw();
        core.on_drop(move || callback(context, user_data));
        Ok(())
    })
}
