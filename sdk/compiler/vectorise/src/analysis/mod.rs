//! Facts about a kernel that depend on its lanes or its work-groups.

pub mod access;
pub mod idle;
pub mod ids;
pub mod overwritten;
pub mod pressure;
pub mod shape;
pub mod waiting;
