//! STDCL over any OpenCL platform: default contexts, kernels found by name, and memory that has
//! one address for its host and device copies.
//!
//! This crate is both the Rust interface and the core of the C library, libstdcl. Start with
//! [`Context`], [`Buffer`] and [`Kernel`], or with the `offload!` macro, which needs no `unsafe`.

// Linked for its `clXxx` symbols alone.
#[cfg(feature = "loader")]
extern crate coprthr_opencl_loader as _;

mod arguments;
mod buffer;
mod claim;
mod context;
mod error;
#[cfg(feature = "clgl")]
pub mod gl;
mod group;
mod kernel;
mod library;
pub mod memory;
#[cfg(feature = "offload")]
#[doc(hidden)]
pub mod offload;
mod parameter;
pub mod platform;
pub mod program;
mod queue;
mod select;
mod signature;

pub use arguments::Arguments;
pub use buffer::Buffer;
pub use bytemuck::Pod;
pub use context::Context;
pub use coprthr_opencl_calls::status::status_name;
pub use error::{Error, Result};
pub use group::Group;
pub use kernel::{Argument, Kernel, Local, Range};
pub use library::{Build, ProgramId};
#[cfg(feature = "offload")]
pub use offload::Resident;
pub use parameter::{Element, ValueKind};
pub use queue::{Completion, Kinds, Ownership, Queue};
pub use select::{Selection, Standard};

/// Runs an ordinary `for` loop over slices on device 0 of a context, as one kernel.
///
/// ```no_run
/// # fn main() -> stdcl::Result<()> {
/// let (scale, x, mut y) = (2.0f32, vec![4.0f32; 1000], vec![1.0f32; 1000]);
/// stdcl::offload!(stdcl::Context::best()?, for i in 0..y.len() {
///     y[i] += scale * x[i].sqrt();
/// })?;
/// # Ok(()) }
/// ```
///
/// Iterations must be independent: a slice that the loop writes is indexed only by `i`, or by
/// `i * width + column` with `column < width`. A variable from outside can only be folded into, as
/// by `sum += x[i]` or `least = least.min(x[i])`. What cannot be translated is a compile error:
///
/// ```compile_fail
/// # let mut x = vec![1.0f32; 8];
/// stdcl::offload!(stdcl::Context::best().unwrap(), for i in 1..8 { x[i] += x[i - 1]; });
/// ```
///
/// Where the loop would panic, on an index or a division, the result is an error and no slice is
/// changed. Integer overflow wraps.
#[cfg(feature = "offload")]
pub use stdcl_macros::offload;

/// Lets [`offload!`] use a function, or a struct that is `Copy`. It stays an ordinary one too.
///
/// ```
/// #[stdcl::device]
/// #[derive(Clone, Copy)]
/// struct Point { x: f32, y: f32 }
///
/// #[stdcl::device]
/// fn length(point: Point) -> f32 { point.x.hypot(point.y) }
/// ```
#[cfg(feature = "offload")]
pub use stdcl_macros::device;
