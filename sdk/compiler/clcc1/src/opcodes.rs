//! LLVM instructions that are exactly one of our operations.

use crate::llvm::AtomicOp::{self, *};
use crate::llvm::Opcode::{self, *};
use coprthr_ir::{Arith, Atomic};

pub const BINARY: [(Opcode, Arith); 17] = [
    (LLVMAdd, Arith::Add),
    (LLVMSub, Arith::Sub),
    (LLVMMul, Arith::Mul),
    (LLVMUDiv, Arith::UDiv),
    (LLVMSDiv, Arith::SDiv),
    (LLVMURem, Arith::URem),
    (LLVMSRem, Arith::SRem),
    (LLVMAnd, Arith::And),
    (LLVMOr, Arith::Or),
    (LLVMXor, Arith::Xor),
    (LLVMShl, Arith::Shl),
    (LLVMLShr, Arith::LShr),
    (LLVMAShr, Arith::AShr),
    (LLVMFAdd, Arith::FAdd),
    (LLVMFSub, Arith::FSub),
    (LLVMFMul, Arith::FMul),
    (LLVMFDiv, Arith::FDiv),
];

pub const UNARY: [(Opcode, Arith); 10] = [
    (LLVMFNeg, Arith::FNeg),
    (LLVMTrunc, Arith::Trunc),
    (LLVMZExt, Arith::ZExt),
    (LLVMSExt, Arith::SExt),
    (LLVMSIToFP, Arith::SIntToFloat),
    (LLVMUIToFP, Arith::UIntToFloat),
    (LLVMFPToSI, Arith::FloatToSInt),
    (LLVMFPToUI, Arith::FloatToUInt),
    (LLVMFPExt, Arith::FExt),
    (LLVMFPTrunc, Arith::FNarrow),
];

pub const ATOMIC_UPDATES: [(AtomicOp, Atomic); 13] = [
    (LLVMAtomicRMWBinOpXchg, Atomic::Exchange),
    (LLVMAtomicRMWBinOpAdd, Atomic::Add),
    (LLVMAtomicRMWBinOpSub, Atomic::Sub),
    (LLVMAtomicRMWBinOpAnd, Atomic::And),
    (LLVMAtomicRMWBinOpOr, Atomic::Or),
    (LLVMAtomicRMWBinOpXor, Atomic::Xor),
    (LLVMAtomicRMWBinOpMax, Atomic::SMax),
    (LLVMAtomicRMWBinOpMin, Atomic::SMin),
    (LLVMAtomicRMWBinOpUMax, Atomic::UMax),
    (LLVMAtomicRMWBinOpUMin, Atomic::UMin),
    (LLVMAtomicRMWBinOpFAdd, Atomic::FAdd),
    (LLVMAtomicRMWBinOpFMin, Atomic::FMin),
    (LLVMAtomicRMWBinOpFMax, Atomic::FMax),
];

pub fn from_llvm<L: PartialEq, T: Copy>(table: &[(L, T)], wanted: L) -> Option<T> {
    table.iter().find(|(llvm, _)| *llvm == wanted).map(|&(_, ours)| ours)
}

pub fn to_llvm<L: Copy, T: PartialEq>(table: &[(L, T)], wanted: T) -> Option<L> {
    table.iter().find(|(_, ours)| *ours == wanted).map(|&(llvm, _)| llvm)
}
