//! Seeded random kernels must agree with a host evaluation at every width and SIMD level.
//!
//! `COPRTHR_TEST_SEEDS=100..200` tries other seeds.

mod evaluate;
mod generate;
mod syntax;

use crate::support::{Arg, Program, Range, buffer, host_levels, request, value};
use coprthr_abi::request::{Request, Tuning};
use evaluate::{Memory, evaluate};

/// One below, at and above each vector width; primes; single columns.
const LOCAL_SIZES: [[usize; 2]; 12] = [
    [1, 1],
    [3, 1],
    [5, 2],
    [7, 3],
    [9, 1],
    [15, 1],
    [16, 2],
    [17, 1],
    [1, 6],
    [37, 1],
    [64, 1],
    [97, 2],
];

fn check(seed: u64) {
    let kernel = generate::kernel(seed);
    let source = kernel.to_string();
    let forced = |width| Tuning { vector_width: Some(width), split_accesses: false };
    let levels = host_levels();
    let other_width =
        Tuning { split_accesses: seed.is_multiple_of(7), ..forced(2 << (seed / 2 % 6)) };
    let builds = [
        (forced(1), levels[..1].to_vec()),
        (Tuning::default(), vec![levels[seed as usize % levels.len()]]),
        (other_width, levels),
    ];
    let programs = builds.map(|(tuning, targets)| {
        (tuning, Program::build_all(&Request { tuning, targets, ..request(&source) }))
    });
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut input: Vec<u32> = (0..2 * syntax::REACH).map(|_| rng.u32(..)).collect();
    for [width, height] in LOCAL_SIZES {
        let groups = (200 / width).min(4);
        let range = Range {
            global: [width * groups, height * 2, 1],
            local: [width, height, 1],
            offset: [rng.usize(..3) * 25, rng.usize(..2), 0],
        };
        let argument = rng.u32(..100);
        let expected = evaluate(&kernel, range, &input, argument);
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
                    buffer(&mut input),
                    buffer(&mut actual.counters),
                    board,
                    value(argument),
                ],
            );
            let simd = program.image.target.simd;
            assert!(
                actual == expected,
                "seed {seed} differs with {simd:?}, {tuning:?}, {range:?} and n = {argument}:\n{source}"
            );
        }
    }
}

fn check_half(parity: u64) {
    let default = if std::env::var_os("COPRTHR_TEST_ALL").is_some() { "0..400" } else { "0..48" };
    let seeds = std::env::var("COPRTHR_TEST_SEEDS").unwrap_or(default.into());
    let (first, end) = seeds.split_once("..").expect("seeds are a range, such as 0..100");
    (first.parse().unwrap()..end.parse().unwrap())
        .filter(|seed: &u64| seed % 2 == parity)
        .for_each(check);
}

#[test]
fn kernels_with_branches_loops_and_returns() {
    check_half(0);
}

#[test]
fn kernels_with_barriers() {
    check_half(1);
}
