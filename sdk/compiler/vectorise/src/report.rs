//! Says in words what the vectoriser did with a region.

use crate::Machine;
use crate::analysis::access::{Pattern, group_accesses};
use crate::analysis::shape::Shapes;
use crate::plan::Plan;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::{Function, Op};

/// One line for `clcc --report`.
pub fn describe(func: &Function, plan: &Plan, machine: &Machine) -> String {
    let steps = match plan {
        Plan::Scalar(reason) => return format!("scalar, because {reason}"),
        Plan::Steps(steps) => steps,
    };
    let structure = Structure::new(func).expect("only reducible regions are widened");
    let shapes = Shapes::new(func, &structure, steps[0]);
    let mut counts: Vec<(String, usize)> = vec![];
    for block in func.block_ids() {
        for group in group_accesses(&shapes, block, machine) {
            let is_load = matches!(func[group.leader].op, Op::Load(_));
            let verb = if is_load { "load" } else { "store" };
            let kind = match group.pattern {
                Pattern::Uniform => format!("uniform {verb}"),
                Pattern::Consecutive | Pattern::Reversed => format!("consecutive {verb}"),
                Pattern::Records(_) => format!("strided {verb}"),
                Pattern::Scattered => (if is_load { "gather" } else { "scatter" }).to_string(),
            };
            match counts.iter_mut().find(|(known, _)| *known == kind) {
                Some((_, count)) => *count += 1,
                None => counts.push((kind, 1)),
            }
        }
    }
    let accesses = counts
        .iter()
        .map(|(kind, count)| format!(", {count} {kind}{}", if *count == 1 { "" } else { "s" }));
    format!("width {}{}", plan.widest(), accesses.collect::<String>())
}
