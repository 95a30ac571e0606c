//! Line tables.

use super::sys::debuginfo::*;
use super::sys::prelude::LLVMMetadataRef;
use super::value::text;
use super::{Module, Val, chain, ffi};

pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Val {
    /// The instruction's own, and then that of each call that it was inlined into.
    pub fn locations(self) -> impl Iterator<Item = Location> {
        chain(ffi!(LLVMInstructionGetDebugLoc(self.0)), LLVMDILocationGetInlinedAt).map(read)
    }

    /// Adds the instruction's place in the source, as far as it is known, to an error.
    pub fn blame(self, mut reason: String) -> String {
        let known = self.locations().filter(|place| place.line > 0);
        for (depth, Location { file, line, column }) in known.enumerate() {
            let relation = if depth == 0 { "at" } else { "called from" };
            reason += &format!("\n  {relation} {file}:{line}:{column}");
        }
        reason
    }
}

fn read(location: LLVMMetadataRef) -> Location {
    let file = ffi!(LLVMDIScopeGetFile(LLVMDILocationGetScope(location)));
    let mut length = 0;
    let name = ffi!(LLVMDIFileGetFilename(file, &mut length));
    Location {
        file: text(name, length as usize),
        line: ffi!(LLVMDILocationGetLine(location)),
        column: ffi!(LLVMDILocationGetColumn(location)),
    }
}

pub fn strip_line_tables(module: &Module) {
    ffi!(LLVMStripModuleDebugInfo(module.as_mut_ptr()));
}
