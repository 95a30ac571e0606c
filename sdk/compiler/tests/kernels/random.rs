//! Seeded random kernels must agree with a host evaluation at every width and SIMD level.

use crate::support::{Arg, Program, buffer, host_levels, request, value};
use coprthr_abi::request::{Request, Tuning};
use coprthr_random_kernels::{Case, LOCAL_SIZES, Memory, Run, seeds};

fn check(seed: u64) {
    let mut case = Case::new(seed);
    let source = case.source.clone();
    let forced = |width| Tuning { vector_width: Some(width), split_accesses: false };
    let levels = host_levels();
    let other_width =
        Tuning { split_accesses: seed.is_multiple_of(7), ..forced(2 << (seed / 2 % 7)) };
    let builds = [
        (forced(1), levels[..1].to_vec()),
        (Tuning::default(), vec![levels[seed as usize % levels.len()]]),
        (other_width, levels),
    ];
    let programs = builds.map(|(tuning, targets)| {
        (tuning, Program::build_all(&Request { tuning, targets, ..request(&source) }))
    });
    for [width, height] in LOCAL_SIZES {
        let Run { range, argument, expected } = case.run([width, height]);
        for (tuning, program) in programs
            .iter()
            .flat_map(|(tuning, programs)| programs.iter().map(move |program| (tuning, program)))
        {
            let mut actual = Memory::new(range);
            let board = Arg::Local(4 * width * height);
            program.run(
                "test",
                range,
                &mut [
                    buffer(&mut actual.out),
                    buffer(&mut case.input),
                    buffer(&mut actual.counters),
                    board,
                    value(argument),
                ],
            );
            assert!(
                actual == expected,
                "seed {seed} differs with {}, {tuning:?}, {range:?} and n = {argument}:\n{source}",
                program.level
            );
        }
    }
}

#[test]
fn kernels_with_branches_loops_and_returns() {
    seeds(48, 400).filter(|seed| seed % 2 == 0).for_each(check);
}

#[test]
fn kernels_with_barriers() {
    seeds(48, 400).filter(|seed| seed % 2 == 1).for_each(check);
}
