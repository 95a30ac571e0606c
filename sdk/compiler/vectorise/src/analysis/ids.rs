//! Recognises the work-item's ids.

use coprthr_ir::{Arith, Function, Op, Query, Type, Value};

/// Whether this is the global id along the row, in 64 bits.
pub fn is_id64(func: &Function, value: Value) -> bool {
    func[value].op == Op::Query(Query::GlobalId, 0) && func.pointer_bits == 64
}

/// Whether this is that id cut to 32 bits. It never wraps within a step, since steps end at each
/// multiple of 2^31.
pub fn is_id32(func: &Function, value: Value) -> bool {
    let inst = &func[value];
    matches!(inst.op, Op::Pure(Arith::Trunc, _))
        && inst.ty == Type::I32
        && is_id64(func, inst.args[0])
}

/// Whether it uses a query whose answer depends on how this dimension is cut into groups.
pub fn asks_about_groups(func: &Function, dim: u8) -> bool {
    use Query::{EnqueuedSize, GroupCount, GroupId, LocalId, LocalSize};
    asks(func, &[EnqueuedSize, GroupCount, GroupId, LocalId, LocalSize], dim)
}

/// Whether its work-items have anything to do with the others of their group.
pub fn works_in_groups(func: &Function) -> bool {
    asks(func, &[Query::LocalMemory], 0)
        || func.placed().any(|value| func[value].op == Op::Barrier)
        || uses_sub_groups(func)
}

pub fn uses_sub_groups(func: &Function) -> bool {
    asks(func, &[Query::SubGroupId, Query::SubGroupLane], 0)
        || func.placed().any(|value| matches!(func[value].op, Op::SubGroup(_)))
}

/// Whether neighbours in this dimension can do different things.
pub fn tells_neighbours_apart(func: &Function, dim: u8) -> bool {
    asks(func, &[Query::LocalId, Query::GlobalId], dim)
}

pub fn asks(func: &Function, queries: &[Query], dim: u8) -> bool {
    let is_asked = |op: Op| queries.iter().any(|&query| op == Op::Query(query, dim));
    func.operands().any(|value| is_asked(func[value].op))
}
