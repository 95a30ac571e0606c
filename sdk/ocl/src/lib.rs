//! libocl: an OpenCL loader that also reads `ocl.conf`.
//!
//! The first call that needs a platform reads the configuration and loads the drivers. Every
//! other call goes straight to the driver that made the object which it names.

pub mod config;
mod discovery;
mod dispatch;
mod entry_points;
mod sources;
mod special;
mod syntax;
