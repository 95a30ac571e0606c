//! What a kernel that was built with checks expects of the runtime, and what `cldebug` reads.

use crate::call::Launch;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

/// Names a file that gets a line for each [`Event`]: its word, a space, and the kernel's name.
pub const LOG_VARIABLE: &str = "COPRTHR_CHECK_LOG";

/// The import that takes the place of an access outside its object:
/// `fn(launch: *const CheckedLaunch, site: *const c_char, object: *const c_char, access: usize,
/// offset: isize, bytes: usize, object_bytes: usize, x: usize, y: usize, z: usize)`.
///
/// `site` and `object` are ready to print, `access` indexes [`ACCESSES`], and the global id is last.
pub const FAULT_IMPORT: &str = "__coprthr_fault";

/// The import that is called whenever all work-items of a group have stopped:
/// `fn(launch: *const CheckedLaunch, stops: *const *const c_char, x: usize, y: usize, z: usize) -> usize`.
///
/// `stops` has the site of the barrier that each waits at, or null if it has returned. The group's
/// id is last. The result is 0 if they wait at different barriers, at which code that version 2.0
/// compiled has to end the group.
pub const STOPS_IMPORT: &str = "__coprthr_stops";

/// The import that precedes an access to memory whose [`Block::is_blank`] is set:
/// `fn(launch: *const CheckedLaunch, site: *const c_char, object: *const c_char, access: usize,
/// is_blank: *const AtomicBool, x: usize, y: usize, z: usize)`.
pub const BLANK_IMPORT: &str = "__coprthr_blank";

/// The import that gives one of the three words that describe any address, as they would an argument:
/// `fn(launch: *const CheckedLaunch, address: usize, word: usize) -> usize`.
pub const FIND_IMPORT: &str = "__coprthr_find";

pub const ACCESSES: [&str; 3] = ["reads", "writes", "updates"];

/// What the `launch` parameter of a checked kernel points to.
#[repr(C)]
pub struct CheckedLaunch {
    pub launch: Launch,
    /// The two words of each argument's [`Extent`], and then for each the address of a
    /// [`Block::is_blank`].
    pub extents: *const usize,
}

/// The memory that a pointer argument may reach.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// How far into it the argument points.
    pub offset: usize,
    pub bytes: usize,
}

/// A buffer, or an allocation of shared virtual or unified memory.
pub struct Block {
    pub addresses: Range<usize>,
    /// Set while it is certain that nothing has written any of it.
    pub is_blank: AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A kernel's first launch.
    Checked,
    /// The first launch of a kernel that came from a binary without checks.
    Unchecked,
    Fault,
}

impl Event {
    pub fn word(self) -> &'static str {
        match self {
            Self::Checked => "checked",
            Self::Unchecked => "unchecked",
            Self::Fault => "fault",
        }
    }
}
