//! The flags of `stdcl.h`.

use std::ffi::c_int;
use stdcl::{Build, Completion, Kinds, Ownership};

const CLLD_NOBUILD: c_int = 4;

const EVENT_WAIT: c_int = 1;
const EVENT_NOWAIT: c_int = 2;
const EVENT_NORELEASE: c_int = 8;
const KERNEL_EVENT: c_int = 0x10;
const MEM_EVENT: c_int = 0x20;
/// From `clexec`, which gives the program no event.
const EVENT_UNSEEN: c_int = 0x40;

pub const MEM_HOST: c_int = 0x100;
pub const MEM_DEVICE: c_int = 0x200;
pub const MEM_DETACHED: c_int = 0x1000;
pub const MEM_NOFORCE: c_int = 0x2000;
pub const MEM_IMAGE2D: c_int = 0x1_0000;

pub fn build(flags: c_int) -> Build {
    if flags & CLLD_NOBUILD != 0 { Build::Later } else { Build::Now }
}

/// A transfer blocks unless it is told not to.
pub fn transfer_completion(flags: c_int) -> Completion {
    launch_completion(flags & !EVENT_UNSEEN | EVENT_WAIT)
}

/// A launch blocks only if it is told to.
pub fn launch_completion(flags: c_int) -> Completion {
    match (flags & (EVENT_WAIT | EVENT_NOWAIT), ownership(flags)) {
        (EVENT_WAIT, Ownership::Release) => Completion::Wait,
        (EVENT_WAIT, Ownership::GiveToCaller) => Completion::WaitAndKeep,
        _ if flags & EVENT_UNSEEN != 0 => Completion::Unseen,
        _ => Completion::Pending,
    }
}

pub fn ownership(flags: c_int) -> Ownership {
    if flags & EVENT_NORELEASE != 0 { Ownership::GiveToCaller } else { Ownership::Release }
}

pub fn kinds(flags: c_int) -> Kinds {
    match flags & (KERNEL_EVENT | MEM_EVENT) {
        KERNEL_EVENT => Kinds::Kernels,
        MEM_EVENT => Kinds::Transfers,
        _ => Kinds::All,
    }
}
