//! The files of the Epiphany tools: board descriptions (HDF), and programs as ELF or SREC.
//! Nothing here does I/O.

#![forbid(unsafe_code)]

pub mod elf;
pub mod hdf;
pub mod srec;

use serde::{Deserialize, Serialize};

/// The most that a program may hold: all of a Parallella's shared memory.
pub const MAX_PROGRAM_BYTES: usize = 32 << 20;
/// Addresses below this are in the memory of whichever core uses them.
pub const LOCAL_ADDRESSES: u32 = 1 << 20;

/// Bytes of a program, and where they go.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    pub address: u32,
    pub bytes: Vec<u8>,
}

/// What is wrong with a file. The caller knows its name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(String);

impl Segment {
    pub fn end(&self) -> u64 {
        u64::from(self.address) + self.bytes.len() as u64
    }
}

impl Malformed {
    fn new(reason: impl ToString) -> Self {
        Self(reason.to_string())
    }

    /// `index` counts from 0.
    fn on_line(index: usize, reason: impl std::fmt::Display) -> Self {
        Self(format!("line {}: {reason}", index + 1))
    }
}
