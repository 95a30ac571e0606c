//! A whole program in our own form, independent of LLVM and of the SIMD level.

use crate::{Function, Type};
use coprthr_abi::binary::Provider;
use coprthr_abi::kernel::KernelInfo;

pub struct Program {
    pub kernels: Vec<(KernelInfo, Function)>,
    /// What `Op::Symbol` indexes.
    pub symbols: Vec<Symbol>,
    /// The names of the source files, for each [`Location`](crate::Location).
    pub files: Vec<String>,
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
