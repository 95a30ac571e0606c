//! The platforms that this library offers.

use crate::device::ClDevice;
use crate::ffi::*;
use coprthr_runtime::Platform;
use coprthr_support::config::VERSION;
use std::sync::{LazyLock, OnceLock};

pub struct ClPlatform {
    core: Platform,
    devices: OnceLock<Vec<&'static Object<ClDevice>>>,
}

impl Kind for ClPlatform {
    const NAME: &str = "platform";
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

static OTHER_PLATFORMS: OnceLock<fn() -> Vec<Platform>> = OnceLock::new();

/// Makes this library the driver of other platforms than its own. It must precede every other call.
pub fn offer_instead(discover: fn() -> Vec<Platform>) {
    OTHER_PLATFORMS.get_or_init(|| discover);
}

fn platforms() -> &'static [&'static Object<ClPlatform>] {
    static PLATFORMS: LazyLock<Vec<&Object<ClPlatform>>> = LazyLock::new(|| {
        if let Some(discover) = OTHER_PLATFORMS.get() {
            return discover().into_iter().map(publish).collect();
        }
        let own = Platform {
            name: "coprthr".into(),
            vendor: "The coprthr project".into(),
            version: format!("coprthr-{VERSION}"),
            #[cfg(feature = "local")]
            devices: coprthr_local::all(),
            #[cfg(not(feature = "local"))]
            devices: Vec::new(),
        };
        vec![publish(own)]
    });
    &PLATFORMS
}

/// The platform that a handle names; null names the first. Any value is safe to look up.
pub fn find(address: usize) -> ClResult<&'static Object<ClPlatform>> {
    let found =
        platforms().iter().find(|platform| address == 0 || platform.handle().address() == address);
    found
        .copied()
        .ok_or_else(|| error!(CL_INVALID_PLATFORM, "{address:#x} is not a platform of this driver"))
}

fn publish(core: Platform) -> &'static Object<ClPlatform> {
    let platform = Object::leak(ClPlatform { core, devices: OnceLock::new() });
    let roots = platform.core.devices.iter().map(|core| ClDevice {
        core: core.clone(),
        platform,
        origin: None,
    });
    platform.devices.get_or_init(|| roots.map(Object::leak).collect());
    platform
}

impl ClPlatform {
    pub fn devices(&self) -> &[&'static Object<ClDevice>] {
        self.devices.get().map_or(&[], Vec::as_slice)
    }

    fn extensions(&self) -> &[&str] {
        let is_remote = self.core.devices.iter().any(|device| device.is_remote());
        if is_remote { &["cl_khr_icd", "cl_coprthr_remote"] } else { &["cl_khr_icd"] }
    }

    /// As `CL_PLATFORM_VERSION` and `CL_DEVICE_VERSION` give it.
    pub fn version(&self) -> String {
        format!("OpenCL 3.0 {}", self.core.version)
    }
}

/// OpenCL lets only the embedded profile go without a compiler.
pub fn profile(has_compiler: bool) -> Info {
    text(if has_compiler { "FULL_PROFILE" } else { "EMBEDDED_PROFILE" })
}

pub extern "C" fn clGetPlatformIDs(
    room: cl_uint,
    found: Out<Handle<ClPlatform>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| hand_out(platforms(), room, found, count))
}

/// The protocol of `clGetPlatformIDs` and `clGetDeviceIDs`.
pub fn hand_out<T: Kind>(
    objects: &[&Object<T>],
    room: cl_uint,
    found: Out<Handle<T>>,
    count: Out<cl_uint>,
) -> ClResult<()> {
    let has_a_place = if found.is_null() { !count.is_null() } else { room > 0 };
    ensure!(has_a_place, CL_INVALID_VALUE, "there is nowhere to put the answer");
    found.set_all(
        &objects.iter().take(room as usize).map(|object| object.handle()).collect::<Vec<_>>(),
    );
    count.set(objects.len() as cl_uint);
    Ok(())
}

pub extern "C" fn clGetPlatformInfo(
    platform: Handle<ClPlatform>,
    name: cl_platform_info,
    room: usize,
    place: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer((room, place, size), || {
        let platform = find(platform.address())?;
        Ok(match name {
            // Loaders ask this for every program, so no compiler is started for the answer.
            CL_PLATFORM_PROFILE => {
                let devices = &platform.core.devices;
                profile(devices.is_empty() || devices.iter().any(|own| own.info().has_compiler))
            }
            CL_PLATFORM_VERSION => text(platform.version()),
            CL_PLATFORM_NUMERIC_VERSION => value::<cl_version>(make_version(3, 0, 0)),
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
    })
}

/// The compiler is a process of its own, so there is nothing to unload.
pub extern "C" fn clUnloadPlatformCompiler(platform: Handle<ClPlatform>) -> cl_int {
    status(|| platform.get().map(drop))
}

pub extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}
