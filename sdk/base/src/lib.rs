//! What every library and tool of the SDK shares: the settings chosen by `configure`, the
//! `clmesg` log, where the rest of the installed tree is, and what may be trusted.

pub mod check;
pub mod clang;
pub mod config;
pub mod files;
pub mod headers;
pub mod layout;
pub mod message;
pub mod trust;
