//! The little of OpenCL that the benchmark needs, through the system's loader. Each process is
//! short-lived, so nothing is released.

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use libloading::Library;
use opencl_sys::cl_function_types::*;
use opencl_sys::*;
use std::ffi::CString;
use std::ptr::{null, null_mut};

const NO_LOADER: &str =
    "the benchmark needs the system's OpenCL loader; on Debian, install ocl-icd-libopencl1";

macro_rules! api {
    ($($name:ident: $type:ty),*) => {
        #[allow(non_snake_case)]
        struct Api {
            $($name: $type,)*
            _loader: Library,
        }

        impl Api {
            fn load() -> Result<Self> {
                let name = if cfg!(windows) { "OpenCL.dll" } else { "libOpenCL.so.1" };
                // SAFETY: the library is an OpenCL loader, whose functions have these types.
                unsafe {
                    let loader = Library::new(name).context(NO_LOADER)?;
                    Ok(Self { $($name: *loader.get(stringify!($name).as_bytes())?,)* _loader: loader })
                }
            }
        }
    };
}

api! {
    clGetPlatformIDs: clGetPlatformIDs_t, clGetDeviceIDs: clGetDeviceIDs_t,
    clGetDeviceInfo: clGetDeviceInfo_t, clCreateContext: clCreateContext_t,
    clCreateCommandQueue: clCreateCommandQueue_t, clCreateBuffer: clCreateBuffer_t,
    clCreateProgramWithSource: clCreateProgramWithSource_t, clBuildProgram: clBuildProgram_t,
    clGetProgramBuildInfo: clGetProgramBuildInfo_t, clCreateKernel: clCreateKernel_t,
    clSetKernelArg: clSetKernelArg_t, clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t,
    clEnqueueReadBuffer: clEnqueueReadBuffer_t, clEnqueueWriteBuffer: clEnqueueWriteBuffer_t,
    clFinish: clFinish_t
}

macro_rules! raw {
    ($api:expr, $name:ident($($arg:expr),*)) => {{
        let function = $api.$name.expect("loaded");
        // SAFETY: handles come from this driver, and pointers are to locals of the stated sizes.
        unsafe { function($($arg),*) }
    }};
}

macro_rules! call {
    ($api:expr, $name:ident $args:tt) => {{
        let code = raw!($api, $name $args);
        ensure!(code == CL_SUCCESS, "{} returned {code}", stringify!($name));
    }};
}

macro_rules! create {
    ($api:expr, $name:ident($($arg:expr),*)) => {{
        let mut code = CL_SUCCESS;
        let handle = raw!($api, $name($($arg,)* &mut code));
        ensure!(code == CL_SUCCESS, "{} returned {code}", stringify!($name));
        handle
    }};
}

/// A command that waits for no event and gives none.
macro_rules! enqueue {
    ($session:expr, $name:ident($($arg:expr),*)) => {
        call!($session.api, $name($session.queue, $($arg,)* 0, null(), null_mut()))
    };
}

/// A context and a queue on the first CPU device.
pub struct Session {
    api: &'static Api,
    device: cl_device_id,
    context: cl_context,
    pub queue: cl_command_queue,
}

#[derive(Clone, Copy)]
pub struct Program(cl_program);

#[derive(Clone, Copy)]
pub struct Buffer {
    pub handle: cl_mem,
    bytes: usize,
}

pub enum Arg {
    Bytes(Vec<u8>),
    Local(usize),
}

/// A kernel with its arguments set, and its range.
pub struct Launch {
    kernel: cl_kernel,
    global: Vec<usize>,
    local: Vec<usize>,
}

