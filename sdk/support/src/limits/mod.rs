//! How much memory this process, and the compiler that it starts, may have.

#[cfg(any(target_os = "linux", target_os = "android"))]
mod cgroup;

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Limit {
    pub bytes: u64,
    /// What sets it, as the end of a sentence.
    origin: &'static str,
}

const MACHINE: &str = "the machine's memory";
const CGROUP: &str = "the memory limit of the cgroup";

/// The least of the machine's memory, the limits of the process's cgroups, and its rlimits.
pub fn memory() -> Limit {
    let machine = Limit { bytes: physical_bytes(), origin: MACHINE };
    let cgroup = cgroup_bytes().map(|bytes| Limit { bytes, origin: CGROUP });
    cgroup.into_iter().chain(rlimits()).fold(machine, Limit::min)
}

/// What each of `clcc1` and clang may have.
pub fn compiler_memory() -> Limit {
    rlimits().fold(compiler_share(physical_bytes(), cgroup_bytes()), Limit::min)
}

/// Half, and on a small machine 1 GiB, since it can swap. A cgroup keeps a quarter for the program.
fn compiler_share(machine: u64, cgroup: Option<u64>) -> Limit {
    const LEAST: u64 = 1 << 30;
    match cgroup.filter(|&cgroup| cgroup < machine) {
        Some(all) => Limit { bytes: (all / 2).max(LEAST.min(all / 4 * 3)), origin: CGROUP },
        None => Limit { bytes: (machine / 2).max(LEAST), origin: MACHINE },
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} MiB, which follows from {}", self.bytes >> 20, self.origin)
    }
}

fn cgroup_bytes() -> Option<u64> {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    return cgroup::memory_limit(std::path::Path::new("/proc/self"));
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    None
}

#[cfg(unix)]
fn rlimits() -> impl Iterator<Item = Limit> {
    let resources = [
        (libc::RLIMIT_AS, "`ulimit -v`"),
        // FreeBSD counts only `sbrk` against this one.
        #[cfg(not(target_os = "freebsd"))]
        (libc::RLIMIT_DATA, "`ulimit -d`"),
    ];
    resources.into_iter().filter_map(|(resource, origin)| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: the pointer is to a local.
        unsafe { libc::getrlimit(resource, &mut limit) };
        let is_set = limit.rlim_cur != libc::RLIM_INFINITY;
        is_set.then_some(Limit { bytes: limit.rlim_cur as _, origin })
    })
}

#[cfg(windows)]
fn rlimits() -> impl Iterator<Item = Limit> {
    std::iter::empty()
}

#[cfg(unix)]
fn physical_bytes() -> u64 {
    // SAFETY: these only read settings.
    let (pages, page) =
        unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    (pages as u64).saturating_mul(page as u64)
}

#[cfg(windows)]
fn physical_bytes() -> u64 {
    use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
    let mut status =
        MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the structure is a local and states its size.
    unsafe { GlobalMemoryStatusEx(&mut status) };
    status.ullTotalPhys
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_compiler_leaves_room_for_the_program_in_a_cgroup() {
        let share = |machine: u64, cgroup: Option<u64>| {
            compiler_share(machine << 20, cgroup.map(|size| size << 20)).bytes >> 20
        };
        assert_eq!([share(8192, None), share(512, None)], [4096, 1024]);
        let in_cgroups = [16384, 4096, 1536, 512].map(|size| share(8192, Some(size)));
        assert_eq!(in_cgroups, [4096, 2048, 1024, 384]);
    }
}
