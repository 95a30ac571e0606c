//! Makes this process's page on its first call. If anything fails, it goes without.

use coprthr_opencl_counters::{FILE_NAME, Page, VERSION};
use coprthr_support::clmesg;
use std::fs::File;
use std::io::{Error, Result};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};
use std::os::unix::fs::MetadataExt;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU64};

static PAGE: AtomicPtr<Page> = AtomicPtr::new(null_mut());
static HAS_TRIED: AtomicBool = AtomicBool::new(false);
static DESCRIPTOR: AtomicI32 = AtomicI32::new(-1);
static INODE: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
pub fn page() -> Option<&'static Page> {
    if !HAS_TRIED.load(Relaxed) {
        start();
    }
    // SAFETY: a page is never unmapped.
    unsafe { PAGE.load(Acquire).as_ref() }
}

/// Other threads do not wait for it, and go uncounted for the few microseconds that it takes.
#[cold]
#[inline(never)]
fn start() {
    static HAS_HANDLERS: AtomicBool = AtomicBool::new(false);
    if HAS_TRIED.swap(true, Relaxed) || std::env::var_os("COPRTHR_DISABLE_CLPROC").is_some() {
        return;
    }
    if !HAS_HANDLERS.swap(true, Relaxed) {
        // SAFETY: both only store and close, and this code is never unloaded.
        unsafe {
            libc::pthread_atfork(None, None, Some(leave_to_parent));
            libc::atexit(note_exit);
        }
    }
    if let Err(error) = publish() {
        clmesg!(Info, "cltop will not show this process: {error}");
    }
}

fn publish() -> Result<()> {
    let size = size_of::<Page>();
    // SAFETY: each descriptor is new and checked, and the mapping is of a whole page of zeros.
    unsafe {
        // Growing a file past this limit would end the program with a signal.
        let mut limit: libc::rlimit = std::mem::zeroed();
        checked(libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit))?;
        if limit.rlim_cur < size as libc::rlim_t {
            return Err(Error::from_raw_os_error(libc::EFBIG));
        }
        // glibc before 2.27 has no function for it.
        let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
        let made = libc::syscall(libc::SYS_memfd_create, FILE_NAME.as_ptr(), flags);
        let made = File::from_raw_fd(checked(made as libc::c_int)?);
        // In the place of a closed standard stream it would receive the program's output.
        let file =
            File::from_raw_fd(checked(libc::fcntl(made.as_raw_fd(), libc::F_DUPFD_CLOEXEC, 3))?);
        file.set_len(size as u64)?;
        checked(libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, libc::F_SEAL_SHRINK))?;
        INODE.store(file.metadata()?.ino(), Relaxed);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let page = libc::mmap(null_mut(), size, access, libc::MAP_SHARED, file.as_raw_fd(), 0);
        if page == libc::MAP_FAILED {
            return Err(Error::last_os_error());
        }
        (*page.cast::<Page>()).version.store(VERSION, Release);
        DESCRIPTOR.store(file.into_raw_fd(), Relaxed);
        PAGE.store(page.cast(), Release);
    }
    Ok(())
}

fn checked(result: libc::c_int) -> Result<libc::c_int> {
    if result < 0 { Err(Error::last_os_error()) } else { Ok(result) }
}

/// The child of a fork gets a page of its own if it ever calls OpenCL.
extern "C" fn leave_to_parent() {
    PAGE.store(null_mut(), Relaxed);
    super::queues::forget_all();
    let descriptor = DESCRIPTOR.swap(-1, Relaxed);
    if descriptor >= 0 {
        // SAFETY: it is closed only if it is still ours; the program may have reused the number.
        let file = ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) });
        if file
            .metadata()
            .is_ok_and(|facts| facts.ino() == INODE.load(Relaxed) && facts.nlink() == 0)
        {
            drop(ManuallyDrop::into_inner(file));
        }
    }
    HAS_TRIED.store(false, Relaxed);
}

extern "C" fn note_exit() {
    // SAFETY: a page is never unmapped.
    if let Some(page) = unsafe { PAGE.load(Acquire).as_ref() } {
        page.has_exited.store(1, Relaxed);
    }
}
