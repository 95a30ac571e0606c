//! Removes unreachable blocks, phis that choose nothing, and unused instructions.

use crate::analysis::cfg::Cfg;
use crate::{Function, Map, Op, Value};

pub fn clean(func: &mut Function) {
    remove_unreachable_blocks(func);
    while remove_trivial_phis(func) {}
    remove_unused(func);
}

fn remove_unreachable_blocks(func: &mut Function) {
    let cfg = Cfg::new(func);
    let mut blocks: Vec<_> = cfg.order.iter().map(|&block| func[block].clone()).collect();
    let renumber = |block| crate::Block(cfg.position(block) as u32);
    for block in &mut blocks {
        block.exit.targets_mut().iter_mut().for_each(|target| *target = renumber(*target));
        for &value in &block.insts {
            let phi = &mut func[value];
            if phi.op == Op::Phi {
                let incoming =
                    phi.args.iter().zip(&phi.from).filter(|&(_, &from)| cfg.is_reachable(from));
                (phi.args, phi.from) = incoming.map(|(&arg, &from)| (arg, renumber(from))).unzip();
            }
        }
    }
    func.blocks = blocks;
}

fn remove_trivial_phis(func: &mut Function) -> bool {
    let mut replacements: Map<Value, Value> = Map::default();
    for phi in func.block_ids().flat_map(|block| func.phis(block)) {
        let resolve = |&arg: &Value| {
            std::iter::successors(Some(arg), |value| replacements.get(value).copied()).last()
        };
        let mut others = func[phi].args.iter().filter_map(resolve).filter(|&arg| arg != phi);
        if let Some(only) = others.next()
            && others.all(|arg| arg == only)
        {
            replacements.insert(phi, only);
        }
    }
    func.replace(&replacements);
    !replacements.is_empty()
}

fn remove_unused(func: &mut Function) {
    let mut setters = vec![vec![]; func.variables.len()];
    let mut pending: Vec<Value> =
        func.blocks.iter().filter_map(|block| block.exit.operand()).collect();
    for value in func.placed() {
        match func[value].op {
            Op::Set(variable) => setters[variable.index()].push(value),
            op if op.has_effect() => pending.push(value),
            _ => {}
        }
    }
    let mut used = vec![false; func.insts.len()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut used[value.index()], true) {
            pending.extend(&func[value].args);
            if let Op::Get(variable) = func[value].op {
                pending.append(&mut setters[variable.index()]);
            }
        }
    }
    for block in &mut func.blocks {
        block.insts.retain(|value| used[value.index()]);
    }
}
