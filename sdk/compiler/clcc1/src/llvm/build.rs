//! Creates instructions.

use super::sys::core::*;
use super::sys::prelude::{LLVMBuilderRef, LLVMTypeRef, LLVMValueRef};
use super::{
    AtomicOp, BasicBlock, IntPredicate, Opcode, Ordering, RealPredicate, Ty, Val, context, ffi, sys,
};

/// Calls a function of the C API that takes the builder first, and a name for its result last.
macro_rules! build {
    ($builder:ident, $function:ident($($argument:expr),*)) => {
        Val(ffi!($function($builder.0, $($argument,)* c"".as_ptr())))
    };
}

pub struct Builder(LLVMBuilderRef);

impl Drop for Builder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.0));
    }
}

impl Builder {
    pub fn new() -> Self {
        Self(ffi!(LLVMCreateBuilderInContext(context())))
    }

    pub fn append_to(&self, block: BasicBlock) {
        ffi!(LLVMPositionBuilderAtEnd(self.0, block.0));
    }

    pub fn insert_before(&self, instruction: Val) {
        ffi!(LLVMPositionBuilderBefore(self.0, instruction.0));
    }

    pub fn block(&self) -> BasicBlock {
        BasicBlock(ffi!(LLVMGetInsertBlock(self.0)))
    }

    pub fn binary(&self, opcode: Opcode, left: Val, right: Val) -> Val {
        build!(self, LLVMBuildBinOp(opcode, left.0, right.0))
    }

    /// With a constant on the right.
    pub fn by(&self, opcode: Opcode, left: Val, right: u64) -> Val {
        self.binary(opcode, left, left.ty().constant(right))
    }

    pub fn negate_float(&self, value: Val) -> Val {
        build!(self, LLVMBuildFNeg(value.0))
    }

    /// To as many lanes of `element` as the value has.
    pub fn cast(&self, opcode: Opcode, value: Val, element: Ty) -> Val {
        build!(self, LLVMBuildCast(opcode, value.0, element.times(value.ty().width()).0))
    }

    /// Truncates an integer, or widens it with `extend`.
    pub fn resize(&self, value: Val, ty: Ty, extend: Opcode) -> Val {
        let is_narrower = ty.int_bits() < value.ty().int_bits();
        self.cast(if is_narrower { Opcode::LLVMTrunc } else { extend }, value, ty)
    }

    pub fn copy(&self, instruction: Val) -> Val {
        let copy = ffi!(LLVMInstructionClone(instruction.0));
        ffi!(LLVMInsertIntoBuilder(self.0, copy));
        Val(copy)
    }

    pub fn reinterpret(&self, value: Val, ty: Ty) -> Val {
        build!(self, LLVMBuildBitCast(value.0, ty.0))
    }

    pub fn compare(&self, predicate: IntPredicate, left: Val, right: Val) -> Val {
        build!(self, LLVMBuildICmp(predicate, left.0, right.0))
    }

    pub fn compare_floats(&self, predicate: RealPredicate, left: Val, right: Val) -> Val {
        build!(self, LLVMBuildFCmp(predicate, left.0, right.0))
    }

    pub fn select(&self, condition: Val, chosen: Val, other: Val) -> Val {
        build!(self, LLVMBuildSelect(condition.0, chosen.0, other.0))
    }

    pub fn freeze(&self, value: Val) -> Val {
        build!(self, LLVMBuildFreeze(value.0))
    }

    pub fn index(&self, element: Ty, pointer: Val, mut index: Val) -> Val {
        build!(self, LLVMBuildGEP2(element.0, pointer.0, &mut index.0, 1))
    }

    pub fn extract_lane(&self, vector: Val, lane: u32) -> Val {
        self.extract(vector, Ty::int(32).constant(lane.into()))
    }

    pub fn extract(&self, vector: Val, lane: Val) -> Val {
        build!(self, LLVMBuildExtractElement(vector.0, lane.0))
    }

    pub fn insert_lane(&self, vector: Val, lane: u32, value: Val) -> Val {
        build!(self, LLVMBuildInsertElement(vector.0, value.0, Ty::int(32).constant(lane.into()).0))
    }

    pub fn extract_member(&self, aggregate: Val, index: u32) -> Val {
        build!(self, LLVMBuildExtractValue(aggregate.0, index))
    }

    pub fn splat(&self, value: Val, lanes: u32) -> Val {
        let empty = value.ty().times(lanes).poison();
        let first = build!(self, LLVMBuildInsertElement(empty.0, value.0, Ty::int(32).zero().0));
        self.shuffle(first, empty, (0..lanes).map(|_| 0))
    }

