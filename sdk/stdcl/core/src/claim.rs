//! Shares a host's devices out among processes, such as the ranks of an MPI job.
//!
//! A claim is a lock that the system holds for an open file, so it ends with its process however
//! that ends. The file has no content and may be deleted once the job is over.

use crate::error::{Error, Result};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// Devices held by this process, until it is dropped.
#[derive(Debug)]
pub struct Claim {
    pub devices: Vec<usize>,
    _locks: Vec<File>,
}

/// Claims the first `wanted` of `present` devices that no holder of the same type and key has.
pub fn claim(device_type: i32, key: i32, present: usize, wanted: usize) -> Result<Claim> {
    let path = system::folder().join(format!("stdcl_ctx_lock{device_type}.{key}"));
    claim_at(&path, present, wanted).map_err(|cause| Error::File { path, cause })
}

fn claim_at(path: &Path, present: usize, wanted: usize) -> io::Result<Claim> {
    // Taking turns keeps two processes that start together from each getting half of a share.
    let turn = system::open(path)?;
    turn.lock()?;
    let (devices, locks) = (0..present)
        .filter_map(|device| {
            system::try_lock(path, device).transpose().map(|lock| Ok((device, lock?)))
        })
        .take(wanted)
        .collect::<io::Result<_>>()?;
    Ok(Claim { devices, _locks: locks })
}

#[cfg(target_os = "linux")]
mod system {
    use super::*;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

    /// Where POSIX shared memory lives, and so where job scripts delete the file.
    pub fn folder() -> PathBuf {
        "/dev/shm".into()
    }

    pub fn open(path: &Path) -> io::Result<File> {
        let mut options = File::options();
        options.read(true).write(true).custom_flags(libc::O_NOFOLLOW);
        match options.clone().create_new(true).open(path) {
            // Users who agree on a key share the devices, whatever their umask.
            Ok(file) => file.set_permissions(PermissionsExt::from_mode(0o666)).map(|()| file),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => options.open(path),
            Err(error) => Err(error),
        }
    }

    /// Locks the device's byte of the file.
    pub fn try_lock(path: &Path, device: usize) -> io::Result<Option<File>> {
        let file = open(path)?;
        // SAFETY: all zeros is a valid `flock64`.
        let mut range: libc::flock64 = unsafe { std::mem::zeroed() };
        (range.l_type, range.l_start, range.l_len) = (libc::F_WRLCK as _, device as _, 1);
        // These locks take the 64-bit structure, which the C library's 32-bit `fcntl` would convert.
        #[cfg(target_pointer_width = "32")]
        const FCNTL: libc::c_long = libc::SYS_fcntl64;
        #[cfg(target_pointer_width = "64")]
        const FCNTL: libc::c_long = libc::SYS_fcntl;
        // SAFETY: the descriptor is open and the structure outlives the call.
        if unsafe { libc::syscall(FCNTL, file.as_raw_fd(), libc::F_OFD_SETLK, &range) } == 0 {
            return Ok(Some(file));
        }
        let error = io::Error::last_os_error();
        if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) {
            Ok(None)
        } else {
            Err(error)
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::*;
    use std::fs::TryLockError;

    pub fn folder() -> PathBuf {
        std::env::temp_dir()
    }

    pub fn open(path: &Path) -> io::Result<File> {
        File::options().write(true).create(true).truncate(false).open(path)
    }

    /// Locks a file of the device's own.
    pub fn try_lock(path: &Path, device: usize) -> io::Result<Option<File>> {
        let file = open(&path.with_added_extension(device.to_string()))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claims_are_disjoint_and_come_back_in_any_order() {
        let folder = tempfile::tempdir().unwrap();
        let claim = |wanted| claim_at(&folder.path().join("lock"), 3, wanted).unwrap();
        let (first, second) = (claim(1), claim(5));
        assert_eq!((&first.devices[..], &second.devices[..]), (&[0][..], &[1, 2][..]));
        assert_eq!(claim(1).devices, []);
        drop(first);
        assert_eq!(claim(2).devices, [0]);
    }
}
