//! Facts about a function. Each is computed from a borrowed function and never updated.

pub mod cfg;
pub mod cold;
pub mod liveness;
pub mod loops;
pub mod structure;
