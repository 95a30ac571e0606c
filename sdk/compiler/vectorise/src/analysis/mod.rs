//! Facts about a function. Each is computed from a borrowed function and never updated.

pub mod access;
pub mod cfg;
pub mod idle;
pub mod liveness;
pub mod loops;
pub mod overwritten;
pub mod pressure;
pub mod rare;
pub mod shape;
pub mod structure;
