//! The attributes of threads, mutexes and conditions.

use super::{Out, given, status};
use crate::descriptor::Descriptor;
use crate::error::{Result, ensure, failure};
use crate::handles::{Handle, Object};
use crate::open_device::OpenDevice;
use coprthr_support::sync::lock;
use std::ffi::c_int;
use std::sync::{Arc, Mutex};

const CREATE_DETACHED: c_int = 1;
const CREATE_SUSPEND: c_int = 2;

#[derive(Clone, Default)]
pub struct Settings {
    device: Option<Arc<OpenDevice>>,
    pub is_detached: bool,
    pub is_suspended: bool,
}

/// One type serves threads, mutexes and conditions.
#[derive(Default)]
struct Attributes(Mutex<Settings>);

impl Object for Attributes {
    const NAME: &str = "attributes";
}

fn init_attributes(attributes: Out) -> Result<()> {
    let place = given(attributes)?;
    *place = Handle::new(Arc::new(Attributes::default()));
    Ok(())
}

fn destroy_attributes(attributes: Out) -> Result<()> {
    std::mem::take(given(attributes)?).take::<Attributes>().map(drop)
}

fn set_device(attributes: Option<&Handle>, dd: c_int) -> Result<()> {
    let device = Descriptor::device(dd).map_err(|error| failure!(EINVAL, "{}", error.reason))?;
    change(attributes, |settings| settings.device = Some(device))
}

pub fn device_of(attributes: Option<&Handle>) -> Result<Arc<OpenDevice>> {
    settings(attributes)?.device.ok_or_else(|| {
        failure!(EINVAL, "the attributes name no device; call their setdevice first")
    })
}

pub fn settings(attributes: Option<&Handle>) -> Result<Settings> {
    change(attributes, |settings| settings.clone())
}

fn change<T>(attributes: Option<&Handle>, change: impl FnOnce(&mut Settings) -> T) -> Result<T> {
    Ok(change(&mut lock(&given(attributes)?.get::<Attributes>()?.0)))
}

/// Threads, mutexes and conditions each have these three calls under names of their own.
macro_rules! common_calls {
    ($($init:ident $destroy:ident $set_device:ident;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $init(attributes: Out) -> c_int {
            status(stringify!($init), || init_attributes(attributes))
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn $destroy(attributes: Out) -> c_int {
            status(stringify!($destroy), || destroy_attributes(attributes))
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn $set_device(attributes: Option<&Handle>, dd: c_int) -> c_int {
            status(stringify!($set_device), || set_device(attributes, dd))
        }
    )*};
}

common_calls! {
    coprthr_attr_init coprthr_attr_destroy coprthr_attr_setdevice;
    coprthr_mutex_attr_init coprthr_mutex_attr_destroy coprthr_mutex_attr_setdevice;
    coprthr_cond_attr_init coprthr_cond_attr_destroy coprthr_cond_attr_setdevice;
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_attr_setdetachstate(attributes: Option<&Handle>, state: c_int) -> c_int {
    status("attr_setdetachstate", || {
        ensure!(
            matches!(state, 0 | CREATE_DETACHED),
            EINVAL,
            "the state is COPRTHR_A_CREATE_JOINABLE or _DETACHED"
        );
        change(attributes, |settings| settings.is_detached = state == CREATE_DETACHED)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_attr_setinit(attributes: Option<&Handle>, state: c_int) -> c_int {
    status("attr_setinit", || {
        ensure!(
            matches!(state, 0 | CREATE_SUSPEND),
            EINVAL,
            "the state is COPRTHR_A_CREATE_EXECUTE or _SUSPEND"
        );
        change(attributes, |settings| settings.is_suspended = state == CREATE_SUSPEND)
    })
}

/// The name under which COPRTHR 1.6 exports it.
#[unsafe(no_mangle)]
pub extern "C" fn coprthr_attr_setinitstate(attributes: Option<&Handle>, state: c_int) -> c_int {
    coprthr_attr_setinit(attributes, state)
}
