//! The C boundary: handles, pointer parameters, error codes and the answers to queries.

#[macro_use]
mod error;
mod handle;
#[macro_use]
mod info;
mod mirror;
mod pointer;

pub use error::{ClError, ClResult, code_of, created, guarded, status};
pub use handle::{Handle, Kind, Object, RawHandle, Shared, release, retain};
pub use info::{Info, answer, list, named_version, text, unknown_query, value};
pub use mirror::Mirrors;
pub use opencl_sys::*;
pub use pointer::{
    Address, In, InArray, Out, OutArray, Properties, Room, Terminated, Text, UserData,
    check_callback,
};
pub use std::ffi::{c_char, c_void};
