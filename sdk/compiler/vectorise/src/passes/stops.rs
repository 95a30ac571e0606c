//! Records where each work-item stops, so that the runtime can tell whether a whole group reached
//! one barrier. In a checked kernel a barrier has two operands: the runtime's function, and its site.

use super::PrivateLayout;
use coprthr_ir::{Array, Builder, Function, Op, Type};

/// Returns the function to call, if any barrier is checked. The stops are the first thing in
/// private memory, so this must run before anything else is placed there.
pub fn record_stops(func: Function, layout: &mut PrivateLayout) -> (Function, Option<Op>) {
    let mut barriers = func.placed().filter(|&value| func[value].op == Op::Barrier);
    let callee = barriers.find_map(|barrier| Some(func[*func[barrier].args.first()?].op));
    drop(barriers);
    if callee.is_none() {
        return (func, None);
    }
    let bytes = func.bytes(Type::PTR);
    assert_eq!(layout.reserve(Array { bytes: bytes.into(), align: bytes }), 0);
    let mut out = Builder::new(func);
    let nowhere = out.constant(Type::PTR, 0);
    let stop_at = |out: &mut Builder, site| {
        let address = PrivateLayout::address(out, 0, bytes.into());
        out.store(address, site);
    };
    let first_insts = std::mem::take(&mut out.func[Function::ENTRY].insts);
    stop_at(&mut out, nowhere);
    out.func[Function::ENTRY].insts.extend(first_insts);
    for block in out.func.block_ids() {
        out.rewrite(block, |out, value| {
            if out.func[value].op != Op::Barrier {
                return out.keep(value);
            }
            let site = out.func[value].args[1];
            stop_at(out, site);
            out.emit(Op::Barrier, Type::VOID, &[]);
            stop_at(out, nowhere);
        });
    }
    (out.func, callee)
}
