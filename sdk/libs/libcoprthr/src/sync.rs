//! Mutexes and conditions that the host shares with kernels.
//!
//! On a CPU they are pthread objects. Elsewhere they are words that the host reaches by immediate
//! copies; the device's half of that protocol is in the compiler's `coprthr.h`.

use crate::error::{Result, ensure, failure};
use crate::memory::{self, Block, Kind};
use crate::open_device::OpenDevice;
use coprthr_runtime::{Buffer, HostAddress, Operation};
use coprthr_support::sync::{lock, unpoisoned};
use std::sync::atomic::{Ordering::SeqCst, fence};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

const WORDS_BYTES: usize = 16;
const LONGEST_PAUSE: Duration = Duration::from_millis(2);

/// A lock that any thread may release.
#[derive(Default)]
pub struct Semaphore {
    is_taken: Mutex<bool>,
    freed: Condvar,
}

pub fn allocate(device: &OpenDevice, kind: Kind, count: usize) -> Result<Arc<Buffer>> {
    #[cfg(unix)]
    if device.core.info().shares_host_memory {
        return pthread::allocate(device, kind, count);
    }
    let _ = kind;
    let buffer = memory::new_buffer(device, count.saturating_mul(WORDS_BYTES))?;
    memory::clear(device, &buffer, buffer.bytes())?;
    Ok(buffer)
}

pub fn lock_mutex(mutex: &Block) -> Result<()> {
    #[cfg(unix)]
    if let Some(shared) = pthread::Shared::of(mutex) {
        return shared.lock();
    }
    mutex.host_lock.acquire();
    // A claim of the device that came later gives way.
    let claimed = write_word(mutex, 1).and_then(|()| poll(mutex, |words| words == [1, 0]));
    claimed.inspect_err(|_| mutex.host_lock.release())
}

pub fn unlock_mutex(mutex: &Block) -> Result<()> {
    #[cfg(unix)]
    if let Some(shared) = pthread::Shared::of(mutex) {
        return shared.unlock();
    }
    ensure!(*lock(&mutex.host_lock.is_taken), EPERM, "the host has not locked the mutex");
    let released = write_word(mutex, 0);
    mutex.host_lock.release();
    released
}

pub fn is_locked(mutex: &Block) -> Result<bool> {
    #[cfg(unix)]
    if let Some(shared) = pthread::Shared::of(mutex) {
        return Ok(shared.is_locked());
    }
    Ok(read_words(mutex)? != [0, 0])
}

pub fn wait(condition: &Block, mutex: &Block) -> Result<()> {
    let is_one_device = Arc::ptr_eq(&condition.device, &mutex.device);
    ensure!(is_one_device, EINVAL, "the condition and the mutex belong to different devices");
    #[cfg(unix)]
    if let Some((condition, mutex)) = pthread::Shared::of(condition).zip(pthread::Shared::of(mutex))
    {
        return condition.wait(&mutex);
    }
    let signals = read_words(condition)?;
    unlock_mutex(mutex)?;
    poll(condition, |words| words != signals)?;
    lock_mutex(mutex)
}

pub fn signal(condition: &Block) -> Result<()> {
    #[cfg(unix)]
    if let Some(shared) = pthread::Shared::of(condition) {
        return shared.signal();
    }
    condition.host_lock.acquire();
    let counted =
        read_words(condition).and_then(|[own, _]| write_word(condition, own.wrapping_add(1)));
    condition.host_lock.release();
    counted
}

fn poll(block: &Block, is_over: impl Fn([u32; 2]) -> bool) -> Result<()> {
    let mut pause = Duration::from_micros(10);
    while !is_over(read_words(block)?) {
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(2 * pause);
    }
    Ok(())
}

/// The host's word, and the device's.
fn read_words(block: &Block) -> Result<[u32; 2]> {
    let mut words = [0u32; 2];
    // SAFETY: the copy finishes before the words go.
    let to = memory::on_host(unsafe { HostAddress::new(words.as_mut_ptr().cast()) });
    run_in_order(block, Operation::copy(block.buffer().at(0), to, [8, 1, 1])?)?;
    Ok(words)
}

