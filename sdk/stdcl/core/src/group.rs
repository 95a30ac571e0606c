//! One OpenCL context, of which an STDCL context has one for each platform.

use crate::error::Result;
use crate::platform::{Device, Platform, unwrapped};
use coprthr_opencl_client::{self as cl, bindings, create};
use coprthr_support::sync::lock;
use opencl_sys::*;
use std::ptr;
use std::sync::{Arc, Mutex, Weak};

/// `clSetKernelArgBufferOffsetCOPRTHR`, which a platform may offer.
type SetBufferOffset = unsafe extern "C" fn(cl_kernel, cl_uint, cl_mem, usize) -> cl_int;

/// The devices of one platform, in one OpenCL context.
#[derive(Debug)]
pub struct Group {
    pub(crate) handle: cl::Context,
    pub platform: Platform,
    pub devices: Vec<Device>,
    /// Whether the OpenCL context was made from a GL context.
    pub shares_gl: bool,
    pub(crate) has_opencl_1_2: bool,
}

impl Group {
    /// Contexts over the same devices, such as `stddev` and `stdgpu`, use one OpenCL context:
    /// on a GPU each costs start-up time and memory.
    pub(crate) fn shared(
        platform: Platform,
        devices: Vec<Device>,
        extra: &[[isize; 2]],
    ) -> Result<Arc<Self>> {
        static PLAIN: Mutex<Vec<Weak<Group>>> = Mutex::new(Vec::new());
        if !extra.is_empty() {
            return Self::new(platform, devices, extra).map(Arc::new);
        }
        let mut plain = lock(&PLAIN);
        plain.retain(|group| group.strong_count() > 0);
        if let Some(group) =
            plain.iter().filter_map(Weak::upgrade).find(|group| group.devices == devices)
        {
            return Ok(group);
        }
        let group = Arc::new(Self::new(platform, devices, &[])?);
        plain.push(Arc::downgrade(&group));
        Ok(group)
    }

    /// A context for one device, as `clcc` compiles in.
    pub fn of(platform: Platform, device: Device) -> Result<Self> {
        Self::new(platform, vec![device], &[])
    }

    /// One for each device that an AMD platform can compile for, present or not.
    pub fn offline(platform: Platform) -> Result<Vec<Self>> {
        const CONTEXT_OFFLINE_DEVICES_AMD: isize = 0x403F;
        let properties =
            [CL_CONTEXT_PLATFORM, platform.raw() as isize, CONTEXT_OFFLINE_DEVICES_AMD, 1, 0];
        let (properties, kind) = (properties.as_ptr(), CL_DEVICE_TYPE_ALL);
        // SAFETY: the properties end in 0.
        let whole: cl::Context =
            unsafe { create!(clCreateContextFromType(properties, kind, None, ptr::null_mut())) }?;
        let group = |device| Self::over(whole.clone(), platform, vec![Device(device)], false);
        Ok(whole.devices()?.into_iter().map(group).collect())
    }

    fn new(platform: Platform, devices: Vec<Device>, extra: &[[isize; 2]]) -> Result<Self> {
        let is_gl = |key: isize| (CL_GL_CONTEXT_KHR..=CL_CGL_SHAREGROUP_KHR).contains(&key);
        let shares_gl = extra.iter().any(|&[key, _]| is_gl(key))
            && devices.iter().all(|device| device.has_extension("cl_khr_gl_sharing"));
        // A platform without sharing would refuse the GL properties; its objects are copied instead.
        let is_kept =
            |&[key, _]: &[isize; 2]| key != CL_CONTEXT_PLATFORM && (shares_gl || !is_gl(key));
        let kept: Vec<_> = extra.iter().copied().filter(is_kept).collect();
        // SAFETY: only C programs give properties, and they vouch for the handles in them.
        let handle = unsafe { cl::Context::on(*platform, &unwrapped(&devices), &kept) }?;
        Ok(Self::over(handle, platform, devices, shares_gl))
    }

    fn over(
        handle: cl::Context,
        platform: Platform,
        devices: Vec<Device>,
        shares_gl: bool,
    ) -> Self {
        let is_old =
            matches!(platform.text(CL_PLATFORM_VERSION).split(' ').nth(1), Some("1.0" | "1.1"));
        let has_opencl_1_2 = !is_old && devices.iter().all(|device| device.has_opencl_1_2());
        Self { handle, platform, devices, shares_gl, has_opencl_1_2 }
    }

    pub(crate) fn set_buffer_offset(&self) -> Option<SetBufferOffset> {
        let (platform, name) = (self.platform.raw(), c"clSetKernelArgBufferOffsetCOPRTHR".as_ptr());
        // SAFETY: the platform has this call, and a function of that name has that type.
        self.has_opencl_1_2.then(|| unsafe {
            let address = bindings::clGetExtensionFunctionAddressForPlatform(platform, name);
            std::mem::transmute::<*mut std::ffi::c_void, Option<SetBufferOffset>>(address)
        })?
    }

    pub fn raw(&self) -> cl_context {
        self.handle.raw()
    }
}
