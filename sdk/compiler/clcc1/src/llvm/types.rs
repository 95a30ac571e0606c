//! Types, their constants and their layout in memory.

use super::sys::core::*;
use super::sys::prelude::{LLVMTypeRef, LLVMValueRef};
use super::sys::target::*;
use super::{Module, TypeKind, Val, context, ffi};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty(pub(super) LLVMTypeRef);

impl Ty {
    pub fn void() -> Self {
        Self(ffi!(LLVMVoidTypeInContext(context())))
    }

    pub fn int(bits: u32) -> Self {
        Self(ffi!(LLVMIntTypeInContext(context(), bits)))
    }

    pub fn half() -> Self {
        Self(ffi!(LLVMHalfTypeInContext(context())))
    }

    pub fn float() -> Self {
        Self(ffi!(LLVMFloatTypeInContext(context())))
    }

    pub fn double() -> Self {
        Self(ffi!(LLVMDoubleTypeInContext(context())))
    }

    pub fn pointer() -> Self {
        Self(ffi!(LLVMPointerTypeInContext(context(), 0)))
    }

    pub fn function(result: Self, parameters: &[Self], variadic: bool) -> Self {
        let mut raw: Vec<LLVMTypeRef> = parameters.iter().map(|ty| ty.0).collect();
        Self(ffi!(LLVMFunctionType(result.0, raw.as_mut_ptr(), raw.len() as u32, variadic.into())))
    }

    /// A vector of this type, or the type itself for one lane.
    pub fn times(self, lanes: u32) -> Self {
        if lanes == 1 { self } else { Self(ffi!(LLVMVectorType(self.0, lanes))) }
    }

    pub fn array(self, length: u64) -> Self {
        Self(ffi!(LLVMArrayType2(self.0, length)))
    }

    pub fn kind(self) -> TypeKind {
        ffi!(LLVMGetTypeKind(self.0))
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == TypeKind::LLVMPointerTypeKind
    }

    pub fn is_vector(self) -> bool {
        self.kind() == TypeKind::LLVMVectorTypeKind
    }

    pub fn is_half(self) -> bool {
        self.scalar().kind() == TypeKind::LLVMHalfTypeKind
    }

    /// The elements of a vector; 1 for other types.
    pub fn width(self) -> u32 {
        if self.is_vector() { ffi!(LLVMGetVectorSize(self.0)) } else { 1 }
    }

    pub fn scalar(self) -> Self {
        if self.is_vector() { self.member(0) } else { self }
    }

    pub fn int_bits(self) -> u32 {
        ffi!(LLVMGetIntTypeWidth(self.0))
    }

    pub fn address_space(self) -> u32 {
        ffi!(LLVMGetPointerAddressSpace(self.0))
    }

    /// Of a struct, an array or a vector; `None` for other types.
    pub fn member_count(self) -> Option<u32> {
        match self.kind() {
            TypeKind::LLVMStructTypeKind => Some(ffi!(LLVMCountStructElementTypes(self.0))),
            TypeKind::LLVMArrayTypeKind => Some(ffi!(LLVMGetArrayLength2(self.0)) as u32),
            TypeKind::LLVMVectorTypeKind => Some(self.width()),
            _ => None,
        }
    }

    pub fn member(self, index: u32) -> Self {
        Self(match self.kind() {
            TypeKind::LLVMStructTypeKind => ffi!(LLVMStructGetTypeAtIndex(self.0, index)),
            _ => ffi!(LLVMGetElementType(self.0)),
        })
    }

    pub fn result(self) -> Self {
        Self(ffi!(LLVMGetReturnType(self.0)))
    }

    /// For a variadic function type, how many parameters it names.
    pub fn variadic_after(self) -> Option<u32> {
        (ffi!(LLVMIsFunctionVarArg(self.0)) != 0).then(|| ffi!(LLVMCountParamTypes(self.0)))
    }

    pub fn zero(self) -> Val {
        Val(ffi!(LLVMConstNull(self.0)))
    }

    pub fn poison(self) -> Val {
        Val(ffi!(LLVMGetPoison(self.0)))
    }

