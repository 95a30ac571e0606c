//! libclrpc: the devices of `clrpcd` servers, behind the SDK's OpenCL layer.
//!
//! Discovery asks every server what it has, on the calling thread, and hangs up. The first use of
//! a device opens a [`session`] with its server. Events, wait lists, maps and sub-buffers are the
//! runtime's own, so only commands that are ready to run cross the network.

mod capi;
mod connection;
mod device;
mod discovery;
mod info;
mod operation;
mod program;
mod pulse;
mod session;
mod version;
