//! Loads, stores and atomics.

use super::{Emitter, Parts, element_type};
use crate::llvm::{self, IntPredicate, Opcode, Ty, Val};
use crate::opcodes::{ATOMIC_UPDATES, to_llvm};
use coprthr_ir::{Arith, Atomic, CrossLane, Inst, Op, Ordering, Record, Type, Value};

impl Emitter<'_> {
    pub(super) fn memory(&self, value: Value) -> Parts {
        let inst = &self.func[value];
        let ty = self.func.accessed_type(value);
        match inst.op {
            Op::Load(access) | Op::Store(access) => self.each_part(ty, &inst.args, |args, part| {
                let stored = matches!(inst.op, Op::Store(_)).then(|| args[1]);
                let mask = args
                    .get(1 + usize::from(stored.is_some()))
                    .map(|&mask| self.unpack(Type::BOOL.with_lanes(ty.lanes), mask));
                let align = access.align.into();
                if args[0].ty().is_vector() {
                    return self.scattered(ty, (inst.args[0], part), stored, mask, align);
                }
                let address = self.part_address(args[0], ty, part);
                let done = self.contiguous(self.part_type(ty), address, stored, mask, align);
                if mask.is_none() { done.set_volatile(access.volatile) } else { done }
            }),
            Op::LoadRecords(record) | Op::StoreRecords(record) => {
                let ty = inst.args.get(2).map_or(ty, |&first_field| self.func[first_field].ty);
                let copied = (inst.args.len() > 2)
                    .then(|| self.copied_records(record, &inst.args[2..]))
                    .flatten();
                self.each_part(ty, &inst.args, |args, part| {
                    let interleaved =
                        || (args.len() > 2).then(|| self.interleave(&args[2..], record, ty));
                    let stored = copied.map(|load| self.parts(load)[part]).or_else(interleaved);
                    if !args[0].ty().is_vector() {
                        return self.records(record, ty, [args[0], args[1]], stored, part);
                    }
                    let is_masked = self.func.as_int(inst.args[1]) != Some(-1);
                    let mask =
                        is_masked.then(|| self.unpack(Type::BOOL.with_lanes(ty.lanes), args[1]));
                    self.scattered_records(
                        record,
                        ty,
                        &self.lane_addresses((inst.args[0], part), mask),
                        stored,
                    )
                })
            }
            Op::Field(field) => {
                let Op::LoadRecords(record) = self.func[inst.args[0]].op else {
                    unreachable!("fields are those of records")
                };
                self.each_part(ty, &inst.args, |args, _| {
                    self.field(args[0], record, field.into(), ty)
                })
            }
            Op::Atomic(atomic, ordering) => vec![self.atomic(atomic, ordering, inst)],
            Op::Fence(Ordering::Sequential) => {
                vec![self.out.fence(llvm::Ordering::LLVMAtomicOrderingSequentiallyConsistent)]
            }
            Op::Fence(_) => vec![self.out.fence(llvm::Ordering::LLVMAtomicOrderingAcquireRelease)],
            op => unreachable!("{op} does not survive lowering"),
        }
    }

    fn part_address(&self, start: Val, ty: Type, part: usize) -> Val {
        let bytes = part as u64 * u64::from(self.part_lanes(ty) * self.func.bytes(ty));
        if bytes == 0 {
            start
        } else {
            self.out.index(Ty::int(8), start, Ty::int(32).constant(bytes))
        }
    }

    fn contiguous(
        &self,
        ty: Ty,
        address: Val,
        stored: Option<Val>,
        mask: Option<Val>,
        align: u32,
    ) -> Val {
        match (stored, mask) {
            (None, None) => self.out.load(ty, address, align),
            (Some(value), None) => self.out.store(address, value, align),
            (_, Some(mask)) => self.masked(ty, address, stored, mask, align),
        }
    }

    /// A vector of addresses makes it a gather or a scatter.
    fn masked(&self, ty: Ty, address: Val, stored: Option<Val>, mask: Val, align: u32) -> Val {
        let [load, store] = match address.ty().is_vector() {
            true => ["masked.gather", "masked.scatter"],
            false => ["masked.load", "masked.store"],
        };
        let (name, mut arguments, pointer) = match stored {
            None => (load, vec![address, mask, ty.zero()], 0),
            Some(value) => (store, vec![value, address, mask], 1),
        };
        // From LLVM 22 on, the alignment is an attribute of the pointer and no longer an operand.
        let is_attribute = crate::llvm::version() >= 22;
        if !is_attribute {
            arguments.insert(pointer + 1, Ty::int(32).constant(align.into()));
        }
        let call = self.out.intrinsic(name, &[ty, address.ty()], &arguments);
        if is_attribute {
            call.set_argument_alignment(pointer as u32, align);
        }
        call
    }

    fn scattered(
        &self,
        ty: Type,
        addresses: (Value, usize),
        stored: Option<Val>,
        mask: Option<Val>,
        align: u32,
    ) -> Val {
        let (machine, bytes, lanes) = (self.unit.machine, self.func.bytes(ty), self.part_lanes(ty));
        if if stored.is_some() { machine.scatters(bytes) } else { machine.gathers(bytes) } {
            let mask = mask.unwrap_or_else(|| Ty::int(1).times(lanes).constant(1));
            return self.masked(
                self.part_type(ty),
                self.parts(addresses.0)[addresses.1],
                stored,
                mask,
                align,
            );
        }
        let access = |so_far: Val, (lane, address): (u32, Val)| match stored {
            Some(all) => self.out.store(address, self.out.extract_lane(all, lane), align),
            None => self.out.insert_lane(
                so_far,
                lane,
                self.out.load(element_type(ty.scalar), address, align),
            ),
        };
        (0..).zip(self.lane_addresses(addresses, mask)).fold(self.part_type(ty).poison(), access)
    }

    /// Of one part of a vector. An inactive lane gets the sink's, which spares it a branch.
    fn lane_addresses(&self, (addresses, part): (Value, usize), mask: Option<Val>) -> Parts {
        let (func, out, vector) = (self.func, &self.out, self.parts(addresses)[part]);
        let lanes = 0..vector.ty().width();
        match (func[addresses].op, &func[addresses].args[..], mask) {
            // Scalar code adds a base, and extends and scales an index, for nothing.
            (Op::Index(scale), &[base, index], None)
                if func[base].op == Op::CrossLane(CrossLane::Splat) =>
            {
                let (extend, narrow) = match (func[index].op, &func[index].args[..]) {
                    (Op::Pure(Arith::SExt, _), &[narrow]) if !func[narrow].ty.is_bool() => {
                        (Opcode::LLVMSExt, narrow)
                    }
                    (Op::Pure(Arith::ZExt, _), &[narrow]) if !func[narrow].ty.is_bool() => {
                        (Opcode::LLVMZExt, narrow)
                    }
                    _ => (Opcode::LLVMSExt, index),
                };
                let (base, indices) = (self.parts(func[base].args[0])[0], self.parts(narrow)[part]);
                let whole = |lane| {
                    out.cast(extend, out.extract_lane(indices, lane), Ty::int(func.pointer_bits))
                };
                lanes.map(|lane| self.index(base, whole(lane), scale)).collect()
            }
            _ => {
                let safe = mask.map_or(vector, |active| {
                    out.select(active, vector, out.splat(self.sink, lanes.end))
                });
                lanes.map(|lane| out.extract_lane(safe, lane)).collect()
            }
        }
    }

    /// `args` are the address and the mask.
    fn records(
        &self,
        record: Record,
        ty: Type,
        args: [Val; 2],
        stored: Option<Val>,
        part: usize,
    ) -> Val {
        let (lanes, fields) = (self.part_lanes(ty), u32::from(record.fields));
        let is_used = |field: u32| record.used >> field & 1 != 0;
        let address = self.part_address(args[0], ty, part * usize::from(record.fields));
        let all_active = args[1] == args[1].ty().constant(u64::MAX);
        // A load may read the gaps between records, but not what follows the last used field.
        let end = (lanes - 1) * fields + (u16::BITS - record.used.leading_zeros());
        let touched =
            |at: u32| if all_active && stored.is_none() { at < end } else { is_used(at % fields) };
        let align = record.align.into();
        let whole = |count: u32| element_type(ty.scalar).times(count);
        if all_active && (0..lanes * fields).all(touched) {
            return self.contiguous(whole(lanes * fields), address, stored, None, align);
        }
        if !self.unit.machine.masks_memory(self.func.bytes(ty)) {
            return self.contiguous(whole(end), address, None, None, align);
        }
        let active = self.unpack(Type::BOOL.with_lanes(ty.lanes), args[1]);
        let lane_of = |at: u32| if touched(at) { at / fields } else { lanes };
        let mask = self.out.shuffle(active, active.ty().zero(), (0..lanes * fields).map(lane_of));
        self.contiguous(whole(lanes * fields), address, stored, Some(mask), align)
    }

    fn atomic(&self, atomic: Atomic, ordering: Ordering, inst: &Inst) -> Val {
        let out = &self.out;
        let args: Parts = inst.args.iter().map(|&arg| self.parts(arg)[0]).collect();
        let ty = inst.args.get(1).map_or(inst.ty, |&operand| self.func[operand].ty);
        let (address, align) = (args[0], self.func.bytes(ty));
        let ordering = match ordering {
            Ordering::Relaxed => llvm::Ordering::LLVMAtomicOrderingMonotonic,
            Ordering::Sequential => llvm::Ordering::LLVMAtomicOrderingSequentiallyConsistent,
            Ordering::Group => {
                let old = out.load(self.part_type(ty), address, align);
                let new = match (atomic, atomic.arith()) {
                    (Atomic::Load, _) => return old,
                    (Atomic::CompareExchange, _) => {
                        out.select(out.compare(IntPredicate::LLVMIntEQ, old, args[1]), args[2], old)
                    }
                    (_, Some(arith)) => self.combine(arith, old, args[1]),
                    (_, None) => args[1],
                };
                out.store(address, new, align);
                return old;
            }
        };
        let op = match atomic {
            Atomic::Load => {
                return out.load(self.part_type(ty), address, align).set_ordering(ordering);
            }
            Atomic::Store => return out.store(address, args[1], align).set_ordering(ordering),
            Atomic::CompareExchange => {
                return out
                    .extract_member(out.compare_exchange(address, args[1], args[2], ordering), 0);
            }
            _ => to_llvm(&ATOMIC_UPDATES, atomic).expect("the rest are updates"),
        };
        out.atomic_update(op, address, args[1], ordering)
    }
}
