//! Finds loops in which a work-item may wait for another, which could hang if they ran in lock-step.

use coprthr_ir::analysis::reachable;
use coprthr_ir::analysis::structure::{Node, Structure};
use coprthr_ir::{Access, Block, Function, Op, Query, Set, Value};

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
    let loops = &structure.loops;
    let in_loop = |block: Block| loops.innermost(block).is_some();
    let may_change = |value: Value| {
        matches!(func[value].op, Op::Atomic(..) | Op::Load(Access { volatile: true, .. }))
            && structure.def_block(value).is_some_and(in_loop)
    };
    if !func.placed().any(may_change) {
        return vec![];
    }
    let leaves_loop = |&from: &Block| {
        func[from].exit.targets().iter().any(|&to| loops.left_between(from, to).next().is_some())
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

fn ways_into(structure: &Structure, block: Block) -> Vec<Fact> {
    structure.cfg.predecessors(block).iter().copied().map(Fact::Exit).collect()
}

fn is_private(func: &Function, address: Value) -> bool {
    match func[address].op {
        Op::Index(_) => is_private(func, func[address].args[0]),
        op => op == Op::Query(Query::PrivateMemory, 0),
    }
}
