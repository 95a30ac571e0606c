//! Mutexes and conditions that the host shares with kernels.
//!
//! On a CPU they are pthread objects. Elsewhere they are words that the host reaches by immediate
//! copies; the device's half of that protocol is in the compiler's `coprthr.h`.

use crate::error::{Result, ensure, failure};
use crate::memory::{self, Block, Kind};
use crate::open_device::OpenDevice;
use coprthr_runtime::{BoxLayout, Buffer, HostMemory, Operation};
use coprthr_support::sync::{lock, unpoisoned};
#[cfg(unix)]
use pthread::{SharedCondition, SharedMutex};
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
        return match kind {
            Kind::Mutex => SharedMutex::allocate(device, count),
            _ => SharedCondition::allocate(device, count),
        };
    }
    let _ = kind;
    let buffer = memory::new_buffer(device, count.saturating_mul(WORDS_BYTES))?;
    memory::clear(device, &buffer, buffer.bytes())?;
    Ok(buffer)
}

pub fn lock_mutex(mutex: &Block) -> Result<()> {
    #[cfg(unix)]
    if let Some(shared) = SharedMutex::of(mutex) {
        return shared.lock();
    }
    mutex.host_lock.acquire();
    // A claim of the device that came later gives way.
    let claimed = write_word(mutex, 1).and_then(|()| poll(mutex, |words| words == [1, 0]));
    claimed.inspect_err(|_| mutex.host_lock.release())
}

pub fn unlock_mutex(mutex: &Block) -> Result<()> {
    #[cfg(unix)]
    if let Some(shared) = SharedMutex::of(mutex) {
        return shared.unlock();
    }
    ensure!(*lock(&mutex.host_lock.is_taken), EPERM, "the host has not locked the mutex");
    let released = write_word(mutex, 0);
    mutex.host_lock.release();
    released
}

pub fn is_locked(mutex: &Block) -> Result<bool> {
    #[cfg(unix)]
    if let Some(shared) = SharedMutex::of(mutex) {
        return Ok(shared.is_locked());
    }
    Ok(read_words(mutex)? != [0, 0])
}

pub fn wait(condition: &Block, mutex: &Block) -> Result<()> {
    let is_one_device = Arc::ptr_eq(&condition.device, &mutex.device);
    ensure!(is_one_device, EINVAL, "the condition and the mutex belong to different devices");
    #[cfg(unix)]
    if let Some((condition, mutex)) = SharedCondition::of(condition).zip(SharedMutex::of(mutex)) {
        return condition.wait(&mutex);
    }
    let signals = read_words(condition)?;
    unlock_mutex(mutex)?;
    poll(condition, |words| words != signals)?;
    lock_mutex(mutex)
}

pub fn signal(condition: &Block) -> Result<()> {
    #[cfg(unix)]
    if let Some(shared) = SharedCondition::of(condition) {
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
    let to =
        unsafe { HostMemory::new(words.as_mut_ptr().cast(), 8) }.into_place(BoxLayout::default());
    run_in_order(block, Operation::copy(block.buffer().at(0), to, [8, 1, 1])?)?;
    Ok(words)
}

fn write_word(block: &Block, mut word: u32) -> Result<()> {
    // SAFETY: the copy finishes before the word goes.
    let from =
        unsafe { HostMemory::new((&raw mut word).cast(), 4) }.into_place(BoxLayout::default());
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
    use std::marker::PhantomData;

    /// Not a trait of the C types themselves: on FreeBSD both are the same pointer type.
    pub trait Object {
        type Raw;
        const KIND: Kind;
        const INITIAL: Self::Raw;
    }

    pub enum PthreadMutex {}
    pub enum PthreadCondition {}

    impl Object for PthreadMutex {
        type Raw = pthread_mutex_t;
        const KIND: Kind = Kind::Mutex;
        const INITIAL: Self::Raw = libc::PTHREAD_MUTEX_INITIALIZER;
    }

    impl Object for PthreadCondition {
        type Raw = pthread_cond_t;
        const KIND: Kind = Kind::Condition;
        const INITIAL: Self::Raw = libc::PTHREAD_COND_INITIALIZER;
    }

    /// The first object of a block of initialised `T`s, which it keeps alive.
    pub struct Shared<T>(Arc<Buffer>, PhantomData<T>);
    pub type SharedMutex = Shared<PthreadMutex>;
    pub type SharedCondition = Shared<PthreadCondition>;

    impl<T: Object> Shared<T> {
        pub fn allocate(device: &OpenDevice, count: usize) -> Result<Arc<Buffer>> {
            let buffer = memory::new_buffer(device, count.saturating_mul(size_of::<T::Raw>()))?;
            let shared = Self(buffer, PhantomData);
            // SAFETY: the buffer is new and aligned, and has room for `count` of them.
            (0..count).for_each(|at| unsafe { shared.start().add(at).write(T::INITIAL) });
            Ok(shared.0)
        }

        pub fn of(block: &Block) -> Option<Self> {
            assert_eq!(block.kind, T::KIND);
            block.device.core.info().shares_host_memory.then(|| Self(block.buffer(), PhantomData))
        }

        fn start(&self) -> *mut T::Raw {
            self.0.host_memory().expect("the device shares the host's memory").address(0).cast()
        }
    }

    impl SharedMutex {
        pub fn lock(&self) -> Result<()> {
            // SAFETY: the type's promise.
            checked(unsafe { libc::pthread_mutex_lock(self.start()) })
        }

        pub fn unlock(&self) -> Result<()> {
            ensure!(self.is_locked(), EPERM, "the mutex is not locked");
            // SAFETY: the type's promise.
            checked(unsafe { libc::pthread_mutex_unlock(self.start()) })
        }

        pub fn is_locked(&self) -> bool {
            // SAFETY: the type's promise.
            unsafe {
                libc::pthread_mutex_trylock(self.start()) != 0
                    || libc::pthread_mutex_unlock(self.start()) != 0
            }
        }
    }

    impl SharedCondition {
        pub fn wait(&self, mutex: &SharedMutex) -> Result<()> {
            ensure!(mutex.is_locked(), EPERM, "the mutex is not locked");
            // SAFETY: the types' promise.
            checked(unsafe { libc::pthread_cond_wait(self.start(), mutex.start()) })
        }

        pub fn signal(&self) -> Result<()> {
            // SAFETY: the type's promise.
            checked(unsafe { libc::pthread_cond_signal(self.start()) })
        }
    }

    fn checked(code: c_int) -> Result<()> {
        let reason = || std::io::Error::from_raw_os_error(code).to_string();
        if code == 0 { Ok(()) } else { Err(crate::error::Failure { code, reason: reason() }) }
    }
}
