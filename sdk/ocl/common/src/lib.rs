//! What libocl shares with libclrpc, STDCL and the tools. It exports no symbol, so all can link it.

mod calls;
pub mod clproc;
pub mod config;
pub mod driver;
pub mod hook;
pub mod info;
mod installed;
mod keys;
mod search;
pub mod signature;
pub mod sources;
pub mod status;
mod syntax;
