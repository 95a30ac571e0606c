//! Threads, and the attributes of threads, mutexes and conditions.

use super::{argument, given, status};
use crate::error::{Result, ensure, failure};
use crate::handles::{Handle, Object};
use crate::launch::{self, Style, Thread};
use crate::program::Symbol;
use crate::station::{Descriptor, Station};
use coprthr_abi::kernel::ArgKind;
use coprthr_base::clmesg;
use coprthr_runtime::{Arg, Stage, lock};
use std::ffi::{c_int, c_uint, c_void};
use std::sync::{Arc, Mutex};

const CREATE_DETACHED: c_int = 1;
const CREATE_SUSPEND: c_int = 2;
#[cfg(unix)]
use libc::{SIGCONT, SIGKILL};
#[cfg(not(unix))]
const SIGCONT: c_int = 18;
#[cfg(not(unix))]
const SIGKILL: c_int = 9;

#[derive(Clone, Default)]
struct Settings {
    station: Option<Arc<Station>>,
    is_detached: bool,
    is_suspended: bool,
}

/// One type serves threads, mutexes and conditions.
#[derive(Default)]
struct Attributes(Mutex<Settings>);

impl Object for Attributes {
    const NAME: &str = "attributes";
}

pub type Place<'a> = Option<&'a mut Handle>;

pub fn init_attributes(attributes: Place) -> Result<()> {
    let place = given(attributes)?;
    *place = Handle::new(Arc::new(Attributes::default()));
    Ok(())
}

pub fn destroy_attributes(attributes: Place) -> Result<()> {
    std::mem::take(given(attributes)?).take::<Attributes>().map(drop)
}

pub fn set_device(attributes: Option<&Handle>, dd: c_int) -> Result<()> {
    let station = Descriptor::station(dd).map_err(|error| failure!(EINVAL, "{}", error.reason))?;
    change(attributes, |settings| settings.station = Some(station))
}

pub fn device_of(attributes: Option<&Handle>) -> Result<Arc<Station>> {
    let station = change(attributes, |settings| settings.station.clone())?;
    station.ok_or_else(|| {
        failure!(EINVAL, "the attributes name no device; call their setdevice first")
    })
}

fn change<T>(attributes: Option<&Handle>, change: impl FnOnce(&mut Settings) -> T) -> Result<T> {
    Ok(change(&mut lock(&given(attributes)?.get::<Attributes>()?.0)))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_attr_init(attributes: Place) -> c_int {
    status("attr_init", || init_attributes(attributes))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_attr_destroy(attributes: Place) -> c_int {
    status("attr_destroy", || destroy_attributes(attributes))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_attr_setdevice(attributes: Option<&Handle>, dd: c_int) -> c_int {
    status("attr_setdevice", || set_device(attributes, dd))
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

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_create(
    thread: Place,
    attributes: Option<&Handle>,
    symbol: Handle,
    arg: *const c_void,
) -> c_int {
    // SAFETY: the module's condition.
    status("create", || unsafe { create(1, thread, attributes, symbol, arg) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_ncreate(
    count: c_uint,
    thread: Place,
    attributes: Option<&Handle>,
    symbol: Handle,
    arg: *const c_void,
) -> c_int {
    // SAFETY: the module's condition.
    status("ncreate", || unsafe { create(count as usize, thread, attributes, symbol, arg) })
}

unsafe fn create(
    count: usize,
    place: Place,
    attributes: Option<&Handle>,
    symbol: Handle,
    arg: *const c_void,
) -> Result<()> {
    let (place, station) = (given(place)?, device_of(attributes)?);
    let Settings { is_detached, is_suspended, .. } =
        change(attributes, |settings| settings.clone())?;
    let kernel = symbol.get::<Symbol>()?.kernel_on(&station)?;
    let kinds = Vec::from_iter(launch::parameters(&kernel).iter().map(|parameter| parameter.kind));
    let args = match kinds[..] {
        [] => vec![],
        [ArgKind::Global | ArgKind::Constant] if arg.is_null() => vec![Arg::Null],
        [kind @ (ArgKind::Global | ArgKind::Constant)] => {
            // SAFETY: the module's condition.
            vec![unsafe { argument(&station, kind, 0, arg) }?]
        }
        _ => {
            return Err(failure!(
                EINVAL,
                "'{}' must take one pointer to be a thread",
                kernel.signature().name
            ));
        }
    };
    let launch = launch::prepare(&station, &kernel, args, count, Style::Threads)?;
    let thread = Arc::new(Thread::new(&station, launch, is_detached)?);
    let handle = Handle::new(thread.clone());
    *place = handle;
    if is_detached {
        thread.done.when(Stage::Finished, move |_| {
            if let Err(failure) = handle.take::<Thread>().and_then(|thread| thread.outcome()) {
                clmesg!(Error, "a detached thread failed: {}", failure.reason);
            }
        });
    }
    if !is_suspended {
        thread.resume();
    }
    Ok(())
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_join(handle: Handle, value: Option<&mut *mut c_void>) -> c_int {
    status("join", || {
        let thread = handle.get::<Thread>()?;
        ensure!(!thread.is_detached, EINVAL, "a detached thread cannot be joined");
        // The handle stays good meanwhile, for another thread to resume this one.
        let _ = thread.done.wait();
        handle.take::<Thread>()?;
        value.into_iter().for_each(|value| *value = std::ptr::null_mut());
        thread.outcome()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_kill(handle: Handle, signal: c_int) -> c_int {
    status("kill", || {
        let thread = handle.get::<Thread>().map_err(|error| failure!(ESRCH, "{}", error.reason))?;
        match signal {
            0 => {}
            SIGCONT => thread.resume(),
            SIGKILL | libc::SIGTERM => thread.cancel()?,
            _ => {
                return Err(failure!(
                    EINVAL,
                    "a thread takes only 0, SIGCONT, SIGTERM and SIGKILL"
                ));
            }
        }
        Ok(())
    })
}
