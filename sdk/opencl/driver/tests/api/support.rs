//! Short forms of the calls that most tests need.

pub use opencl_sys::*;
pub use std::ffi::{CStr, CString, c_void};
pub use std::ptr::{null, null_mut};

use coprthr_opencl_driver::{Devices, Platform};
use coprthr_runtime::Device;
use opencl_sys::cl_icd::cl_icd_dispatch;
use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// Calls an entry point, and gives what it returns.
macro_rules! cl {
    ($name:ident($($arg:expr),*)) => {{
        let function = $crate::support::dispatch().$name.unwrap();
        #[allow(unused_unsafe)]
        unsafe { function($($arg),*) }
    }};
}

/// Calls a function of an extension, which has the type of that name in Khronos's header.
macro_rules! extension {
    ($type:ident($($arg:expr),*)) => {{
        let name = CString::new(stringify!($type).trim_end_matches("_t")).unwrap();
        let found = cl!(clGetExtensionFunctionAddressForPlatform(platform(), name.as_ptr()));
        #[allow(unused_unsafe)]
        unsafe { std::mem::transmute::<*mut c_void, $type>(found).unwrap()($($arg),*) }
    }};
}

macro_rules! ok {
    ($name:ident $args:tt) => { assert_eq!(cl!($name $args), CL_SUCCESS, stringify!($name)) };
}

/// Calls an entry point whose last parameter is the error code.
macro_rules! create {
    ($name:ident($($arg:expr),*)) => {{
        let mut code = 1;
        let made = cl!($name($($arg,)* &mut code));
        assert_eq!(made.is_null(), code != CL_SUCCESS);
        if code == CL_SUCCESS { Ok(made) } else { Err(code) }
    }};
}

/// Asks for the size of an answer, and then for the answer as a list of a type.
macro_rules! list {
    ($type:ty, $name:ident($($arg:expr),*)) => {{
        let mut size = 0;
        ok!($name($($arg,)* 0, null_mut(), &mut size));
        let mut answer = vec![<$type>::default(); size / size_of::<$type>()];
        ok!($name($($arg,)* size_of_val(&answer[..]), answer.as_mut_ptr().cast(), null_mut()));
        answer
    }};
}

macro_rules! info {
    ($type:ty, $name:ident $args:tt) => { <[$type; 1]>::try_from(list!($type, $name $args)).unwrap()[0] };
}

macro_rules! text {
    ($name:ident $args:tt) => {
        CString::from_vec_with_nul(list!(u8, $name $args)).unwrap().into_string().unwrap()
    };
}

pub const INCREMENT: &str = "kernel void k(global uint* p) { p[get_global_id(0)] += 1; }";

pub static CPU: LazyLock<Arc<dyn Device>> = LazyLock::new(|| coprthr_cpu::CpuDevice::discover());

coprthr_opencl_driver::define_driver!(|| {
    let [name, vendor, version] =
        ["coprthr", "The coprthr project", "coprthr-test"].map(String::from);
    vec![Platform { name, vendor, version, devices: Devices::Local(vec![CPU.clone()]) }]
});

pub fn platform() -> cl_platform_id {
    static PLATFORM: LazyLock<usize> = LazyLock::new(|| {
        // `cargo xtask test` names the compiler; otherwise it is the one that it last installed.
        let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
        let compiler = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../target/sdk/bin/clcc1").into();
        for (name, value) in
            [("COPRTHR_CLCC1", compiler), ("COPRTHR_CACHE_DIR", folder.join("kernel-cache"))]
        {
            if std::env::var_os(name).is_none() {
                unsafe { std::env::set_var(name, value) };
            }
        }
        let mut platform = null_mut();
        assert_eq!(
            unsafe { DRIVER.dispatch.clGetPlatformIDs.unwrap()(1, &mut platform, null_mut()) },
            0
        );
        platform as usize
    });
    *PLATFORM as cl_platform_id
}

pub fn dispatch() -> &'static cl_icd_dispatch {
    unsafe { *platform().cast() }
}

pub struct Setup {
    pub device: cl_device_id,
    pub context: cl_context,
    pub queue: cl_command_queue,
}

unsafe impl Sync for Setup {}

impl Setup {
    pub fn new() -> Self {
        Self::with(0)
    }

