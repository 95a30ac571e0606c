//! Compiles kernels with `clcc1`, runs them on this CPU and checks what they compute.

mod halves;
mod language;
mod maths;
mod random;
mod support;
