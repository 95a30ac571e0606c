//! The host's side of each kernel: its data, its launches, and a reference for its results.

pub mod algebra;
pub mod branching;
pub mod cooperative;
pub mod maths;
pub mod ray_tracer;
pub mod streaming;
