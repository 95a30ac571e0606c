//! Atomic operations, fences and barriers. All memory is coherent, so their scopes mean little.

use super::Body;
use super::calls::{Argument, signed, uint};
use crate::Id;
use crate::constants::Value;
use crate::error::{Result, unsupported};
use crate::mangling::CType;
use crate::operands::Operands;
use crate::types::{I32, Space, Type};
use spirv::{MemorySemantics, Op, Scope};

const RELAXED: &str = "monotonic";
const SEQUENTIAL: &str = "seq_cst";
/// OpenCL C's `memory_order_relaxed` and `memory_order_seq_cst`.
const C_ORDERS: [u32; 2] = [0, 5];
/// `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`
const ALL_MEMORY: u32 = 3;

impl Body<'_> {
    pub(super) fn atomic(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Result<Value> {
        use Op::*;
        let (pointer, order) = self.place_and_order(&mut operands)?;
        let bits = Type::Int(ty.bits()?);
        let (name, operand, order) = match op {
            AtomicLoad => {
                let align = self.module.layout(&bits)?.bytes;
                let found = self.emit(
                    &bits,
                    format_args!("load atomic {bits}, {pointer} {order}, align {align}"),
                );
                return self.reinterpret(&found, ty);
            }
            AtomicFlagTestAndSet => {
                let found =
                    self.emit(&I32, format_args!("atomicrmw xchg {pointer}, i32 1 {SEQUENTIAL}"));
                return Ok(self.is_nonzero(&found));
            }
            // OpenCL C 1.x has no orders, and programs build locks from this and from an exchange.
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                let _order_on_failure = operands.word()?;
                let (new, expected) = (self.next(&mut operands)?, self.next(&mut operands)?);
                let both = self.emit(
                    ty,
                    format_args!("cmpxchg {pointer}, {expected}, {new} {SEQUENTIAL} {SEQUENTIAL}"),
                );
                return Ok(
                    self.emit(ty, format_args!("extractvalue {{ {ty}, i1 }} {}, 0", both.text))
                );
            }
            AtomicExchange => ("xchg", self.next(&mut operands)?, SEQUENTIAL),
            AtomicIIncrement => ("add", Value::new(ty, 1), order),
            AtomicIDecrement => ("sub", Value::new(ty, 1), order),
            AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => {
                let operand = self.next(&mut operands)?;
                return self.float_atomic(op, &pointer, &operand, order);
            }
            _ => (update_name(op)?, self.next(&mut operands)?, order),
        };
        let operand = self.reinterpret(&operand, &bits)?;
        let found = self.emit(&bits, format_args!("atomicrmw {name} {pointer}, {operand} {order}"));
        self.reinterpret(&found, ty)
    }

    pub(super) fn atomic_store(&mut self, op: Op, mut operands: Operands) -> Result<()> {
        let (pointer, order) = self.place_and_order(&mut operands)?;
        let value =
            if op == Op::AtomicStore { self.next(&mut operands)? } else { Value::zero(&I32) };
        let value = self.reinterpret(&value, &Type::Int(value.ty.bits()?))?;
        let align = self.module.layout(&value.ty)?.bytes;
        self.effect(format_args!("store atomic {value}, {pointer} {order}, align {align}"));
        Ok(())
    }

    pub(super) fn barrier(&mut self, op: Op, mut operands: Operands) -> Result<()> {
        if op == Op::ControlBarrier {
            let name = match self.scope(operands.word()?)? {
                Scope::Workgroup => "barrier",
                Scope::Subgroup => "sub_group_barrier",
                other => return Err(unsupported(format!("a barrier for the scope {other:?}"))),
            };
            self.built_in(name, &Type::Void, [uint(ALL_MEMORY)]);
            return Ok(());
        }
        // One thread runs a whole group, so within one only the compiler could reorder accesses.
        let [scope, semantics] = operands.words()?;
        let is_within_group =
            matches!(self.scope(scope), Ok(Scope::Workgroup | Scope::Subgroup | Scope::Invocation));
        let is_sequential =
            self.semantics(semantics).contains(MemorySemantics::SEQUENTIALLY_CONSISTENT);
        self.effect(if is_sequential && !is_within_group {
            "fence seq_cst"
        } else {
            "fence acq_rel"
        });
        Ok(())
    }

    pub(super) fn scope(&self, id: Id) -> Result<Scope> {
        Operands(&[self.module.number(id)? as u32]).choice("the scope", Scope::from_u32)
    }

    /// The strongest, if they are not constant.
    fn semantics(&self, id: Id) -> MemorySemantics {
        self.module
            .number(id)
            .map_or(MemorySemantics::all(), |bits| MemorySemantics::from_bits_retain(bits as u32))
    }

    /// As in the built-in functions, every order but relaxed is made sequential.
    fn place_and_order(&mut self, operands: &mut Operands) -> Result<(Value, &'static str)> {
        type Semantics = MemorySemantics;
        let (pointer, [_scope, semantics]) = (self.address(operands)?, operands.words()?);
        let ordered = Semantics::ACQUIRE
            | Semantics::RELEASE
            | Semantics::ACQUIRE_RELEASE
            | Semantics::SEQUENTIALLY_CONSISTENT;
        Ok((
            pointer,
            if self.semantics(semantics).intersects(ordered) { SEQUENTIAL } else { RELAXED },
        ))
    }

    fn float_atomic(
        &mut self,
        op: Op,
        pointer: &Value,
        operand: &Value,
        order: &str,
    ) -> Result<Value> {
        let atomic = CType::of(&operand.ty, true)?.atomic();
        let pointer = match pointer.ty.space() {
            Some(space @ (Space::Global | Space::Local)) => {
                Argument { value: pointer.clone(), ty: atomic.pointer(space, "V") }
            }
            _ => self.generic(pointer, atomic, "V")?,
        };
        let order = Argument {
            ty: CType::Named("memory_order".into()),
            ..uint(C_ORDERS[usize::from(order == SEQUENTIAL)])
        };
        let name = format!("atomic_fetch_{}_explicit", update_name(op)?);
        Ok(self.built_in(&name, &operand.ty, [pointer, signed(operand)?, order]))
    }
}

fn update_name(op: Op) -> Result<&'static str> {
    use Op::*;
    Ok(match op {
        AtomicIAdd | AtomicFAddEXT => "add",
        AtomicISub => "sub",
        AtomicSMin | AtomicFMinEXT => "min",
        AtomicSMax | AtomicFMaxEXT => "max",
        AtomicUMin => "umin",
        AtomicUMax => "umax",
        AtomicAnd => "and",
        AtomicOr => "or",
        AtomicXor => "xor",
        _ => return Err(unsupported("an instruction")),
    })
}
