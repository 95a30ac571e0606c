//! An OpenCL loader that also reads `ocl.conf`. Linking it defines OpenCL's functions.
//!
//! The first call that needs a platform reads the configuration and loads the drivers. Every
//! other call goes to the driver that made the object which it names, through any hooks and past
//! the counters of cltop.

pub mod discovery;
mod entry_points;
mod hooks;
#[cfg(target_os = "linux")]
mod monitor;
mod special;
