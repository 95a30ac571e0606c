//! Sorts the loads and stores of a block by how a whole step can do them.

use super::shape::Shapes;
use crate::Machine;
use coprthr_ir::{Block, Op, Record, Value};

/// The longest stride, in elements, that is accessed as records: that of a `float16`.
const MAX_FIELDS: i64 = 16;
/// Fields of a record for each that is used. With more, a gather moves less data.
const MAX_FIELDS_PER_USED: i64 = 4;
/// The bytes that one lane of a gather or a scatter takes in one piece: those of a `float4`.
pub const SCATTERED_RECORD_BYTES: u32 = 16;
/// Stores that are reordered together. Each is compared with all before it, so this bounds time.
const MAX_STORES_IN_RUN: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// One address for all lanes.
    Uniform,
    Consecutive,
    Reversed,
    /// Whole vectors and shuffles.
    Records(Record),
    /// An address for each lane, at which it may take several neighbouring fields at once.
    Scattered,
}

/// Loads, or stores, that are done together.
#[derive(Clone, Debug)]
pub struct Group {
    pub pattern: Pattern,
    /// In order of address. Only records and scattered accesses have more than one.
    pub members: Vec<Value>,
    /// The member at whose place all happen: the first load, or the last store.
    pub leader: Value,
}

/// Whether an access is better off for its address being strided.
pub fn can_use_stride(shapes: &Shapes<'_>, access: Value, block: Block) -> bool {
    stride_in_elements(shapes, access, block)
        .is_some_and(|steps| (-1..=MAX_FIELDS).contains(&steps))
}

/// The groups of `block`. Volatile accesses are in none.
pub fn group_accesses(shapes: &Shapes<'_>, block: Block, machine: &Machine) -> Vec<Group> {
    let func = shapes.func;
    let mut groups = vec![];
    // Loads move up past other loads, and stores down past arithmetic.
    let mut run: Vec<Value> = vec![];
    for &value in &func[block].insts {
        let op = func[value].op;
        let is_access = matches!(op, Op::Load(access) | Op::Store(access) if !access.volatile);
        let joins = run.last().is_some_and(|&last| match (func[last].op, op) {
            (Op::Load(_), Op::Load(_)) => is_access,
            (Op::Store(_), Op::Store(_)) => is_access && can_reorder_stores(shapes, &run, value),
            _ => false,
        });
        if !joins && (is_access || op.has_effect()) {
            group_run(shapes, block, machine, std::mem::take(&mut run), &mut groups);
        }
        if is_access {
            run.push(value);
        }
    }
    group_run(shapes, block, machine, run, &mut groups);
    groups
}

fn size(shapes: &Shapes<'_>, access: Value) -> u32 {
    shapes.func.bytes(shapes.func.accessed_type(access))
}

fn place(shapes: &Shapes<'_>, access: Value) -> (Value, i64) {
    shapes.func.split_offset(shapes.func[access].args[0])
}

fn can_reorder_stores(shapes: &Shapes<'_>, run: &[Value], store: Value) -> bool {
    let (base, offset) = place(shapes, store);
    run.len() < MAX_STORES_IN_RUN
        && run.iter().all(|&earlier| {
            let (earlier_base, earlier_offset) = place(shapes, earlier);
            earlier_base == base
                && earlier_offset.abs_diff(offset)
                    >= size(shapes, store).max(size(shapes, earlier)).into()
        })
}

fn stride_in_elements(shapes: &Shapes<'_>, access: Value, block: Block) -> Option<i64> {
    let stride = shapes.seen_from(shapes.func[access].args[0], block).strided()?.stride;
    let bytes = i64::from(size(shapes, access));
    (stride % bytes == 0).then_some(stride / bytes)
}

