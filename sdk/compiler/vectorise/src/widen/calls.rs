//! Calls of helpers. A call passes one pointer, to a *frame* in the caller's stack: a slot for the
//! mask and one for each argument, which the results then overwrite.

use super::{Bindings, Widener};
use crate::analysis::shape::Shape;
use coprthr_ir::{Access, Arith, Array, Block, Builder, Call, Op, Type, Value};

/// Of the widest scalar that a helper takes or gives.
const LANE_BYTES: u64 = 8;
const FRAME_ALIGN: u32 = 64;
/// A slot of odd integers has no natural alignment.
const SLOT_ACCESS: Access = Access { align: 1, volatile: false };

impl Widener<'_> {
    pub(super) fn invoke(&mut self, helper: u32, call: Value, block: Block) {
        let signature = self.callees.signature(helper, self.shapes, call, block);
        let operands = self.operands(call, block);
        let mut slots = vec![self.mask(block)];
        for (&shape, operand) in signature.shapes.iter().zip(operands) {
            slots.push(if shape == Shape::Varying {
                self.vector(operand)
            } else {
                operand.first_lane()
            });
        }
        self.bindings.call(self.out, self.callees.symbol(signature), &slots);
    }

    pub(super) fn yield_results(&mut self, results: Value, block: Block) {
        let operands = self.operands(results, block);
        let vectors = Vec::from_iter(operands.into_iter().map(|operand| self.vector(operand)));
        store_results(self.out, &vectors);
    }
}

impl Bindings {
    /// The first of `slots` is the mask.
    pub(super) fn call(&mut self, out: &mut Builder, callee: Op, slots: &[Value]) {
        let lanes = out.ty(slots[0]).lanes;
        for (number, &value) in slots.iter().enumerate() {
            let address = self.slot(out, number, lanes);
            store_slot(out, address, value);
        }
        let (callee, frame) = (out.func.leaf(callee, Type::PTR), self.slot(out, 0, lanes));
        out.call(Call { variadic_after: None, pure: false }, Type::VOID, callee, &[frame]);
    }

    /// A result of the last call.
    pub(super) fn result(&mut self, out: &mut Builder, number: u8, ty: Type) -> Value {
        let address = self.slot(out, number.into(), ty.lanes);
        load_slot(out, address, ty)
    }

    fn slot(&mut self, out: &mut Builder, number: usize, lanes: u8) -> Value {
        let empty = Array { bytes: 0, align: FRAME_ALIGN };
        let frame = *self.frame.get_or_insert_with(|| out.func.add_array(empty));
        let Op::Array(array) = out.func[frame].op else { unreachable!("a frame is an array") };
        // The callee also writes the results that nobody reads.
        let end = slot_offset((number + 1).max(MAX_RESULTS), lanes);
        let bytes = &mut out.func.arrays[array as usize].bytes;
        *bytes = end.max(*bytes);
        out.offset(frame, slot_offset(number, lanes) as i64)
    }
}

/// The components of the longest vector type.
const MAX_RESULTS: usize = 16;

fn slot_offset(number: usize, lanes: u8) -> u64 {
    number as u64 * LANE_BYTES * u64::from(lanes)
}

/// A slot of the frame that the function being emitted was called with.
pub fn instance_slot(out: &mut Builder, number: usize, lanes: u8) -> Value {
    let frame = out.func.leaf(Op::Param(0), Type::PTR);
    out.offset(frame, slot_offset(number, lanes) as i64)
}

pub(super) fn store_results(out: &mut Builder, results: &[Value]) {
    assert!(results.len() <= MAX_RESULTS);
    for (number, &value) in results.iter().enumerate() {
        let address = instance_slot(out, number, out.ty(value).lanes);
        store_slot(out, address, value);
    }
}

/// Booleans travel as masks do in registers.
fn store_slot(out: &mut Builder, address: Value, value: Value) {
    let is_bool = out.ty(value).is_bool();
    let stored = if is_bool { out.cast(Arith::SExt, value, Type::I32) } else { value };
    out.emit(Op::Store(SLOT_ACCESS), Type::VOID, &[address, stored]);
}

pub fn load_slot(out: &mut Builder, address: Value, ty: Type) -> Value {
    let stored = if ty.is_bool() { Type::I32.with_lanes(ty.lanes) } else { ty };
    let loaded = out.emit(Op::Load(SLOT_ACCESS), stored, &[address]);
    if ty.is_bool() { out.with_constant(Arith::SLt, loaded, 0) } else { loaded }
}
