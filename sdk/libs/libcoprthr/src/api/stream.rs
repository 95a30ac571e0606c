//! The stream calls, which name a device by a descriptor.

use super::{
    attempt, between_blocks, copy, execution, find_device, in_block, in_host, list, or_zero, status,
};
use crate::descriptor::Descriptor;
use crate::error::{Result, ensure};
use crate::events;
use crate::exclusive::IfBusy;
use crate::handles::Handle;
use crate::memory::{Block, Kind};
use crate::open_device::{OpenDevice, Timing};
use coprthr_runtime::Operation;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::Arc;

const O_NONBLOCK: c_int = 1;
const O_EXCLUSIVE: c_int = 0x40;
const E_WAIT: c_int = 1;
const E_NOW: c_int = 4;

fn timing(flags: c_int) -> Timing {
    match (flags & E_NOW, flags & E_WAIT) {
        (0, 0) => Timing::Queued,
        (0, _) => Timing::Awaited,
        _ => Timing::Immediate,
    }
}

fn command(
    call: &str,
    dd: c_int,
    flags: c_int,
    make: impl FnOnce(&Arc<OpenDevice>) -> Result<Operation>,
) -> Handle {
    or_zero(call, || {
        let device = Descriptor::device(dd)?;
        device.submit(make(&device)?, timing(flags))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_dopen(path: *const c_char, flags: c_int) -> c_int {
    let opened = attempt("dopen", || {
        // SAFETY: the module's condition.
        let device = unsafe { find_device(path) }?.get::<OpenDevice>()?;
        if flags & O_EXCLUSIVE == 0 {
            return Descriptor { device, holds_lock: false }.open();
        }
        device.lock.acquire(IfBusy::from_flag(flags & O_NONBLOCK))?;
        Descriptor { device: device.clone(), holds_lock: true }
            .open()
            .inspect_err(|_| device.lock.release())
    });
    opened.unwrap_or(-1)
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_dclose(dd: c_int) -> c_int {
    status("dclose", || {
        let Descriptor { device, holds_lock } = Descriptor::close(dd)?;
        let drained = device.drain();
        if holds_lock {
            device.lock.free_blocks();
            device.lock.release();
        }
        drained
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_dmalloc(dd: c_int, bytes: usize, _flags: c_int) -> Handle {
    or_zero("dmalloc", || Block::allocate(&Descriptor::device(dd)?, Kind::Buffer, bytes))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_drealloc(
    dd: c_int,
    block: Handle,
    bytes: usize,
    _flags: c_int,
) -> Handle {
    or_zero("drealloc", || {
        let device = Descriptor::device(dd)?;
        match block {
            Handle::NULL => Block::allocate(&device, Kind::Buffer, bytes),
            _ => Block::on(&device, block)?.resize(bytes).map(|()| block),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_dfree(_dd: c_int, block: Handle) {
    // The block knows its device, and programs free after they close.
    status("dfree", || if block == Handle::NULL { Ok(()) } else { Block::free(block) });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_dwrite(
    dd: c_int,
    block: Handle,
    offset: usize,
    from: *const c_void,
    bytes: usize,
    flags: c_int,
) -> Handle {
    command("dwrite", dd, flags, |on| {
        // SAFETY: the module's condition.
        copy(unsafe { in_host(from, bytes) }, in_block(on, block, offset), bytes)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_dread(
    dd: c_int,
    block: Handle,
    offset: usize,
    to: *mut c_void,
    bytes: usize,
    flags: c_int,
) -> Handle {
    command("dread", dd, flags, |on| {
        // SAFETY: the module's condition.
        copy(in_block(on, block, offset), unsafe { in_host(to, bytes) }, bytes)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_dcopy(
    dd: c_int,
    from: Handle,
    from_offset: usize,
    to: Handle,
    to_offset: usize,
    bytes: usize,
    flags: c_int,
) -> Handle {
    command("dcopy", dd, flags, |on| {
        between_blocks(on, (from, from_offset), (to, to_offset), bytes)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_dexec(
    dd: c_int,
    kernel: Handle,
    count: c_uint,
    args: *const *const c_void,
    threads: c_uint,
    _reserved: *mut c_void,
    flags: c_int,
) -> Handle {
    // SAFETY: the module's condition.
    command("dexec", dd, flags, |on| unsafe {
        execution(on, kernel, list(args, count as usize)?, threads as usize)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_dnexec(
    dd: c_int,
    launches: c_uint,
    kernels: *const Handle,
    counts: *const c_uint,
    args: *const *const *const c_void,
    threads: *const c_uint,
    _reserved: *mut *mut c_void,
    flags: c_int,
) -> Handle {
    or_zero("dnexec", || {
        let (device, launches) = (Descriptor::device(dd)?, launches as usize);
        // SAFETY: the module's condition; each list has an entry for each launch.
        let prepare = |at: usize| unsafe {
            let addresses = list(list(args, launches)?[at], list(counts, launches)?[at] as usize)?;
            let (kernel, threads) = (list(kernels, launches)?[at], list(threads, launches)?[at]);
            execution(&device, kernel, addresses, threads as usize)
        };
        let operations = (0..launches).map(prepare).collect::<Result<Vec<_>>>()?;
        let at_once = operations.iter().map(|operation| match operation {
            Operation::Launch(launch) if launch.all_at_once => launch.range().items(),
            _ => 0,
        });
        let (at_once, most) = (at_once.sum::<usize>(), device.core.info().max_groups_at_once);
        ensure!(
            at_once <= most,
            EAGAIN,
            "this device runs at most {most} threads at once, not {at_once}"
        );
        device.submit_together(operations, timing(flags))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_dwaitev(dd: c_int, event: Handle) -> c_int {
    status("dwaitev", || Descriptor::device(dd).and_then(|_| events::wait(event)))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_dwait(dd: c_int) -> c_int {
    status("dwait", || Descriptor::device(dd)?.drain())
}
