//! Checks the invariants that passes rely on:
//!
//! - the entry has no predecessor, and phis come first and name each predecessor once;
//! - every operand is a leaf or is defined at a place that dominates its use;
//! - operands have the lanes and types that their operation needs;
//! - no branch depends on a wide value, so none is left divergent.

use crate::analysis::cfg::Cfg;
use crate::{Arith, Block, Exit, Function, Inst, Op, Scalar, Type, Value};

/// A position after every instruction of a block.
const END: usize = usize::MAX;

/// Every broken invariant, each with the value or block that breaks it.
pub fn verify(func: &Function) -> Vec<String> {
    let cfg = Cfg::new(func);
    let mut errors = vec![];
    let mut place: Vec<Option<(Block, usize)>> = vec![None; func.insts.len()];
    for &block in &cfg.order {
        for (at, &value) in func[block].insts.iter().enumerate() {
            if place[value.index()].replace((block, at)).is_some() || func[value].op.is_leaf() {
                errors.push(format!("v{} is misplaced", value.0));
            }
        }
    }
    let available = |value: Value, block: Block, at: usize| match place[value.index()] {
        Some((home, defined_at)) if home == block => defined_at < at,
        Some((home, _)) => cfg.dominates(home, block),
        None => func[value].op.is_leaf(),
    };
    if !cfg.predecessors(Function::ENTRY).is_empty() {
        errors.push("the entry has a predecessor".into());
    }
    for &block in &cfg.order {
        let phi_count = func.phis(block).count();
        for (at, &value) in func[block].insts.iter().enumerate() {
            let inst = &func[value];
            let mut fault = |what: &str| errors.push(format!("v{} {what}", value.0));
            let defined = if inst.op == Op::Phi {
                let sources = cfg.predecessors(block);
                let names_all = sources.iter().all(|from| inst.from.contains(from));
                if at >= phi_count || inst.from.len() != sources.len() || !names_all {
                    fault("does not match the predecessors of its block");
                }
                inst.args.iter().zip(&inst.from).all(|(&arg, &from)| available(arg, from, END))
            } else {
                inst.args.iter().all(|&arg| available(arg, block, at))
            };
            if !defined {
                fault("uses a value that does not dominate it");
            }
            if !is_well_typed(func, inst) {
                fault("has operands of the wrong type");
            }
        }
        if func[block].exit.operand().is_some_and(|value| !available(value, block, END)) {
            errors.push(format!("the exit of b{} uses a value that does not dominate it", block.0));
        }
        if matches!(func[block].exit, Exit::Branch(condition, _) if func[condition].ty != Type::BOOL)
        {
            errors.push(format!("b{} does not branch on one boolean", block.0));
        }
    }
    errors
}

fn is_well_typed(func: &Function, inst: &Inst) -> bool {
    use Arith::*;
    let types: Vec<Type> = inst.args.iter().map(|&arg| func[arg].ty).collect();
    let masks =
        |rest: &[Type], lanes: u8| rest.iter().all(|&mask| mask == Type::BOOL.with_lanes(lanes));
    match (inst.op, types.as_slice()) {
        (Op::Pure(Select, _), &[condition, chosen, other]) => {
            condition.is_bool() && chosen == inst.ty && other == inst.ty
        }
        (Op::Pure(arith, _), &[left, right]) if arith.is_comparison() => {
            left == right && inst.ty == Type::BOOL.with_lanes(left.lanes)
        }
        (Op::Pure(..), &[operand]) => operand.lanes == inst.ty.lanes,
        (Op::Pure(..) | Op::Phi | Op::Hint(_), _) => {
            !types.is_empty() && types.iter().all(|&ty| ty == inst.ty)
        }
        (Op::Index(_), &[pointer, index]) => {
            pointer == inst.ty && index == func.size_type().with_lanes(pointer.lanes)
        }
        (Op::Load(_), [address, rest @ ..]) => {
            address.scalar == Scalar::Ptr && masks(rest, inst.ty.lanes)
        }
        (Op::Store(_), [address, value, rest @ ..]) => {
            address.scalar == Scalar::Ptr && masks(rest, value.lanes)
        }
        (Op::Set(variable), &[value]) => func.variables[variable.index()] == value,
        (Op::Atomic(..) | Op::Call(_) | Op::Publish(_), _) => !types.iter().any(|ty| ty.is_wide()),
        (Op::Index(_) | Op::Load(_) | Op::Store(_) | Op::Set(_), _) => false,
        _ => true,
    }
}
