//! Finds loads that may give each work-item another value, though all use one address.
//!
//! Between two barriers, work-items run one step after another. If one of them also writes that
//! address, later steps read what it wrote. The source need not have a race for that: LLVM makes the
//! load in `if (lid == 0) old = count;` unconditional.

use coprthr_ir::analysis::cfg::{Cfg, reverse_post_order};
use coprthr_ir::{Arith, Block, Function, Op, Query, Set, Type, Value};

/// A set of these says where a pointer may point.
type Spaces = u8;
const LOCAL: Spaces = 1;
const BUFFERS: Spaces = 2;
const VARIABLES: Spaces = 4;
const ANYWHERE: Spaces = LOCAL | BUFFERS | VARIABLES;

/// Each of `barriers` is a block that ends at one.
pub fn overwritten_loads(func: &Function, cfg: &Cfg, barriers: &[Block]) -> Set<Value> {
    let spaces = pointer_spaces(func, cfg);
    let accessed = |access: Value| spaces[func[access].args[0].index()];
    let written = |value: Value| match func[value].op {
        Op::Store(_) | Op::Atomic(..) => accessed(value),
        Op::Call(call) if !call.pure => ANYWHERE,
        Op::Invoke(_) => ANYWHERE,
        _ => 0,
    };
    // A work-item that goes on to return keeps nothing across a barrier.
    let before_barrier = cfg.leading_to(barriers);
    let ends: Set<Block> = barriers.iter().copied().collect();
    let resumes = barriers.iter().map(|&block| func[block].exit.targets()[0]);
    let mut loads = Set::default();
    for start in resumes.chain([Function::ENTRY]) {
        let mut blocks = reverse_post_order(func, start, |block| !ends.contains(&block));
        blocks.retain(|block| before_barrier.contains(block));
        let values = || blocks.iter().flat_map(|&block| func[block].insts.iter().copied());
        let changed = values().map(written).fold(0, |all, spaces| all | spaces);
        let is_load = |value: &Value| matches!(func[*value].op, Op::Load(_));
        loads.extend(values().filter(is_load).filter(|&load| accessed(load) & changed != 0));
    }
    loads
}

/// By value. Private memory and the argument block are in no space: nothing there is shared and written.
fn pointer_spaces(func: &Function, cfg: &Cfg) -> Vec<Spaces> {
    let of_origin = |op: Op| match op {
        Op::Query(Query::LocalMemory, _) => LOCAL,
        Op::Arg(_) => BUFFERS,
        Op::Symbol(_) => VARIABLES,
        Op::Query(..) | Op::Const(_) | Op::Array(_) => 0,
        Op::Index(_) | Op::Phi | Op::Pure(Arith::Select, _) => 0,
        _ => ANYWHERE,
    };
    let mut spaces: Vec<Spaces> = func
        .insts
        .iter()
        .map(|inst| if inst.ty == Type::PTR { of_origin(inst.op) } else { 0 })
        .collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &value in cfg.order.iter().flat_map(|&block| &func[block].insts) {
            if func[value].ty == Type::PTR {
                let own = spaces[value.index()];
                let all = func[value].args.iter().fold(own, |all, arg| all | spaces[arg.index()]);
                spaces[value.index()] = all;
                changed |= all != own;
            }
        }
    }
    spaces
}
