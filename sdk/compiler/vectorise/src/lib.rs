//! The middle of the kernel compiler: from the code of one work-item to the code of a row of
//! work-groups. [`lower_kernel`] lists the stages.
//!
//! Nothing here knows LLVM or does I/O.

#![forbid(unsafe_code)]

pub mod analysis;
mod group_loops;
mod machine;
pub mod passes;
mod pipeline;
mod plan;
mod report;
pub mod threads;
pub mod widen;

pub use machine::Machine;
pub use pipeline::{Kernel, lower_kernel};
pub use plan::{Plan, Reason};
pub use report::with_shapes;