    pub fn with(properties: cl_command_queue_properties) -> Self {
        let mut device = null_mut();
        ok!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_CPU, 1, &mut device, null_mut()));
        Self::on(device, properties)
    }

    pub fn on(device: cl_device_id, properties: cl_command_queue_properties) -> Self {
        let context = create!(clCreateContext(null(), 1, &device, None, null_mut())).unwrap();
        Self {
            device,
            context,
            queue: create!(clCreateCommandQueue(context, device, properties)).unwrap(),
        }
    }

    pub fn buffer<T>(&self, contents: &[T]) -> cl_mem {
        let host = contents.as_ptr().cast_mut().cast();
        create!(clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, size_of_val(contents), host))
            .unwrap()
    }

    pub fn read<T: Clone + Default>(&self, buffer: cl_mem) -> Vec<T> {
        let bytes = info!(usize, clGetMemObjectInfo(buffer, CL_MEM_SIZE));
        let mut contents = vec![T::default(); bytes / size_of::<T>()];
        ok!(clEnqueueReadBuffer(
            self.queue,
            buffer,
            CL_TRUE,
            0,
            bytes,
            contents.as_mut_ptr().cast(),
            0,
            null(),
            null_mut()
        ));
        contents
    }

    pub fn source(&self, text: &str) -> cl_program {
        create!(clCreateProgramWithSource(self.context, 1, &mut text.as_ptr().cast(), &text.len()))
            .unwrap()
    }

    pub fn log(&self, program: cl_program) -> String {
        text!(clGetProgramBuildInfo(program, self.device, CL_PROGRAM_BUILD_LOG))
    }

    /// The kernel `k` of a source.
    pub fn kernel(&self, text: &str, options: &str) -> cl_kernel {
        let program = self.source(text);
        assert_eq!(build(program, options), CL_SUCCESS, "{}", self.log(program));
        let kernel = create!(clCreateKernel(program, c"k".as_ptr())).unwrap();
        ok!(clReleaseProgram(program));
        kernel
    }

    /// [`INCREMENT`], and the zeroed buffer that it counts in.
    pub fn counter(&self, items: usize) -> (cl_kernel, cl_mem) {
        let (kernel, buffer) = (self.kernel(INCREMENT, ""), self.buffer(&vec![0u32; items]));
        set(kernel, 0, buffer);
        (kernel, buffer)
    }

    pub fn try_launch(&self, kernel: cl_kernel, global: &[usize], local: &[usize]) -> cl_int {
        let local = if local.is_empty() { null() } else { local.as_ptr() };
        cl!(clEnqueueNDRangeKernel(
            self.queue,
            kernel,
            global.len() as u32,
            null(),
            global.as_ptr(),
            local,
            0,
            null(),
            null_mut()
        ))
    }

    pub fn launch(&self, kernel: cl_kernel, items: usize) {
        assert_eq!(self.try_launch(kernel, &[items], &[]), CL_SUCCESS);
    }

    pub fn launch_after(&self, kernel: cl_kernel, items: usize, events: &[cl_event]) -> cl_event {
        let (list, mut event) =
            (if events.is_empty() { null() } else { events.as_ptr() }, null_mut());
        ok!(clEnqueueNDRangeKernel(
            self.queue,
            kernel,
            1,
            null(),
            &items,
            null(),
            events.len() as u32,
            list,
            &mut event
        ));
        event
    }

    pub fn queue(&self, properties: cl_command_queue_properties) -> Self {
        let queue = create!(clCreateCommandQueue(self.context, self.device, properties)).unwrap();
        Self { queue, ..*self }
    }

    pub fn user_event(&self) -> cl_event {
        create!(clCreateUserEvent(self.context)).unwrap()
    }
}

pub fn build(program: cl_program, options: &str) -> cl_int {
    let options = CString::new(options).unwrap();
    cl!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()))
}

pub fn set<T>(kernel: cl_kernel, index: u32, value: T) {
    ok!(clSetKernelArg(kernel, index, size_of::<T>(), (&raw const value).cast()));
}

pub fn status(event: cl_event) -> cl_int {
    info!(cl_int, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS))
}

/// Waits without calling anything that could do the work.
pub fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_micros(50));
    }
}

/// The command that runs the calling test alone in a new process; `None` in that process.
pub fn own_process() -> Option<Command> {
    platform();
    let test = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &test, "--include-ignored", "--nocapture"]).env("TEST_IS_ALONE", "1");
    std::env::var_os("TEST_IS_ALONE").is_none().then_some(command)
}

/// Returns what it printed.
pub fn expect_success(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains("1 passed"), "{}\n{said}", output.status);
    said
}

/// For tests that change or measure the whole process.
pub fn alone(test: impl FnOnce()) {
    match own_process() {
        Some(mut command) => _ = expect_success(&mut command),
        None => test(),
    }
}
