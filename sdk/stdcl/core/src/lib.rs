//! STDCL over any OpenCL platform: default contexts, kernels found by name, and memory that has
//! one address for its host and device copies.
//!
//! This crate is both the Rust interface and the core of the C library, libstdcl.

// Linked for its `clXxx` symbols alone.
#[cfg(feature = "loader")]
extern crate coprthr_ocl as _;

mod buffer;
mod context;
mod error;
mod ffi;
#[cfg(feature = "clgl")]
pub mod gl;
mod handle;
mod kernel;
mod library;
mod lock;
pub mod memory;
pub mod platform;
pub mod program;
mod queue;
mod select;

pub use buffer::Buffer;
pub use bytemuck::Pod;
pub use context::{Context, Group};
pub use error::{Error, Result, status_name};
pub use kernel::{Argument, Arguments, Kernel, Local, Range};
pub use library::{Build, ProgramId};
pub use queue::{Completion, Kinds, Ownership, Queue};
pub use select::{Selection, Standard};

/// Locks a mutex. Nothing here is left half-changed by a panic, so poisoning is ignored.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
