//! What clcc, clld, clnm and cldebug share.

pub mod command;
pub mod filter;
pub mod objects;
mod output;
