//! The installed platforms and their devices, with the names that CL-ELF objects give them.

use bytemuck::Pod;
use coprthr_abi::target::Target;
use coprthr_clelf::{Vendor, accelerator_tag, cpu_tag};
use coprthr_opencl_client as cl;
use opencl_sys::{cl_device_info, cl_device_type};
use std::ops::Deref;

/// Kinds of device.
pub use opencl_sys::{
    CL_DEVICE_TYPE_ACCELERATOR as ACCELERATOR, CL_DEVICE_TYPE_ALL as ALL,
    CL_DEVICE_TYPE_CPU as CPU, CL_DEVICE_TYPE_GPU as GPU,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform(cl::Platform);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Device(pub(crate) cl::Device);

impl Platform {
    /// In the loader's order. Having none is not an error.
    pub fn all() -> Vec<Self> {
        cl::Platform::all().into_iter().map(Self).collect()
    }

    pub fn vendor(self) -> Vendor {
        Vendor::of(&self.name())
    }

    pub fn all_devices(self) -> Vec<Device> {
        self.devices(ALL)
    }

    pub fn devices(self, kind: cl_device_type) -> Vec<Device> {
        self.0.devices(kind).into_iter().map(Device).collect()
    }
}

impl Device {
    /// The values of a `CL_DEVICE_*` query; none if the device does not answer it.
    pub fn values<T: Pod>(self, what: cl_device_info) -> Vec<T> {
        self.info(what).values().unwrap_or_default()
    }

    /// The value of a `CL_DEVICE_*` query; zero if the device does not answer it.
    pub fn value<T: Pod>(self, what: cl_device_info) -> T {
        self.info(what).value()
    }

    /// What binaries for this device are filed under in a CL-ELF object.
    pub fn tag(self) -> String {
        match self.kind() {
            CPU => cpu_tag(Target::host().arch).into(),
            _ => accelerator_tag(self.name()),
        }
    }
}

impl Deref for Platform {
    type Target = cl::Platform;

    fn deref(&self) -> &cl::Platform {
        &self.0
    }
}

impl Deref for Device {
    type Target = cl::Device;

    fn deref(&self) -> &cl::Device {
        &self.0
    }
}

pub(crate) fn unwrapped(devices: &[Device]) -> Vec<cl::Device> {
    devices.iter().map(|device| device.0).collect()
}
