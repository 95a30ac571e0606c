//! Decides how each live value gets across a barrier.

use super::states::{FIRST_VALUE, ItemStates, stored_type};
use crate::analysis::overwritten::overwritten_loads;
use crate::analysis::shape::{Lanes, Shapes};
use crate::passes::PrivateLayout;
use coprthr_ir::analysis::liveness::Liveness;
use coprthr_ir::analysis::reachable;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::{Array, Block, Function, Map, Op, Set, Value};

/// Operations that are repeated after a barrier to save one value's store, load and cache space.
const RECOMPUTE_LIMIT: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Crossing {
    Recomputed,
    /// As this shared value, since every work-item has the same.
    Shared(u32),
    /// At this offset of private memory, and as this shared value: see [`ItemStates`].
    Matched(u64, u32),
    /// At this offset of private memory, with the stride that it probably has.
    PerItem(u64, Option<i64>),
}

pub struct Barrier {
    pub block: Block,
    pub resume: Block,
    /// Operands before the values that are recomputed from them.
    pub crossings: Vec<(Value, Crossing)>,
}

/// Each of `blocks` ends at a barrier. There are states unless the group is proved convergent.
pub fn plan_barriers(
    func: &Function,
    structure: &Structure,
    blocks: &[Block],
    layout: &mut PrivateLayout,
) -> (Vec<Barrier>, Option<ItemStates>) {
    let group = Shapes::new(func, structure, Lanes::Group);
    let liveness = Liveness::new(func, structure);
    let states = (!is_convergent(&group, &liveness, blocks)).then(|| ItemStates::new(layout));
    let mut planner = Planner {
        row: Shapes::new(func, structure, Lanes::NEIGHBOURS),
        invariant: invariant_values(func, structure),
        group,
        liveness,
        layout,
        states,
        shared: Map::default(),
        per_item: Map::default(),
    };
    (blocks.iter().map(|&block| planner.plan(block)).collect(), planner.states)
}

/// Whether all work-items reach each barrier at once, and agree on the values that look uniform.
pub fn is_convergent(group: &Shapes<'_>, liveness: &Liveness, barriers: &[Block]) -> bool {
    let (func, structure) = (group.func, group.structure);
    let overwritten = overwritten_loads(func, &structure.cfg, barriers);
    let sure = Shapes::of_group(func, structure, overwritten);
    barriers.iter().all(|&block| {
        let live = liveness.at_start(func[block].exit.targets()[0]).to_vec();
        // Operands count too, since a value may be recomputed from them.
        let needed = reachable(live, |value| {
            let may_be_recomputed = !group.is_uniform(value, block) && is_cheap(func, value);
            if may_be_recomputed { func[value].args.clone() } else { vec![] }
        });
        let only_looks_uniform =
            |value| group.is_uniform(value, block) && !sure.is_uniform(value, block);
        sure.has_entry_mask(block) && !needed.into_iter().any(only_looks_uniform)
    })
}

/// The values that follow from leaves alone, whatever path a work-item takes and whenever it runs.
fn invariant_values(func: &Function, structure: &Structure) -> Set<Value> {
    let mut found = Set::default();
    for &value in structure.cfg.order.iter().flat_map(|&block| &func[block].insts) {
        let is_known = |arg: &Value| func[*arg].op.is_leaf() || found.contains(arg);
        if matches!(func[value].op, Op::Pure(..) | Op::Index(_))
            && func[value].args.iter().all(is_known)
        {
            found.insert(value);
        }
    }
    found
}

/// Whether it may be repeated after a barrier. Never a load, since memory changes there.
fn is_cheap(func: &Function, value: Value) -> bool {
    let inst = &func[value];
    matches!(inst.op, Op::Index(_)) || matches!(inst.op, Op::Pure(..) if !inst.ty.is_float())
}

struct Planner<'a> {
    group: Shapes<'a>,
    row: Shapes<'a>,
    liveness: Liveness,
    invariant: Set<Value>,
    layout: &'a mut PrivateLayout,
    states: Option<ItemStates>,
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
        let crossing = if self.group.is_uniform(value, barrier.block) {
            self.share(value)
        } else if self.can_recompute(value, barrier.block, &mut { RECOMPUTE_LIMIT }) {
            func[value].args.iter().for_each(|&arg| self.carry(arg, barrier));
            Crossing::Recomputed
        } else {
            let stride = self.row.seen_from(value, barrier.block).strided();
            Crossing::PerItem(self.storage(value), stride.map(|strided| strided.stride))
        };
        barrier.crossings.push((value, crossing));
    }

    fn share(&mut self, value: Value) -> Crossing {
        let next = FIRST_VALUE + self.shared.len() as u32;
        let number = *self.shared.entry(value).or_insert(next);
        if self.states.is_none() || self.invariant.contains(&value) {
            return Crossing::Shared(number);
        }
        let offset = self.storage(value);
        if let Some(states) = &mut self.states {
            states.matched.insert(number, offset);
        }
        Crossing::Matched(offset, number)
    }

    fn storage(&mut self, value: Value) -> u64 {
        let func = self.group.func;
        let bytes = func.bytes(stored_type(func, func[value].ty));
        let array = Array { bytes: bytes.into(), align: bytes };
        *self.per_item.entry(value).or_insert_with(|| self.layout.reserve(array))
    }

    fn can_recompute(&self, value: Value, barrier: Block, budget: &mut u32) -> bool {
        let func = self.group.func;
        if func[value].op.is_leaf() || self.group.is_uniform(value, barrier) {
            return true;
        }
        if !is_cheap(func, value) || *budget == 0 {
            return false;
        }
        *budget -= 1;
        func[value].args.iter().all(|&arg| self.can_recompute(arg, barrier, budget))
    }
}
