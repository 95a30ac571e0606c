//! OpenCL C's built-in functions. The sources are in `cl/`, and the build script compiles them.

mod mangling;

pub use mangling::source_name;

/// One file of `cl/`.
pub struct LibraryFile {
    /// Sorted.
    names: &'static [&'static str],
    /// For 32-bit and 64-bit pointers.
    bitcode: [&'static [u8]; 2],
}

pub static FILES: &[LibraryFile] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

/// The declarations of the built-ins that plain C may have, one a line.
pub const PROTOTYPES: &str = include_str!(concat!(env!("OUT_DIR"), "/prototypes.txt"));

impl LibraryFile {
    /// Whether it has a function of the symbol's name, with whatever parameters.
    pub fn defines(&self, symbol: &str) -> bool {
        self.names.binary_search(&source_name(symbol)).is_ok()
    }

    pub fn bitcode(&self, pointer_bytes: u32) -> &'static [u8] {
        self.bitcode[usize::from(pointer_bytes == 8)]
    }
}