fn group_run(
    shapes: &Shapes<'_>,
    block: Block,
    machine: &Machine,
    run: Vec<Value>,
    groups: &mut Vec<Group>,
) {
    let func = shapes.func;
    let mut sorted: Vec<(usize, Value)> = run.into_iter().enumerate().collect();
    sorted.sort_by_key(|&(_, access)| (size(shapes, access), place(shapes, access)));
    let mut rest = sorted.as_slice();
    while let Some(&(_, first)) = rest.first() {
        let is_load = matches!(func[first].op, Op::Load(_));
        let mut count = 1;
        let pattern = match stride_in_elements(shapes, first, block) {
            _ if shapes.is_uniform(func[first].args[0], block) => Pattern::Uniform,
            _ if machine.split_accesses => Pattern::Scattered,
            Some(0) if is_load => Pattern::Uniform,
            Some(1) => Pattern::Consecutive,
            Some(-1) => Pattern::Reversed,
            Some(fields @ 2..=MAX_FIELDS) => {
                let record = record_at(shapes, rest.iter().map(|&(_, access)| access), fields);
                let used = i64::from(record.used.count_ones());
                let unmasked = shapes.is_full(block) && (is_load || used == fields);
                let is_dense = fields <= MAX_FIELDS_PER_USED * used;
                if is_dense && (unmasked || machine.masks_memory(size(shapes, first))) {
                    count = used as usize;
                    Pattern::Records(record)
                } else {
                    Pattern::Scattered
                }
            }
            _ => Pattern::Scattered,
        };
        if pattern == Pattern::Scattered && !machine.split_accesses {
            let is_near = |&&(_, next): &&(usize, Value)| {
                place(shapes, next).0 == place(shapes, first).0
                    && size(shapes, next) == size(shapes, first)
            };
            let offsets =
                rest.iter().take_while(is_near).map(|&(_, access)| place(shapes, access).1);
            count = scattered_record(offsets, size(shapes, first), is_load)
                .map_or(1, |record| record.used.count_ones() as usize);
        }
        let (members, later) = rest.split_at(count);
        let leader = if is_load { members.iter().min() } else { members.iter().max() };
        groups.push(Group {
            pattern,
            members: members.iter().map(|&(_, access)| access).collect(),
            leader: leader.expect("one member at least").1,
        });
        rest = later;
    }
}

/// The record of which a lane takes the first of these rising `offsets` in one piece, if that is
/// more than one. A load may read the gaps between them.
pub fn scattered_record(
    mut offsets: impl Iterator<Item = i64>,
    bytes: u32,
    is_load: bool,
) -> Option<Record> {
    let (start, most) = (offsets.next()?, i64::from(SCATTERED_RECORD_BYTES / bytes));
    let (mut used, mut last) = (1u16, 0);
    for distance in
        offsets.map(|offset| offset.wrapping_sub(start)).take_while(|_| matches!(bytes, 4 | 8))
    {
        let field = distance / i64::from(bytes);
        if distance % i64::from(bytes) != 0
            || !(last + 1..most).contains(&field)
            || !(is_load || field == last + 1)
        {
            break;
        }
        (used, last) = (used | 1 << field, field);
    }
    (last > 0).then(|| Record { fields: (last as u8 + 1).next_power_of_two(), used, align: 1 })
}

/// The record that the leading `accesses`, which are in order of address, are fields of.
fn record_at(
    shapes: &Shapes<'_>,
    mut accesses: impl Iterator<Item = Value>,
    fields: i64,
) -> Record {
    let func = shapes.func;
    let first = accesses.next().expect("one access at least");
    let (Op::Load(access) | Op::Store(access)) = func[first].op else {
        unreachable!("runs hold only accesses")
    };
    let bytes = size(shapes, first);
    let (base, start) = place(shapes, first);
    let mut used = 1u16;
    for next in accesses {
        let (next_base, offset) = place(shapes, next);
        let distance = offset.wrapping_sub(start);
        let (field, gap) = (distance / i64::from(bytes), distance % i64::from(bytes));
        let is_field = next_base == base && size(shapes, next) == bytes && gap == 0;
        if !is_field || !(1..fields).contains(&field) || used & 1 << field != 0 {
            break;
        }
        used |= 1 << field;
    }
    Record { fields: fields as u8, used, align: access.align.min(bytes as u8) }
}
