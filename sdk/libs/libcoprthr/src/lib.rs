//! The low-level COPRTHR API over [`coprthr_runtime`]: streams, threads, direct access to devices,
//! and the cross-compiler. [`api`] converts from C; the other modules know only handles.
//!
//! The OpenCL driver is part of the same library, so that a process has one runtime.

mod api;
mod descriptor;
mod devices;
mod error;
mod events;
mod exclusive;
mod handles;
mod launch;
mod memory;
mod open_device;
mod opencl;
mod path;
mod program;
mod sync;

pub use opencl::DRIVER;
