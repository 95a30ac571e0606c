//! What passes between the listening process and those that it starts.
//!
//! A worker's standard output is its client's socket, and its standard input a socket to the
//! listener. On that it reads a [`Setup`], asks for a place with one byte, and reads the answer.
//! The end of that socket tells it to stop.

use crate::access::Access;
use crate::cl;
use anyhow::{Result, ensure};
use coprthr_support::config::VERSION;
use prost::Message;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

pub const ADMITTED: u8 = 1;
pub const FULL: u8 = 0;

/// Secrets travel here, since other users can see a command line.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub access: Access,
    /// An encoded `Description`.
    pub description: Vec<u8>,
    pub max_clients: u16,
}

impl Setup {
    pub fn encode(&self) -> Result<Vec<u8>> {
        let body = postcard::to_stdvec(&(VERSION, self))?;
        Ok([&u32::try_from(body.len())?.to_le_bytes()[..], &body].concat())
    }

    pub fn read(mut control: impl Read) -> Result<Self> {
        let mut length = [0; 4];
        control.read_exact(&mut length)?;
        let mut body = Vec::new();
        control.take(u32::from_le_bytes(length).into()).read_to_end(&mut body)?;
        let (version, rest) = postcard::take_from_bytes::<&str>(&body)?;
        ensure!(version == VERSION, "version {VERSION} has replaced {version}; restart clrpcd");
        Ok(postcard::from_bytes(rest)?)
    }
}

pub fn describe_to_stdout() -> Result<()> {
    // Some drivers greet on standard output.
    let mut output = File::from(swap(std::io::stdout(), std::io::stderr().as_fd())?);
    Ok(output.write_all(&cl::describe(&cl::Platform::all()).encode_to_vec())?)
}

/// Puts another file in a standard stream's place. What was there is returned, and is not
/// inherited by the compilers that drivers start.
pub fn swap(stream: impl AsFd, other: BorrowedFd) -> std::io::Result<OwnedFd> {
    let before = stream.as_fd().try_clone_to_owned()?;
    // SAFETY: both are open, and the standard stream stays so.
    match unsafe { libc::dup2(other.as_raw_fd(), stream.as_fd().as_raw_fd()) } {
        -1 => Err(std::io::Error::last_os_error()),
        _ => Ok(before),
    }
}
