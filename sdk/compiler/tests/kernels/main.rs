//! Compiles kernels with `clcc1`, runs them on this CPU and checks what they compute.

mod addresses;
mod halves;
mod knights_landing;
mod language;
mod maths;
mod plain_c;
mod portable;
mod random;
mod support;
mod variables;
