//! Debug information: scopes, locations and variables.

use super::sys::LLVMModuleFlagBehavior;
use super::sys::core::*;
use super::sys::debuginfo::*;
use super::sys::prelude::LLVMDIBuilderRef;
use super::{Metadata, Module, Ty, Val, chain, context, ffi, non_null};
use std::ptr::null_mut;

const UNITS: &std::ffi::CStr = c"llvm.dbg.cu";

const DW_ATE_UNSIGNED: u32 = 7;
pub const DW_OP_DEREF: u64 = 0x06;
pub const DW_OP_PLUS_UCONST: u64 = 0x23;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location(Metadata);

/// A variable of the source.
#[derive(Clone, Copy)]
pub struct Variable(Metadata);

pub struct DebugBuilder(LLVMDIBuilderRef);

impl Location {
    pub fn new(line: u32, column: u32, scope: Metadata, caller: Option<Self>) -> Self {
        let caller = caller.map_or(null_mut(), |caller| caller.0.0);
        Self(Metadata(ffi!(LLVMDIBuilderCreateDebugLocation(
            context(),
            line,
            column,
            scope.0,
            caller
        ))))
    }

    pub fn line(self) -> u32 {
        ffi!(LLVMDILocationGetLine(self.0.0))
    }

    pub fn column(self) -> u32 {
        ffi!(LLVMDILocationGetColumn(self.0.0))
    }

    pub fn scope(self) -> Metadata {
        Metadata(ffi!(LLVMDILocationGetScope(self.0.0)))
    }

    /// The call that its function was inlined at.
    pub fn caller(self) -> Option<Self> {
        non_null(ffi!(LLVMDILocationGetInlinedAt(self.0.0))).map(Metadata).map(Self)
    }

    /// The function whose source it is in.
    pub fn subprogram(self) -> Metadata {
        let parent = |scope| match ffi!(LLVMGetMetadataKind(scope)) {
            LLVMMetadataKind::LLVMDISubprogramMetadataKind => null_mut(),
            _ => Metadata(scope).operand(1).map_or(null_mut(), |parent| parent.0),
        };
        Metadata(chain(self.scope().0, parent).last().expect("a location has a scope"))
    }
}

impl Variable {
    /// A string literal has none.
    pub fn name(self) -> Option<String> {
        self.0.operand(1).map(|name| name.as_value().metadata_text())
    }

    pub fn ty(self) -> Option<Metadata> {
        self.0.operand(3)
    }
}

impl Val {
    pub fn location(self) -> Option<Location> {
        non_null(ffi!(LLVMInstructionGetDebugLoc(self.0))).map(Metadata).map(Location)
    }

    pub fn set_location(self, location: Location) {
        ffi!(LLVMInstructionSetDebugLoc(self.0, location.0.0));
    }

    /// Of a function.
    pub fn subprogram(self) -> Option<Metadata> {
        non_null(ffi!(LLVMGetSubprogram(self.0))).map(Metadata)
    }

    pub fn set_subprogram(self, subprogram: Metadata) {
        ffi!(LLVMSetSubprogram(self.0, subprogram.0));
    }

    /// The one that an instruction has as its metadata of this name.
    pub fn attached_variable(self, name: &str) -> Option<Variable> {
        self.attachment(name).map(Variable)
    }

    /// What a global stands for.
    pub fn source_variable(self) -> Option<Variable> {
        Some(Variable(Metadata::of(*self.metadata("dbg")?.first()?)))
    }
}

impl Module {
    pub fn compile_units(&self) -> Vec<Metadata> {
        let count = ffi!(LLVMGetNamedMetadataNumOperands(self.0, UNITS.as_ptr()));
        let mut units = vec![null_mut(); count as usize];
        ffi!(LLVMGetNamedMetadataOperands(self.0, UNITS.as_ptr(), units.as_mut_ptr()));
        units.into_iter().map(Val).map(Metadata::of).collect()
    }

    /// For a module that has none.
    pub fn set_compile_units(&self, units: &[Metadata]) {
        for unit in units {
            ffi!(LLVMAddNamedMetadataOperand(self.0, UNITS.as_ptr(), unit.as_value().0));
        }
        let (key, behaviour) =
            ("Debug Info Version", LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning);
        let version = Metadata::of(Ty::int(32).constant(ffi!(LLVMDebugMetadataVersion()).into()));
        ffi!(LLVMAddModuleFlag(self.0, behaviour, key.as_ptr().cast(), key.len(), version.0));
    }
}

impl Drop for DebugBuilder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeDIBuilder(self.0));
    }
}

impl DebugBuilder {
    pub fn new(module: &Module) -> Self {
        Self(ffi!(LLVMCreateDIBuilder(module.0)))
    }

    /// A new scope inside that of a location.
    pub fn block(&self, at: Location) -> Metadata {
        let scope = at.scope().0;
        let file = ffi!(LLVMDIScopeGetFile(scope));
        Metadata(ffi!(LLVMDIBuilderCreateLexicalBlock(self.0, scope, file, at.line(), at.column())))
    }

    /// The type `size_t[length]`.
    pub fn sizes(&self, bits: u64, length: u8) -> Metadata {
        let name = "size_t";
        let (text, bytes) = (name.as_ptr().cast(), name.len());
        let size =
            ffi!(LLVMDIBuilderCreateBasicType(self.0, text, bytes, bits, DW_ATE_UNSIGNED, 0));
        let mut range = ffi!(LLVMDIBuilderGetOrCreateSubrange(self.0, 0, length.into()));
        let all_bits = bits * u64::from(length);
        Metadata(ffi!(LLVMDIBuilderCreateArrayType(self.0, all_bits, 0, size, &mut range, 1)))
    }

    pub fn variable(&self, scope: Metadata, name: &str, ty: Metadata) -> Variable {
        let (file, text) = (ffi!(LLVMDIScopeGetFile(scope.0)), name.as_ptr().cast());
        Variable(Metadata(ffi!(LLVMDIBuilderCreateAutoVariable(
            self.0,
            scope.0,
            text,
            name.len(),
            file,
            0,
            ty.0,
            0,
            0,
            0
        ))))
    }

    /// Says that the variable's address results from applying DWARF's `steps` to that of an `alloca`.
    pub fn declare(&self, variable: Variable, at: Location, slot: Val, steps: &mut [u64]) {
        let expression =
            ffi!(LLVMDIBuilderCreateExpression(self.0, steps.as_mut_ptr(), steps.len()));
        let before = slot.next_instruction().0;
        ffi!(LLVMDIBuilderInsertDeclareRecordBefore(
            self.0,
            slot.0,
            variable.0.0,
            expression,
            at.0.0,
            before
        ));
    }
}
