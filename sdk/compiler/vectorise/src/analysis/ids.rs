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

/// Whether it uses a query whose answer depends on how dimension 0 is cut into groups.
pub fn asks_about_groups(func: &Function) -> bool {
    use Query::{EnqueuedSize, GroupCount, GroupId, LocalId, LocalMemory, LocalSize};
    let queries = [EnqueuedSize, GroupCount, GroupId, LocalId, LocalSize, LocalMemory];
    let ops = queries.map(|query| Op::Query(query, 0));
    func.operands().any(|value| ops.contains(&func[value].op))
}
