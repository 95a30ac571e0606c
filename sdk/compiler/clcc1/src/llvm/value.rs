//! Reads and edits values and blocks.

use super::sys::core::*;
use super::sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};
use super::sys::{LLVMLinkage, LLVMValueKind as Kind, comdat::LLVMSetComdat};
use super::{
    AtomicOp, IntPredicate, Opcode, Ordering, RealPredicate, Ty, c_string, c_text, chain, context,
    ffi, items, non_null,
};
use std::ffi::c_char;
use std::ptr::null_mut;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Val(pub(super) LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BasicBlock(pub(super) LLVMBasicBlockRef);

/// Methods that pass the handle to one function of the C API and convert its result.
macro_rules! getters {
    ($($name:ident -> $result:ty = $function:ident $(, $convert:expr)?;)*) => {
        $(pub fn $name(self) -> $result {
            let result = ffi!($function(self.0));
            $(let result = $convert(result);)?
            result
        })*
    };
}

fn is_set(flag: i32) -> bool {
    flag != 0
}

fn present(value: LLVMValueRef) -> Option<Val> {
    non_null(value).map(Val)
}

pub(super) fn text(start: *const c_char, length: usize) -> String {
    String::from_utf8_lossy(&items(start.cast(), length)).into()
}

impl Val {
    getters! {
        ty -> Ty = LLVMTypeOf, Ty;
        kind -> Kind = LLVMGetValueKind;
        alignment -> u32 = LLVMGetAlignment;
        allocated_type -> Ty = LLVMGetAllocatedType, Ty;
        indexed_type -> Ty = LLVMGetGEPSourceElementType, Ty;
        global_type -> Ty = LLVMGlobalGetValueType, Ty;
        called_type -> Ty = LLVMGetCalledFunctionType, Ty;
        callee -> Val = LLVMGetCalledValue, Val;
        initializer -> Option<Val> = LLVMGetInitializer, present;
        call_convention -> u32 = LLVMGetFunctionCallConv;
        int_predicate -> IntPredicate = LLVMGetICmpPredicate;
        real_predicate -> RealPredicate = LLVMGetFCmpPredicate;
        ordering -> Ordering = LLVMGetOrdering;
        success_ordering -> Ordering = LLVMGetCmpXchgSuccessOrdering;
        atomic_op -> AtomicOp = LLVMGetAtomicRMWBinOp;
        block -> BasicBlock = LLVMGetInstructionParent, BasicBlock;
        next_instruction -> Val = LLVMGetNextInstruction, Val;
        is_declaration -> bool = LLVMIsDeclaration, is_set;
        is_constant -> bool = LLVMIsConstant, is_set;
        is_read_only -> bool = LLVMIsGlobalConstant, is_set;
        is_null -> bool = LLVMIsNull, is_set;
        is_undefined -> bool = LLVMIsUndef, is_set;
        is_volatile -> bool = LLVMGetVolatile, is_set;
        has_nsw -> bool = LLVMGetNSW, is_set;
        has_nuw -> bool = LLVMGetNUW, is_set;
        is_non_negative -> bool = LLVMGetNNeg, is_set;
        is_disjoint -> bool = LLVMGetIsDisjoint, is_set;
        erase -> () = LLVMInstructionEraseFromParent;
    }

    pub fn name(self) -> String {
        let mut length = 0;
        text(ffi!(LLVMGetValueName2(self.0, &mut length)), length)
    }

    pub fn is_parameter(self) -> bool {
        self.kind() == Kind::LLVMArgumentValueKind
    }

    pub fn is_function(self) -> bool {
        self.kind() == Kind::LLVMFunctionValueKind
    }

    pub fn is_variable(self) -> bool {
        self.kind() == Kind::LLVMGlobalVariableValueKind
    }

    pub fn is_instruction(self, opcode: Opcode) -> bool {
        self.kind() == Kind::LLVMInstructionValueKind && self.opcode() == Some(opcode)
    }

    pub fn is_assembly(self) -> bool {
        self.kind() == Kind::LLVMInlineAsmValueKind
    }

    /// The template and the constraints of an `asm` statement.
    pub fn assembly(self) -> (String, String) {
        let mut length = 0;
        let template = text(ffi!(LLVMGetInlineAsmAsmString(self.0, &mut length)), length);
        (template, text(ffi!(LLVMGetInlineAsmConstraintString(self.0, &mut length)), length))
    }

    /// The text of a constant array of characters.
    pub fn c_string(self) -> String {
        let mut length = 0;
        if ffi!(LLVMIsAConstantDataSequential(self.0)).is_null() {
            return String::new();
        }
        text(ffi!(LLVMGetAsString(self.0, &mut length)), length).trim_end_matches('\0').into()
    }

    pub fn is_external(self) -> bool {
        use LLVMLinkage::{LLVMExternalLinkage, LLVMWeakODRLinkage};
        matches!(ffi!(LLVMGetLinkage(self.0)), LLVMExternalLinkage | LLVMWeakODRLinkage)
    }

    /// Lets other modules define it too.
    pub fn make_weak(self) {
        ffi!(LLVMSetLinkage(self.0, LLVMLinkage::LLVMWeakODRLinkage));
    }

    /// Lets LLVM's linker leave it out of a module that does not ask for it.
    pub fn link_on_demand(self) {
        ffi!(LLVMSetLinkage(self.0, LLVMLinkage::LLVMLinkOnceODRLinkage));
    }

    pub fn set_name(self, name: &str) {
        ffi!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            Kind::LLVMInstructionValueKind => Some(ffi!(LLVMGetInstructionOpcode(self.0))),
            Kind::LLVMConstantExprValueKind => Some(ffi!(LLVMGetConstOpcode(self.0))),
            _ => None,
        }
    }

    pub fn operand(self, index: u32) -> Self {
        Self(ffi!(LLVMGetOperand(self.0, index)))
    }

    pub fn set_operand(self, index: u32, value: Self) {
        ffi!(LLVMSetOperand(self.0, index, value.0));
    }

    pub fn operands(self) -> Vec<Self> {
        (0..ffi!(LLVMGetNumOperands(self.0)) as u32).map(|index| self.operand(index)).collect()
    }

    pub fn arguments(self) -> Vec<Self> {
        (0..ffi!(LLVMGetNumArgOperands(self.0))).map(|index| self.operand(index)).collect()
    }

    /// Of a direct call.
    pub fn callee_name(self) -> Option<String> {
        (self.is_instruction(Opcode::LLVMCall) && self.callee().is_function())
            .then(|| self.callee().name())
    }

    pub fn users(self) -> Vec<Self> {
        chain(ffi!(LLVMGetFirstUse(self.0)), |it| ffi!(LLVMGetNextUse(it)))
            .map(|usage| Self(ffi!(LLVMGetUser(usage))))
            .collect()
    }

    pub fn incoming(self) -> Vec<(Self, BasicBlock)> {
        let block = |index| BasicBlock(ffi!(LLVMGetIncomingBlock(self.0, index)));
        self.operands().into_iter().zip((0..).map(block)).collect()
    }

    /// The source lane of each lane of a shuffle.
    pub fn shuffle_mask(self) -> Vec<Option<usize>> {
        (0..ffi!(LLVMGetNumMaskElements(self.0)))
            .map(|lane| usize::try_from(ffi!(LLVMGetMaskValue(self.0, lane))).ok())
            .collect()
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn member_path(self) -> Vec<u32> {
        items(ffi!(LLVMGetIndices(self.0)), ffi!(LLVMGetNumIndices(self.0)) as usize)
    }

    pub fn allows_reassociation(self) -> bool {
        self.fast_maths() & super::sys::LLVMFastMathAllowReassoc != 0
    }

    pub fn allows_contraction(self) -> bool {
        self.fast_maths() & super::sys::LLVMFastMathAllowContract != 0
    }

    pub fn make_exact(self) {
        if self.fast_maths() != 0 {
            ffi!(LLVMSetFastMathFlags(self.0, 0));
        }
    }

    fn fast_maths(self) -> u32 {
        let has_flags = ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0;
        if has_flags { ffi!(LLVMGetFastMathFlags(self.0)) } else { 0 }
    }

    /// The bits of an integer or floating-point constant, 64 at a time from the lowest.
    pub fn words(self) -> Option<Vec<u64>> {
        match self.kind() {
            Kind::LLVMConstantFPValueKind => {
                let widths = [(Ty::half(), 16), (Ty::float(), 32), (Ty::double(), 64)];
                let (_, bits) = widths.into_iter().find(|&(ty, _)| ty == self.ty())?;
                Self(ffi!(LLVMConstBitCast(self.0, Ty::int(bits).0))).words()
            }
            Kind::LLVMConstantIntValueKind if self.ty().int_bits() <= 64 => {
                Some(vec![ffi!(LLVMConstIntGetZExtValue(self.0))])
            }
            Kind::LLVMConstantIntValueKind => {
                // The C API has no accessor for these, but its builder folds constants.
                let builder = super::Builder::new();
                let word = |shift: u32| {
                    let shifted = builder.by(Opcode::LLVMLShr, self, shift.into());
                    builder.cast(Opcode::LLVMTrunc, shifted, Ty::int(64)).as_int()
                };
                (0..self.ty().int_bits()).step_by(64).map(word).collect()
            }
            _ => None,
        }
    }

    pub fn as_int(self) -> Option<u64> {
        self.words().map(|words| words[0])
    }

    /// Of a constant struct, array or vector.
    pub fn member(self, index: u32) -> Option<Self> {
        present(ffi!(LLVMGetAggregateElement(self.0, index)))
    }

    pub fn has_section(self, name: &str) -> bool {
        c_string(ffi!(LLVMGetSection(self.0))) == name
    }

    pub fn parameters(self) -> Vec<Self> {
        (0..ffi!(LLVMCountParams(self.0)))
            .map(|index| Self(ffi!(LLVMGetParam(self.0, index))))
            .collect()
    }

    pub fn blocks(self) -> Vec<BasicBlock> {
        chain(ffi!(LLVMGetFirstBasicBlock(self.0)), |it| ffi!(LLVMGetNextBasicBlock(it)))
            .map(BasicBlock)
            .collect()
    }

    /// Of a function.
    pub fn instructions(self) -> Vec<Self> {
        self.blocks().into_iter().flat_map(BasicBlock::instructions).collect()
    }

    pub fn add_block(self) -> BasicBlock {
        BasicBlock(ffi!(LLVMAppendBasicBlockInContext(context(), self.0, c"".as_ptr())))
    }

    /// The operands of a function's metadata of that name.
    pub fn metadata(self, name: &str) -> Option<Vec<Self>> {
        let (context, length) = (context(), name.len() as u32);
        let kind = ffi!(LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), length));
        let mut count = 0;
        let entries = ffi!(LLVMGlobalCopyAllMetadata(self.0, &mut count));
        let found = (0..count as u32)
            .find(|&index| ffi!(LLVMValueMetadataEntriesGetKind(entries, index)) == kind);
        let node = found.map(|index| ffi!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
        ffi!(LLVMDisposeValueMetadataEntries(entries));
        node.map(|node| Self(ffi!(LLVMMetadataAsValue(context, node))).operands())
    }

    pub fn metadata_text(self) -> String {
        let mut length = 0;
        text(ffi!(LLVMGetMDString(self.0, &mut length)), length as usize)
    }

    pub fn replace_with(self, other: Self) {
        ffi!(LLVMReplaceAllUsesWith(self.0, other.0));
    }

    pub fn make_internal(self) {
        ffi!(LLVMSetLinkage(self.0, LLVMLinkage::LLVMInternalLinkage));
        ffi!(LLVMSetComdat(self.0, null_mut()));
    }

    /// Gives a function, and each call of it, the convention of C.
    pub fn use_c_convention(self) {
        let convention = llvm_sys::LLVMCallConv::LLVMCCallConv as u32;
        ffi!(LLVMSetFunctionCallConv(self.0, convention));
        let is_call = |user: &Self| user.is_instruction(Opcode::LLVMCall) && user.callee() == self;
        for call in self.users().into_iter().filter(is_call) {
            ffi!(LLVMSetInstructionCallConv(call.0, convention));
        }
    }

    pub fn set_initializer(self, value: Self) {
        ffi!(LLVMSetInitializer(self.0, value.0));
    }

    pub fn set_read_only(self, read_only: bool) {
        ffi!(LLVMSetGlobalConstant(self.0, read_only.into()));
    }

    pub fn set_section(self, name: &str) {
        ffi!(LLVMSetSection(self.0, c_text(name).as_ptr()));
    }

    pub fn set_alignment(self, bytes: u32) -> Self {
        ffi!(LLVMSetAlignment(self.0, bytes));
        self
    }
}

impl std::fmt::Display for Val {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(c_string(ffi!(LLVMPrintValueToString(self.0))).trim())
    }
}

impl BasicBlock {
    getters! {
        function -> Val = LLVMGetBasicBlockParent, Val;
        terminator -> Val = LLVMGetBasicBlockTerminator, Val;
    }

    pub fn instructions(self) -> Vec<Val> {
        chain(ffi!(LLVMGetFirstInstruction(self.0)), |it| ffi!(LLVMGetNextInstruction(it)))
            .map(Val)
            .collect()
    }

    pub fn move_after(self, other: Self) {
        ffi!(LLVMMoveBasicBlockAfter(self.0, other.0));
    }

    pub fn successors(self) -> Vec<Self> {
        let last = self.terminator().0;
        (0..ffi!(LLVMGetNumSuccessors(last)))
            .map(|index| Self(ffi!(LLVMGetSuccessor(last, index))))
            .collect()
    }
}
