//! What libocl and libclrpc share. It exports no symbol, so both can link it.

mod calls;
pub mod config;
mod syntax;
