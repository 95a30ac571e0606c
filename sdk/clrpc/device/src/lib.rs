//! The devices of `clrpcd` servers.
//!
//! Discovery asks every server what it has, on the calling thread, and hangs up. The first use of
//! a device opens a [`session`] with its server. Events, wait lists, maps and sub-buffers are the
//! runtime's own, so only commands that are ready to run cross the network.

mod connection;
mod device;
pub mod discovery;
mod info;
mod operation;
mod program;
mod session;
mod spirv;
mod version;
mod watchdog;
