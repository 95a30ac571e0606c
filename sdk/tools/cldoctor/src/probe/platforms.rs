//! What a driver or a loader offers.

use crate::child::announce;
use coprthr_opencl_loader::api;
use coprthr_opencl_loader::discovery::{self, ListPlatforms};
use libloading::Library;
use opencl_sys::*;
use serde::{Deserialize, Serialize};
use std::error::Error;
use std::ffi::{CStr, c_void};
use std::path::Path;
use std::ptr::null_mut;

const MAX_OBJECTS: usize = 1024;
const MAX_TEXT_BYTES: usize = 256 << 10;

type LoaderInfo = unsafe extern "system" fn(cl_uint, usize, *mut c_void, *mut usize) -> cl_int;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Platform {
    pub name: String,
    /// Whether it reports `cl_khr_icd`, which the stock loaders insist on.
    pub is_icd: bool,
    pub devices: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Refusal {
    /// With what the system said.
    Unloadable(String),
    NotAnIcd,
}

#[derive(Serialize, Deserialize)]
pub struct Listing {
    /// The loader's name and version, or nothing if it does not say.
    pub maker: String,
    pub platforms: Vec<String>,
}

pub fn of_driver(driver: &Path) -> Result<Vec<Platform>, Refusal> {
    let platforms = load(driver)?;
    announce("while listing its devices");
    let describe = |id| Platform {
        name: platform_text(id, CL_PLATFORM_NAME),
        is_icd: platform_text(id, CL_PLATFORM_EXTENSIONS).contains("cl_khr_icd"),
        devices: devices(id).into_iter().map(device_name).collect(),
    };
    Ok(platforms.into_iter().map(describe).collect())
}

/// By its places in what [`of_driver`] answered.
pub fn device(driver: &Path, platform: usize, device: usize) -> Option<cl_device_id> {
    devices(*load(driver).ok()?.get(platform)?).get(device).copied()
}

pub fn loader_file(loader: &Path) -> Result<String, String> {
    let (_, list) = open_loader(loader)?;
    let file =
        file_of(list).or_else(|| Some(crate::library::locate(loader)?.display().to_string()));
    Ok(file.unwrap_or_else(|| loader.display().to_string()))
}

pub fn of_loader(loader: &Path) -> Result<Listing, String> {
    let (library, list_platforms) = open_loader(loader)?;
    announce("in clGetPlatformIDs");
    // SAFETY: `list` gives the room that it states.
    let ids = list(|room, ids, count| unsafe { list_platforms(room, ids, count) });
    // The stock loaders' platforms are the drivers' own, so our forwarding reaches them.
    let platforms = ids.into_iter().map(|id| platform_text(id, CL_PLATFORM_NAME)).collect();
    Ok(Listing { maker: maker(library).unwrap_or_default(), platforms })
}

/// The answer to a query for text; empty if there is none.
pub fn text(query: impl FnOnce(usize, *mut c_void) -> cl_int) -> String {
    let mut bytes = vec![0u8; MAX_TEXT_BYTES + 1];
    query(MAX_TEXT_BYTES, bytes.as_mut_ptr().cast());
    CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().trim().into()
}

fn load(driver: &Path) -> Result<Vec<cl_platform_id>, Refusal> {
    announce("while it was loaded");
    match discovery::load(driver) {
        Ok(platforms) => Ok(platforms.iter().map(|platform| platform.id).collect()),
        Err(discovery::Refusal::Unloadable(error)) => Err(Refusal::Unloadable(words_of(&error))),
        Err(discovery::Refusal::NotAnIcd) => Err(Refusal::NotAnIcd),
    }
}

fn open_loader(loader: &Path) -> Result<(&'static Library, ListPlatforms), String> {
    announce("while it was loaded");
    // SAFETY: this process is there to load it, and OpenCL fixes the function's type.
    unsafe {
        let library =
            &*Box::leak(Box::new(Library::new(loader).map_err(|error| words_of(&error))?));
        let list = library.get::<ListPlatforms>(b"clGetPlatformIDs\0");
        Ok((
            library,
            *list.map_err(|_| "it has no clGetPlatformIDs, so it is not an OpenCL loader")?,
        ))
    }
}

/// On Windows the system's message is the error's source.
fn words_of(error: &libloading::Error) -> String {
    error.source().unwrap_or(error).to_string()
}

/// From the `cl_loader_info` extension.
fn maker(loader: &Library) -> Option<String> {
    const VERSION: cl_uint = 2;
    const NAME: cl_uint = 3;
    // SAFETY: OpenCL and the extension fix the two types, and `text` gives the room that it states.
    unsafe {
        let look_up = loader.get::<discovery::LookUp>(b"clGetExtensionFunctionAddress\0").ok()?;
        let address = look_up(c"clGetICDLoaderInfoOCLICD".as_ptr());
        let info = std::mem::transmute::<*mut c_void, Option<LoaderInfo>>(address)?;
        let parts = [NAME, VERSION].map(|what| text(|room, to| info(what, room, to, null_mut())));
        Some(parts.join(" "))
    }
}

#[cfg(unix)]
fn file_of(function: ListPlatforms) -> Option<String> {
    // SAFETY: `Dl_info` is plain pointers, which `dladdr` fills with names of a library that stays.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(function as *const _, &mut info) != 0;
        (is_found && !info.dli_fname.is_null())
            .then(|| CStr::from_ptr(info.dli_fname).to_string_lossy().into())
    }
}

#[cfg(not(unix))]
fn file_of(_: ListPlatforms) -> Option<String> {
    None
}

fn platform_text(platform: cl_platform_id, what: cl_platform_info) -> String {
    // SAFETY: the platform is a driver's, and `text` gives the room that it states.
    text(|room, to| unsafe { api::clGetPlatformInfo(platform, what, room, to, null_mut()) })
}

fn device_name(device: cl_device_id) -> String {
    // SAFETY: the device is a driver's, and `text` gives the room that it states.
    text(|room, to| unsafe { api::clGetDeviceInfo(device, CL_DEVICE_NAME, room, to, null_mut()) })
}

fn devices(platform: cl_platform_id) -> Vec<cl_device_id> {
    // SAFETY: the platform is a driver's, and `list` gives the room that it states.
    list(|room, ids, count| unsafe {
        api::clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, ids, count)
    })
}

fn list(query: impl FnOnce(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int) -> Vec<*mut c_void> {
    let (mut ids, mut count) = (vec![null_mut(); MAX_OBJECTS], 0);
    let status = query(MAX_OBJECTS as cl_uint, ids.as_mut_ptr(), &mut count);
    ids.truncate(if status == CL_SUCCESS { count as usize } else { 0 });
    ids
}
