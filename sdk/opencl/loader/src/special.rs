//! The calls that name no object, or name it indirectly. Each asks of its caller what OpenCL's
//! specification does.

#![allow(non_snake_case)]

use crate::discovery::platforms;
use crate::entry_points;
use coprthr_opencl_calls::types::*;
use coprthr_opencl_calls::{forward, info};
use coprthr_support::config;
use std::ffi::CStr;
use std::ptr::null_mut;

type Properties = *const cl_context_properties;

/// What a driver returned, or the status that says why none was asked.
type Answer<T = cl_int> = Result<T, cl_int>;

/// A null platform means the first.
fn or_default(platform: cl_platform_id) -> cl_platform_id {
    if platform.is_null() {
        platforms().first().map_or(platform, |first| first.id)
    } else {
        platform
    }
}

/// The platform that a list of properties names: `None` if it names none, null if it is not ours.
unsafe fn named_platform(properties: Properties) -> Option<cl_platform_id> {
    // SAFETY: the list is null, or pairs up to a key of 0.
    let named = unsafe {
        let pairs = (0..).map(|pair| properties.add(2 * pair));
        let mut pairs = (!properties.is_null()).then_some(pairs)?.take_while(|key| **key != 0);
        *pairs.find(|key| **key == CL_CONTEXT_PLATFORM)?.add(1) as cl_platform_id
    };
    Some(if platforms().iter().any(|platform| platform.id == named) { named } else { null_mut() })
}

pub unsafe fn clGetPlatformIDs(
    room: cl_uint,
    list: *mut cl_platform_id,
    count: *mut cl_uint,
) -> Answer {
    if (list.is_null() && count.is_null()) || (!list.is_null() && room == 0) {
        return Err(CL_INVALID_VALUE);
    }
    let all = platforms();
    // SAFETY: each is null or has its room.
    unsafe {
        for (index, platform) in
            all.iter().enumerate().take(if list.is_null() { 0 } else { room as usize })
        {
            list.add(index).write(platform.id);
        }
        if let Some(count) = count.as_mut() {
            *count = all.len() as cl_uint;
        }
    }
    if all.is_empty() { Err(CL_PLATFORM_NOT_FOUND_KHR) } else { Ok(CL_SUCCESS) }
}

