//! A whole program in our own form, independent of LLVM and of the SIMD level.

use crate::{Function, Type};
use coprthr_abi::binary::Provider;
use coprthr_abi::kernel::KernelInfo;

pub struct Program {
    pub kernels: Vec<(KernelInfo, Function)>,
    /// What `Op::Invoke` indexes. Each calls only those before it.
    pub helpers: Vec<Helper>,
    /// What `Op::Symbol` indexes.
    pub symbols: Vec<Symbol>,
    /// The names of the source files, for each [`Location`](crate::Location).
    pub files: Vec<String>,
}

/// A function that is called and not inlined, to keep the program small. It has no barrier, atomic
/// or local variable, and the work-item's ids reach it as parameters.
pub struct Helper {
    pub body: Function,
    pub parameters: Vec<Type>,
}

pub enum Symbol {
    Data(Data),
    /// A function that could not be inlined: it is recursive, or its address is taken.
    Function {
        body: Function,
        parameters: Vec<Type>,
        result: Type,
    },
    Import {
        name: String,
        provider: Provider,
    },
}

#[derive(Default)]
pub struct Data {
    pub bytes: Vec<u8>,
    /// In order of offset.
    pub pointers: Vec<Pointer>,
    pub align: u32,
    pub writable: bool,
}

/// An address inside initialised data.
pub struct Pointer {
    pub offset: usize,
    pub symbol: u32,
    pub addend: i64,
}
