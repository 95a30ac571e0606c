//! Compiles kernels with `clcc1`, runs them on this CPU and checks what they compute.

mod addresses;
mod barriers;
mod calls;
mod dialects;
mod extensions;
mod from_1_6;
mod halves;
mod headers;
mod knights_landing;
mod language;
mod maths;
mod optional;
mod plain_c;
mod portable;
mod random;
mod reports;
mod results;
mod spirv;
mod sub_groups;
mod support;
mod variables;
mod versions;
mod waiting;
mod walkthrough;