pub unsafe fn clGetPlatformInfo(
    platform: cl_platform_id,
    what: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> Answer {
    let platform = or_default(platform);
    // SAFETY: OpenCL's contract.
    unsafe {
        forward!(
            platform,
            CL_INVALID_PLATFORM,
            clGetPlatformInfo(platform, what, room, value, size)
        )
    }
}

pub unsafe fn clGetDeviceIDs(
    platform: cl_platform_id,
    kind: cl_device_type,
    room: cl_uint,
    list: *mut cl_device_id,
    count: *mut cl_uint,
) -> Answer {
    let platform = or_default(platform);
    // SAFETY: OpenCL's contract.
    unsafe {
        forward!(platform, CL_INVALID_PLATFORM, clGetDeviceIDs(platform, kind, room, list, count))
    }
}

pub unsafe fn clCreateContext(
    properties: Properties,
    count: cl_uint,
    devices: *const cl_device_id,
    notify: ContextCallback,
    data: *mut c_void,
    errcode_ret: *mut cl_int,
) -> Answer<cl_context> {
    // SAFETY: OpenCL's contract.
    unsafe {
        if named_platform(properties).is_some_and(|platform| platform.is_null()) {
            return Err(CL_INVALID_PLATFORM);
        }
        if count == 0 || devices.is_null() {
            return Err(CL_INVALID_VALUE);
        }
        forward!(
            *devices,
            CL_INVALID_DEVICE,
            clCreateContext(properties, count, devices, notify, data, errcode_ret)
        )
    }
}

pub unsafe fn clCreateContextFromType(
    properties: Properties,
    kind: cl_device_type,
    notify: ContextCallback,
    data: *mut c_void,
    errcode_ret: *mut cl_int,
) -> Answer<cl_context> {
    // SAFETY: OpenCL's contract.
    unsafe {
        let has_kind = |&platform: &cl_platform_id| {
            clGetDeviceIDs(platform, kind, 0, null_mut(), &mut 0) == Ok(CL_SUCCESS)
        };
        let first_with_kind = || {
            platforms()
                .iter()
                .map(|platform| platform.id)
                .find(has_kind)
                .unwrap_or_else(|| or_default(null_mut()))
        };
        let platform = named_platform(properties).unwrap_or_else(first_with_kind);
        // Some drivers insist on being named.
        let own = [CL_CONTEXT_PLATFORM, platform as cl_context_properties, 0];
        let properties = if properties.is_null() { own.as_ptr() } else { properties };
        forward!(
            platform,
            CL_INVALID_PLATFORM,
            clCreateContextFromType(properties, kind, notify, data, errcode_ret)
        )
    }
}

pub unsafe fn clGetGLContextInfoKHR(
    properties: Properties,
    what: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> Answer {
    // SAFETY: OpenCL's contract.
    unsafe {
        let platform = named_platform(properties).unwrap_or_else(|| or_default(null_mut()));
        forward!(
            platform,
            CL_INVALID_PLATFORM,
            clGetGLContextInfoKHR(properties, what, room, value, size)
        )
    }
}

pub unsafe fn clWaitForEvents(count: cl_uint, events: *const cl_event) -> Answer {
    if count == 0 || events.is_null() {
        return Err(CL_INVALID_VALUE);
    }
    // SAFETY: OpenCL's contract.
    unsafe { forward!(*events, CL_INVALID_EVENT, clWaitForEvents(count, events)) }
}

pub unsafe fn clUnloadPlatformCompiler(platform: cl_platform_id) -> Answer {
    // SAFETY: OpenCL's contract.
    unsafe { forward!(platform, CL_INVALID_PLATFORM, clUnloadPlatformCompiler(platform)) }
}

/// Only a hint, and it names no platform.
pub fn clUnloadCompiler() -> Answer {
    Ok(CL_SUCCESS)
}

/// The extension functions that go through the dispatch table, and so suit every platform.
fn own_function(name: &CStr) -> Option<*mut c_void> {
    if name == c"clGetICDLoaderInfoOCLICD" {
        return Some(clGetICDLoaderInfoOCLICD as *mut c_void);
    }
    let name = name.to_str().ok()?;
    (name.ends_with("KHR") || name.ends_with("EXT")).then(|| entry_points::address_of(name))?
}

/// A vendor's function goes to the platform whose suffix its name ends in.
pub unsafe fn clGetExtensionFunctionAddress(name: *const c_char) -> Answer<*mut c_void> {
    // SAFETY: OpenCL's contract; the suffix's last byte stays NUL.
    unsafe {
        let Some(text) = (!name.is_null())
            .then(|| CStr::from_ptr(name))
            .filter(|&text| text != c"clIcdGetPlatformIDsKHR")
        else {
            return Ok(null_mut());
        };
        let vendors_own = || {
            platforms().iter().find_map(|platform| {
                let mut suffix = [0u8; 64];
                let _ = clGetPlatformInfo(
                    platform.id,
                    CL_PLATFORM_ICD_SUFFIX_KHR,
                    suffix.len() - 1,
                    suffix.as_mut_ptr().cast(),
                    null_mut(),
                );
                let suffix = CStr::from_bytes_until_nul(&suffix).ok()?.to_bytes();
                let look_up = platform
                    .look_up
                    .filter(|_| !suffix.is_empty() && text.to_bytes().ends_with(suffix))?;
                Some(look_up(name)).filter(|address| !address.is_null())
            })
        };
        Ok(own_function(text).or_else(vendors_own).unwrap_or_default())
    }
}

pub unsafe fn clGetExtensionFunctionAddressForPlatform(
    platform: cl_platform_id,
    name: *const c_char,
) -> Answer<*mut c_void> {
    if name.is_null() {
        return Ok(null_mut());
    }
    // SAFETY: OpenCL's contract.
    unsafe {
        match own_function(CStr::from_ptr(name)) {
            Some(address) => Ok(address),
            None => forward!(
                platform,
                CL_INVALID_PLATFORM,
                clGetExtensionFunctionAddressForPlatform(platform, name)
            ),
        }
    }
}

/// The `cl_loader_info` extension, by which `clinfo` names the loader.
unsafe extern "system" fn clGetICDLoaderInfoOCLICD(
    what: cl_uint,
    room: usize,
    value: *mut u8,
    size: *mut usize,
) -> cl_int {
    let texts = ["OpenCL 3.1", config::VERSION, "libocl", "coprthr"];
    let Some(text) = texts.get((what as usize).wrapping_sub(1)).map(|text| format!("{text}\0"))
    else {
        return CL_INVALID_VALUE;
    };
    // SAFETY: each is null or has its room.
    unsafe { info::answer(text.as_bytes(), room, value, size) }
}
