//! The SDK's command-line tools. Each is a module with a table of options and a `run` function.

pub mod clcc;
pub mod clld;
pub mod clnm;
pub mod command;
mod filter;
mod objects;
