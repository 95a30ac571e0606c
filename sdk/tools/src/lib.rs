//! The SDK's command-line tools. Each is a module with a table of options and a `run` function.

// The tools carry the loader. Asking for stdcl's `loader` feature instead would, in one Cargo run,
// also build a private copy into libstdcl.
extern crate coprthr_ocl as _;

pub mod clcc;
pub mod cldebug;
pub mod clld;
pub mod clnm;
pub mod command;
mod filter;
mod objects;
mod output;
