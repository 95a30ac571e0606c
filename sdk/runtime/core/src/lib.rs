//! The safe core under the C APIs: the [`Device`] trait, and the memory, programs, queues and
//! events that are built on it. It knows no C types, and nothing of any one device.
//!
//! No thread starts before the first command.
//!
//! Its users make two promises, each to an `unsafe fn`: that host memory is valid
//! ([`HostMemory::new`]), and that a kernel keeps to its arguments ([`Kernel::launch`]).

mod boxes;
mod buffer;
mod build;
mod callback;
mod context;
mod device;
mod error;
mod event;
mod fork;
mod host;
mod image;
mod kernel;
mod launch;
mod operation;
mod pool;
mod processors;
mod program;
mod queue;
mod recording;
mod signals;
#[cfg_attr(test, path = "tests/sync.rs")]
mod sync;
mod task;
#[cfg(test)]
mod tests;
pub mod watch;
#[cfg(doctest)]
#[doc = include_str!("../tests/invariants.md")]
mod invariants {}

pub use boxes::{BoxLayout, runs};
pub use buffer::{Buffer, Contents, MapAccess};
pub use callback::{ProgramCallback, call_program, delegate_callbacks};
pub use context::Context;
pub use coprthr_compiler_client::Tools;
pub use device::{
    Binary, BinaryKind, BuildJob, Built, Device, DeviceInfo, DeviceKind, Executable,
    ExecutableInfo, ImageLimits, Memory,
};
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, Stage, now};
pub use fork::{PerProcess, generation as fork_generation};
pub use host::HostMemory;
pub use image::{ImageFormat, ImageKind, ImageLayout};
pub use kernel::Kernel;
pub use launch::{Arg, KernelLaunch, NdRange};
pub use operation::{Base, BoxCopy, BoxFill, Operation, Place};
pub use pool::{Helpers, Team, run_if_no_workers};
pub use processors::{processor_count, share_of_node, use_all_processors};
pub use program::{BuildRecord, BuildStatus, Program};
pub use queue::{Order, Pace, Queue, Work};
pub use recording::Recording;
pub use signals::without_signals;
pub use task::Task;
