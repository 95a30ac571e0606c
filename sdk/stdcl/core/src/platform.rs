//! The installed platforms and their devices.

use crate::ffi;
use crate::handle::{list, query, query_text};
use bytemuck::Pod;
use coprthr_abi::target::Target;
use coprthr_clelf::{Vendor, accelerator_tag, cpu_tag};
use opencl_sys::*;

/// Kinds of device.
pub use opencl_sys::{
    CL_DEVICE_TYPE_ACCELERATOR as ACCELERATOR, CL_DEVICE_TYPE_ALL as ALL,
    CL_DEVICE_TYPE_CPU as CPU, CL_DEVICE_TYPE_GPU as GPU,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform(cl_platform_id);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Device(pub(crate) cl_device_id);

// SAFETY: platforms and root devices are never freed, and may be queried from any thread.
unsafe impl Send for Platform {}
// SAFETY: as above.
unsafe impl Sync for Platform {}
// SAFETY: as above.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

impl Platform {
    /// In the loader's order. Having none is not an error.
    pub fn all() -> Vec<Self> {
        // SAFETY: `list` gives the room that it states.
        let ids = list("clGetPlatformIDs", |room, ids, count| unsafe {
            ffi::clGetPlatformIDs(room, ids, count)
        });
        ids.unwrap_or_default().into_iter().map(Self).collect()
    }

    pub fn raw(self) -> cl_platform_id {
        self.0
    }

    pub fn text(self, what: cl_platform_info) -> String {
        // SAFETY: `query_text` gives the room that it states.
        query_text(|room, value, size| unsafe {
            ffi::clGetPlatformInfo(self.0, what, room, value, size)
        })
    }

    pub fn name(self) -> String {
        self.text(CL_PLATFORM_NAME)
    }

    pub fn vendor(self) -> Vendor {
        Vendor::of(&self.name())
    }

    pub fn has_extension(self, name: &str) -> bool {
        self.text(CL_PLATFORM_EXTENSIONS).split_whitespace().any(|extension| extension == name)
    }

    pub fn all_devices(self) -> Vec<Device> {
        self.devices(CL_DEVICE_TYPE_ALL)
    }

    pub fn devices(self, kind: cl_device_type) -> Vec<Device> {
        // SAFETY: `list` gives the room that it states.
        let ids = list("clGetDeviceIDs", |room, ids, count| unsafe {
            ffi::clGetDeviceIDs(self.0, kind, room, ids, count)
        });
        ids.unwrap_or_default().into_iter().map(Device).collect()
    }
}

impl Device {
    pub fn raw(self) -> cl_device_id {
        self.0
    }

    /// The values of a `CL_DEVICE_*` query; none if the device does not answer it.
    pub fn values<T: Pod>(self, what: cl_device_info) -> Vec<T> {
        // SAFETY: `query` gives the room that it states.
        query("clGetDeviceInfo", |room, value, size| unsafe {
            ffi::clGetDeviceInfo(self.0, what, room, value, size)
        })
        .unwrap_or_default()
    }

    /// The value of a `CL_DEVICE_*` query; zero if the device does not answer it.
    pub fn value<T: Pod>(self, what: cl_device_info) -> T {
        self.values(what).first().copied().unwrap_or_else(T::zeroed)
    }

    pub fn text(self, what: cl_device_info) -> String {
        // SAFETY: `query_text` gives the room that it states.
        query_text(|room, value, size| unsafe {
            ffi::clGetDeviceInfo(self.0, what, room, value, size)
        })
    }

    pub fn name(self) -> String {
        self.text(CL_DEVICE_NAME).trim().into()
    }

    /// One of the `CL_DEVICE_TYPE_*` bits.
    pub fn kind(self) -> cl_device_type {
        self.value::<cl_device_type>(CL_DEVICE_TYPE) & !CL_DEVICE_TYPE_DEFAULT
    }

    pub fn has_extension(self, name: &str) -> bool {
        self.text(CL_DEVICE_EXTENSIONS).split_whitespace().any(|extension| extension == name)
    }

    /// What binaries for this device are filed under in a CL-ELF object.
    pub fn tag(self) -> String {
        if self.kind() == CL_DEVICE_TYPE_CPU {
            cpu_tag(Target::host().arch).into()
        } else {
            accelerator_tag(self.name())
        }
    }
}
