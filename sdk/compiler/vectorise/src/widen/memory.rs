//! Widens loads and stores. No inactive lane ever touches memory.

use super::Widener;
use super::values::Widened;
use crate::analysis::access::{Group, Pattern, scattered_record};
use coprthr_ir::{Access, Arith, Block, CrossLane, Op, Record, Type, Value};

/// One member of a group, ready to be emitted in either form.
struct Member {
    op: Op,
    /// Wide.
    ty: Type,
    offset: i64,
    stored: Option<Value>,
}

impl Widener<'_> {
    pub(super) fn access(&mut self, group: &Group, block: Block) {
        let func = self.func;
        let first = &func[group.members[0]];
        let mut uniform = |&arg: &Value| {
            self.operand(arg, block).as_uniform().filter(|_| self.shapes.is_uniform(arg, block))
        };
        let operands: Option<Vec<Value>> = match group.pattern {
            Pattern::Uniform => first.args.iter().map(&mut uniform).collect(),
            _ => None,
        };
        if let Some(args) = operands {
            let result = self.out.emit(first.op, first.ty, &args);
            return self.define(group.members[0], Widened::strided(result, 0), block);
        }
        // A later load's own address may not exist yet, but the base that all share does.
        let base = self.operand(func.split_offset(first.args[0]).0, block);
        let prepare = |&member: &Value| Member {
            op: func[member].op,
            ty: func.accessed_type(member).with_lanes(self.lanes),
            offset: func.split_offset(func[member].args[0]).1,
            stored: func[member].args.get(1).map(|&value| self.vector_operand(value, block)),
        };
        let members: Vec<Member> = group.members.iter().map(prepare).collect();
        let loaded = self.fastest_form(group.pattern, base, &members, block);
        for (&member, result) in group.members.iter().zip(loaded) {
            self.define(member, Widened::varying(result), block);
        }
    }

    /// Returns what the members load; nothing for stores.
    fn fastest_form(
        &mut self,
        pattern: Pattern,
        base: Widened,
        members: &[Member],
        block: Block,
    ) -> Vec<Value> {
        let mask = self.mask(block);
        if pattern == Pattern::Scattered
            || (pattern == Pattern::Uniform && members[0].stored.is_some())
        {
            return self.scattered(base, members, mask);
        }
        let mut condition = self
            .both(base.holds, base.holds_if_masked.filter(|_| !self.shapes.has_first_lane(block)));
        let mut regular_mask = mask;
        if !self.shapes.is_full(block)
            && pattern != Pattern::Uniform
            && !self.machine.masks_memory(self.func.bytes(members[0].ty))
        {
            let all = self.cross_lane(CrossLane::All, mask);
            condition = self.both(condition, Some(all));
            regular_mask = self.out.constant(self.out.ty(mask), -1);
        }
        let Some(condition) = condition else { return self.regular(pattern, base, members, mask) };
        let loads = members.iter().filter(|member| member.stored.is_none());
        let results = Vec::from_iter(loads.map(|load| self.out.func.add_variable(load.ty)));
        let condition = self.out.pure(Arith::Likely, &[condition]);
        self.either(condition, |this, is_regular| {
            let loaded = if is_regular {
                this.regular(pattern, base, members, regular_mask)
            } else {
                this.scattered(base, members, mask)
            };
            results.iter().zip(loaded).for_each(|(&variable, value)| this.out.set(variable, value));
        });
        results.into_iter().map(|variable| self.out.get(variable)).collect()
    }

    fn scattered(&mut self, base: Widened, members: &[Member], mask: Value) -> Vec<Value> {
        let pointers = self.vector(base);
        let (mut loaded, mut rest) = (vec![], members);
        while let Some(first) = rest.first() {
            let offset = self.out.size(first.offset);
            let addresses = self.index_uniformly(pointers, offset, 1);
            let offsets = rest.iter().map(|member| member.offset);
            let record =
                scattered_record(offsets, self.func.bytes(first.ty), first.stored.is_none());
            let (together, later) =
                rest.split_at(record.map_or(1, |record| record.used.count_ones() as usize));
            match record {
                Some(record) => loaded.extend(self.records(record, addresses, together, mask)),
                None => loaded.extend(self.masked(first, addresses, first.stored, mask)),
            }
            rest = later;
        }
        loaded
    }

    fn regular(
        &mut self,
        pattern: Pattern,
        base: Widened,
        members: &[Member],
        mask: Value,
    ) -> Vec<Value> {
        let member = &members[0];
        let address = self.out.offset(base.first_lane(), member.offset);
        match pattern {
            Pattern::Uniform => {
                let value = self.out.emit(member.op, member.ty.element(), &[address]);
                vec![self.out.splat(value, self.lanes)]
            }
            Pattern::Consecutive => {
                self.masked(member, address, member.stored, mask).into_iter().collect()
            }
            Pattern::Reversed => {
                let lowest = self.out.offset(address, base.stride * (i64::from(self.lanes) - 1));
                let (stored, mask) =
                    (member.stored.map(|value| self.reverse(value)), self.reverse(mask));
                let loaded = self.masked(member, lowest, stored, mask);
                Vec::from_iter(loaded.map(|value| self.reverse(value)))
            }
            Pattern::Records(record) => self.records(record, address, members, mask),
            Pattern::Scattered => unreachable!("it has no regular form"),
        }
    }

    fn masked(
        &mut self,
        member: &Member,
        address: Value,
        stored: Option<Value>,
        mask: Value,
    ) -> Option<Value> {
        let mask = Some(mask).filter(|&mask| self.out.func.as_int(mask) != Some(-1));
        let args: Vec<Value> = [Some(address), stored, mask].into_iter().flatten().collect();
        // An inactive first lane says nothing about alignment beyond that of an element.
        let element =
            |access: Access| Access::aligned(self.func.bytes(member.ty).min(access.align.into()));
        match member.op {
            Op::Load(access) => Some(self.out.emit(Op::Load(element(access)), member.ty, &args)),
            Op::Store(access) => {
                self.out.emit(Op::Store(element(access)), Type::VOID, &args);
                None
            }
            _ => unreachable!("groups hold only accesses"),
        }
    }

    fn reverse(&mut self, value: Value) -> Value {
        match self.out.func[value].op {
            Op::Const(_) => value,
            _ => self.out.emit(Op::CrossLane(CrossLane::Reverse), self.out.ty(value), &[value]),
        }
    }

    /// Fields of one size may differ in type, so they travel as the type of the first.
    fn records(
        &mut self,
        record: Record,
        address: Value,
        members: &[Member],
        mask: Value,
    ) -> Vec<Value> {
        let carrier = if members[0].ty.is_float() {
            members[0].ty
        } else {
            Type::int(self.func.bits(members[0].ty)).with_lanes(self.lanes)
        };
        if members[0].stored.is_some() {
            let mut args = vec![address, mask];
            let stored = members.iter().filter_map(|member| member.stored);
            args.extend(stored.map(|value| self.reinterpret(value, carrier)));
            self.out.emit(Op::StoreRecords(record), Type::VOID, &args);
            return vec![];
        }
        let records = self.out.emit(Op::LoadRecords(record), carrier, &[address, mask]);
        let fields = (0..record.fields).filter(|field| record.used & 1 << field != 0);
        let each = |(field, member): (u8, &Member)| {
            let value = self.out.emit(Op::Field(field), carrier, &[records]);
            self.reinterpret(value, member.ty)
        };
        fields.zip(members).map(each).collect()
    }

    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.out.ty(value) == ty {
            return value;
        }
        let bits = self.out.to_bits(value);
        self.out.from_bits(bits, ty)
    }
}
