//! The calls that name a device by its handle. They block, and pass the stream by.

use super::{
    attempt, between_blocks, copy, execution, find_device, in_block, in_host, list, or_zero, status,
};
use crate::error::{Result, bail, ensure};
use crate::exclusive::IfBusy;
use crate::handles::Handle;
use crate::memory::{Block, Kind};
use crate::open_device::OpenDevice;
use crate::program::Program;
use coprthr_runtime::{Operation, Tools};
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::Arc;

const DEVLOCK_NOWAIT: c_int = 1;
const DEVLOCK_NOINIT: c_int = 2;
const DEVUNLOCK_PERSIST: c_int = 4;
const DEVMEM_TYPEMASK: c_int = 0xff;
const DEVMEM_TYPE_BUFFER: c_int = 1;
const DEVMEM_TYPE_MUTEX: c_int = 2;
const DEVMEM_FIXED: c_int = 0x1000;
const CTL_TESTSUP: c_int = 10;
const DEVSUP_COMPILER: c_int = 2;
/// RUNTIME, STREAM, THREAD, MEM_BUFFER, MEM_MUTEX and MEM_OFFSET.
const DEVSUP_ALWAYS: c_int = 0x1 | 0x10 | 0x20 | 0x1000 | 0x2000 | 0x20_0000;

fn run(handle: Handle, make: impl FnOnce(&Arc<OpenDevice>) -> Result<Operation>) -> Result<()> {
    let device = handle.get::<OpenDevice>()?;
    Ok(make(&device)?.run_now(&*device.core)?)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_getdev(path: *const c_char, _flags: c_int) -> Handle {
    // SAFETY: the module's condition.
    or_zero("getdev", || unsafe { find_device(path) })
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_devlock(handle: Handle, flags: c_int) -> c_int {
    status("devlock", || {
        ensure!(
            flags & !(DEVLOCK_NOWAIT | DEVLOCK_NOINIT) == 0,
            EINVAL,
            "{flags:#x} is not a set of COPRTHR_DEVLOCK_ flags"
        );
        let device = handle.get::<OpenDevice>()?;
        device.lock.acquire(IfBusy::from_flag(flags & DEVLOCK_NOWAIT))?;
        if flags & DEVLOCK_NOINIT == 0 {
            device.lock.free_blocks();
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_devunlock(handle: Handle, flags: c_int) -> c_int {
    status("devunlock", || {
        ensure!(
            flags & !DEVUNLOCK_PERSIST == 0,
            EINVAL,
            "{flags:#x} is not a set of COPRTHR_DEVUNLOCK_ flags"
        );
        let device = handle.get::<OpenDevice>()?;
        device.lock.check_owner()?;
        if flags & DEVUNLOCK_PERSIST == 0 {
            device.lock.free_blocks();
        }
        device.lock.release();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_devmemalloc(
    handle: Handle,
    _address: *mut c_void,
    count: usize,
    bytes: usize,
    flags: c_int,
) -> Handle {
    or_zero("devmemalloc", || {
        let device = handle.get::<OpenDevice>()?;
        ensure!(flags & DEVMEM_FIXED == 0, ENOTSUP, "no device allocates at a fixed address");
        let block = match flags & DEVMEM_TYPEMASK {
            DEVMEM_TYPE_BUFFER => {
                Block::allocate(&device, Kind::Buffer, count.saturating_mul(bytes))?
            }
            DEVMEM_TYPE_MUTEX => Block::allocate(&device, Kind::Mutex, count.max(1))?,
            _ => bail!(ENOTSUP, "the flags must name COPRTHR_DEVMEM_TYPE_BUFFER or _MUTEX"),
        };
        device.lock.adopt(block);
        Ok(block)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_devmemfree(_device: Handle, block: Handle) {
    status("devmemfree", || if block == Handle::NULL { Ok(()) } else { Block::free(block) });
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_memsize(block: Handle) -> usize {
    or_zero("memsize", || Ok(block.get::<Block>()?.buffer().bytes()))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_memptr(block: Handle, _flags: c_int) -> *mut c_void {
    or_zero("memptr", || block.get::<Block>()?.device_address()) as *mut c_void
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_devread(
    device: Handle,
    block: Handle,
    offset: usize,
    to: *mut c_void,
    bytes: usize,
    _flags: c_int,
) -> usize {
    let read = |on: &Arc<OpenDevice>| {
        // SAFETY: the module's condition.
        copy(in_block(on, block, offset), unsafe { in_host(to, bytes) }, bytes)
    };
    or_zero("devread", || run(device, read).map(|()| bytes))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_devwrite(
    device: Handle,
    block: Handle,
    offset: usize,
    from: *const c_void,
    bytes: usize,
    _flags: c_int,
) -> usize {
    let write = |on: &Arc<OpenDevice>| {
        // SAFETY: the module's condition.
        copy(unsafe { in_host(from, bytes) }, in_block(on, block, offset), bytes)
    };
    or_zero("devwrite", || run(device, write).map(|()| bytes))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_devcopy(
    device: Handle,
    from: Handle,
    from_offset: usize,
    to: Handle,
    to_offset: usize,
    bytes: usize,
    _flags: c_int,
) -> usize {
    let copy =
        |on: &Arc<OpenDevice>| between_blocks(on, (from, from_offset), (to, to_offset), bytes);
    or_zero("devcopy", || run(device, copy).map(|()| bytes))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn coprthr_devexec(
    device: Handle,
    threads: c_int,
    kernel: Handle,
    count: c_uint,
    args: *const *const c_void,
) -> c_int {
    // SAFETY: the module's condition.
    let launch = |on: &Arc<OpenDevice>| unsafe {
        execution(on, kernel, list(args, count as usize)?, threads.max(0) as usize)
    };
    status("devexec", || run(device, launch))
}

#[unsafe(no_mangle)]
pub extern "C" fn coprthr_devlink(device: Handle, program: Handle, _flags: c_int) -> Handle {
    or_zero("devlink", || {
        program.get::<Program>()?.load_on(&*device.get::<OpenDevice>()?).map(|_| program)
    })
}

/// The header's further arguments are for requests that there are none of yet.
#[unsafe(no_mangle)]
pub extern "C" fn coprthr_devctl(handle: Handle, request: c_int) -> c_int {
    let answer = attempt("devctl", || {
        let device = handle.get::<OpenDevice>()?;
        ensure!(request == CTL_TESTSUP, EINVAL, "the only request is COPRTHR_CTL_TESTSUP");
        let has_compiler = device.core.tools() == Tools::Compiler;
        Ok(DEVSUP_ALWAYS | if has_compiler { DEVSUP_COMPILER } else { 0 })
    });
    answer.unwrap_or(-1)
}
