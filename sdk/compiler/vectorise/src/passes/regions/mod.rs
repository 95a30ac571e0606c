//! Cuts a kernel at its barriers.
//!
//! A region is all that a work-item can run from the start, or from one barrier, up to the next
//! barrier it meets. Regions overlap where control flow does. Each says which region follows, so
//! barriers may stand in loops and branches.

mod crossings;
mod overlap;
mod peeling;
pub mod states;

use super::PrivateLayout;
use crate::analysis::ids::uses_sub_groups;
use coprthr_ir::analysis::loops::Irreducible;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::passes::copy::Copier;
use coprthr_ir::passes::{canonicalise, clean, promote_variables};
use coprthr_ir::{Block, Builder, Exit, Function, Location, Map, Op, Type, Value};
use crossings::{Barrier, Crossing, plan_barriers};
use peeling::Copies;
use states::{ItemStates, NEXT_REGION, load_item, store_item};

pub struct Region {
    pub func: Function,
    /// The regions that can follow this one.
    pub successors: Vec<usize>,
    /// Of the barrier that it follows.
    pub start: Option<Location>,
}

/// Region 0 is the start of the kernel, and region `n` follows the `n`th barrier.
pub fn split_at_barriers(
    mut func: Function,
    layout: &mut PrivateLayout,
) -> Result<(Vec<Region>, Option<ItemStates>), Irreducible> {
    end_blocks_at_barriers(&mut func);
    canonicalise(&mut func);
    if barrier_blocks(&func).is_empty() {
        return Ok((vec![Region { func, successors: vec![], start: None }], None));
    }
    let func = overlap::with_bounded_overlap(&func, &Structure::new(&func)?).unwrap_or(func);
    let blocks = barrier_blocks(&func);
    let structure = Structure::new(&func)?;
    let (barriers, states) = plan_barriers(&func, &structure, &blocks, layout);
    let region = |start: Option<&Barrier>| {
        let first = start.map_or(Function::ENTRY, |barrier| barrier.resume);
        let of = |copies: Copies<'_>| extract(&func, copies, &barriers, start, states.as_ref());
        let plain = of(Copies::one_each(&func, first));
        let needs_true_loops =
            || uses_sub_groups(&plain.func) || Structure::new(&plain.func).is_err();
        let peeled = Copies::peeled(&func, &structure, first).filter(|_| needs_true_loops());
        peeled.map_or(plain, of)
    };
    let starts = std::iter::once(None).chain(barriers.iter().map(Some));
    Ok((starts.map(region).collect(), states))
}

pub fn barrier_blocks(func: &Function) -> Vec<Block> {
    func.block_ids().filter(|&block| ends_at_barrier(func, block)).collect()
}

fn ends_at_barrier(func: &Function, block: Block) -> bool {
    func[block].insts.last().is_some_and(|&last| func[last].op == Op::Barrier)
}

pub fn end_blocks_at_barriers(func: &mut Function) {
    let mut pending: Vec<Block> = func.block_ids().collect();
    while let Some(block) = pending.pop() {
        let Some(at) = func[block].insts.iter().position(|&value| func[value].op == Op::Barrier)
        else {
            continue;
        };
        let resume = func.add_block();
        func.split_block(block, at + 1, resume);
        pending.push(resume);
    }
}

fn extract(
    kernel: &Function,
    mut copies: Copies<'_>,
    barriers: &[Barrier],
    start: Option<&Barrier>,
    states: Option<&ItemStates>,
) -> Region {
    let mut out = Builder::new(Function::new(kernel.pointer_bits));
    let mut copier = Copier::new(kernel);
    if let (Some(states), Some(start)) = (states, start) {
        let mut matched = vec![];
        for &(value, crossing) in &start.crossings {
            if let Crossing::Matched(offset, number) = crossing {
                matched.push((offset, out.func.leaf(Op::Shared(number), kernel[value].ty)));
            }
        }
        states.admit(&mut out, &matched);
    }
    let mut restored: Map<Value, (Value, Crossing)> = Map::default();
    for &(value, crossing) in start.iter().flat_map(|barrier| &barrier.crossings) {
        out.location = kernel[value].location;
        let copy = restore(&mut out, kernel, &copier, value, crossing);
        copier.carried.insert(value, out.variable(copy));
        restored.insert(value, (copy, crossing));
    }
    out.location = None;
    copies.begin(&mut out, &mut copier);

    let mut successors = vec![];
    // Each save that is needless if it writes back the value that was restored.
    let mut maybe_needless: Vec<(Value, Value)> = vec![];
    while let Some(block) = copies.next(&mut out, &mut copier) {
        copier.body(&mut out, block, |out, value, args| match kernel[value].op {
            Op::Barrier => out.constant(Type::VOID, 0),
            op => out.emit(op, kernel[value].ty, args),
        });
        let Some(number) = barriers.iter().position(|barrier| barrier.block == block) else {
            if let (Some(states), Exit::Return(_)) = (states, kernel[block].exit) {
                states.set_returned(&mut out);
            }
            copier.exit(&mut out, block);
            continue;
        };
        for &(value, crossing) in &barriers[number].crossings {
            out.location = kernel[value].location;
            let copy = copier.value(&mut out, value);
            if let Some(save) = save(&mut out, copy, crossing)
                && let Some(&(original, _)) =
                    restored.get(&value).filter(|&&(_, earlier)| earlier == crossing)
            {
                maybe_needless.push((save, original));
            }
        }
        out.location = None;
        if let Some(states) = states {
            states.set_waiting(&mut out, number + 1);
        }
        let next = out.constant(Type::I32, number as i64 + 1);
        out.emit(Op::Publish(NEXT_REGION), Type::VOID, &[next]);
        if !successors.contains(&(number + 1)) {
            successors.push(number + 1);
        }
    }
    let mut func = out.func;
    promote_variables(&mut func);
    maybe_needless.retain(|&(save, original)| func[save].args.last() == Some(&original));
    func.replace(&maybe_needless.into_iter().collect());
    clean(&mut func);
    canonicalise(&mut func);
    let start = start.and_then(|barrier| kernel[*kernel[barrier.block].insts.last()?].location);
    Region { func, successors, start }
}

fn restore(
    out: &mut Builder,
    kernel: &Function,
    copier: &Copier<'_>,
    value: Value,
    crossing: Crossing,
) -> Value {
    let inst = &kernel[value];
    match crossing {
        Crossing::Recomputed => {
            let args: Vec<Value> = inst.args.iter().map(|&arg| copier.value(out, arg)).collect();
            out.emit(inst.op, inst.ty, &args)
        }
        Crossing::Shared(number) | Crossing::Matched(_, number) => {
            out.func.leaf(Op::Shared(number), inst.ty)
        }
        Crossing::PerItem(offset, stride) => {
            let loaded = load_item(out, offset, inst.ty);
            stride.map_or(loaded, |stride| out.emit(Op::Hint(stride), inst.ty, &[loaded]))
        }
    }
}

fn save(out: &mut Builder, value: Value, crossing: Crossing) -> Option<Value> {
    match crossing {
        Crossing::Recomputed => None,
        Crossing::Shared(number) => Some(out.emit(Op::Publish(number), Type::VOID, &[value])),
        Crossing::PerItem(offset, _) | Crossing::Matched(offset, _) => {
            store_item(out, offset, value);
            out.func[out.block()].insts.last().copied()
        }
    }
}
