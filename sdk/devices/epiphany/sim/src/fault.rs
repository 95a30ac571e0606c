//! What a core did wrong.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("core {core_id:#05x} {cause}, in the instruction at {pc:#x}")]
pub struct Fault {
    pub core_id: u32,
    pub pc: u32,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("tried to {access} at {address:#010x}, where there is no memory")]
    Unmapped { access: Access, address: u32 },
    #[error("tried to {access} at {address:#010x}, which is not aligned")]
    Unaligned { access: Access, address: u32 },
    #[error("used TESTSET on {0:#010x}, which is not a core's memory by its global address")]
    TestSet(u32),
    #[error("met {0:#010x}, which is not an instruction")]
    Illegal(u32),
    #[error("started {0}, which the simulator does not have")]
    NotModelled(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Fetch,
    /// Of this many bytes.
    Read(u8),
    Write(u8),
}

impl fmt::Display for Access {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fetch => write!(out, "run code"),
            Self::Read(1) => write!(out, "read a byte"),
            Self::Write(1) => write!(out, "write a byte"),
            Self::Read(bytes) => write!(out, "read {bytes} bytes"),
            Self::Write(bytes) => write!(out, "write {bytes} bytes"),
        }
    }
}
