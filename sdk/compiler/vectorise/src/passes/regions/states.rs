//! Barriers for a group whose work-items may diverge at them.
//!
//! Work-items may return while others go on, as GPUs allow. They may also wait at different
//! barriers, since COPRTHR 1.6 only counted arrivals. So each stores a *state*: where it waits, and
//! for which *round*. In a round, every work-item that waits runs on to its next barrier.
//!
//! The first that still waits is the *leader*. Its region runs for all that have its state, and its
//! copy of each value that looks uniform. Those values then are uniform, and usually one such pass
//! serves the whole group. If any work-item is left waiting, another pass follows.

use crate::passes::PrivateLayout;
use coprthr_ir::{Arith, Array, Builder, Function, Map, Op, Type, Value};

/// The shared value that names the next region. If none is published, the group has finished.
pub const NEXT_REGION: u32 = 0;
/// The shared value that holds the leader's state.
pub const LEADER_STATE: u32 = 1;
/// The shared value that is published if this round needs another pass.
pub const LEFT_WAITING: u32 = 2;
/// The first shared value that is one of the kernel's own.
pub const FIRST_VALUE: u32 = 3;

/// A state has one of these bits, by turns from round to round, and above them the region. That of
/// a work-item that has returned is 0.
pub const ROUND_BITS: i64 = 0b11;
pub const REGION_SHIFT: i64 = 2;
/// The state of all work-items at the start.
pub const FIRST_STATE: i64 = 1;

pub struct ItemStates {
    /// Of the states in private memory.
    pub offset: u64,
    /// For each shared value that is the leader's copy, the offset of all copies.
    pub matched: Map<u32, u64>,
}

impl ItemStates {
    pub fn new(layout: &mut PrivateLayout) -> Self {
        Self { offset: layout.reserve(Array { bytes: 4, align: 4 }), matched: Map::default() }
    }

    /// Goes on if the work-item belongs to this pass, and otherwise returns. `values` are the
    /// offsets of its own copies, each with the leader's.
    pub fn admit(&self, out: &mut Builder, values: &[(u64, Value)]) {
        let (own, leader) = (load_item(out, self.offset, Type::I32), leader_state(out));
        let mut belongs = out.pure(Arith::Eq, &[own, leader]);
        for &(offset, shared) in values {
            let copy = load_item(out, offset, out.ty(shared));
            let bits = [copy, shared].map(|value| out.to_bits(value));
            let is_same = out.pure(Arith::Eq, &bits);
            belongs = out.pure(Arith::And, &[belongs, is_same]);
        }
        let (belongs, [other, gone]) =
            (out.pure(Arith::Likely, &[belongs]), [(); 2].map(|()| out.func.add_block()));
        out.continue_if(belongs, other);
        let admitted = out.block();

        out.switch_to(other);
        let common = out.pure(Arith::And, &[own, leader]);
        let round = out.with_constant(Arith::And, common, ROUND_BITS);
        let waits = out.with_constant(Arith::Ne, round, 0);
        out.continue_if(waits, gone);
        let yes = out.constant(Type::I32, 1);
        out.emit(Op::Publish(LEFT_WAITING), Type::VOID, &[yes]);
        out.switch_to(admitted);
    }

    /// The work-item waits to run `region` in the next round.
    pub fn set_waiting(&self, out: &mut Builder, region: usize) {
        let leader = leader_state(out);
        let round = out.with_constant(Arith::And, leader, ROUND_BITS);
        let state =
            out.with_constant(Arith::Xor, round, (region as i64) << REGION_SHIFT | ROUND_BITS);
        store_item(out, self.offset, state);
    }

    pub fn set_returned(&self, out: &mut Builder) {
        let state = out.constant(Type::I32, 0);
        store_item(out, self.offset, state);
    }
}

fn leader_state(out: &mut Builder) -> Value {
    out.func.leaf(Op::Shared(LEADER_STATE), Type::I32)
}

/// Memory holds only whole powers of two bytes.
pub fn stored_type(func: &Function, ty: Type) -> Type {
    match func.bits(ty) {
        bits if bits >= 8 && bits.is_power_of_two() => ty,
        bits => Type::int(bits.next_power_of_two().max(32)),
    }
}

/// This work-item's value in the storage at `offset`.
pub fn load_item(out: &mut Builder, offset: u64, ty: Type) -> Value {
    let place = PrivateLayout::own_place(out);
    load_at(out, place, offset, ty)
}

/// The same for the work-item at `place`, as [`PrivateLayout::address_at`] takes it.
pub fn load_at(out: &mut Builder, place: [Value; 3], offset: u64, ty: Type) -> Value {
    let stored = stored_type(&out.func, ty);
    let address = PrivateLayout::address_at(out, place, offset, out.func.bytes(stored).into());
    let loaded = out.load(stored, address);
    out.cast(Arith::Trunc, loaded, ty)
}

pub fn store_item(out: &mut Builder, offset: u64, value: Value) {
    let stored = stored_type(&out.func, out.ty(value));
    let address = PrivateLayout::address(out, offset, out.func.bytes(stored).into());
    let value = out.cast(Arith::ZExt, value, stored);
    out.store(address, value);
}