fn write_word(block: &Block, mut word: u32) -> Result<()> {
    // SAFETY: the copy finishes before the word goes.
    let from = memory::on_host(unsafe { HostAddress::new((&raw mut word).cast()) });
    run_in_order(block, Operation::copy(from, block.buffer().at(0), [4, 1, 1])?)
}

fn run_in_order(block: &Block, copy: Operation) -> Result<()> {
    fence(SeqCst);
    let copied = copy.run_now(&*block.device.core);
    fence(SeqCst);
    copied.map_err(|error| failure!(EIO, "{error}"))
}

impl Semaphore {
    fn acquire(&self) {
        let free = self.freed.wait_while(lock(&self.is_taken), |is_taken| *is_taken);
        *unpoisoned(free) = true;
    }

    fn release(&self) {
        *lock(&self.is_taken) = false;
        self.freed.notify_one();
    }
}

#[cfg(unix)]
mod pthread {
    use super::*;
    use libc::{pthread_cond_t, pthread_mutex_t};
    use std::ffi::c_int;

    /// The first object of a block of mutexes or conditions.
    pub struct Shared(Arc<Buffer>);

    pub fn allocate(device: &OpenDevice, kind: Kind, count: usize) -> Result<Arc<Buffer>> {
        let bytes = if kind == Kind::Mutex {
            size_of::<pthread_mutex_t>()
        } else {
            size_of::<pthread_cond_t>()
        };
        let shared = Shared(memory::new_buffer(device, count.saturating_mul(bytes))?);
        for at in 0..count {
            // SAFETY: the buffer is new and aligned, and has room for `count` of this kind.
            unsafe {
                match kind {
                    Kind::Mutex => shared
                        .start::<pthread_mutex_t>()
                        .add(at)
                        .write(libc::PTHREAD_MUTEX_INITIALIZER),
                    _ => shared
                        .start::<pthread_cond_t>()
                        .add(at)
                        .write(libc::PTHREAD_COND_INITIALIZER),
                }
            }
        }
        Ok(shared.0)
    }

    // Callers have checked the block's kind, and the buffer keeps its object alive.
    impl Shared {
        pub fn of(block: &Block) -> Option<Self> {
            block.device.core.info().shares_host_memory.then(|| Self(block.buffer()))
        }

        pub fn lock(&self) -> Result<()> {
            // SAFETY: see above.
            checked(unsafe { libc::pthread_mutex_lock(self.start()) })
        }

        pub fn unlock(&self) -> Result<()> {
            ensure!(self.is_locked(), EPERM, "the mutex is not locked");
            // SAFETY: see above.
            checked(unsafe { libc::pthread_mutex_unlock(self.start()) })
        }

        pub fn is_locked(&self) -> bool {
            // SAFETY: see above.
            unsafe {
                libc::pthread_mutex_trylock(self.start()) != 0
                    || libc::pthread_mutex_unlock(self.start()) != 0
            }
        }

        pub fn wait(&self, mutex: &Self) -> Result<()> {
            ensure!(mutex.is_locked(), EPERM, "the mutex is not locked");
            // SAFETY: see above.
            checked(unsafe { libc::pthread_cond_wait(self.start(), mutex.start()) })
        }

        pub fn signal(&self) -> Result<()> {
            // SAFETY: see above.
            checked(unsafe { libc::pthread_cond_signal(self.start()) })
        }

        fn start<T>(&self) -> *mut T {
            self.0.host_address().expect("the device shares the host's memory").as_ptr().cast()
        }
    }

    fn checked(code: c_int) -> Result<()> {
        let reason = || std::io::Error::from_raw_os_error(code).to_string();
        if code == 0 { Ok(()) } else { Err(crate::error::Failure { code, reason: reason() }) }
    }
}
