//! Runs the text files in `cases/`. The first line picks the stage, as in `; stage: widen full 8`.
//! Each `; check:` must be found in the output after the one before, and no `; never:` anywhere.

use coprthr_abi::request::Tuning;
use coprthr_abi::target::{Arch, Simd, System, Target};
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::passes::{canonicalise, clean, promote_variables};
use coprthr_ir::text::{annotated, parse};
use coprthr_ir::verify::verify;
use coprthr_ir::{Builder, Function, Op, Type};
use coprthr_vectorise::analysis::shape::{Lanes, Shapes};
use coprthr_vectorise::passes::{self, PrivateLayout};
use coprthr_vectorise::widen::{Bindings, widen};
use coprthr_vectorise::{Callees, Goal, Kernel, Machine, plan_kernel};

fn lanes(kind: &str, count: &str) -> Lanes {
    let count = count.parse().unwrap();
    if kind == "full" { Lanes::Full(count) } else { Lanes::Masked(count) }
}

/// Also checks that the function is valid, and that its text can be read back.
fn shown(func: &Function) -> String {
    assert_eq!(verify(func), [""; 0], "{func}");
    assert_eq!(verify(&parse(&func.to_string()).unwrap()), [""; 0], "{func}");
    func.to_string()
}

fn run(stage: &str, mut func: Function) -> String {
    let machine = Machine::new(
        Target { arch: Arch::X86_64, system: System::Linux, simd: Simd::Avx2 },
        Tuning::default(),
    );
    match stage.split(' ').collect::<Vec<_>>()[..] {
        ["verify"] => return verify(&func).join("\n"),
        ["clean"] => clean(&mut func),
        ["canonicalise"] => canonicalise(&mut func),
        ["addresses"] => func = passes::split_addresses(func),
        ["chains", registers] => {
            let machine = Machine { vector_registers: registers.parse().unwrap(), ..machine };
            func = passes::batch_chains(func, &machine)
        }
        ["promote"] => promote_variables(&mut func),
        ["arrays"] => func = passes::place_arrays(func, &mut PrivateLayout::default()),
        ["regions"] => {
            let (regions, _) =
                passes::split_at_barriers(func, &mut PrivateLayout::default()).unwrap();
            return regions
                .iter()
                .map(|region| {
                    format!("region, then {:?}\n{}", region.successors, shown(&region.func))
                })
                .collect();
        }
        ["shapes", kind, count] => {
            canonicalise(&mut func);
            let structure = Structure::new(&func).unwrap();
            let shapes = Shapes::new(&func, &structure, lanes(kind, count));
            return annotated(&func, |value| Some(format!("{};", shapes.of(value))));
        }
        ["widen", kind, count] => {
            canonicalise(&mut func);
            let (structure, lanes) = (Structure::new(&func).unwrap(), lanes(kind, count));
            let mut out = Builder::new(Function::new(64));
            let mask_type = Type::BOOL.with_lanes(lanes.count());
            let mask =
                out.func.leaf(if kind == "full" { Op::Const(1) } else { Op::Param(0) }, mask_type);
            let side_exit = out.func.add_block();
            widen(
                &mut out,
                &Shapes::new(&func, &structure, lanes),
                &Callees::new(&[], 0, &machine),
                &mut Bindings::default(),
                mask,
                side_exit,
            );
            func = out.func;
            clean(&mut func);
            promote_variables(&mut func);
        }
        ["lower"] => {
            let (info, files) = (Default::default(), ["k.cl", "util.h"].map(String::from));
            let kernel = Kernel { info: &info, body: func, scalar_plan: None, goal: Goal::General };
            let mut check = |_, made: &[&Function]| made.iter().for_each(|func| drop(shown(func)));
            let callees = Callees::new(&[], 0, &machine);
            let chosen = plan_kernel(kernel, &callees, &mut check).unwrap().remove(0);
            let (info, entry) =
                (chosen.describe(&info, &machine, &files), shown(&chosen.emit(&callees)));
            return format!("{}\n{entry}", info.remarks.join("\n"));
        }
        _ => panic!("there is no stage `{stage}`"),
    }
    shown(&func)
}

#[test]
fn every_case_passes() {
    let mut faults = vec![];
    for entry in std::fs::read_dir("tests/cases").unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let directives = |name: &'static str| {
            text.lines().filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(name))
        };
        let output = run(directives("stage: ").next().unwrap(), parse(&text).unwrap());
        assert!(directives("check: ").count() > 0, "{path:?} checks nothing");
        let mut rest = output.as_str();
        let missing = directives("check: ")
            .find(|wanted| rest.split_once(wanted).map(|(_, after)| rest = after).is_none());
        let present = directives("never: ").find(|unwanted| output.contains(unwanted));
        if missing.or(present).is_some() {
            faults.push(format!("{path:?}: missing {missing:?}, present {present:?} in\n{output}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
