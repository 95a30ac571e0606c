//! libcltrace, which `cltrace` loads into the programs that it runs.
//!
//! libocl loads it as a hook, and other loaders as an OpenCL layer, so a program keeps its own
//! loader and platforms. For STDCL's calls it is preloaded. Without a session it only passes calls on.
//!
//! No lock is held while a driver is called: its threads call back into the program, and so into
//! this library.

#![cfg(unix)]

pub mod catalogue;
mod commands;
mod kernels;
mod layer;
mod opencl;
mod profiling;
mod record;
pub mod session;
mod show;
mod stdcl;
mod timeline;
