//! Compiles kernels with `clcc1`, runs them on this CPU and checks what they compute.

mod language;
mod random;
mod support;
