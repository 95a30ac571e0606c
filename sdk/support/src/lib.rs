//! What every library and tool of the SDK shares: the settings chosen by `configure`, the
//! `clmesg` log, where the rest of the installed tree is, what may be trusted, and how much memory
//! the process may have.

pub mod check;
pub mod config;
pub mod files;
pub mod headers;
pub mod layout;
pub mod limits;
pub mod llvm;
pub mod message;
pub mod printf;
pub mod sync;
pub mod trust;
