//! Shuffles between records as memory holds them and one vector for each field.

use super::{Emitter, Parts, element_type};
use crate::llvm::Val;
use coprthr_ir::{Op, Record, Type, Value};

impl Emitter<'_> {
    pub(super) fn field(&self, records: Val, record: Record, field: u32, ty: Type) -> Val {
        let (lanes, fields) = (self.part_lanes(ty), u32::from(record.fields));
        let pick = |places: &mut dyn Iterator<Item = u32>| {
            self.out.shuffle(records, records.ty().poison(), places)
        };
        let Some(block) = self.block_of_rounds(record, ty) else {
            return pick(&mut (0..lanes).map(|lane| lane * fields + field));
        };
        // Each round keeps the even or the odd elements, and other fields share its first rounds.
        let places = || (0..lanes).map(|lane| (lane / block * block, lane % block));
        let piece =
            |number| pick(&mut places().map(|(start, at)| start * fields + number * block + at));
        let mut vectors: Parts = (0..fields).map(piece).collect();
        for round in 0..fields.ilog2() {
            let kept = || {
                places().map(|(start, at)| {
                    2 * at / block * lanes + start + 2 * at % block + (field >> round & 1)
                })
            };
            vectors =
                vectors.chunks(2).map(|pair| self.out.shuffle(pair[0], pair[1], kept())).collect();
        }
        vectors[0]
    }

    pub(super) fn interleave(&self, used_fields: &[Val], record: Record, ty: Type) -> Val {
        let (lanes, fields) = (self.part_lanes(ty), u32::from(record.fields));
        let mut values = used_fields.iter().copied();
        let field = |field: u32| {
            (record.used.checked_shr(field).unwrap_or(0) & 1 != 0).then(|| values.next()).flatten()
        };
        let mut vectors: Parts = (0..fields.next_power_of_two())
            .map(field)
            .map(|value| value.unwrap_or(used_fields[0].ty().poison()))
            .collect();
        let block = self.block_of_rounds(record, ty);
        for block in block.into_iter().cycle().take(fields.ilog2() as usize) {
            let (low, high) = vectors.split_at(vectors.len() / 2);
            let places = |half: u32| {
                (0..lanes).map(move |at| {
                    at / block * block + (half * block + at % block) / 2 + at % 2 * lanes
                })
            };
            let zipped = |(&left, &right): (&Val, &Val)| {
                [0, 1].map(|half| self.out.shuffle(left, right, places(half)))
            };
            vectors = low.iter().zip(high).flat_map(zipped).collect();
        }
        while vectors.len() > 2 {
            vectors = vectors
                .chunks(2)
                .map(|pair| self.out.shuffle(pair[0], pair[1], 0..2 * pair[0].ty().width()))
                .collect();
        }
        let source = |at: u32| match block {
            Some(block) => at / block % fields * lanes + at / (block * fields) * block + at % block,
            None => at % fields * lanes + at / fields,
        };
        self.out.shuffle(vectors[0], vectors[1], (0..lanes * fields).map(source))
    }

    /// For `n` fields, LLVM's own way takes `n * n` shuffles, and long to find; rounds take `n log n`.
    /// They work within blocks of this many lanes, since a shuffle is cheapest within 16 bytes.
    fn block_of_rounds(&self, record: Record, ty: Type) -> Option<u32> {
        let (lanes, bytes) = (self.part_lanes(ty), self.func.bytes(ty));
        let (least, block) = match (self.unit.machine.simd.has_masks(), bytes) {
            (true, 4..) => (4, lanes),
            (false, 4 | 8) => (2, lanes.min(16 / bytes)),
            _ => (8, lanes),
        };
        (record.fields.is_power_of_two() && record.fields >= least).then_some(block)
    }

    /// The records that a store only copies, as their load gave them.
    pub(super) fn copied_records(&self, record: Record, fields: &[Value]) -> Option<Value> {
        let load = *self.func[fields[0]].args.first()?;
        let is_alike =
            matches!(self.func[load].op, Op::LoadRecords(loaded) if loaded.fields == record.fields);
        let is_own = |(number, &field): (u8, &Value)| {
            self.func[field].op == Op::Field(number) && self.func[field].args == [load]
        };
        (is_alike && fields.len() == record.fields.into() && (0..).zip(fields).all(is_own))
            .then_some(load)
    }

    /// One short load or store for each lane, of its used fields and any gaps between them.
    pub(super) fn scattered_records(
        &self,
        record: Record,
        ty: Type,
        addresses: &[Val],
        stored: Option<Val>,
    ) -> Val {
        let (out, fields, align) = (&self.out, u32::from(record.fields), record.align.into());
        let length = u16::BITS - record.used.leading_zeros();
        let access = |(lane, &address): (u32, &Val)| match stored {
            Some(all) => out.store(
                address,
                out.shuffle(all, all, (0..length).map(|at| lane * fields + at)),
                align,
            ),
            None => {
                let loaded = out.load(element_type(ty.scalar).times(length), address, align);
                out.shuffle(loaded, loaded.ty().poison(), 0..fields)
            }
        };
        let mut pieces: Parts = (0..).zip(addresses).map(access).collect();
        while stored.is_none() && pieces.len() > 1 {
            pieces = pieces
                .chunks(2)
                .map(|pair| out.shuffle(pair[0], pair[1], 0..2 * pair[0].ty().width()))
                .collect();
        }
        pieces[0]
    }
}