impl Session {
    pub fn open() -> Result<Self> {
        let api = &*Box::leak(Box::new(Api::load()?));
        let (mut platform, mut device) = (null_mut(), null_mut());
        call!(api, clGetPlatformIDs(1, &mut platform, null_mut()));
        call!(api, clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &mut device, null_mut()));
        let context = create!(api, clCreateContext(null(), 1, &device, None, null_mut()));
        let queue = create!(api, clCreateCommandQueue(context, device, 0));
        Ok(Self { api, device, context, queue })
    }

    pub fn describe(&self, name: cl_device_info) -> Result<String> {
        let mut text = [0u8; 1024];
        call!(
            self.api,
            clGetDeviceInfo(self.device, name, text.len(), text.as_mut_ptr().cast(), null_mut())
        );
        Ok(String::from_utf8_lossy(&text).trim_end_matches('\0').into())
    }

    pub fn build(&self, source: &str) -> Result<Program> {
        let (mut text, length) = (source.as_ptr().cast(), source.len());
        let program =
            create!(self.api, clCreateProgramWithSource(self.context, 1, &raw mut text, &length));
        if raw!(self.api, clBuildProgram(program, 0, null(), c"".as_ptr(), None, null_mut()))
            != CL_SUCCESS
        {
            let mut log = vec![0u8; 1 << 20];
            call!(
                self.api,
                clGetProgramBuildInfo(
                    program,
                    self.device,
                    CL_PROGRAM_BUILD_LOG,
                    log.len(),
                    log.as_mut_ptr().cast(),
                    null_mut()
                )
            );
            bail!("the build failed: {}", String::from_utf8_lossy(&log).trim_end_matches('\0'));
        }
        Ok(Program(program))
    }

    pub fn buffer<T: Pod>(&self, contents: &[T]) -> Result<Buffer> {
        let (bytes, host) = (size_of_val(contents), contents.as_ptr().cast_mut().cast());
        Ok(Buffer {
            handle: create!(
                self.api,
                clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, bytes, host)
            ),
            bytes,
        })
    }

    /// An empty `local` leaves the choice to the driver.
    pub fn prepare(
        &self,
        program: Program,
        name: &str,
        global: &[usize],
        local: &[usize],
        args: &[Arg],
    ) -> Result<Launch> {
        let name = CString::new(name)?;
        let kernel = create!(self.api, clCreateKernel(program.0, name.as_ptr()));
        for (index, arg) in (0..).zip(args) {
            let (size, value) = match arg {
                Arg::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
                Arg::Local(size) => (*size, null()),
            };
            call!(self.api, clSetKernelArg(kernel, index, size, value));
        }
        Ok(Launch { kernel, global: global.into(), local: local.into() })
    }

    pub fn enqueue(&self, Launch { kernel, global, local }: &Launch) -> Result<()> {
        let local = if local.is_empty() { null() } else { local.as_ptr() };
        enqueue!(
            self,
            clEnqueueNDRangeKernel(
                *kernel,
                global.len() as cl_uint,
                null(),
                global.as_ptr(),
                local
            )
        );
        Ok(())
    }

    pub fn finish(&self) -> Result<()> {
        call!(self.api, clFinish(self.queue));
        Ok(())
    }

    /// Returns when the device has the data, which a blocking write alone need not.
    pub fn write<T: Pod>(&self, buffer: Buffer, from: &[T]) -> Result<()> {
        let (bytes, host) = (size_of_val(from), from.as_ptr().cast());
        enqueue!(self, clEnqueueWriteBuffer(buffer.handle, CL_TRUE, 0, bytes, host));
        self.finish()
    }

    pub fn read<T: Pod>(&self, buffer: Buffer) -> Result<Vec<T>> {
        let mut contents = vec![T::zeroed(); buffer.bytes / size_of::<T>()];
        self.read_into(buffer, &mut contents)?;
        Ok(contents)
    }

    pub fn read_into<T: Pod>(&self, buffer: Buffer, into: &mut [T]) -> Result<()> {
        let (bytes, host) = (size_of_val(into), into.as_mut_ptr().cast());
        enqueue!(self, clEnqueueReadBuffer(buffer.handle, CL_TRUE, 0, bytes, host));
        Ok(())
    }
}

impl From<Buffer> for Arg {
    fn from(buffer: Buffer) -> Self {
        Self::Bytes((buffer.handle as usize).to_ne_bytes().into())
    }
}

/// Sizes are `int` or `uint` in the kernels.
impl From<usize> for Arg {
    fn from(size: usize) -> Self {
        Self::Bytes((size as u32).to_ne_bytes().into())
    }
}

impl From<f32> for Arg {
    fn from(value: f32) -> Self {
        Self::Bytes(value.to_ne_bytes().into())
    }
}

impl From<f64> for Arg {
    fn from(value: f64) -> Self {
        Self::Bytes(value.to_ne_bytes().into())
    }
}
