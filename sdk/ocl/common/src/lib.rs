//! What libocl shares with libclrpc, cltrace and cltop. It exports no symbol, so all can link it.

mod calls;
pub mod clproc;
pub mod config;
pub mod driver;
pub mod hook;
pub mod signature;
mod syntax;
