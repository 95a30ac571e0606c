//! Programs and kernels. With no callback, each kind of build returns when it is done.

use crate::answer::{Answer, ask, list};
use crate::bindings::{clCreateKernelsInProgram, clLinkProgram};
use crate::{Context, Device, Kernel, Object, Program, Result, call, check, create, or_null};
use coprthr_opencl_calls::types::*;
use std::ffi::{CStr, CString};
use std::ptr::null_mut;

impl Program {
    pub fn from_source(context: &Context, source: &[u8]) -> Result<Self> {
        // A length of 0 means a C string.
        let mut text = if source.is_empty() { c"".as_ptr() } else { source.as_ptr().cast() };
        // SAFETY: one text of the stated length.
        unsafe { create!(clCreateProgramWithSource(context.raw(), 1, &mut text, &source.len())) }
    }

    /// Only for a context with a device that [`Device::takes_spirv`].
    pub fn from_spirv(context: &Context, module: &[u8]) -> Result<Self> {
        // SAFETY: the module has the stated length.
        unsafe {
            create!(clCreateProgramWithIL(context.raw(), module.as_ptr().cast(), module.len()))
        }
    }

    /// `binaries` has one for each device.
    pub fn from_binaries(
        context: &Context,
        devices: &[Device],
        binaries: &[&[u8]],
    ) -> Result<Self> {
        assert_eq!(devices.len(), binaries.len());
        let (mut starts, sizes): (Vec<_>, Vec<_>) =
            binaries.iter().map(|binary| (binary.as_ptr(), binary.len())).unzip();
        let (count, ids) = (devices.len() as cl_uint, devices.as_ptr().cast());
        let (raw, sizes, starts) = (context.raw(), sizes.as_ptr(), starts.as_mut_ptr());
        // SAFETY: the three lists are equally long.
        unsafe { create!(clCreateProgramWithBinary(raw, count, ids, sizes, starts, null_mut())) }
    }

    pub fn build(&self, devices: &[Device], options: &CStr) -> Result<()> {
        let (count, ids) = (devices.len() as cl_uint, or_null(devices).cast());
        // SAFETY: a `Device` is its id.
        unsafe { call!(clBuildProgram(self.raw(), count, ids, options.as_ptr(), None, null_mut())) }
    }

    /// `headers` are programs with the names under which they are included.
    pub fn compile(
        &self,
        device: Device,
        options: &CStr,
        headers: &[(Self, CString)],
    ) -> Result<()> {
        let (texts, names): (Vec<_>, Vec<_>) =
            headers.iter().map(|(text, name)| (text.raw(), name.as_ptr())).unzip();
        let (raw, id, options, count) =
            (self.raw(), &device.raw(), options.as_ptr(), texts.len() as cl_uint);
        let (texts, names) = (or_null(&texts), or_null(&names).cast_mut());
        // SAFETY: both lists have the stated length.
        unsafe {
            call!(clCompileProgram(raw, 1, id, options, count, texts, names, None, null_mut()))
        }
    }

    /// A link that fails may still give a program, for its log.
    pub fn link(
        context: &Context,
        device: Device,
        options: &CStr,
        inputs: &[Self],
    ) -> (Option<Self>, Result<()>) {
        let inputs: Vec<_> = inputs.iter().map(Self::raw).collect();
        let (id, options, count) = (&device.raw(), options.as_ptr(), inputs.len() as cl_uint);
        let (raw, inputs, mut status) = (context.raw(), or_null(&inputs), 0);
        // SAFETY: the list has the stated length, and the result is null or a new program.
        unsafe {
            let made =
                clLinkProgram(raw, 1, id, options, count, inputs, None, null_mut(), &mut status);
            ((!made.is_null()).then(|| Self::from_raw(made)), check("clLinkProgram", status))
        }
    }

    pub fn build_info(&self, device: Device, what: cl_program_build_info) -> Answer {
        ask!(clGetProgramBuildInfo(self.raw(), device.raw(), what))
    }

    pub fn log(&self, device: Device) -> String {
        self.build_info(device, CL_PROGRAM_BUILD_LOG).text()
    }

    /// One for each of the program's devices; empty where it has not been built.
    pub fn binaries(&self) -> Result<Vec<(Device, Vec<u8>)>> {
        let sizes = self.info(CL_PROGRAM_BINARY_SIZES).values()?;
        let mut binaries: Vec<Vec<u8>> = sizes.into_iter().map(|size| vec![0; size]).collect();
        let mut places: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        let (room, places) = (size_of_val(&places[..]), places.as_mut_ptr().cast());
        // SAFETY: each place has the size that the driver asked for.
        unsafe {
            call!(clGetProgramInfo(self.raw(), CL_PROGRAM_BINARIES, room, places, null_mut()))
        }?;
        Ok(self.info(CL_PROGRAM_DEVICES).devices()?.into_iter().zip(binaries).collect())
    }

    pub fn kernel(&self, name: &CStr) -> Result<Kernel> {
        // SAFETY: the name is a C string.
        unsafe { create!(clCreateKernel(self.raw(), name.as_ptr())) }
    }

    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        // SAFETY: `list` gives the room that it states, and each kernel in it is new.
        unsafe {
            let made = list("clCreateKernelsInProgram", null_mut(), |room, kernels, count| {
                clCreateKernelsInProgram(self.raw(), room, kernels, count)
            });
            Ok(made?.into_iter().map(|raw| Kernel::from_raw(raw)).collect())
        }
    }
}

impl Kernel {
    pub fn name(&self) -> String {
        self.info(CL_KERNEL_FUNCTION_NAME).text()
    }

    /// Only a driver of OpenCL 1.2 or later may be asked.
    pub fn parameter_info(&self, index: cl_uint, what: cl_kernel_arg_info) -> Answer {
        ask!(clGetKernelArgInfo(self.raw(), index, what))
    }

    pub fn group_info(&self, device: Device, what: cl_kernel_work_group_info) -> Answer {
        ask!(clGetKernelWorkGroupInfo(self.raw(), device.raw(), what))
    }

    /// # Safety
    /// No other thread uses the kernel. A value for a parameter that takes an object is a live one.
    #[inline]
    pub unsafe fn set_bytes(&self, index: cl_uint, value: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(clSetKernelArg(self.raw(), index, value.len(), value.as_ptr().cast())) }
    }

    /// Passes a memory object, which may be null, or a sampler.
    ///
    /// # Safety
    /// As for [`Self::set_bytes`].
    #[inline]
    pub unsafe fn set_object(&self, index: cl_uint, raw: *mut c_void) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.set_bytes(index, &(raw as usize).to_ne_bytes()) }
    }

    /// # Safety
    /// No other thread uses the kernel.
    pub unsafe fn set_local(&self, index: cl_uint, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(clSetKernelArg(self.raw(), index, bytes, std::ptr::null())) }
    }
}
