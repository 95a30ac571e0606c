//! The middle of the kernel compiler: from the code of one work-item to the code of a row of
//! work-groups. [`plan_kernel`] chooses how, and [`Candidate::emit`] makes the code.
//!
//! Nothing here knows LLVM or does I/O.

#![forbid(unsafe_code)]

pub mod analysis;
mod arrangement;
mod callees;
mod group_loops;
mod lane_map;
mod machine;
pub mod passes;
mod pipeline;
mod plan;
mod report;
pub mod threads;
mod turns;
pub mod widen;

pub use callees::Callees;
pub use machine::Machine;
pub use pipeline::{Candidate, Goal, Kernel, plan_kernel};
pub use plan::{Plan, Reason};
pub use report::with_shapes;
