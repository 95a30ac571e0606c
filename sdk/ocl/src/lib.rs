//! libocl: an OpenCL loader that also reads `ocl.conf`.
//!
//! The first call that needs a platform reads the configuration and loads the drivers. Every
//! other call goes straight to the driver that made the object which it names.

pub mod discovery;
mod dispatch;
mod entry_points;
pub mod sources;
mod special;

/// OpenCL's calls, for Rust programs that have the loader built in.
pub mod api {
    pub use crate::entry_points::*;
    pub use crate::special::*;
}
