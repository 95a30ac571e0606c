//! The rules for `cl_mem_flags`.

use crate::ffi::*;
use coprthr_runtime::{Contents, HostMemory};

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// No flags at all mean `CL_MEM_READ_WRITE`.
pub fn checked(flags: cl_mem_flags) -> ClResult<cl_mem_flags> {
    let is_valid = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) == 0
        && (flags & KERNEL_ACCESS).count_ones() <= 1
        && (flags & HOST_ACCESS).count_ones() <= 1
        && (flags & CL_MEM_USE_HOST_PTR == 0 || flags & HOST_POINTER == CL_MEM_USE_HOST_PTR);
    if !is_valid {
        return Err(contradictory(flags));
    }
    Ok(if flags == 0 { CL_MEM_READ_WRITE } else { flags })
}

pub fn contradictory(flags: cl_bitfield) -> ClError {
    error!(CL_INVALID_VALUE, "the flags {flags:#x} are unknown or contradict each other")
}

/// The flags of an object that is made from another: it may narrow access, and inherits the rest.
pub fn inherited(own: cl_mem_flags, parent: cl_mem_flags) -> ClResult<cl_mem_flags> {
    checked(own)?;
    ensure!(
        own & HOST_POINTER == 0,
        CL_INVALID_VALUE,
        "the host pointer's flags are inherited and cannot be given"
    );
    let mut flags = parent & HOST_POINTER;
    for (group, widest, narrowest) in
        [(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0), (HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)]
    {
        let (asked, allowed) = (own & group, parent & group);
        let is_allowed = [0, narrowest, allowed].contains(&asked) || [0, widest].contains(&allowed);
        ensure!(
            is_allowed,
            CL_INVALID_VALUE,
            "the flags {own:#x} allow more than the parent's {parent:#x}"
        );
        flags |= if asked == 0 { allowed } else { asked };
    }
    Ok(flags)
}

pub fn check_host_pointer(flags: cl_mem_flags, host: Address) -> ClResult<()> {
    ensure!(
        host.is_null() == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0),
        CL_INVALID_HOST_PTR,
        "a host pointer and CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR go together"
    );
    Ok(())
}

/// # Safety
/// `host` is null, or has `bytes` that last for as long as the flags require.
pub unsafe fn contents(flags: cl_mem_flags, host: Address, bytes: usize) -> Contents {
    // SAFETY: the caller's promise.
    match (!host.is_null()).then(|| unsafe { HostMemory::new(host.0, bytes) }) {
        None => Contents::Undefined,
        Some(memory) if flags & CL_MEM_USE_HOST_PTR != 0 => Contents::Borrowed(memory),
        Some(memory) => Contents::CopiedFrom(memory),
    }
}

#[derive(Clone, Copy)]
pub enum HostAccess {
    Read,
    Write,
}

impl HostAccess {
    pub fn check(self, flags: cl_mem_flags) -> ClResult<()> {
        let (forbidding, verb) = match self {
            Self::Read => (CL_MEM_HOST_WRITE_ONLY, "read"),
            Self::Write => (CL_MEM_HOST_READ_ONLY, "write"),
        };
        let is_allowed = flags & (forbidding | CL_MEM_HOST_NO_ACCESS) == 0;
        ensure!(
            is_allowed,
            CL_INVALID_OPERATION,
            "the object's flags forbid the host to {verb} it"
        );
        Ok(())
    }
}
