//! The device over the simulator. Tests that compile kernels need the toolchain, and so are in the
//! slow tier.

mod faults;
mod groups;
mod kernels;
mod maths;
mod memory;
mod support;
mod threads;
