//! A library's platforms, and the calls that find one.

use crate::ForeignDevice;
use crate::device::ClDevice;
use crate::ffi::*;
use crate::icd::{DISPATCH, dispatch_table};
use coprthr_runtime::Device;
use opencl_sys::cl_icd::cl_icd_dispatch;
use std::sync::{Arc, OnceLock};

/// Devices that can share a context. One library may offer several platforms.
pub struct Platform {
    pub name: String,
    pub vendor: String,
    pub version: String,
    pub devices: Devices,
}

pub enum Devices {
    Local(Vec<Arc<dyn Device>>),
    Remote(Vec<Arc<dyn ForeignDevice>>),
}

/// One library's OpenCL driver. [`define_driver`](crate::define_driver) makes it.
pub struct Driver {
    pub dispatch: cl_icd_dispatch,
    discover: fn() -> Vec<Platform>,
    platforms: OnceLock<Vec<&'static Object<ClPlatform>>>,
}

/// Leads the calls that name no object to their driver.
pub trait Library {
    fn driver() -> &'static Driver;
}

pub struct ClPlatform {
    pub driver: &'static Driver,
    core: Platform,
    devices: OnceLock<Vec<&'static Object<ClDevice>>>,
}

impl Kind for ClPlatform {
    const NAME: &str = "platform";
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

impl Driver {
    /// `discover` is called once, when a platform is first needed.
    pub const fn new<L: Library>(discover: fn() -> Vec<Platform>) -> Self {
        Self { dispatch: dispatch_table::<L>(), discover, platforms: OnceLock::new() }
    }

    /// The platform that a handle names; null names the first. Any value is safe to look up.
    pub(crate) fn find(&'static self, address: usize) -> ClResult<&'static Object<ClPlatform>> {
        let mut all = self.platforms().iter().copied();
        all.find(|platform| address == 0 || platform.handle().address() == address).ok_or_else(
            || error!(CL_INVALID_PLATFORM, "{address:#x} is not a platform of this driver"),
        )
    }

    fn platforms(&'static self) -> &'static [&'static Object<ClPlatform>] {
        self.platforms
            .get_or_init(|| (self.discover)().into_iter().map(|core| self.publish(core)).collect())
    }

    fn publish(&'static self, core: Platform) -> &'static Object<ClPlatform> {
        let platform = ClPlatform { driver: self, core, devices: OnceLock::new() };
        let platform = Object::leak(&self.dispatch, platform);
        let root = |core, foreign| {
            Object::leak(&DISPATCH, ClDevice { core, foreign, platform, origin: None })
        };
        platform.devices.get_or_init(|| match &platform.core.devices {
            Devices::Local(all) => all.iter().map(|one| root(one.clone(), None)).collect(),
            Devices::Remote(all) => {
                all.iter().map(|one| root(one.clone(), Some(one.clone()))).collect()
            }
        });
        platform
    }
}

impl ClPlatform {
    pub fn devices(&self) -> &[&'static Object<ClDevice>] {
        self.devices.get().map_or(&[], Vec::as_slice)
    }

    fn extensions(&self) -> &[&str] {
        let is_remote = matches!(self.core.devices, Devices::Remote(_));
        if is_remote { &["cl_khr_icd", "cl_coprthr_remote"] } else { &["cl_khr_icd"] }
    }

    fn version(&self) -> (cl_uint, cl_uint) {
        self.devices().iter().map(|device| device.version()).max().unwrap_or((3, 0))
    }

    /// As `CL_PLATFORM_VERSION` and `CL_DEVICE_VERSION` give it.
    pub fn version_text(&self, (major, minor): (cl_uint, cl_uint)) -> String {
        format!("OpenCL {major}.{minor} {}", self.core.version)
    }
}

pub fn numeric_version((major, minor): (cl_uint, cl_uint)) -> Info {
    value::<cl_version>(make_version(major, minor, 0))
}

/// OpenCL lets only the embedded profile go without a compiler.
pub fn profile(has_compiler: bool) -> Info {
    text(if has_compiler { "FULL_PROFILE" } else { "EMBEDDED_PROFILE" })
}

pub unsafe fn clGetPlatformIDs(
    driver: &'static Driver,
    room: cl_uint,
    found: OutArray<RawHandle<ClPlatform>>,
    count: Out<cl_uint>,
) -> cl_int {
    // SAFETY: the call's contract.
    status(|| hand_out(driver.platforms(), unsafe { found.with_room(room as usize) }, count))
}

/// The protocol of `clGetPlatformIDs` and `clGetDeviceIDs`.
pub fn hand_out<T: Kind>(
    objects: &[&Object<T>],
    found: Room<RawHandle<T>>,
    count: Out<cl_uint>,
) -> ClResult<()> {
    let has_a_place = if found.is_null() { !count.is_null() } else { found.capacity() > 0 };
    ensure!(has_a_place, CL_INVALID_VALUE, "there is nowhere to put the answer");
    found.fill(objects.iter().map(|object| object.handle()));
    count.set(objects.len() as cl_uint);
    Ok(())
}

queries!(
    fn clGetPlatformInfo(
        driver: &'static Driver,
        platform: Handle<ClPlatform>,
        name: cl_platform_info,
    ) -> ClResult<Info> {
        let platform = driver.find(platform.address())?;
        Ok(match name {
            // Loaders ask this for every program, so no compiler is started for the answer.
            CL_PLATFORM_PROFILE => {
                let devices = platform.devices();
                profile(devices.is_empty() || devices.iter().any(|own| own.info().has_compiler))
            }
            CL_PLATFORM_VERSION => text(platform.version_text(platform.version())),
            CL_PLATFORM_NUMERIC_VERSION => numeric_version(platform.version()),
            CL_PLATFORM_NAME => text(&platform.core.name),
            CL_PLATFORM_VENDOR => text(&platform.core.vendor),
            CL_PLATFORM_EXTENSIONS => text(platform.extensions().join(" ")),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
                let names = platform.extensions().iter();
                list(&Vec::from_iter(names.map(|name| named_version(name, make_version(1, 0, 0)))))
            }
            CL_PLATFORM_HOST_TIMER_RESOLUTION => value::<cl_ulong>(1),
            CL_PLATFORM_ICD_SUFFIX_KHR => text("COPRTHR"),
            _ => return Err(unknown_query(name)),
        })
    }
);

/// The compiler is a process of its own, so there is nothing to unload.
pub fn clUnloadPlatformCompiler(driver: &'static Driver, platform: Handle<ClPlatform>) -> cl_int {
    status(|| {
        ensure!(!platform.is_null(), CL_INVALID_PLATFORM, "the platform is null");
        driver.find(platform.address()).map(drop)
    })
}

pub fn clUnloadCompiler(_: &Driver) -> cl_int {
    CL_SUCCESS
}
