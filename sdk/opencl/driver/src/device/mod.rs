//! Finding devices, and partitioning them.

mod extensions;
mod info;

pub use info::{QUEUE_PROPERTIES, clGetDeviceInfo};

use crate::ForeignDevice;
use crate::ffi::*;
use crate::platform::{self, ClPlatform, Driver};
use coprthr_runtime::{Device, DeviceInfo, DeviceKind};
use std::sync::Arc;

pub struct ClDevice {
    pub core: Arc<dyn Device>,
    /// The same device, if it stands for another driver's.
    pub foreign: Option<Arc<dyn ForeignDevice>>,
    pub platform: &'static Object<ClPlatform>,
    /// A sub-device's parent, and the properties that it was made with.
    pub origin: Option<(Shared<ClDevice>, Vec<cl_device_partition_property>)>,
}

impl Kind for ClDevice {
    const NAME: &str = "device";
    const INVALID: cl_int = CL_INVALID_DEVICE;

    fn is_counted(&self) -> bool {
        self.origin.is_some()
    }
}

/// Frees a long line of sub-devices in a loop, where recursion would overflow the stack.
impl Drop for ClDevice {
    fn drop(&mut self) {
        let mut next = self.origin.take().map(|(parent, _)| parent);
        while let Some(device) = next.filter(|device| Arc::strong_count(device) == 1) {
            next = device.origin.as_ref().map(|(parent, _)| parent.clone());
        }
    }
}

impl ClDevice {
    pub fn info(&self) -> &DeviceInfo {
        self.core.info()
    }

    pub fn has_sub_groups(&self) -> bool {
        self.info().offers("__opencl_c_subgroups")
    }

    /// What the origin of a sub-buffer must be a multiple of.
    pub fn base_alignment(&self) -> usize {
        self.info().base_alignment.unwrap_or(coprthr_abi::call::BLOCK_ALIGN)
    }

    fn device_type(&self) -> cl_device_type {
        match self.info().kind {
            DeviceKind::Cpu => CL_DEVICE_TYPE_CPU,
            DeviceKind::Gpu => CL_DEVICE_TYPE_GPU,
            DeviceKind::Accelerator => CL_DEVICE_TYPE_ACCELERATOR,
        }
    }
}

/// The platform's devices of some types; at least one.
pub fn of_type(
    platform: &ClPlatform,
    types: cl_device_type,
) -> ClResult<Vec<&'static Object<ClDevice>>> {
    let known = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    ensure!(types & known != 0, CL_INVALID_DEVICE_TYPE, "{types:#x} names no type of device");
    let is_wanted = |index: usize, device: &ClDevice| {
        types & device.device_type() != 0 || (index == 0 && types & CL_DEVICE_TYPE_DEFAULT != 0)
    };
    let devices = platform.devices().iter().copied().enumerate();
    let wanted = devices.filter(|(index, device)| is_wanted(*index, device));
    let found: Vec<_> = wanted.map(|(_, device)| device).collect();
    ensure!(
        !found.is_empty(),
        CL_DEVICE_NOT_FOUND,
        "the platform has no device of type {types:#x}"
    );
    Ok(found)
}

pub unsafe fn clGetDeviceIDs(
    driver: &'static Driver,
    platform: Handle<ClPlatform>,
    types: cl_device_type,
    room: cl_uint,
    found: OutArray<RawHandle<ClDevice>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        let platform = driver.find(platform.address())?;
        // SAFETY: the call's contract.
        let found = unsafe { found.with_room(room as usize) };
        platform::hand_out(&[], found, count)?;
        platform::hand_out(&of_type(platform, types)?, found, count)
    })
}

pub unsafe fn clCreateSubDevices(
    device: Handle<ClDevice>,
    properties: Terminated<cl_device_partition_property, 1>,
    room: cl_uint,
    made: OutArray<RawHandle<ClDevice>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        let parent = device.get()?;
        ensure!(parent.info().can_partition, CL_INVALID_VALUE, "the device cannot be partitioned");
        let mut properties = properties.list().to_vec();
        let sizes = part_sizes(&properties, parent.info().compute_units)?;
        if properties[0] == CL_DEVICE_PARTITION_BY_COUNTS {
            // The first zero ended the counts; a second ends the list.
            properties.push(0);
        }
        // SAFETY: the call's contract.
        let made = unsafe { made.with_room(room as usize) };
        let parts = sizes.len();
        ensure!(
            parts <= made.capacity(),
            CL_INVALID_VALUE,
            "there are {parts} parts and room for {room}"
        );
        if !made.is_null() {
            let parts = sizes
                .iter()
                .map(|&units| parent.core.partition(units))
                .collect::<Result<Vec<_>, _>>()?;
            let part = |core| ClDevice {
                core,
                foreign: None,
                platform: parent.platform,
                origin: Some((parent.share(), properties.clone())),
            };
            made.fill(parts.into_iter().map(part).map(Object::create));
        }
        count.set(sizes.len() as cl_uint);
        Ok(())
    })
}

fn part_sizes(properties: &[cl_device_partition_property], units: usize) -> ClResult<Vec<usize>> {
    match *properties {
        [CL_DEVICE_PARTITION_EQUALLY, each, 0] if each > 0 => {
            ensure!(
                each as usize <= units,
                CL_DEVICE_PARTITION_FAILED,
                "the device has only {units} compute units"
            );
            Ok(vec![each as usize; units / each as usize])
        }
        [CL_DEVICE_PARTITION_BY_COUNTS, ref counts @ .., 0] => {
            let sizes: Vec<usize> = counts.iter().map(|&count| count as usize).collect();
            let total = sizes.iter().copied().fold(0, usize::saturating_add);
            ensure!(
                (1..=units).contains(&total),
                CL_INVALID_DEVICE_PARTITION_COUNT,
                "{counts:?} are not parts of {units} compute units"
            );
            Ok(sizes)
        }
        _ => Err(error!(CL_INVALID_VALUE, "a device is partitioned equally or by counts")),
    }
}

pub fn clGetHostTimer(device: Handle<ClDevice>, host_time: Out<cl_ulong>) -> cl_int {
    clGetDeviceAndHostTimer(device, host_time, host_time)
}

/// Events are timed on the host, so the two clocks are one.
pub fn clGetDeviceAndHostTimer(
    device: Handle<ClDevice>,
    device_time: Out<cl_ulong>,
    host_time: Out<cl_ulong>,
) -> cl_int {
    status(|| {
        device.get()?;
        let has_places = !device_time.is_null() && !host_time.is_null();
        ensure!(has_places, CL_INVALID_VALUE, "there is nowhere to put the time");
        let now = coprthr_runtime::now();
        device_time.set(now);
        host_time.set(now);
        Ok(())
    })
}
