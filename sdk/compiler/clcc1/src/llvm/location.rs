//! Line tables.

use super::sys::debuginfo::*;
use super::sys::prelude::LLVMMetadataRef;
use super::value::text;
use super::{Module, Val, chain, ffi};
use crate::ProgramError;

/// A place in the source.
#[derive(Debug)]
pub struct Site {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl std::fmt::Display for Site {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Val {
    /// The instruction's own, and then that of each call that it was inlined into.
    pub fn sites(self) -> impl Iterator<Item = Site> {
        chain(ffi!(LLVMInstructionGetDebugLoc(self.0)), |it| ffi!(LLVMDILocationGetInlinedAt(it)))
            .map(read)
    }

    /// Adds the instruction's place in the source, as far as it is known, to an error.
    pub fn locate(self, error: ProgramError) -> ProgramError {
        ProgramError::At(error.into(), self.sites().filter(|site| site.line > 0).collect())
    }
}

fn read(location: LLVMMetadataRef) -> Site {
    let scope = ffi!(LLVMDILocationGetScope(location));
    let file = ffi!(LLVMDIScopeGetFile(scope));
    let mut length = 0;
    let name = ffi!(LLVMDIFileGetFilename(file, &mut length));
    Site {
        file: text(name, length as usize),
        line: ffi!(LLVMDILocationGetLine(location)),
        column: ffi!(LLVMDILocationGetColumn(location)),
    }
}

pub fn strip_line_tables(module: &Module) {
    ffi!(LLVMStripModuleDebugInfo(module.0));
}
