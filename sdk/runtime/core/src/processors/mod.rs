//! The processors that the SDK's threads may use: those that the program had when it first looked
//! for devices. A new thread would otherwise get those of the thread that happens to start it,
//! which the program may have pinned to one since.

#[cfg(windows)]
#[path = "windows.rs"]
mod affinity;
mod nodes;

pub use nodes::share_of_node;

use crate::fork::PerProcess;

static PROCESSORS: PerProcess<Processors> = PerProcess::new();

struct Processors {
    count: usize,
    mask: Option<affinity::Mask>,
}

impl Default for Processors {
    fn default() -> Self {
        // This counts the CPU quota of the process's cgroup and of its ancestors too.
        let count = std::thread::available_parallelism().map_or(1, usize::from);
        let mask = affinity::get();
        #[cfg(windows)]
        let count = mask.as_ref().map_or(count, affinity::Mask::count);
        Self { count, mask }
    }
}

/// How many threads can run at once. The first call settles which processors are meant.
pub fn processor_count() -> usize {
    PROCESSORS.get().count
}

/// For a thread that the SDK has just started.
pub fn use_all_processors() {
    PROCESSORS.get().mask.iter().for_each(affinity::set);
}

#[cfg(any(target_os = "linux", target_os = "android"))]
mod affinity {
    pub type Mask = libc::cpu_set_t;

    pub fn get() -> Option<Mask> {
        // SAFETY: the set is a local of the stated size, for which all zeros is valid.
        unsafe {
            let mut mask = std::mem::zeroed();
            (libc::sched_getaffinity(0, size_of::<Mask>(), &mut mask) == 0).then_some(mask)
        }
    }

    pub fn set(mask: &Mask) {
        // SAFETY: the set has the stated size.
        unsafe { libc::sched_setaffinity(0, size_of::<Mask>(), mask) };
    }
}

#[cfg(target_os = "freebsd")]
mod affinity {
    use libc::{CPU_LEVEL_WHICH, CPU_WHICH_TID, cpuset_getaffinity, cpuset_setaffinity};

    pub type Mask = libc::cpuset_t;
    const THIS_THREAD: libc::id_t = -1;
    const BYTES: usize = size_of::<Mask>();

    pub fn get() -> Option<Mask> {
        // SAFETY: the set is a local of the stated size, for which all zeros is valid.
        unsafe {
            let mut mask = std::mem::zeroed();
            let status =
                cpuset_getaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, THIS_THREAD, BYTES, &mut mask);
            (status == 0).then_some(mask)
        }
    }

    pub fn set(mask: &Mask) {
        // SAFETY: the set has the stated size.
        unsafe { cpuset_setaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, THIS_THREAD, BYTES, mask) };
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android", target_os = "freebsd", windows)))]
mod affinity {
    pub enum Mask {}

    pub fn get() -> Option<Mask> {
        None
    }

    pub fn set(_mask: &Mask) {}
}
