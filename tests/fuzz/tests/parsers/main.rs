//! Every parser of our own, on damaged input: it refuses, or its result is safe to use.

mod binaries;
mod epiphany;
mod objects;
mod spirv;
mod texts;
