//! Exclusive use of a device, among threads and among processes. Like `flock`, on which it rests,
//! it binds only those who ask for it, and ends with its process.

use crate::error::{Result, ensure, failure};
use crate::handles::Handle;
use crate::memory::Block;
use coprthr_support::sync::{lock, unpoisoned};
use coprthr_support::trust::{open_regular_in_place, variable};
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::{Condvar, Mutex};
use std::thread::ThreadId;

pub struct DeviceLock {
    name: String,
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    owner: Option<ThreadId>,
    /// Locked. The owner has none while it waits for another process.
    file: Option<File>,
    /// What was allocated under the lock.
    blocks: Vec<Handle>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfBusy {
    Wait,
    Fail,
}

impl IfBusy {
    pub fn from_flag(no_wait: i32) -> Self {
        if no_wait == 0 { Self::Wait } else { Self::Fail }
    }
}

impl DeviceLock {
    pub fn new(name: String) -> Self {
        Self { name, state: Mutex::default(), freed: Condvar::new() }
    }

    pub fn acquire(&self, if_busy: IfBusy) -> Result<()> {
        let me = Some(std::thread::current().id());
        let state = lock(&self.state);
        ensure!(state.owner.is_none() || if_busy == IfBusy::Wait, EAGAIN, "the device is locked");
        ensure!(state.owner != me, EDEADLK, "this thread has locked the device already");
        let free = self.freed.wait_while(state, |state| state.owner.is_some());
        unpoisoned(free).owner = me;
        let file = self.lock_file(if_busy).inspect_err(|_| self.release())?;
        lock(&self.state).file = Some(file);
        Ok(())
    }

    pub fn check_owner(&self) -> Result<()> {
        let owner = lock(&self.state).owner;
        if owner == Some(std::thread::current().id()) {
            return Ok(());
        }
        let is_elsewhere =
            || self.lock_file(IfBusy::Fail).is_err_and(|why| why.code == libc::EAGAIN);
        ensure!(owner.is_some() || is_elsewhere(), EPERM, "the device is not locked");
        Err(failure!(EACCES, "another thread or process has locked the device"))
    }

    pub fn release(&self) {
        let mut state = lock(&self.state);
        // A forked child may hold the file open, so closing it would not be enough.
        let _ = state.file.take().map(|file| file.unlock());
        state.owner = None;
        self.freed.notify_one();
    }

    /// Ties a block to the lock, if this thread holds it.
    pub fn adopt(&self, block: Handle) {
        let mut state = lock(&self.state);
        if state.owner == Some(std::thread::current().id()) {
            state.blocks.push(block);
        }
    }

    pub fn disown(&self, block: Handle) {
        lock(&self.state).blocks.retain(|&known| known != block);
    }

    pub fn free_blocks(&self) {
        let blocks = std::mem::take(&mut lock(&self.state).blocks);
        blocks.into_iter().for_each(|block| drop(block.take::<Block>()));
    }

    fn lock_file(&self, if_busy: IfBusy) -> Result<File> {
        // All users must meet in one place, which `TMPDIR` need not be.
        let is_shared = cfg!(all(unix, not(target_os = "android")));
        let usual = || if is_shared { "/tmp".into() } else { std::env::temp_dir() };
        let chosen = variable("COPRTHR_LOCK_DIR");
        let path =
            chosen.map_or_else(usual, PathBuf::from).join(format!("coprthr-{}.lock", self.name));
        let unusable = |error: io::Error| {
            failure!(
                EIO,
                "cannot lock {}: {error}; remove it, or set COPRTHR_LOCK_DIR to a writable folder",
                path.display()
            )
        };
        let file = match File::create_new(&path) {
            // Any user may have put anything there.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => open_regular_in_place(&path),
            created => created.and_then(readable_by_all),
        };
        let file = file.map_err(unusable)?;
        loop {
            let locked = match if_busy {
                IfBusy::Wait => file.lock().map_err(TryLockError::Error),
                IfBusy::Fail => file.try_lock(),
            };
            return match locked {
                Ok(()) => Ok(file),
                Err(TryLockError::WouldBlock) => {
                    Err(failure!(EAGAIN, "another process has locked the device"))
                }
                Err(TryLockError::Error(error)) if error.kind() == ErrorKind::Interrupted => {
                    continue;
                }
                Err(TryLockError::Error(error)) => Err(unusable(error)),
            };
        }
    }
}

fn readable_by_all(file: File) -> io::Result<File> {
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
    Ok(file)
}
