//! Mutexes and conditions.

use super::attributes::device_of;
use super::{Out, given, status};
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

fn init(place: Out, attributes: Option<&Handle>, kind: Kind) -> Result<()> {
    let place = given(place)?;
    *place = Block::allocate(&device_of(attributes)?, kind, 1)?;
    Ok(())
}

fn destroy(place: Out, kind: Kind) -> Result<()> {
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
pub extern "C" fn coprthr_mutex_init(place: Out, attributes: Option<&Handle>) -> c_int {
    status("mutex_init", || init(place, attributes, Kind::Mutex))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_mutex_destroy(place: Out) -> c_int {
    status("mutex_destroy", || destroy(place, Kind::Mutex))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_cond_init(place: Out, attributes: Option<&Handle>) -> c_int {
    status("cond_init", || init(place, attributes, Kind::Condition))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_cond_destroy(place: Out) -> c_int {
    status("cond_destroy", || destroy(place, Kind::Condition))
}
