//! One OpenCL context, of which an STDCL context has one for each platform.

use crate::error::Result;
use crate::handle::{Handle, query};
use crate::platform::{Device, Platform};
use crate::{ffi, lock};
use opencl_sys::*;
use std::ptr;
use std::sync::{Arc, Mutex, Weak};

/// The devices of one platform, in one OpenCL context.
#[derive(Debug)]
pub struct Group {
    pub(crate) handle: Handle,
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
        // SAFETY: the properties end in 0, `query` gives the room that it states, and each
        // handle gets a reference of its own.
        unsafe {
            let whole =
                Handle::create("clCreateContextFromType", ffi::clReleaseContext, |status| {
                    ffi::clCreateContextFromType(
                        properties.as_ptr(),
                        CL_DEVICE_TYPE_ALL,
                        ptr::null(),
                        ptr::null(),
                        status,
                    )
                })?;
            let ids = query::<usize>("clGetContextInfo", |room, value, size| {
                ffi::clGetContextInfo(whole.raw(), CL_CONTEXT_DEVICES, room, value, size)
            })?;
            let group = |id: usize| {
                let handle = Handle::create("clRetainContext", ffi::clReleaseContext, |status| {
                    *status = ffi::clRetainContext(whole.raw());
                    whole.raw()
                })?;
                let devices = vec![Device(id as cl_device_id)];
                let has_opencl_1_2 = has_opencl_1_2(platform, &devices);
                Ok(Self { handle, platform, devices, shares_gl: false, has_opencl_1_2 })
            };
            ids.into_iter().map(group).collect()
        }
    }

    fn new(platform: Platform, devices: Vec<Device>, extra: &[[isize; 2]]) -> Result<Self> {
        let is_gl = |key: isize| (CL_GL_CONTEXT_KHR..=CL_CGL_SHAREGROUP_KHR).contains(&key);
        let shares_gl = extra.iter().any(|&[key, _]| is_gl(key))
            && devices.iter().all(|device| device.has_extension("cl_khr_gl_sharing"));
        let mut properties = vec![CL_CONTEXT_PLATFORM, platform.raw() as isize];
        // A platform without sharing would refuse the GL properties; its objects are copied instead.
        let kept = extra
            .iter()
            .filter(|&&[key, _]| key != CL_CONTEXT_PLATFORM && (shares_gl || !is_gl(key)));
        properties.extend(kept.flatten().chain(&[0]));
        let (count, ids) = (devices.len() as cl_uint, devices.as_ptr().cast());
        // SAFETY: the properties end in 0, and a `Device` is its id.
        let handle = unsafe {
            Handle::create("clCreateContext", ffi::clReleaseContext, |status| {
                ffi::clCreateContext(
                    properties.as_ptr(),
                    count,
                    ids,
                    ptr::null(),
                    ptr::null(),
                    status,
                )
            })
        }?;
        let has_opencl_1_2 = has_opencl_1_2(platform, &devices);
        Ok(Self { handle, platform, devices, shares_gl, has_opencl_1_2 })
    }

    pub(crate) fn set_buffer_offset(&self) -> Option<ffi::SetBufferOffset> {
        let name = c"clSetKernelArgBufferOffsetCOPRTHR";
        // SAFETY: the platform has this call, and a function of that name has that type.
        self.has_opencl_1_2.then(|| unsafe {
            let address =
                ffi::clGetExtensionFunctionAddressForPlatform(self.platform.raw(), name.as_ptr());
            std::mem::transmute::<*mut std::ffi::c_void, Option<ffi::SetBufferOffset>>(address)
        })?
    }

    pub fn raw(&self) -> cl_context {
        self.handle.raw()
    }
}

fn has_opencl_1_2(platform: Platform, devices: &[Device]) -> bool {
    let versions = devices.iter().map(|device| device.text(CL_DEVICE_VERSION));
    let mut versions = versions.chain([platform.text(CL_PLATFORM_VERSION)]);
    versions.all(|version| !matches!(version.split(' ').nth(1), Some("1.0" | "1.1")))
}
