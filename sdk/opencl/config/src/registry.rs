//! The drivers that Windows's registry names, in the two places that `cl_khr_icd` gives.

use crate::sources::{Origin, VENDORS_KEY};
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use windows_registry::LOCAL_MACHINE;
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::*;
use windows_sys::core::GUID;

/// A device has a key below that of its class, which stays when the device is taken out.
const CLASSES_KEY: &str = r"SYSTEM\CurrentControlSet\Control\Class";
const DRIVER_VALUE: &str = "OpenCLDriverName";

pub(crate) fn drivers() -> Vec<(PathBuf, Origin)> {
    let mut all = Vec::from_iter(enabled_vendors().into_iter().map(|it| (it, Origin::Registry)));
    let classes = [GUID_DEVCLASS_DISPLAY, GUID_DEVCLASS_SOFTWARECOMPONENT];
    for device in classes.iter().flat_map(working_devices) {
        let key = format!(r"{CLASSES_KEY}\{device}");
        all.extend(named_in(&key).into_iter().map(|name| (name, Origin::Device(key.clone()))));
    }
    all.retain(|(name, _)| !name.is_empty());
    all.into_iter().map(|(name, origin)| (name.into(), origin)).collect()
}

/// Each value is named by a driver's path, and 0 enables it.
fn enabled_vendors() -> Vec<String> {
    let Ok(vendors) = LOCAL_MACHINE.open(VENDORS_KEY) else { return Vec::new() };
    let values = vendors.values().into_iter().flatten();
    values.map(|(name, _)| name).filter(|name| vendors.get_u32(name) == Ok(0)).collect()
}

fn named_in(key: &str) -> Vec<String> {
    let names = LOCAL_MACHINE.open(key).and_then(|key| {
        key.get_multi_string(DRIVER_VALUE).or_else(|_| Ok(vec![key.get_string(DRIVER_VALUE)?]))
    });
    names.unwrap_or_default()
}

/// The keys, below [`CLASSES_KEY`], of the devices that are present and have no problem, such as
/// being disabled or waiting for a restart.
fn working_devices(class: &GUID) -> Vec<String> {
    let mut keys = Vec::new();
    // SAFETY: each buffer has the size that is stated. A set that could not be made has no members.
    unsafe {
        let set = SetupDiGetClassDevsW(class, null(), null_mut(), DIGCF_PRESENT);
        let mut device: SP_DEVINFO_DATA = std::mem::zeroed();
        device.cbSize = size_of::<SP_DEVINFO_DATA>() as u32;
        for index in 0.. {
            if SetupDiEnumDeviceInfo(set, index, &mut device) == 0 {
                break;
            }
            let (mut status, mut key) = (0, [0u16; 256]);
            let is_working = CM_Get_DevNode_Status(&mut status, &mut 0, device.DevInst, 0)
                == CR_SUCCESS
                && status & DN_HAS_PROBLEM == 0;
            let has_key = SetupDiGetDeviceRegistryPropertyW(
                set,
                &device,
                SPDRP_DRIVER,
                null_mut(),
                key.as_mut_ptr().cast(),
                size_of_val(&key) as u32,
                null_mut(),
            ) != 0;
            if is_working && has_key {
                keys.push(String::from_utf16_lossy(&key).trim_end_matches('\0').into());
            }
        }
        SetupDiDestroyDeviceInfoList(set);
    }
    keys
}
