//! Cuts a kernel at its barriers.
//!
//! A region is all that a work-item can run from the start, or from one barrier, up to the next
//! barrier it meets. Regions overlap where control flow does. Each says which region follows, so
//! barriers may stand in loops and branches.

use super::copy::Copier;
use super::{PrivateLayout, canonicalise, clean, promote_variables};
use crate::Map;
use crate::analysis::cfg::reverse_post_order;
use crate::analysis::liveness::Liveness;
use crate::analysis::loops::Irreducible;
use crate::analysis::shape::{Lanes, Shape, Shapes};
use crate::analysis::structure::Structure;
use crate::ir::{Arith, Array, Block, Builder, Exit, Function, Op, Type, Value};

/// The shared value that names the next region. If none is published, the group has finished.
pub const NEXT_REGION: u32 = 0;

/// Most operations that are repeated after a barrier to save storing one value.
const RECOMPUTE_LIMIT: u32 = 16;

pub struct Region {
    pub func: Function,
    /// The regions that can follow this one.
    pub successors: Vec<usize>,
}

/// How a value gets across a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Crossing {
    Recomputed,
    Shared(u32),
    /// At this offset of private memory, with the stride that it probably has.
    PerItem(u64, Option<i64>),
}

struct Barrier {
    block: Block,
    resume: Block,
    /// Operands before the values that are recomputed from them.
    crossings: Vec<(Value, Crossing)>,
}

/// Region 0 is the start of the kernel, and region `n` follows the `n`th barrier.
pub fn split_at_barriers(
    mut func: Function,
    layout: &mut PrivateLayout,
) -> Result<Vec<Region>, Irreducible> {
    end_blocks_at_barriers(&mut func);
    canonicalise(&mut func);
    let blocks: Vec<Block> =
        func.block_ids().filter(|&block| ends_at_barrier(&func, block)).collect();
    if blocks.is_empty() {
        return Ok(vec![Region { func, successors: vec![] }]);
    }
    let structure = Structure::new(&func)?;
    let mut planner = Planner {
        group: Shapes::new(&func, &structure, Lanes::Group),
        row: Shapes::new(&func, &structure, Lanes::Masked(2)),
        liveness: Liveness::new(&func, &structure),
        layout,
        shared: Map::default(),
        per_item: Map::default(),
    };
    let barriers: Vec<Barrier> = blocks.iter().map(|&block| planner.plan(block)).collect();
    // GPUs let work-items return while others go on to a barrier, and programs rely on it.
    let may_lose_items = blocks.iter().any(|&block| !planner.group.has_entry_mask(block));
    let alive = may_lose_items.then(|| layout.reserve(Array { bytes: 4, align: 4 }));
    let starts = std::iter::once(None).chain(barriers.iter().map(Some));
    Ok(starts.map(|start| extract(&func, &barriers, start, alive)).collect())
}

fn ends_at_barrier(func: &Function, block: Block) -> bool {
    func[block].insts.last().is_some_and(|&last| func[last].op == Op::Barrier)
}

fn end_blocks_at_barriers(func: &mut Function) {
    let mut pending: Vec<Block> = func.block_ids().collect();
    while let Some(block) = pending.pop() {
        let Some(at) = func[block].insts.iter().position(|&value| func[value].op == Op::Barrier)
        else {
            continue;
        };
        let resume = func.add_block();
        func[resume].insts = func[block].insts.split_off(at + 1);
        let exit = std::mem::replace(&mut func[block].exit, Exit::Jump(resume));
        func[resume].exit = exit;
        exit.targets().iter().for_each(|&target| func.rename_predecessor(target, block, resume));
        pending.push(resume);
    }
}

struct Planner<'a> {
    group: Shapes<'a>,
    row: Shapes<'a>,
    liveness: Liveness,
    layout: &'a mut PrivateLayout,
    shared: Map<Value, u32>,
    per_item: Map<Value, u64>,
}

impl Planner<'_> {
    fn plan(&mut self, block: Block) -> Barrier {
        let mut barrier =
            Barrier { block, resume: self.group.func[block].exit.targets()[0], crossings: vec![] };
        for value in self.liveness.at_start(barrier.resume).to_vec() {
            self.carry(value, &mut barrier);
        }
        barrier
    }

    fn carry(&mut self, value: Value, barrier: &mut Barrier) {
        let func = self.group.func;
        if func[value].op.is_leaf() || barrier.crossings.iter().any(|&(known, _)| known == value) {
            return;
        }
        let crossing = if self.is_shared(value, barrier.block) {
            let next = self.shared.len() as u32 + 1;
            Crossing::Shared(*self.shared.entry(value).or_insert(next))
        } else if self.can_recompute(value, barrier.block, &mut { RECOMPUTE_LIMIT }) {
            func[value].args.iter().for_each(|&arg| self.carry(arg, barrier));
            Crossing::Recomputed
        } else {
            let bytes = func.bytes(stored_type(func, func[value].ty));
            let offset = self.per_item.entry(value).or_insert_with(|| {
                self.layout.reserve(Array { bytes: bytes.into(), align: bytes })
            });
            Crossing::PerItem(
                *offset,
                self.row.seen_from(value, barrier.block).strided().map(|strided| strided.stride),
            )
        };
        barrier.crossings.push((value, crossing));
    }

    fn is_shared(&self, value: Value, barrier: Block) -> bool {
        self.group.seen_from(value, barrier) == Shape::Uniform
    }

    /// Never a load, since memory changes across a barrier.
    fn can_recompute(&self, value: Value, barrier: Block, budget: &mut u32) -> bool {
        let inst = &self.group.func[value];
        if inst.op.is_leaf() || self.is_shared(value, barrier) {
            return true;
        }
        let cheap = matches!(inst.op, Op::Index(_))
            || matches!(inst.op, Op::Pure(..) if !inst.ty.is_float());
        cheap
            && budget.checked_sub(1).inspect(|&left| *budget = left).is_some()
            && inst.args.iter().all(|&arg| self.can_recompute(arg, barrier, budget))
    }
}

