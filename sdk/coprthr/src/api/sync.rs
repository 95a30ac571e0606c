//! Mutexes and conditions.

use super::thread::{Place, destroy_attributes, device_of, init_attributes, set_device};
use super::{given, status};
use crate::error::{Result, ensure};
use crate::handles::Handle;
use crate::memory::{Block, Kind};
use crate::sync;
use std::ffi::c_int;
use std::sync::Arc;

fn block(handle: Option<&Handle>, kind: Kind) -> Result<Arc<Block>> {
    let block = given(handle)?.get::<Block>()?;
    ensure!(block.kind == kind, EINVAL, "the handle is that of a {:?}, not a {kind:?}", block.kind);
    Ok(block)
}

fn init(place: Place, attributes: Option<&Handle>, kind: Kind) -> Result<()> {
    let place = given(place)?;
    *place = Block::allocate(&device_of(attributes)?, kind, 1)?;
    Ok(())
}

fn destroy(place: Place, kind: Kind) -> Result<()> {
    let block = block(place.as_deref(), kind)?;
    ensure!(kind != Kind::Mutex || !sync::is_locked(&block)?, EBUSY, "the mutex is locked");
    Block::free(std::mem::take(given(place)?))
}

/// These two report a failure of the device as -1.
fn minus_one_for_device(code: c_int) -> c_int {
    if code == libc::EIO { -1 } else { code }
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_mutex_lock(mutex: Option<&Handle>) -> c_int {
    minus_one_for_device(status("mutex_lock", || sync::lock_mutex(&*block(mutex, Kind::Mutex)?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_mutex_unlock(mutex: Option<&Handle>) -> c_int {
    minus_one_for_device(status("mutex_unlock", || {
        sync::unlock_mutex(&*block(mutex, Kind::Mutex)?)
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_wait(condition: Option<&Handle>, mutex: Option<&Handle>) -> c_int {
    status("wait", || {
        sync::wait(&*block(condition, Kind::Condition)?, &*block(mutex, Kind::Mutex)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_signal(condition: Option<&Handle>) -> c_int {
    status("signal", || sync::signal(&*block(condition, Kind::Condition)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_mutex_attr_init(attributes: Place) -> c_int {
    status("mutex_attr_init", || init_attributes(attributes))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_mutex_attr_destroy(attributes: Place) -> c_int {
    status("mutex_attr_destroy", || destroy_attributes(attributes))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_mutex_attr_setdevice(attributes: Option<&Handle>, dd: c_int) -> c_int {
    status("mutex_attr_setdevice", || set_device(attributes, dd))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_mutex_init(place: Place, attributes: Option<&Handle>) -> c_int {
    status("mutex_init", || init(place, attributes, Kind::Mutex))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_mutex_destroy(place: Place) -> c_int {
    status("mutex_destroy", || destroy(place, Kind::Mutex))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_cond_attr_init(attributes: Place) -> c_int {
    status("cond_attr_init", || init_attributes(attributes))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_cond_attr_destroy(attributes: Place) -> c_int {
    status("cond_attr_destroy", || destroy_attributes(attributes))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_cond_attr_setdevice(attributes: Option<&Handle>, dd: c_int) -> c_int {
    status("cond_attr_setdevice", || set_device(attributes, dd))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_cond_init(place: Place, attributes: Option<&Handle>) -> c_int {
    status("cond_init", || init(place, attributes, Kind::Condition))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_cond_destroy(place: Place) -> c_int {
    status("cond_destroy", || destroy(place, Kind::Condition))
}
