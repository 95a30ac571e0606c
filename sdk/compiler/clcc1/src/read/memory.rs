//! Addresses, loads, stores, atomics and block copies.

use super::{Parts, Reader, Result, unsupported};
use crate::ProgramError::Restricted;
use crate::llvm::{self, AddressTerm, Opcode, Ty, Val};
use crate::local::{LOCAL_ADDRESS_SPACE, is_local};
use crate::opcodes::{ATOMIC_UPDATES, from_llvm};
use coprthr_abi::call::BLOCK_ALIGN;
use coprthr_ir::{Access, Arith, Array, Atomic, Op, Ordering, Query, Type, Value};

/// A copy or fill of more pieces than this calls the C library.
const MAX_PIECES: u64 = 256;
/// A local array this large starts on a cache line, so that whole vectors do not straddle two.
const LINE_ALIGNED_BYTES: u64 = 256;
const CACHE_LINE_BYTES: u32 = 64;

impl Reader<'_> {
    pub(super) fn address_of(&mut self, global: Val) -> Result<Value> {
        if !is_local(global) {
            let number = self.symbols.number(global)?;
            return Ok(self.out.func.leaf(Op::Symbol(number), Type::PTR));
        }
        self.local_storage(global, self.layout.size(global.global_type()), global.alignment())
    }

    /// The place in local memory that belongs to `owner`.
    pub(super) fn local_storage(&mut self, owner: Val, bytes: u64, align: u32) -> Result<Value> {
        if !self.is_kernel {
            return Err(Restricted("`__local` variables cannot be used here"));
        }
        let room = room_for(bytes, align);
        let offset = *self.locals.entry(owner).or_insert_with(|| {
            let line = if room.bytes >= LINE_ALIGNED_BYTES { CACHE_LINE_BYTES } else { 1 };
            let offset = self.local_bytes.next_multiple_of(room.align.max(line).into());
            self.local_bytes = offset.saturating_add(room.bytes);
            offset
        });
        let memory = self.query(Query::LocalMemory);
        let start = self.out.offset(memory, offset as i64);
        Ok(self.align_within_room(start, align))
    }

    /// The place of an object in what [`room_for`] asked for.
    fn align_within_room(&mut self, start: Value, align: u32) -> Value {
        if align as usize <= BLOCK_ALIGN {
            return start;
        }
        let (bits, zero) = (self.out.to_bits(start), self.out.size(0));
        let negated = self.out.pure(Arith::Sub, &[zero, bits]);
        let gap = self.out.with_constant(Arith::And, negated, i64::from(align) - 1);
        self.out.index(start, gap, 1)
    }

    pub(super) fn memory(&mut self, value: Val) -> Result<Parts> {
        let is_atomic = || value.ordering() != llvm::Ordering::LLVMAtomicOrderingNotAtomic;
        match value.opcode() {
            Some(Opcode::LLVMAlloca) => {
                let count = value
                    .operand(0)
                    .as_int()
                    .ok_or(Restricted("an array's length is not constant; give it a fixed one"))?;
                let bytes = self.layout.size(value.allocated_type()).saturating_mul(count);
                let start = self.out.func.add_array(room_for(bytes, value.alignment()));
                Ok(vec![self.align_within_room(start, value.alignment())])
            }
            Some(Opcode::LLVMGetElementPtr) => Ok(vec![self.element_address(value)?]),
            Some(Opcode::LLVMFence) => {
                let is_sequential = value.to_string().contains("seq_cst");
                let ordering = if is_sequential { Ordering::Sequential } else { Ordering::Relaxed };
                Ok(vec![self.out.emit(Op::Fence(ordering), Type::VOID, &[])])
            }
            Some(Opcode::LLVMLoad) if !is_atomic() => self.load(value),
            Some(Opcode::LLVMStore) if !is_atomic() => self.store(value),
            _ => self.atomic(value),
        }
    }

    /// Constant parts are added last, so that neighbouring accesses visibly share a base.
    fn element_address(&mut self, value: Val) -> Result<Value> {
        let base = self.single(value.operand(0))?;
        let (mut address, mut constant) = self.out.func.split_offset(base);
        for term in self.layout.address_terms(value) {
            match term {
                AddressTerm::Bytes(bytes) => constant = constant.wrapping_add(bytes as i64),
                AddressTerm::Elements { index, bytes } => {
                    let (scale, index) = (bytes as i64, self.single(index)?);
                    let index = self.out.resize(Arith::SExt, index, self.out.func.size_type());
                    let (variable, steps) = self.split_index(index);
                    address =
                        variable.map_or(address, |index| self.out.index(address, index, scale));
                    constant = constant.wrapping_add(steps.wrapping_mul(scale));
                }
            }
        }
        Ok(self.out.offset(address, constant))
    }

    fn split_index(&mut self, index: Value) -> (Option<Value>, i64) {
        let func = &self.out.func;
        let added = |value: Value| match func[value].op {
            Op::Pure(Arith::Add, flags) => {
                func.as_int(func[value].args[1]).map(|steps| (func[value].args[0], steps, flags))
            }
            _ => None,
        };
        match func[index].op {
            Op::Const(_) => (None, func.as_int(index).expect("an index has at most 64 bits")),
            Op::Pure(extend @ (Arith::SExt | Arith::ZExt), _)
                if let Some((rest, steps, flags)) = added(func[index].args[0])
                    && (extend == Arith::SExt && flags.nsw
                        || extend == Arith::ZExt && flags.nuw && steps >= 0) =>
            {
                (Some(self.out.cast(extend, rest, self.out.ty(index))), steps)
            }
            _ => added(index).map_or((Some(index), 0), |(rest, steps, _)| (Some(rest), steps)),
        }
    }

    /// How a value moves to and from memory, if not as its own scalars: small vector elements
    /// travel together in words, and odd integers in bytes.
    fn carrier(&self, ty: Ty) -> Result<Option<(Type, usize)>> {
        if ty.member_count().is_some() && !ty.is_vector() {
            return Ok(None);
        }
        let element = self.out.func.bits(self.scalar(ty.scalar())?);
        let total = (element * ty.width()).next_multiple_of(8);
        let is_plain = matches!(element, 32 | 64) || (matches!(element, 8 | 16) && !ty.is_vector());
        let piece = 1 << total.trailing_zeros().min(5);
        Ok((!is_plain).then_some((Type::int(piece), (total / piece) as usize)))
    }

    fn pieces(&self, ty: Ty) -> Result<Vec<(u64, Type)>> {
        match self.carrier(ty)? {
            Some((piece, count)) => Ok((0..count as u64)
                .map(|number| (number * u64::from(self.out.func.bytes(piece)), piece))
                .collect()),
            None => self.scalars(ty),
        }
    }

    fn load(&mut self, load: Val) -> Result<Parts> {
        let address = self.single(load.operand(0))?;
        let access = Access { volatile: load.is_volatile(), ..Access::aligned(load.alignment()) };
        let pieces = self.pieces(load.ty())?.into_iter();
        let pieces: Parts = pieces.map(|(at, ty)| self.load_at(address, at, ty, access)).collect();
        Ok(match self.carrier(load.ty())? {
            Some(_) => {
                self.repack(&pieces, self.scalar(load.ty().scalar())?, load.ty().width() as usize)
            }
            None => pieces,
        })
    }

    fn store(&mut self, store: Val) -> Result<Parts> {
        let access = Access { volatile: store.is_volatile(), ..Access::aligned(store.alignment()) };
        self.store_value(store.operand(1), store.operand(0), access).map(|()| vec![])
    }

    pub(super) fn store_value(&mut self, address: Val, value: Val, access: Access) -> Result<()> {
        let (mut parts, address, ty) = (self.parts(value)?, self.single(address)?, value.ty());
        if let Some((piece, count)) = self.carrier(ty)? {
            parts = self.repack(&parts, piece, count);
        }
        for ((offset, _), part) in self.pieces(ty)?.into_iter().zip(parts) {
            self.store_at(address, offset, part, access);
        }
        Ok(())
    }

    fn load_at(&mut self, base: Value, offset: u64, ty: Type, access: Access) -> Value {
        let address = self.out.offset(base, offset as i64);
        self.out.emit(Op::Load(aligned_at(access, offset, self.out.func.bytes(ty))), ty, &[address])
    }

    fn store_at(&mut self, base: Value, offset: u64, value: Value, access: Access) {
        let address = self.out.offset(base, offset as i64);
        let access = aligned_at(access, offset, self.out.func.bytes(self.out.ty(value)));
        self.out.emit(Op::Store(access), Type::VOID, &[address, value]);
    }

    /// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`, by its C name.
    pub(super) fn block_operation(&mut self, name: &str, call: Val) -> Result<()> {
        let [target, source, length] = [0, 1, 2].map(|index| self.single(call.operand(index)));
        let (target, source, length) = (target?, source?, length?);
        let declared = |index| call.argument_alignment(index).unwrap_or(1);
        let align = if name == "memset" { declared(0) } else { declared(0).min(declared(1)) };
        let bytes = self.out.func.as_int(length).map(|bytes| bytes as u64);
        let preferred = [0, 1]
            .into_iter()
            .find_map(|index| self.element_bytes(call.operand(index)))
            .unwrap_or(4);
        let piece = bytes.map(|bytes| (1u64 << bytes.trailing_zeros().min(3)).min(preferred));
        let Some((bytes, piece)) =
            bytes.zip(piece).filter(|(bytes, piece)| bytes / piece <= MAX_PIECES)
        else {
            let source = if name == "memset" {
                self.out.cast(Arith::ZExt, source, Type::I32)
            } else {
                source
            };
            let length = self.out.resize(Arith::ZExt, length, self.out.func.size_type());
            self.call_runtime(name, Type::VOID, &[target, source, length]);
            return Ok(());
        };
        let (ty, access) = (Type::int(piece as u32 * 8), Access::aligned(align));
        let offsets = (0..bytes).step_by(piece as usize);
        let values: Parts = if name == "memset" {
            let filled = self.repack(&vec![source; piece as usize], ty, 1)[0];
            offsets.clone().map(|_| filled).collect()
        } else {
            offsets.clone().map(|offset| self.load_at(source, offset, ty, access)).collect()
        };
        for (offset, value) in offsets.zip(values) {
            self.store_at(target, offset, value, access);
        }
        Ok(())
    }

    /// Copying a private array by its own elements keeps it fit for interleaving.
    fn element_bytes(&self, mut pointer: Val) -> Option<u64> {
        while pointer.opcode() == Some(Opcode::LLVMGetElementPtr) {
            pointer = pointer.operand(0);
        }
        let array = pointer.is_instruction(Opcode::LLVMAlloca).then(|| pointer.allocated_type())?;
        let element = std::iter::successors(Some(array), |ty| {
            ty.member_count().filter(|&count| count > 0).map(|_| ty.member(0))
        })
        .last()?;
        Some(self.layout.size(element)).filter(|&bytes| bytes > 0)
    }

    fn atomic(&mut self, value: Val) -> Result<Parts> {
        let mut operands = value.operands();
        let atomic = match value.opcode() {
            Some(Opcode::LLVMLoad) => Atomic::Load,
            Some(Opcode::LLVMStore) => {
                operands.reverse();
                Atomic::Store
            }
            Some(Opcode::LLVMAtomicCmpXchg) => Atomic::CompareExchange,
            _ => from_llvm(&ATOMIC_UPDATES, value.atomic_op()).ok_or_else(|| unsupported(value))?,
        };
        let declared = if atomic == Atomic::CompareExchange {
            value.success_ordering()
        } else {
            value.ordering()
        };
        let ordering = match declared {
            _ if operands[0].ty().address_space() == LOCAL_ADDRESS_SPACE => Ordering::Group,
            llvm::Ordering::LLVMAtomicOrderingMonotonic => Ordering::Relaxed,
            _ => Ordering::Sequential,
        };
        let args = self.singles(&operands)?;
        let old =
            self.out.emit(Op::Atomic(atomic, ordering), self.scalars(value.ty())?[0].1, &args);
        Ok(if atomic == Atomic::CompareExchange {
            vec![old, self.out.pure(Arith::Eq, &[old, args[1]])]
        } else {
            vec![old]
        })
    }
}

/// The scratch block has only so much alignment; an object that wants more gets room to move up.
fn room_for(bytes: u64, align: u32) -> Array {
    let assured = align.min(BLOCK_ALIGN as u32);
    Array { bytes: bytes.saturating_add((align - assured).into()), align: assured }
}

/// Never more than the element's own size: host memory used in place need not suit a `float16`.
fn aligned_at(access: Access, offset: u64, bytes: u32) -> Access {
    Access {
        align: 1 << (offset | u64::from(access.align) | u64::from(bytes)).trailing_zeros(),
        ..access
    }
}
