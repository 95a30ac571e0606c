//! The middle of the kernel compiler: from the code of one work-item to the code of a row of
//! work-groups. [`lower_kernel`] lists the steps.
//!
//! Nothing here knows LLVM or does I/O.

#![forbid(unsafe_code)]

pub mod analysis;
mod group_loops;
pub mod ir;
mod machine;
pub mod passes;
mod pipeline;
mod plan;
pub mod portable;
pub mod program;
mod report;
pub mod text;
pub mod threads;
pub mod verify;
pub mod widen;

pub use machine::Machine;
pub use pipeline::{Kernel, Lowered, lower_kernel};
pub use plan::Reason;

pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
pub type Set<K> = rustc_hash::FxHashSet<K>;
