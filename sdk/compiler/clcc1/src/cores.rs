//! Prepares kernels for the Epiphany, where each work-item of a small group has a core of its own.

use crate::prepare::Entry;
use crate::read::blocking_calls;
use coprthr_abi::binary::Provider;
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::portable::{ITEM_IMPORT, MEET_IMPORT};
use coprthr_ir::program::{Program, Symbol};
use coprthr_ir::{Builder, Call, Function, Map, Op, Ordering, Query, Type, Value};

/// How the names start of those calls of `e32_opencl_ext.h` that concern the threads of a group.
const THREAD_CALLS: &str = "__e32_thread";
/// Work-group collectives keep their value there, and count on work-items that run in order.
const GROUP_CELL: &str = "__coprthr_group_cell";

/// Calls between the threads of a group wait only as a barrier does, so they need no real threads.
pub fn excuse_thread_calls(Program { kernels, symbols, .. }: &mut Program) {
    for (info, body) in kernels {
        info.may_block &=
            blocking_calls(body, symbols).any(|call| !is_thread_call(body, call, symbols));
    }
}

/// Returns [`PortableC::item_kernels`](coprthr_abi::portable::PortableC::item_kernels).
pub fn add_item_kernels(program: &mut Program, entries: &[Entry]) -> Vec<Option<usize>> {
    let Program { kernels, symbols, .. } = program;
    let imports = [ITEM_IMPORT, MEET_IMPORT].map(|name| {
        symbols.push(Symbol::Import { name: name.into(), provider: Provider::Runtime });
        Op::Symbol(symbols.len() as u32 - 1)
    });
    let item_kernel = |(number, entry): (usize, &Entry)| {
        let mut callees =
            entry.function.instructions().into_iter().filter_map(|it| it.callee_name());
        // One with a further argument is for the low-level API, and has been spread already.
        let (info, body) = &kernels[number];
        if callees.any(|name| name == GROUP_CELL) || info.args.len() > entry.info.args.len() {
            return None;
        }
        let meets =
            |value: Value| body[value].op == Op::Barrier || is_thread_call(body, value, symbols);
        let knows_of_group = info.required_local_size.is_some()
            || body.operands().any(|value| word_of(body[value].op).is_some())
            || body.placed().any(meets);
        if !knows_of_group {
            return Some(number);
        }
        let info = KernelInfo { required_local_size: None, ..info.clone() };
        kernels.push((info, as_one_item(body.clone(), imports)));
        Some(kernels.len() - 1)
    };
    entries.iter().enumerate().map(item_kernel).collect()
}

fn is_thread_call(body: &Function, value: Value, symbols: &[Symbol]) -> bool {
    matches!(body[value].op, Op::Call(_))
        && matches!(body[body[value].args[0]].op, Op::Symbol(callee)
            if matches!(&symbols[callee as usize], Symbol::Import { name, .. } if name.starts_with(THREAD_CALLS)))
}

/// Which word of [`ITEM_IMPORT`] answers a query.
fn word_of(op: Op) -> Option<i64> {
    use Query::*;
    let Op::Query(query, dim) = op else { return None };
    match query {
        LocalMemory => Some(15),
        LocalEnd => Some(16),
        _ => {
            let order = [LocalId, LocalSize, EnqueuedSize, GroupId, GroupCount];
            Some(3 * order.iter().position(|&known| known == query)? as i64 + i64::from(dim))
        }
    }
}

fn as_one_item(mut body: Function, imports: [Op; 2]) -> Function {
    let [item, meet] = imports.map(|import| body.leaf(import, Type::PTR));
    for inst in &mut body.insts {
        match &mut inst.op {
            Op::Atomic(_, ordering @ Ordering::Group) | Op::Fence(ordering @ Ordering::Group) => {
                *ordering = Ordering::Sequential
            }
            Op::Barrier => {
                (inst.op, inst.args) =
                    (Op::Call(Call { variadic_after: None, pure: false }), vec![meet])
            }
            _ => {}
        }
    }
    let asked = Vec::from_iter(body.operands().filter_map(|it| Some((it, word_of(body[it].op)?))));
    let first_insts = std::mem::take(&mut body[Function::ENTRY].insts);
    let (mut out, mut answers) = (Builder::new(body), Map::default());
    for (query, word) in asked {
        answers.entry(query).or_insert_with(|| {
            let address = out.offset(item, word * i64::from(out.func.pointer_bits / 8));
            out.load(out.ty(query), address)
        });
    }
    out.func[Function::ENTRY].insts.extend(first_insts);
    out.func.replace(&answers);
    out.func
}
