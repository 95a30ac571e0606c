//! The text form, for tests and for diagnosis.
//!
//! ```text
//! array 16 4                       ; bytes and alignment
//! b0:
//!   v1 = index.4 ptr ptr:arg.0, i64:global_id.0
//!   v2 = load.4 f32 v1
//!   v3 = flt i1 v2, f32:0.5
//!   branch v3, b1, b2
//! ```
//!
//! An instruction is its operation with dotted details, its type and its operands. Leaves are
//! written in place as `type:leaf`, a phi's operands as `[value block]`, wide types as `f32x8`.
//! A last word such as `@0:7` is its location: the file's number and the line.

mod parse;
mod print;

pub use parse::{ParseError, parse};
pub use print::annotated;
