//! The driver as a loader calls it: through its dispatch table, with Khronos's own C signatures.

// Every unsafe block here is a C call with the arguments that the test is about.
#![allow(clippy::undocumented_unsafe_blocks)]

#[macro_use]
mod support;

mod buffers;
mod callbacks;
mod chains;
mod command_buffers;
#[cfg(target_os = "linux")]
mod compiler;
mod device_addresses;
mod events;
#[cfg(target_os = "linux")]
mod guest;
mod images;
mod kernels;
#[cfg(target_os = "linux")]
mod limits;
mod objects;
mod opencl_3_1;
mod programs;
#[cfg(target_os = "linux")]
mod soak;
mod spirv;
mod unified;
mod versions;
