//! Creating, joining and signalling threads.

use super::attributes::{Settings, device_of, settings};
use super::{Out, argument, given, status};
use crate::error::{Result, bail, ensure, failure};
use crate::handles::Handle;
use crate::launch::{self, Style, Thread};
use crate::memory::Block;
use crate::program::Symbol;
use coprthr_abi::kernel::ArgKind;
use coprthr_runtime::{Arg, Stage};
use coprthr_support::clmesg;
use std::ffi::{c_int, c_uint, c_void};
use std::sync::Arc;

#[cfg(unix)]
use libc::{SIGCONT, SIGKILL};
#[cfg(not(unix))]
const SIGCONT: c_int = 18;
#[cfg(not(unix))]
const SIGKILL: c_int = 9;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_create(
    thread: Out,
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
    thread: Out,
    attributes: Option<&Handle>,
    symbol: Handle,
    arg: *const c_void,
) -> c_int {
    // SAFETY: the module's condition.
    status("ncreate", || unsafe { create(count as usize, thread, attributes, symbol, arg) })
}

unsafe fn create(
    count: usize,
    place: Out,
    attributes: Option<&Handle>,
    symbol: Handle,
    arg: *const c_void,
) -> Result<()> {
    let (place, device) = (given(place)?, device_of(attributes)?);
    let Settings { is_detached, is_suspended, .. } = settings(attributes)?;
    let kernel = symbol.get::<Symbol>()?.kernel_on(&device)?;
    let kinds = Vec::from_iter(launch::parameters(&kernel).iter().map(|parameter| parameter.kind));
    let args = match kinds[..] {
        [] => vec![],
        [ArgKind::Global | ArgKind::Constant] if arg.is_null() => vec![Arg::Null],
        [kind @ (ArgKind::Global | ArgKind::Constant)] => {
            // SAFETY: the module's condition.
            vec![unsafe { argument(&device, kind, 0, arg) }?]
        }
        _ => bail!(EINVAL, "'{}' must take one pointer to be a thread", kernel.signature().name),
    };
    let block = matches!(args[..], [Arg::Buffer(_)])
        // SAFETY: the module's condition.
        .then(|| Block::on(&device, unsafe { arg.cast::<Handle>().read_unaligned() }))
        .transpose()?;
    // SAFETY: the module's condition.
    let launch = unsafe { launch::prepare(&device, &kernel, args, count, Style::Threads) }?;
    let thread = Arc::new(Thread::new(&device, launch, is_detached)?);
    block.iter().for_each(|block| block.lend_until(&thread.done));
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
            _ => bail!(EINVAL, "a thread takes only 0, SIGCONT, SIGTERM and SIGKILL"),
        }
        Ok(())
    })
}
