//! What the kernel compiler and the runtime agree on: kernel metadata, the call convention,
//! the program binary format and the messages that `clcc1` exchanges with its clients.
//!
//! This crate is data only. It knows neither LLVM nor OpenCL's C types and does no I/O.

pub mod binary;
pub mod call;
pub mod check;
pub mod debug;
pub mod envelope;
pub mod kernel;
pub mod portable;
pub mod request;
pub mod spirv;
pub mod sub_group;
pub mod target;
pub mod version;
