//! Platforms and their root devices, which are never freed.

use crate::answer::{Answer, ask, list};
use crate::bindings::{clGetDeviceIDs, clGetPlatformIDs};
use coprthr_opencl_calls::types::*;
use std::ffi::CStr;
use std::ptr::null_mut;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform(cl_platform_id);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Device(pub(crate) cl_device_id);

// SAFETY: both may be queried from any thread.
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
        let ids = list("clGetPlatformIDs", null_mut(), |room, ids, count| unsafe {
            clGetPlatformIDs(room, ids, count)
        });
        ids.unwrap_or_default().into_iter().map(Self).collect()
    }

    /// # Safety
    /// `raw` is a platform of a driver that stays loaded.
    pub unsafe fn from_raw(raw: cl_platform_id) -> Self {
        Self(raw)
    }

    pub fn raw(self) -> cl_platform_id {
        self.0
    }

    pub fn text(self, what: cl_platform_info) -> String {
        ask!(clGetPlatformInfo(self.0, what)).text()
    }

    pub fn name(self) -> String {
        self.text(CL_PLATFORM_NAME)
    }

    pub fn has_extension(self, name: &str) -> bool {
        self.text(CL_PLATFORM_EXTENSIONS).split_whitespace().any(|extension| extension == name)
    }

    pub fn devices(self, kind: cl_device_type) -> Vec<Device> {
        // SAFETY: `list` gives the room that it states.
        let ids = list("clGetDeviceIDs", null_mut(), |room, ids, count| unsafe {
            clGetDeviceIDs(self.0, kind, room, ids, count)
        });
        ids.unwrap_or_default().into_iter().map(Device).collect()
    }
}

impl Device {
    pub fn raw(self) -> cl_device_id {
        self.0
    }

    pub fn info(self, what: cl_device_info) -> Answer {
        ask!(clGetDeviceInfo(self.0, what))
    }

    pub fn text(self, what: cl_device_info) -> String {
        self.info(what).text()
    }

    pub fn name(self) -> String {
        self.text(CL_DEVICE_NAME).trim().into()
    }

    /// One of the `CL_DEVICE_TYPE_*` bits.
    pub fn kind(self) -> cl_device_type {
        self.info(CL_DEVICE_TYPE).value::<cl_device_type>() & !CL_DEVICE_TYPE_DEFAULT
    }

    pub fn has_extension(self, name: &str) -> bool {
        self.text(CL_DEVICE_EXTENSIONS).split_whitespace().any(|extension| extension == name)
    }

    /// Whether [`crate::Program::from_spirv`] may be called. Older drivers lack the call itself.
    pub fn takes_spirv(self) -> bool {
        let is_old =
            self.text(CL_DEVICE_VERSION).split(' ').nth(1).is_none_or(|version| version < "2.1");
        !is_old && self.text(CL_DEVICE_IL_VERSION).contains("SPIR-V")
    }

    /// The answers of `cl_khr_spirv_queries`: instruction sets, extensions and capabilities.
    pub fn spirv_parts(self) -> Option<(Vec<String>, Vec<String>, Vec<u32>)> {
        let names = |query| {
            let addresses = self.info(query).values::<usize>().unwrap_or_default().into_iter();
            // SAFETY: the extension makes each a C string that lives as long as the device.
            let texts = addresses.map(|address| unsafe { CStr::from_ptr(address as *const _) });
            texts.map(|text| text.to_string_lossy().into()).collect()
        };
        self.has_extension("cl_khr_spirv_queries").then(|| {
            let capabilities = self.info(CL_DEVICE_SPIRV_CAPABILITIES).values().unwrap_or_default();
            (
                names(CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS),
                names(CL_DEVICE_SPIRV_EXTENSIONS),
                capabilities,
            )
        })
    }

    pub fn has_opencl_1_2(self) -> bool {
        !matches!(self.text(CL_DEVICE_VERSION).split(' ').nth(1), Some("1.0" | "1.1"))
    }
}
