//! A context and a queue on the first CPU device.

use anyhow::{Context as _, Result};
use bytemuck::Pod;
use coprthr_opencl_client::{Context, Device, Kernel, Memory, Platform, Program, Queue};
use opencl_sys::CL_DEVICE_TYPE_CPU;
use std::ffi::CString;

pub struct Session {
    pub device: Device,
    pub queue: Queue,
    context: Context,
}

/// Each process is short-lived, so a buffer is never released.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub memory: &'static Memory,
    bytes: usize,
}

pub enum Arg {
    Bytes(Vec<u8>),
    Local(usize),
}

/// A kernel with its arguments set, and its range.
pub struct Launch {
    pub kernel: Kernel,
    global: Vec<usize>,
    local: Vec<usize>,
}

impl Session {
    pub fn open() -> Result<Self> {
        crate::system_loader::require()?;
        let platform = *Platform::all().first().context("there is no platform")?;
        let device =
            *platform.devices(CL_DEVICE_TYPE_CPU).first().context("there is no CPU device")?;
        let context = Context::new(&[device])?;
        Ok(Self { device, queue: context.queue(device, false)?, context })
    }

    pub fn build(&self, source: &str) -> Result<Program> {
        let program = match crate::spirv::module_of(source) {
            Some(module) => Program::from_spirv(&self.context, &module)?,
            None => Program::from_source(&self.context, source.as_bytes())?,
        };
        program.build(&[], c"").with_context(|| program.log(self.device))?;
        Ok(program)
    }

    pub fn buffer<T: Pod>(&self, contents: &[T]) -> Result<Buffer> {
        let memory = Box::leak(Box::new(self.context.buffer_from(contents)?));
        Ok(Buffer { memory, bytes: size_of_val(contents) })
    }

    /// An empty `local` leaves the choice to the driver.
    pub fn prepare(
        &self,
        program: &Program,
        name: &str,
        global: &[usize],
        local: &[usize],
        args: &[Arg],
    ) -> Result<Launch> {
        let kernel = program.kernel(&CString::new(name)?)?;
        for (index, arg) in (0..).zip(args) {
            // SAFETY: the kernel is new, and buffers are never released.
            unsafe {
                match arg {
                    Arg::Bytes(bytes) => kernel.set_bytes(index, bytes),
                    Arg::Local(bytes) => kernel.set_local(index, *bytes),
                }
            }?;
        }
        Ok(Launch { kernel, global: global.into(), local: local.into() })
    }

    pub fn enqueue(&self, Launch { kernel, global, local }: &Launch) -> Result<()> {
        // SAFETY: the benchmark's kernels stay within their buffers.
        Ok(unsafe { self.queue.launch(kernel, [&[], global, local], None) }?)
    }

    pub fn finish(&self) -> Result<()> {
        Ok(self.queue.finish()?)
    }

    /// Returns when the device has the data, which a blocking write alone need not.
    pub fn write<T: Pod>(&self, buffer: Buffer, from: &[T]) -> Result<()> {
        self.queue.write(buffer.memory, from)?;
        self.finish()
    }

    pub fn read<T: Pod>(&self, buffer: Buffer) -> Result<Vec<T>> {
        let mut contents = vec![T::zeroed(); buffer.bytes / size_of::<T>()];
        self.read_into(buffer, &mut contents)?;
        Ok(contents)
    }

    pub fn read_into<T: Pod>(&self, buffer: Buffer, into: &mut [T]) -> Result<()> {
        Ok(self.queue.read(buffer.memory, into)?)
    }
}

impl From<Buffer> for Arg {
    fn from(buffer: Buffer) -> Self {
        Self::Bytes((buffer.memory.raw() as usize).to_ne_bytes().into())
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
