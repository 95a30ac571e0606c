//! Carries the lines and variables of a `-g` build past our own form, which knows neither.
//!
//! Each statement starts with a call, a *mark*, that has its number and the address of the
//! work-item's *frame*: the ids, and then the address of each variable. As any call might use
//! those, every variable stays in memory and every statement in its place. Once the module has been
//! emitted, the marks give way to locations, and variables are described through the frame.

mod describe;
mod frames;
mod marks;

pub use frames::lay_out;
pub use marks::{is_asked_for, mark};

use crate::llvm::{Location, Metadata, Variable};
use coprthr_ir::Query;

/// The mark: `fn(statement: u32, frame: *mut usize)`.
pub const STATEMENT: &str = "__coprthr_statement";
/// `fn(address)`, with the variable as its metadata of the same name.
const VARIABLE: &str = "__coprthr_variable";

/// What a frame starts with, for each dimension.
const IDS: [Query; 3] = [Query::GlobalId, Query::LocalId, Query::GroupId];
const DIMENSIONS: u8 = 3;

/// What the numbers of a program's marks stand for.
pub struct DebugInfo {
    units: Vec<Metadata>,
    /// Each with the number of its function's frame.
    statements: Vec<(Location, usize)>,
    frames: Vec<Frame>,
    word_bytes: u64,
}

/// Each variable comes with the word that holds its address.
#[derive(Default)]
struct Frame {
    /// Only a kernel's has.
    has_ids: bool,
    private: Vec<(Variable, Location, u64)>,
    /// Those that are local, constant or global: the name and the type.
    shared: Vec<(String, Metadata, u64)>,
}