/// Memory holds only whole powers of two bytes.
fn stored_type(func: &Function, ty: Type) -> Type {
    match func.bits(ty) {
        bits if bits >= 8 && bits.is_power_of_two() => ty,
        bits => Type::int(bits.next_power_of_two().max(32)),
    }
}

fn item_address(out: &mut Builder, offset: u64, ty: Type) -> Value {
    PrivateLayout::address(out, offset, out.func.bytes(ty).into())
}

fn set_alive(out: &mut Builder, alive: Option<u64>, state: bool) {
    if let Some(offset) = alive {
        let (address, state) =
            (item_address(out, offset, Type::I32), out.constant(Type::I32, state.into()));
        out.store(address, state);
    }
}

fn extract(
    kernel: &Function,
    barriers: &[Barrier],
    start: Option<&Barrier>,
    alive: Option<u64>,
) -> Region {
    let mut out = Builder::new(Function::new(kernel.pointer_bits));
    let mut copier = Copier::new(kernel);
    if let (Some(offset), Some(_)) = (alive, start) {
        let address = item_address(&mut out, offset, Type::I32);
        let state = out.load(Type::I32, address);
        let (is_alive, gone) = (out.with_constant(Arith::Ne, state, 0), out.func.add_block());
        out.continue_if(is_alive, gone);
    }
    let mut restored: Map<Value, (Value, Crossing)> = Map::default();
    for &(value, crossing) in start.iter().flat_map(|barrier| &barrier.crossings) {
        let copy = restore(&mut out, kernel, &copier, value, crossing);
        copier.carried.insert(value, out.variable(copy));
        restored.insert(value, (copy, crossing));
    }
    let first = start.map_or(Function::ENTRY, |barrier| barrier.resume);
    let first_copy = copier.block(&mut out, first);
    out.finish_block(Exit::Jump(first_copy));

    let mut successors = vec![];
    // Each save that is needless if it writes back the value that was restored.
    let mut maybe_needless: Vec<(Value, Value)> = vec![];
    for block in reverse_post_order(kernel, first, |block| !ends_at_barrier(kernel, block)) {
        copier.body(&mut out, block, |out, value, args| match kernel[value].op {
            Op::Barrier => out.constant(Type::VOID, 0),
            op => out.emit(op, kernel[value].ty, args),
        });
        let Some(number) = barriers.iter().position(|barrier| barrier.block == block) else {
            if matches!(kernel[block].exit, Exit::Return(_)) {
                set_alive(&mut out, alive, false);
            }
            copier.exit(&mut out, block);
            continue;
        };
        for &(value, crossing) in &barriers[number].crossings {
            let copy = copier.value(&mut out, value);
            if let Some(save) = save(&mut out, copy, crossing)
                && let Some(&(original, _)) =
                    restored.get(&value).filter(|&&(_, earlier)| earlier == crossing)
            {
                maybe_needless.push((save, original));
            }
        }
        set_alive(&mut out, alive.filter(|_| start.is_none()), true);
        let next = out.constant(Type::I32, number as i64 + 1);
        out.emit(Op::Publish(NEXT_REGION), Type::VOID, &[next]);
        successors.push(number + 1);
    }
    let mut func = out.func;
    promote_variables(&mut func);
    maybe_needless.retain(|&(save, original)| func[save].args.last() == Some(&original));
    func.replace(&maybe_needless.into_iter().collect());
    clean(&mut func);
    canonicalise(&mut func);
    Region { func, successors }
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
        Crossing::Shared(number) => out.func.leaf(Op::Shared(number), inst.ty),
        Crossing::PerItem(offset, stride) => {
            let stored = stored_type(kernel, inst.ty);
            let address = item_address(out, offset, stored);
            let loaded = out.load(stored, address);
            let loaded = out.cast(Arith::Trunc, loaded, inst.ty);
            stride.map_or(loaded, |stride| out.emit(Op::Hint(stride), inst.ty, &[loaded]))
        }
    }
}

fn save(out: &mut Builder, value: Value, crossing: Crossing) -> Option<Value> {
    match crossing {
        Crossing::Recomputed => None,
        Crossing::Shared(number) => Some(out.emit(Op::Publish(number), Type::VOID, &[value])),
        Crossing::PerItem(offset, _) => {
            let stored = stored_type(&out.func, out.ty(value));
            let (address, value) =
                (item_address(out, offset, stored), out.cast(Arith::ZExt, value, stored));
            out.store(address, value);
            out.func[out.block()].insts.last().copied()
        }
    }
}
