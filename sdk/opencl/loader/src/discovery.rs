//! Loads the drivers and lists their platforms, once.

use crate::special::clGetDeviceIDs;
use coprthr_opencl_config::sources::{self, Driver, Origin};
use coprthr_opencl_config::{Config, variable};
use coprthr_support::clmesg;
use libloading::Library;
use opencl_sys::{CL_DEVICE_TYPE_GPU, CL_SUCCESS, cl_int, cl_platform_id, cl_uint};
use std::cell::Cell;
use std::cmp::Reverse;
use std::ffi::{CStr, c_char, c_void};
use std::fmt;
use std::path::Path;
use std::ptr;
use std::sync::OnceLock;

pub type LookUp = unsafe extern "system" fn(*const c_char) -> *mut c_void;
pub type ListPlatforms =
    unsafe extern "system" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;

pub struct Platform {
    pub id: cl_platform_id,
    /// Its driver's `clGetExtensionFunctionAddress`.
    pub look_up: Option<LookUp>,
}

// SAFETY: a platform is never freed, and may be used from any thread.
unsafe impl Send for Platform {}
// SAFETY: as above.
unsafe impl Sync for Platform {}

impl Platform {
    fn gpus(&self) -> cl_uint {
        let mut count = 0;
        // SAFETY: the platform is a driver's, and no list is asked for.
        let status =
            unsafe { clGetDeviceIDs(self.id, CL_DEVICE_TYPE_GPU, 0, ptr::null_mut(), &mut count) };
        if status == Ok(CL_SUCCESS) { count } else { 0 }
    }
}

/// Why a library gives no platforms.
#[derive(Debug)]
pub enum Refusal {
    Unloadable(libloading::Error),
    NotAnIcd,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unloadable(error) => error.fmt(out),
            Self::NotAnIcd => out.write_str("it is not an ICD: it has no clIcdGetPlatformIDsKHR"),
        }
    }
}

pub fn platforms() -> &'static [Platform] {
    static ALL: OnceLock<Vec<Platform>> = OnceLock::new();
    thread_local!(static DISCOVERING: Cell<bool> = const { Cell::new(false) });
    // A driver that calls the loader while it is being loaded must not wait for itself.
    if DISCOVERING.replace(true) {
        return &[];
    }
    let all = ALL.get_or_init(|| std::panic::catch_unwind(discover).unwrap_or_default());
    DISCOVERING.set(false);
    all
}

fn discover() -> Vec<Platform> {
    if let Some(loader) = sources::replaced_loader() {
        return list_with(&loader, c"clGetPlatformIDs")
            .inspect_err(|reason| clmesg!(Warning, "the replaced loader is skipped: {reason}"))
            .unwrap_or_default();
    }
    let config = Config::load();
    let mut all: Vec<Platform> = Vec::new();
    for platform in sources::groups(&config).iter().flat_map(|group| load_group(group)) {
        if all.iter().all(|known| known.id != platform.id) {
            all.push(platform);
        }
    }
    all
}

/// Many programs take the first platform, so those with the most GPUs lead, as under ocl-icd.
fn load_group(drivers: &[Driver]) -> Vec<Platform> {
    let mut platforms: Vec<_> = drivers.iter().flat_map(load_driver).collect();
    if drivers.len() > 1 && variable("OCL_ICD_PLATFORM_SORT").is_none_or(|order| order != "none") {
        platforms.sort_by_cached_key(|platform| Reverse(platform.gpus()));
    }
    platforms
}

fn load_driver(driver: &Driver) -> Vec<Platform> {
    if driver.names.is_empty()
        && let Origin::IcdFile(file) = &driver.origin
        && let Err(error) = sources::library_in(file)
    {
        clmesg!(Warning, "{} is skipped: {error}", file.display());
    }
    let mut reasons = Vec::new();
    for name in &driver.names {
        match load(name) {
            Ok(platforms) => {
                clmesg!(Info, "{} has {} platform(s)", name.display(), platforms.len());
                return platforms;
            }
            Err(refusal) => reasons.push(format!("{}: {refusal}", name.display())),
        }
    }
    // ICD files of removed drivers are common, and no fault of the program's.
    match reasons.join("; ") {
        reason if reason.is_empty() => {}
        reason if driver.is_named() => clmesg!(Warning, "an OpenCL driver is skipped: {reason}"),
        reason => clmesg!(Notice, "an OpenCL driver is skipped: {reason}"),
    }
    Vec::new()
}

/// The platforms of one driver.
pub fn load(name: &Path) -> Result<Vec<Platform>, Refusal> {
    list_with(name, c"clIcdGetPlatformIDsKHR")
}

/// The platforms that the library's function `lister` gives.
fn list_with(name: &Path, lister: &CStr) -> Result<Vec<Platform>, Refusal> {
    // SAFETY: loading the drivers that the configuration names is this library's purpose, and
    // cl_khr_icd fixes the types of the two functions.
    unsafe {
        // Drivers start threads and register exit handlers, so none is ever unloaded.
        let library = Box::leak(Box::new(open(name).map_err(Refusal::Unloadable)?));
        let look_up =
            library.get::<LookUp>(b"clGetExtensionFunctionAddress\0").ok().map(|symbol| *symbol);
        let offered = look_up.map_or(ptr::null_mut(), |look_up| look_up(lister.as_ptr()));
        let list = std::mem::transmute::<*mut c_void, Option<ListPlatforms>>(offered)
            .or_else(|| {
                library.get::<ListPlatforms>(lister.to_bytes_with_nul()).ok().map(|symbol| *symbol)
            })
            .ok_or(Refusal::NotAnIcd)?;
        let mut count = 0;
        if list(0, ptr::null_mut(), &mut count) != CL_SUCCESS || count == 0 {
            return Ok(Vec::new());
        }
        let mut ids = vec![ptr::null_mut(); count as usize];
        list(count, ids.as_mut_ptr(), ptr::null_mut());
        Ok(ids.into_iter().filter(|id| !id.is_null()).map(|id| Platform { id, look_up }).collect())
    }
}

#[cfg(unix)]
unsafe fn open(name: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: the caller's promise.
    unsafe { Library::new(name) }
}

/// A driver's own DLLs are beside it.
#[cfg(windows)]
unsafe fn open(name: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::windows::{self, LOAD_WITH_ALTERED_SEARCH_PATH};
    let flags = if name.is_absolute() { LOAD_WITH_ALTERED_SEARCH_PATH } else { 0 };
    // SAFETY: the caller's promise.
    unsafe { windows::Library::load_with_flags(name, flags) }.map(Library::from)
}