    /// The constant that has these bits in each lane.
    pub fn constant(self, bits: u64) -> Val {
        let scalar = self.scalar();
        let integer = |width| ffi!(LLVMConstInt(Self::int(width).0, bits, 0));
        let lane = Val(match scalar.kind() {
            TypeKind::LLVMFloatTypeKind => ffi!(LLVMConstBitCast(integer(32), scalar.0)),
            TypeKind::LLVMDoubleTypeKind => ffi!(LLVMConstBitCast(integer(64), scalar.0)),
            TypeKind::LLVMPointerTypeKind => ffi!(LLVMConstIntToPtr(integer(64), scalar.0)),
            _ => integer(scalar.int_bits()),
        });
        if self.is_vector() {
            Val::vector(std::iter::repeat_n(lane, self.width() as usize))
        } else {
            lane
        }
    }
}

impl Val {
    pub fn vector(lanes: impl Iterator<Item = Self>) -> Self {
        let mut raw: Vec<LLVMValueRef> = lanes.map(|lane| lane.0).collect();
        Self(ffi!(LLVMConstVector(raw.as_mut_ptr(), raw.len() as u32)))
    }

    pub fn packed_struct(members: &[Self]) -> Self {
        Self::any_struct(members, true)
    }

    pub fn plain_struct(members: &[Self]) -> Self {
        Self::any_struct(members, false)
    }

    fn any_struct(members: &[Self], is_packed: bool) -> Self {
        let mut raw: Vec<LLVMValueRef> = members.iter().map(|member| member.0).collect();
        let (first, count) = (raw.as_mut_ptr(), raw.len() as u32);
        Self(ffi!(LLVMConstStructInContext(context(), first, count, is_packed.into())))
    }

    pub fn bytes(bytes: &[u8]) -> Self {
        let start = bytes.as_ptr().cast();
        Self(ffi!(LLVMConstStringInContext2(context(), start, bytes.len(), 1)))
    }

    /// A constant address, moved by some bytes.
    pub fn displaced(self, bytes: i64) -> Self {
        let mut index = Ty::int(64).constant(bytes as u64);
        Self(ffi!(LLVMConstGEP2(Ty::int(8).0, self.0, &mut index.0, 1)))
    }
}

pub enum AddressTerm {
    Bytes(u64),
    Elements { index: Val, bytes: u64 },
}

#[derive(Clone, Copy)]
pub struct Layout(LLVMTargetDataRef);

impl Layout {
    pub fn of(module: &Module) -> Self {
        Self(ffi!(LLVMGetModuleDataLayout(module.0)))
    }

    /// `sizeof`
    pub fn size(self, ty: Ty) -> u64 {
        ffi!(LLVMABISizeOfType(self.0, ty.0))
    }

    /// Without the padding behind it.
    pub fn stored_size(self, ty: Ty) -> u64 {
        ffi!(LLVMStoreSizeOfType(self.0, ty.0))
    }

    /// `size_t`
    pub fn size_type(self) -> Ty {
        Ty::int(8 * self.size(Ty::pointer()) as u32)
    }

    pub fn align(self, ty: Ty) -> u32 {
        ffi!(LLVMABIAlignmentOfType(self.0, ty.0))
    }

    /// What each index of a `getelementptr` adds to its address.
    pub fn address_terms(self, address: Val) -> impl Iterator<Item = AddressTerm> {
        let mut container = address.indexed_type().array(0);
        address.operands().into_iter().skip(1).map(move |index| {
            let outer = container;
            let member = index.as_int().filter(|_| outer.kind() == TypeKind::LLVMStructTypeKind);
            container = outer.member(member.unwrap_or(0) as u32);
            match member {
                Some(member) => AddressTerm::Bytes(self.member_offset(outer, member as u32)),
                None => AddressTerm::Elements { index, bytes: self.size(container) },
            }
        })
    }

    pub fn member_offset(self, ty: Ty, index: u32) -> u64 {
        match ty.kind() {
            TypeKind::LLVMStructTypeKind => ffi!(LLVMOffsetOfElement(self.0, ty.0, index)),
            _ => self.size(ty.member(0)) * u64::from(index),
        }
    }
}
