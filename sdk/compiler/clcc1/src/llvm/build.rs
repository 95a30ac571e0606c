//! Creates instructions.

use super::sys::core::*;
use super::sys::prelude::{LLVMBuilderRef, LLVMTypeRef, LLVMValueRef};
use super::{
    AtomicOp, BasicBlock, IntPredicate, Opcode, Ordering, RealPredicate, Ty, Val, context, ffi, sys,
};
use std::ffi::c_char;

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder(LLVMBuilderRef);

impl Drop for Builder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.0));
    }
}

impl Builder {
    pub fn new() -> Self {
        Self(ffi!(LLVMCreateBuilderInContext(context().raw())))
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
        Val(ffi!(LLVMBuildBinOp(self.0, opcode, left.0, right.0, UNNAMED)))
    }

    /// With a constant on the right.
    pub fn by(&self, opcode: Opcode, left: Val, right: u64) -> Val {
        self.binary(opcode, left, left.ty().constant(right))
    }

    pub fn negate_float(&self, value: Val) -> Val {
        Val(ffi!(LLVMBuildFNeg(self.0, value.0, UNNAMED)))
    }

    /// To as many lanes of `element` as the value has.
    pub fn cast(&self, opcode: Opcode, value: Val, element: Ty) -> Val {
        Val(ffi!(LLVMBuildCast(
            self.0,
            opcode,
            value.0,
            element.times(value.ty().width()).0,
            UNNAMED
        )))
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
        Val(ffi!(LLVMBuildBitCast(self.0, value.0, ty.0, UNNAMED)))
    }

    pub fn compare(&self, predicate: IntPredicate, left: Val, right: Val) -> Val {
        Val(ffi!(LLVMBuildICmp(self.0, predicate, left.0, right.0, UNNAMED)))
    }

    pub fn compare_floats(&self, predicate: RealPredicate, left: Val, right: Val) -> Val {
        Val(ffi!(LLVMBuildFCmp(self.0, predicate, left.0, right.0, UNNAMED)))
    }

    pub fn select(&self, condition: Val, chosen: Val, other: Val) -> Val {
        Val(ffi!(LLVMBuildSelect(self.0, condition.0, chosen.0, other.0, UNNAMED)))
    }

    pub fn freeze(&self, value: Val) -> Val {
        Val(ffi!(LLVMBuildFreeze(self.0, value.0, UNNAMED)))
    }

    pub fn index(&self, element: Ty, pointer: Val, mut index: Val) -> Val {
        Val(ffi!(LLVMBuildGEP2(self.0, element.0, pointer.0, &mut index.0, 1, UNNAMED)))
    }

    pub fn extract_lane(&self, vector: Val, lane: u32) -> Val {
        Val(ffi!(LLVMBuildExtractElement(
            self.0,
            vector.0,
            Ty::int(32).constant(lane.into()).0,
            UNNAMED
        )))
    }

    pub fn extract_member(&self, aggregate: Val, index: u32) -> Val {
        Val(ffi!(LLVMBuildExtractValue(self.0, aggregate.0, index, UNNAMED)))
    }

    pub fn splat(&self, value: Val, lanes: u32) -> Val {
        let empty = value.ty().times(lanes).poison();
        let first = Val(ffi!(LLVMBuildInsertElement(
            self.0,
            empty.0,
            value.0,
            Ty::int(32).zero().0,
            UNNAMED
        )));
        self.shuffle(first, empty, (0..lanes).map(|_| 0))
    }

    pub fn shuffle(&self, left: Val, right: Val, lanes: impl Iterator<Item = u32>) -> Val {
        let mask = Val::vector(lanes.map(|lane| Ty::int(32).constant(lane.into())));
        Val(ffi!(LLVMBuildShuffleVector(self.0, left.0, right.0, mask.0, UNNAMED)))
    }

    pub fn alloca(&self, ty: Ty, align: u32) -> Val {
        let slot = Val(ffi!(LLVMBuildAlloca(self.0, ty.0, UNNAMED)));
        slot.set_alignment(align);
        slot
    }

    pub fn load(&self, ty: Ty, address: Val, align: u32) -> Val {
        let load = Val(ffi!(LLVMBuildLoad2(self.0, ty.0, address.0, UNNAMED)));
        load.set_alignment(align);
        load
    }

    pub fn store(&self, address: Val, value: Val, align: u32) -> Val {
        let store = Val(ffi!(LLVMBuildStore(self.0, value.0, address.0)));
        store.set_alignment(align);
        store
    }

    pub fn atomic_update(
        &self,
        op: AtomicOp,
        address: Val,
        operand: Val,
        ordering: Ordering,
    ) -> Val {
        Val(ffi!(LLVMBuildAtomicRMW(self.0, op, address.0, operand.0, ordering, 0)))
    }

    pub fn compare_exchange(
        &self,
        address: Val,
        expected: Val,
        replacement: Val,
        ordering: Ordering,
    ) -> Val {
        Val(ffi!(LLVMBuildAtomicCmpXchg(
            self.0,
            address.0,
            expected.0,
            replacement.0,
            ordering,
            ordering,
            0
        )))
    }

    pub fn fence(&self, ordering: Ordering) -> Val {
        Val(ffi!(LLVMBuildFence(self.0, ordering, 0, UNNAMED)))
    }

    pub fn call(&self, ty: Ty, callee: Val, arguments: &[Val], convention: u32) -> Val {
        let mut raw: Vec<LLVMValueRef> = arguments.iter().map(|argument| argument.0).collect();
        let call = ffi!(LLVMBuildCall2(
            self.0,
            ty.0,
            callee.0,
            raw.as_mut_ptr(),
            raw.len() as u32,
            UNNAMED
        ));
        ffi!(LLVMSetInstructionCallConv(call, convention));
        Val(call)
    }

    /// Calls `llvm.<name>`, in its version for the `overloads` types.
    pub fn intrinsic(&self, name: &str, overloads: &[Ty], arguments: &[Val]) -> Val {
        let name = format!("llvm.{name}");
        let id = ffi!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert_ne!(id, 0, "{name} is an intrinsic");
        let mut raw: Vec<LLVMTypeRef> = overloads.iter().map(|ty| ty.0).collect();
        let module = ffi!(LLVMGetGlobalParent(self.block().function().0));
        let callee =
            Val(ffi!(LLVMGetIntrinsicDeclaration(module, id, raw.as_mut_ptr(), raw.len())));
        self.call(callee.global_type(), callee, arguments, 0)
    }

    pub fn phi(&self, ty: Ty) -> Val {
        Val(ffi!(LLVMBuildPhi(self.0, ty.0, UNNAMED)))
    }

    pub fn jump(&self, target: BasicBlock) {
        ffi!(LLVMBuildBr(self.0, target.0));
    }

    pub fn branch(&self, condition: Val, taken: BasicBlock, other: BasicBlock) {
        ffi!(LLVMBuildCondBr(self.0, condition.0, taken.0, other.0));
    }

    pub fn ret(&self, value: Option<Val>) {
        ffi!(value.map_or_else(|| LLVMBuildRetVoid(self.0), |value| LLVMBuildRet(self.0, value.0)));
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
            ffi!(LLVMSetFastMathFlags(
                self.0,
                sys::LLVMFastMathAll & !(sys::LLVMFastMathNoNaNs | sys::LLVMFastMathNoInfs)
            ));
        }
        self
    }
}
