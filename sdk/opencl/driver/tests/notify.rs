//! The context's callback, over a device that fails every command.

use coprthr_opencl_driver::{Devices, Platform};
use coprthr_runtime::*;
use coprthr_support::sync::lock;
use opencl_sys::*;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

struct Broken(DeviceInfo);

struct Unreachable;

impl Memory for Unreachable {}

impl Device for Broken {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn build(&self, _: &BuildJob, _: &str) -> Result<Built> {
        unreachable!("this test builds nothing")
    }

    fn inspect(&self, _: &[u8]) -> Result<BinaryKind> {
        unreachable!("this test builds nothing")
    }

    fn load(&self, _: &[u8]) -> Result<Arc<dyn Executable>> {
        unreachable!("this test builds nothing")
    }

    fn allocate(&self, _: usize, _: Option<&ImageLayout>) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(Unreachable))
    }

    fn start(&self, task: Task) {
        task.finish(Err(ErrorKind::OutOfResources.because("the fuse\0has blown")));
    }
}

fn platforms() -> Vec<Platform> {
    let device = Arc::new(Broken(DeviceInfo { max_buffer_bytes: 4, ..DeviceInfo::default() }));
    vec![Platform {
        name: "broken".into(),
        vendor: String::new(),
        version: String::new(),
        devices: Devices::Local(vec![device]),
    }]
}

type Messages = Mutex<Vec<String>>;

extern "C" fn note(message: *const c_char, _: *const c_void, _: usize, messages: *mut c_void) {
    // SAFETY: the message is a C string, and the user data is the test's list.
    let (message, messages) = unsafe { (CStr::from_ptr(message), &*messages.cast::<Messages>()) };
    lock(messages).push(message.to_string_lossy().into());
}

coprthr_opencl_driver::define_driver!(platforms);

#[test]
fn each_command_that_the_device_fails_is_reported_once_and_a_refused_call_is_not() {
    let (messages, mut device) = (Messages::default(), null_mut());
    // SAFETY: the calls keep OpenCL's contract, and the list outlives every command.
    unsafe {
        DRIVER.dispatch.clGetDeviceIDs.unwrap()(
            null_mut(),
            CL_DEVICE_TYPE_ALL,
            1,
            &mut device,
            null_mut(),
        );
        let user_data = (&raw const messages).cast_mut().cast();
        let context = DRIVER.dispatch.clCreateContext.unwrap()(
            null(),
            1,
            &device,
            Some(note),
            user_data,
            null_mut(),
        );
        let queue = DRIVER.dispatch.clCreateCommandQueue.unwrap()(context, device, 0, null_mut());
        let buffer = DRIVER.dispatch.clCreateBuffer.unwrap()(context, 0, 4, null_mut(), null_mut());
        let fill = |bytes| {
            DRIVER.dispatch.clEnqueueFillBuffer.unwrap()(
                queue,
                buffer,
                c"".as_ptr().cast(),
                1,
                0,
                bytes,
                0,
                null(),
                null_mut(),
            )
        };
        assert_eq!([4, 5, 4].map(fill), [CL_SUCCESS, CL_INVALID_VALUE, CL_SUCCESS]);
        assert_eq!(DRIVER.dispatch.clFinish.unwrap()(queue), CL_OUT_OF_RESOURCES);
    }
    assert_eq!(*lock(&messages), ["the fuse has blown"; 2]);
}
