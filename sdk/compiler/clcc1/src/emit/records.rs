//! Shuffles between records as memory holds them and one vector for each field.

use super::{Emitter, Parts};
use crate::llvm::Val;
use coprthr_ir::{Record, Type};

impl Emitter<'_> {
    pub(super) fn field(&self, records: Val, record: Record, field: u32, ty: Type) -> Val {
        let (lanes, fields) = (self.part_lanes(ty), u32::from(record.fields));
        let pick = |places: &mut dyn Iterator<Item = u32>| {
            self.out.shuffle(records, records.ty().poison(), places)
        };
        if !self.goes_in_rounds(record, ty) {
            return pick(&mut (0..lanes).map(|lane| lane * fields + field));
        }
        // Each round keeps the even or the odd elements, and other fields share its first rounds.
        let mut vectors: Parts =
            (0..fields).map(|at| pick(&mut (at * lanes..(at + 1) * lanes))).collect();
        for round in 0..fields.ilog2() {
            let kept = || (0..lanes).map(|lane| 2 * lane + (field >> round & 1));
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
        let rounds = if self.goes_in_rounds(record, ty) { fields.ilog2() } else { 0 };
        for _ in 0..rounds {
            let (low, high) = vectors.split_at(vectors.len() / 2);
            let places = |start: u32| (start..start + lanes).map(|at| at / 2 + at % 2 * lanes);
            let zipped = |(&left, &right): (&Val, &Val)| {
                [0, lanes].map(|start| self.out.shuffle(left, right, places(start)))
            };
            vectors = low.iter().zip(high).flat_map(zipped).collect();
        }
        while vectors.len() > 2 {
            vectors = vectors
                .chunks(2)
                .map(|pair| self.out.shuffle(pair[0], pair[1], 0..2 * pair[0].ty().width()))
                .collect();
        }
        let source = |at: u32| if rounds > 0 { at } else { at % fields * lanes + at / fields };
        self.out.shuffle(vectors[0], vectors[1], (0..lanes * fields).map(source))
    }

    /// For `n` fields, LLVM's own way takes `n * n` shuffles, and long to find; rounds take `n log n`.
    fn goes_in_rounds(&self, record: Record, ty: Type) -> bool {
        let least =
            if self.unit.machine.simd.has_masks() && self.func.bytes(ty) >= 4 { 4 } else { 8 };
        record.fields.is_power_of_two() && record.fields >= least
    }
}
