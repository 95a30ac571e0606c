//! The kernel compiler's SSA form. Memory is one flat space of bytes, and there are no aggregates.
//!
//! The analyses and passes here work on any function. They know nothing of lanes or work-groups.

#![forbid(unsafe_code)]

pub mod analysis;
mod builder;
mod function;
mod op;
pub mod passes;
pub mod program;
pub mod text;
mod types;
pub mod verify;

pub use builder::Builder;
pub use function::{Array, Block, BlockData, Exit, Function, Inst, Location, Value, Variable};
pub use op::{
    Access, Arith, Atomic, Call, CrossLane, Flags, Op, Ordering, Query, Record, SubGroup,
};
pub use types::{Scalar, Type, sign_extend};

pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
pub type Set<K> = rustc_hash::FxHashSet<K>;
