//! Windows has processors in groups of up to 64, and before Windows 11 keeps a process in one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use windows_sys::Win32::System::SystemInformation::GROUP_AFFINITY;
use windows_sys::Win32::System::Threading::{
    GetActiveProcessorCount, GetActiveProcessorGroupCount, GetCurrentProcess, GetCurrentThread,
    GetProcessAffinityMask, SetThreadGroupAffinity,
};

pub struct Mask {
    /// The processors of each group.
    groups: Vec<usize>,
    threads_placed: AtomicUsize,
}

impl Mask {
    pub fn count(&self) -> usize {
        self.groups.iter().sum()
    }
}

/// `None` if there is one group, or if the process was confined to some processors. A new thread
/// then gets the right ones by itself.
pub fn get() -> Option<Mask> {
    let (mut allowed, mut all) = (0, 0);
    // SAFETY: the pointers are to locals, and the other calls have no requirements.
    let groups = unsafe {
        GetProcessAffinityMask(GetCurrentProcess(), &mut allowed, &mut all);
        Vec::from_iter(
            (0..GetActiveProcessorGroupCount())
                .map(|group| GetActiveProcessorCount(group) as usize),
        )
    };
    (groups.len() > 1 && allowed == all)
        .then(|| Mask { groups, threads_placed: AtomicUsize::new(1) })
}

/// Fills one group after another.
pub fn set(mask: &Mask) {
    let mut place = mask.threads_placed.fetch_add(1, Relaxed) % mask.count();
    for (group, &count) in (0..).zip(&mask.groups) {
        if place < count {
            let affinity = GROUP_AFFINITY {
                Mask: usize::MAX >> (usize::BITS as usize - count),
                Group: group,
                Reserved: [0; 3],
            };
            // SAFETY: the pointer is to a local, and the last may be null.
            unsafe { SetThreadGroupAffinity(GetCurrentThread(), &affinity, std::ptr::null_mut()) };
            return;
        }
        place -= count;
    }
}
