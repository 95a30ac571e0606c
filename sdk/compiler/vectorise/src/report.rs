//! Says in words what the vectoriser did with a region.

use crate::Machine;
use crate::analysis::access::{Pattern, group_accesses};
use crate::analysis::shape::{Lanes, Shapes};
use crate::lane_map::LaneMap;
use crate::plan::Plan;
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::text::annotated;
use coprthr_ir::{Function, Location, Op, Type};

/// More lines than this are cut off, to keep a remark readable.
const MAX_LINES: usize = 8;

/// One line for `clcc --report`.
pub fn describe(
    func: &Function,
    plan: &Plan,
    map: LaneMap,
    machine: &Machine,
    files: &[String],
) -> String {
    let steps = match plan {
        Plan::Scalar(reason, causes) => {
            return format!("scalar, because {reason}{}", lines(causes, files));
        }
        Plan::Steps { steps, .. } => steps,
    };
    let structure = Structure::new(func).expect("only reducible regions are widened");
    let shapes = Shapes::new(func, &structure, steps[0]);
    let mut kinds: Vec<(String, usize, Vec<Location>)> = vec![];
    for group in func.block_ids().flat_map(|block| group_accesses(&shapes, block, machine)) {
        let is_load = matches!(func[group.leader].op, Op::Load(_));
        let verb = if is_load { "load" } else { "store" };
        let kind = match group.pattern {
            Pattern::Uniform => format!("uniform {verb}"),
            Pattern::Consecutive | Pattern::Reversed => format!("consecutive {verb}"),
            Pattern::Records(_) => format!("strided {verb}"),
            Pattern::Scattered => (if is_load { "gather" } else { "scatter" }).to_string(),
        };
        let locations = group.members.iter().filter_map(|&member| func[member].location);
        match kinds.iter_mut().find(|(known, ..)| *known == kind) {
            Some((_, count, known)) => {
                *count += 1;
                known.extend(locations);
            }
            None => kinds.push((kind, 1, locations.collect())),
        }
    }
    let accesses = kinds.iter().map(|(kind, count, locations)| {
        format!(", {count} {kind}{}{}", if *count == 1 { "" } else { "s" }, lines(locations, files))
    });
    let direction = match map.order[0] {
        _ if map.is_folded => " across the whole group".into(),
        0 => String::new(),
        dimension => format!(" along dimension {dimension}"),
    };
    format!("width {}{direction}{}", plan.widest(), accesses.collect::<String>())
}

/// A region's text, with the shape of each value in a full step of one vector.
pub fn with_shapes(func: &Function, machine: &Machine) -> String {
    let Ok(structure) = Structure::new(func) else { return func.to_string() };
    let shapes = Shapes::new(func, &structure, Lanes::Full(machine.lanes()));
    annotated(func, |value| (func[value].ty != Type::VOID).then(|| shapes.of(value).to_string()))
}

/// As in ` (k.cl:4, 7, util.h:2)`, or nothing if there are none.
pub fn lines(locations: &[Location], files: &[String]) -> String {
    let sorted = std::collections::BTreeSet::from_iter(locations);
    let (mut words, mut last_file) = (vec![], None);
    for &&Location { file, line } in sorted.iter().take(MAX_LINES) {
        let is_new_file = last_file.replace(file) != Some(file);
        words.push(if is_new_file {
            format!("{}:{line}", files[file as usize])
        } else {
            line.to_string()
        });
    }
    let more = if sorted.len() > MAX_LINES { " and more" } else { "" };
    if words.is_empty() { String::new() } else { format!(" ({}{more})", words.join(", ")) }
}
