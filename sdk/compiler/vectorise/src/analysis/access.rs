//! Sorts the loads and stores of a block by how a whole step can do them.

use super::shape::{Shape, Shapes};
use crate::Machine;
use coprthr_ir::{Block, Op, Record, Value};

const MAX_FIELDS: i64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// One address for all lanes.
    Uniform,
    Consecutive,
    Reversed,
    /// Whole vectors and shuffles.
    Records(Record),
    /// An address for each lane.
    Scattered,
}

/// Loads, or stores, that are done together.
#[derive(Clone, Debug)]
pub struct Group {
    pub pattern: Pattern,
    /// In order of address. Only records have more than one.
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

fn place(shapes: &Shapes<'_>, access: Value) -> (Value, i64) {
    shapes.func.split_offset(shapes.func[access].args[0])
}

fn can_reorder_stores(shapes: &Shapes<'_>, run: &[Value], store: Value) -> bool {
    let (base, offset) = place(shapes, store);
    let bytes = |store| shapes.func.bytes(shapes.func.accessed_type(store));
    run.len() < 64
        && run.iter().all(|&earlier| {
            let (earlier_base, earlier_offset) = place(shapes, earlier);
            earlier_base == base
                && earlier_offset.abs_diff(offset) >= bytes(store).max(bytes(earlier)).into()
        })
}

fn stride_in_elements(shapes: &Shapes<'_>, access: Value, block: Block) -> Option<i64> {
    let stride = shapes.seen_from(shapes.func[access].args[0], block).strided()?.stride;
    let bytes = i64::from(shapes.func.bytes(shapes.func.accessed_type(access)));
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
    let bytes = |access| func.bytes(func.accessed_type(access));
    let mut sorted: Vec<(usize, Value)> = run.into_iter().enumerate().collect();
    sorted.sort_by_key(|&(_, access)| (bytes(access), place(shapes, access)));
    let mut rest = sorted.as_slice();
    while let Some(&(_, first)) = rest.first() {
        let is_load = matches!(func[first].op, Op::Load(_));
        let mut count = 1;
        let pattern = match stride_in_elements(shapes, first, block) {
            _ if shapes.seen_from(func[first].args[0], block) == Shape::Uniform => Pattern::Uniform,
            _ if machine.split_accesses => Pattern::Scattered,
            Some(0) if is_load => Pattern::Uniform,
            Some(1) => Pattern::Consecutive,
            Some(-1) => Pattern::Reversed,
            Some(fields @ 2..=MAX_FIELDS) => {
                let record = record_at(shapes, rest.iter().map(|&(_, access)| access), fields);
                let used = i64::from(record.used.count_ones());
                let unmasked = shapes.is_full(block) && (is_load || used == fields);
                if fields <= 4 * used && (unmasked || machine.masks_memory(bytes(first))) {
                    count = used as usize;
                    Pattern::Records(record)
                } else {
                    Pattern::Scattered
                }
            }
            _ => Pattern::Scattered,
        };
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
    let bytes = func.bytes(func.accessed_type(first));
    let (base, start) = place(shapes, first);
    let mut used = 1u16;
    for next in accesses {
        let (next_base, offset) = place(shapes, next);
        let distance = offset.wrapping_sub(start);
        let field = distance / i64::from(bytes);
        let same_kind = next_base == base && func.bytes(func.accessed_type(next)) == bytes;
        if !same_kind
            || distance % i64::from(bytes) != 0
            || !(1..fields).contains(&field)
            || used & 1 << field != 0
        {
            break;
        }
        used |= 1 << field;
    }
    Record { fields: fields as u8, used, align: access.align.min(bytes as u8) }
}
