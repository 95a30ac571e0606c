//! What a driver or a loader offers.

use crate::child::announce;
use coprthr_opencl_client::{self as cl, Answer};
use coprthr_opencl_loader::discovery::{self, ListPlatforms};
use libloading::Library;
use opencl_sys::*;
use serde::{Deserialize, Serialize};
use std::error::Error;
use std::ffi::c_void;
use std::path::Path;
use std::ptr::null_mut;

const MAX_PLATFORMS: usize = 1024;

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
    let describe = |platform: cl::Platform| Platform {
        name: platform.name().trim().into(),
        is_icd: platform.has_extension("cl_khr_icd"),
        devices: platform.devices(CL_DEVICE_TYPE_ALL).into_iter().map(cl::Device::name).collect(),
    };
    Ok(platforms.into_iter().map(describe).collect())
}

/// By its places in what [`of_driver`] answered.
pub fn device(driver: &Path, platform: usize, device: usize) -> Option<cl::Device> {
    load(driver).ok()?.get(platform)?.devices(CL_DEVICE_TYPE_ALL).get(device).copied()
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
    let (mut ids, mut count) = ([null_mut(); MAX_PLATFORMS], 0);
    // SAFETY: the list has that room. The stock loaders' platforms are the drivers' own, so our
    // own loader's forwarding reaches them.
    let platforms = unsafe {
        let status = list_platforms(MAX_PLATFORMS as cl_uint, ids.as_mut_ptr(), &mut count);
        let found = ids.into_iter().take(if status == CL_SUCCESS { count as usize } else { 0 });
        found.map(|id| cl::Platform::from_raw(id).name().trim().into()).collect()
    };
    Ok(Listing { maker: maker(library).unwrap_or_default(), platforms })
}

fn load(driver: &Path) -> Result<Vec<cl::Platform>, Refusal> {
    announce("while it was loaded");
    match discovery::load(driver) {
        // SAFETY: no driver is ever unloaded.
        Ok(all) => Ok(all.iter().map(|one| unsafe { cl::Platform::from_raw(one.id) }).collect()),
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
    // SAFETY: OpenCL and the extension fix the two types, and `Answer` gives the room that it states.
    unsafe {
        let look_up = loader.get::<discovery::LookUp>(b"clGetExtensionFunctionAddress\0").ok()?;
        let address = look_up(c"clGetICDLoaderInfoOCLICD".as_ptr());
        let info = std::mem::transmute::<*mut c_void, Option<LoaderInfo>>(address)?;
        let parts = [NAME, VERSION]
            .map(|what| Answer::of("", |room, to, size| info(what, room, to, size)).text());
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
            .then(|| std::ffi::CStr::from_ptr(info.dli_fname).to_string_lossy().into())
    }
}

#[cfg(not(unix))]
fn file_of(_: ListPlatforms) -> Option<String> {
    None
}