    pub fn shuffle(&self, left: Val, right: Val, lanes: impl Iterator<Item = u32>) -> Val {
        let mask = Val::vector(lanes.map(|lane| Ty::int(32).constant(lane.into())));
        build!(self, LLVMBuildShuffleVector(left.0, right.0, mask.0))
    }

    pub fn alloca(&self, ty: Ty, align: u32) -> Val {
        build!(self, LLVMBuildAlloca(ty.0)).set_alignment(align)
    }

    pub fn load(&self, ty: Ty, address: Val, align: u32) -> Val {
        build!(self, LLVMBuildLoad2(ty.0, address.0)).set_alignment(align)
    }

    pub fn store(&self, address: Val, value: Val, align: u32) -> Val {
        Val(ffi!(LLVMBuildStore(self.0, value.0, address.0))).set_alignment(align)
    }

    pub fn atomic_update(&self, op: AtomicOp, address: Val, operand: Val, order: Ordering) -> Val {
        Val(ffi!(LLVMBuildAtomicRMW(self.0, op, address.0, operand.0, order, 0)))
    }

    pub fn compare_exchange(&self, address: Val, old: Val, new: Val, order: Ordering) -> Val {
        Val(ffi!(LLVMBuildAtomicCmpXchg(self.0, address.0, old.0, new.0, order, order, 0)))
    }

    pub fn fence(&self, ordering: Ordering) -> Val {
        build!(self, LLVMBuildFence(ordering, 0))
    }

    pub fn call(&self, ty: Ty, callee: Val, arguments: &[Val], convention: u32) -> Val {
        let mut raw: Vec<LLVMValueRef> = arguments.iter().map(|argument| argument.0).collect();
        let (first, count) = (raw.as_mut_ptr(), raw.len() as u32);
        let call = build!(self, LLVMBuildCall2(ty.0, callee.0, first, count));
        ffi!(LLVMSetInstructionCallConv(call.0, convention));
        call
    }

    /// Calls `llvm.<name>`, in its version for the `overloads` types.
    pub fn intrinsic(&self, name: &str, overloads: &[Ty], arguments: &[Val]) -> Val {
        let callee = self.declare_intrinsic(name, overloads);
        self.call(callee.global_type(), callee, arguments, 0)
    }

    pub fn declare_intrinsic(&self, name: &str, overloads: &[Ty]) -> Val {
        let name = format!("llvm.{name}");
        let id = ffi!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert_ne!(id, 0, "{name} is an intrinsic");
        let mut raw: Vec<LLVMTypeRef> = overloads.iter().map(|ty| ty.0).collect();
        let module = ffi!(LLVMGetGlobalParent(self.block().function().0));
        Val(ffi!(LLVMGetIntrinsicDeclaration(module, id, raw.as_mut_ptr(), raw.len())))
    }

    pub fn phi(&self, ty: Ty) -> Val {
        build!(self, LLVMBuildPhi(ty.0))
    }

    pub fn jump(&self, target: BasicBlock) {
        ffi!(LLVMBuildBr(self.0, target.0));
    }

    pub fn branch(&self, condition: Val, taken: BasicBlock, other: BasicBlock) {
        ffi!(LLVMBuildCondBr(self.0, condition.0, taken.0, other.0));
    }

    pub fn unreachable(&self) {
        ffi!(LLVMBuildUnreachable(self.0));
    }

    pub fn ret(&self, value: Option<Val>) {
        match value {
            Some(value) => ffi!(LLVMBuildRet(self.0, value.0)),
            None => ffi!(LLVMBuildRetVoid(self.0)),
        };
    }
}

impl Val {
    pub fn add_incoming(self, mut value: Self, mut from: BasicBlock) {
        ffi!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }

    pub fn set_volatile(self, volatile: bool) -> Self {
        ffi!(LLVMSetVolatile(self.0, volatile.into()));
        self
    }

    pub fn set_ordering(self, ordering: Ordering) -> Self {
        ffi!(LLVMSetOrdering(self.0, ordering));
        self
    }

    /// All of fast maths but the assumptions about NaN and infinity, which inactive lanes break.
    pub fn relax(self) -> Self {
        if !self.is_constant() && ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0 {
            let finite_only = sys::LLVMFastMathNoNaNs | sys::LLVMFastMathNoInfs;
            ffi!(LLVMSetFastMathFlags(self.0, sys::LLVMFastMathAll & !finite_only));
        }
        self
    }
}
