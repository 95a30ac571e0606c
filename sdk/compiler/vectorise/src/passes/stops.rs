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
    for block in out.func.block_ids() {
        out.switch_to(block);
        let insts = std::mem::take(&mut out.func[block].insts);
        if block == Function::ENTRY {
            stop_at(&mut out, nowhere);
        }
        for value in insts {
            if out.func[value].op == Op::Barrier {
                let site = out.func[value].args[1];
                stop_at(&mut out, site);
                out.emit(Op::Barrier, Type::VOID, &[]);
                stop_at(&mut out, nowhere);
            } else {
                out.func[block].insts.push(value);
            }
        }
    }
    (out.func, callee)
}
