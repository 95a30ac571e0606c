//! Finds loops in which a work-item may wait for another, which could hang if they ran in lock-step.

use coprthr_ir::analysis::reachable;
use coprthr_ir::analysis::structure::{Node, Structure};
use coprthr_ir::passes::canonicalise;
use coprthr_ir::{Access, Arith, Atomic, Block, Exit, Function, Op, Query, Set, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    Result(Value),
    /// Whether a block runs in a round of its loop.
    Runs(Block),
    /// Which way a block is left.
    Exit(Block),
}

/// The values that decide when a loop ends, and that another work-item may have to change.
pub fn awaited_values(func: &Function, structure: &Structure) -> Vec<Value> {
    deciding_values(func, structure, |_| true)
}

/// Those of them on which a loop may wait for good while its work-item runs alone.
pub fn polled_values(func: &Function) -> Vec<Value> {
    if !func.placed().any(|value| sees_changes(func[value].op)) {
        return vec![];
    }
    let mut func = func.clone();
    canonicalise(&mut func);
    let Ok(structure) = Structure::new(&func) else { return vec![] };
    deciding_values(&func, &structure, |header| !is_retry_loop(&func, &structure, header))
}

fn sees_changes(op: Op) -> bool {
    matches!(op, Op::Atomic(..) | Op::Load(Access { volatile: true, .. }))
}

/// For the loops that `counts` says yes to.
fn deciding_values(
    func: &Function,
    structure: &Structure,
    counts: impl Fn(Block) -> bool,
) -> Vec<Value> {
    let loops = &structure.loops;
    let in_loop = |block: Block| loops.innermost(block).is_some();
    let may_change = |value: Value| {
        sees_changes(func[value].op) && structure.def_block(value).is_some_and(in_loop)
    };
    if !func.placed().any(may_change) {
        return vec![];
    }
    let leaves_loop = |&from: &Block| {
        func[from].exit.targets().iter().any(|&to| loops.left_between(from, to).any(&counts))
    };
    let causes = |fact: Fact| -> Vec<Fact> {
        match fact {
            Fact::Exit(block) if in_loop(block) => func[block]
                .exit
                .operand()
                .map(Fact::Result)
                .into_iter()
                .chain([Fact::Runs(block)])
                .collect(),
            Fact::Runs(block) if in_loop(block) && !loops.is_header(block) => {
                match structure.post_dominated_parent(Node::Block(block)) {
                    Some(Node::Block(parent)) => vec![Fact::Runs(parent)],
                    Some(Node::Loop(header)) => vec![Fact::Runs(structure.preheader(header))],
                    None => ways_into(structure, block),
                }
            }
            Fact::Runs(header) if loops.is_header(header) => {
                vec![Fact::Runs(structure.preheader(header))]
            }
            Fact::Result(value)
                if let Some(home) = structure.def_block(value).filter(|&home| in_loop(home)) =>
            {
                let operands = func[value].args.iter().copied().map(Fact::Result);
                let is_choice = func[value].op == Op::Phi && !loops.is_header(home);
                operands
                    .chain(if is_choice { ways_into(structure, home) } else { vec![] })
                    .collect()
            }
            _ => vec![],
        }
    };
    let facts = reachable(func.block_ids().filter(leaves_loop).map(Fact::Exit), causes);
    let is_read_back = |fact: &Fact| {
        matches!(*fact, Fact::Result(load) if matches!(func[load].op, Op::Load(_))
            && structure.def_block(load).is_some_and(in_loop)
            && is_private(func, func[load].args[0]))
    };
    // What the work-item stores in its own memory may carry any value of the loop.
    let goes_through_memory = facts.iter().any(is_read_back);
    let used: Set<Value> = func.operands().collect();
    let is_awaited = |&value: &Value| {
        may_change(value)
            && (facts.contains(&Fact::Result(value))
                || goes_through_memory && used.contains(&value))
    };
    func.placed().filter(is_awaited).collect()
}

/// Whether each round tries a compare-and-swap with what memory held last, and ends if that works.
fn is_retry_loop(func: &Function, structure: &Structure, header: Block) -> bool {
    let (loops, latch) = (&structure.loops, structure.latch(header));
    let is_inside = |value| structure.def_block(value).is_some_and(|it| loops.contains(header, it));
    let bits = |value: Value| match func[value].op {
        Op::Pure(Arith::Bitcast, _) => func[value].args[0],
        _ => value,
    };
    let is_fresh_swap = |swap: Value, compared: Value| {
        let (Op::Atomic(Atomic::CompareExchange, _), &[address, expected, _]) =
            (func[swap].op, &func[swap].args[..])
        else {
            return false;
        };
        let seen = bits(expected);
        let is_fresh = match func[seen].op {
            Op::Phi if structure.def_block(seen) == Some(header) => {
                bits(func[seen].incoming(latch)) == swap
            }
            Op::Load(_) | Op::Atomic(Atomic::Load, _) => {
                is_inside(seen) && func[seen].args[0] == address
            }
            _ => false,
        };
        is_fresh && bits(compared) == seen && !is_inside(address)
    };
    let ends_on_success = |block: Block| {
        let Exit::Branch(test, targets) = func[block].exit else { return false };
        let (Op::Pure(compare @ (Arith::Eq | Arith::Ne), _), &[left, right]) =
            (func[test].op, &func[test].args[..])
        else {
            return false;
        };
        !loops.contains(header, targets[usize::from(compare == Arith::Ne)])
            && (is_fresh_swap(left, right) || is_fresh_swap(right, left))
    };
    let earlier = |&block: &Block| (block != header).then(|| structure.cfg.dominator(block));
    std::iter::successors(Some(latch), earlier).any(ends_on_success)
}

fn ways_into(structure: &Structure, block: Block) -> Vec<Fact> {
    structure.cfg.predecessors(block).iter().copied().map(Fact::Exit).collect()
}

fn is_private(func: &Function, address: Value) -> bool {
    match func[address].op {
        Op::Index(_) => is_private(func, func[address].args[0]),
        op => op == Op::Query(Query::PrivateMemory, 0),
    }
}
