//! Seeded random kernels must agree with their evaluator at every width and SIMD level. Each is
//! built at one forced width or the default, or in the slow tier at all of them. At the default it
//! is built as a driver builds it, with versions for some of its local sizes.

use crate::support::{Arg, Program, assumptions, host_levels, prepare, request, send, value};
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::request::{Action, Dialect, Request, Tuning};
use coprthr_random_kernels::{Case, LOCAL_SIZES, Run, USUAL_SEEDS, check_each, is_thorough, seeds};
use std::process::Command;
use std::time::Duration;

/// Every width, and then more turns for those that users get. 0 is the default.
const ROTATION: [u32; 15] = [0, 1, 2, 4, 8, 16, 32, 64, 128, 0, 8, 0, 16, 0, 0];
const WIDTHS: usize = 9;
/// Tells a child process which seed it checks.
const SEED_VARIABLE: &str = "COPRTHR_TEST_ONE_SEED";
/// Far longer than any seed takes on a busy machine.
const PATIENCE: Duration = Duration::from_secs(600);

/// Sends every condition through operations that give it back only if the right lanes are active.
const THROUGH_SUB_GROUPS: &str = "
    bool vote(bool own) {
        uint4 votes = sub_group_ballot(own);
        int before = sub_group_non_uniform_scan_exclusive_add((int)own), all = sub_group_non_uniform_reduce_add((int)own);
        bool agree = before == sub_group_ballot_exclusive_scan(votes) && all == sub_group_ballot_bit_count(votes);
        return sub_group_shuffle(sub_group_inverse_ballot(votes), get_sub_group_local_id()) == agree;
    }
    #define if(...) if (vote(__VA_ARGS__))
";

/// The widths and levels rotate with the seed.
fn builds(seed: u64, source: &str) -> Vec<Request> {
    let (turn, levels, mut base) = (seed as usize / 2, host_levels(), request(source));
    let mut widths = vec![ROTATION[turn % ROTATION.len()]];
    if is_thorough() {
        let Action::Build(source) = base.action.clone() else { unreachable!() };
        let action = Action::Compile { source, headers: vec![] };
        let response = send(&Request { action, ..base.clone() });
        let Some(ProgramBinary::Object(object)) = response.binary else {
            panic!("{}", response.log)
        };
        (base.action, widths) = (Action::Link(vec![object]), ROTATION[..WIDTHS].into());
    }
    let build = |(number, width): (usize, u32)| {
        let round = turn / ROTATION.len() + number;
        // Very wide steps compile slowly for short registers, so they mostly get the longest.
        let slower = if width >= 32 && round % 5 != 1 { 0 } else { round % levels.len() };
        let split_accesses = (2..32).contains(&width) && (turn + number) % 7 == 0;
        Request {
            tuning: Tuning {
                vector_width: (width > 0).then_some(width),
                split_accesses,
                avoids_inlining: (turn + number) % 4 == 1,
            },
            targets: vec![levels[levels.len() - 1 - slower]],
            ..base.clone()
        }
    };
    widths
        .into_iter()
        .enumerate()
        .map(build)
        .chain(as_plain_c(seed, source))
        .chain(as_spirv(seed, source))
        .chain(with_sub_groups(seed, source))
        .collect()
}

fn with_sub_groups(seed: u64, source: &str) -> Option<Request> {
    let levels = host_levels();
    let targets = vec![levels[seed as usize / 10 % levels.len()]];
    (seed % 5 == 2 || is_thorough())
        .then(|| Request { targets, ..request(&format!("{THROUGH_SUB_GROUPS}{source}")) })
}

/// Some kernels must also mean the same in plain C, which cannot join vectors into a longer one.
fn as_plain_c(seed: u64, source: &str) -> Option<Request> {
    let mut request = (seed.is_multiple_of(9)).then(|| request(source))?;
    request.options.dialect = Dialect::PlainC;
    let joins_vectors = send(&request).log.contains("expression of incompatible type");
    (!joins_vectors).then_some(request)
}

/// Others must mean the same after Khronos's translator.
fn as_spirv(seed: u64, source: &str) -> Option<Request> {
    (seed % 7 == 3).then(|| crate::spirv::translated(&request(source), &["-O0"]))
}

fn check_here(seed: u64) {
    std::thread::spawn(|| {
        std::thread::sleep(PATIENCE);
        eprintln!("it does not end");
        std::process::exit(1);
    });
    let case = Case::new(seed);
    let runs = LOCAL_SIZES.map(|local| case.run(local));
    for request in builds(seed, &case.source) {
        eprintln!("with {} and {:?}", request.targets[0].simd.name(), request.tuning);
        let is_default =
            request.tuning.vector_width.is_none() && request.options.dialect != Dialect::PlainC;
        let Some(kernel) =
            is_default.then(|| prepare(&request)).flatten().map(|mut all| all.remove(0))
        else {
            let program = Program::build_all(&request).remove(0);
            runs.iter().for_each(|run| check_run(&program, run));
            continue;
        };
        let general = Program::general(&kernel);
        runs.iter().for_each(|run| check_run(&general, run));
        let has_small_ids =
            |run: &&Run| (0..3).all(|dim| run.range.offset[dim] + run.range.global[dim] < 1 << 31);
        let chosen = runs.iter().filter(has_small_ids).cycle().skip(seed as usize).step_by(5);
        for run in chosen.take(if is_thorough() { 4 } else { 1 }) {
            eprintln!("in versions for {:?}", run.range.local);
            Program::versions(&kernel, assumptions(&kernel, run.range))
                .iter()
                .for_each(|version| check_run(version, run));
        }
    }
}

fn check_run(program: &Program, run: &Run) {
    let mut memory = run.initial.clone();
    let mut args = Vec::from_iter(memory.buffers().map(Arg::Buffer));
    args.extend([Arg::Local(run.local_bytes), value(run.argument)]);
    program.run("test", run.range, &mut args);
    run.check(memory)
        .unwrap_or_else(|difference| panic!("{difference} in {:?}", program.kernels[0].remarks));
}

/// A kernel may crash its process, so the calling test runs again in a child for each seed.
fn check(seeds: impl IntoIterator<Item = u64>, variables: &[(&str, &str)]) {
    match std::env::var(SEED_VARIABLE) {
        Ok(seed) => check_here(seed.parse().unwrap()),
        Err(_) => check_each(seeds, |seed| check_in_child(seed, variables)),
    }
}

fn check_in_child(seed: u64, variables: &[(&str, &str)]) -> Result<(), String> {
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.envs(variables.iter().copied());
    child.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
    let output = child.env(SEED_VARIABLE, seed.to_string()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    // A name that matches no test succeeds too, but says nothing.
    let passed = output.status.success() && !said.is_empty();
    if passed { Ok(()) } else { Err(format!("{}\n{said}", output.status)) }
}

#[test]
fn kernels_without_barriers() {
    check(seeds(USUAL_SEEDS, 400).filter(|seed| seed % 2 == 0), &[]);
}

#[test]
fn kernels_with_barriers() {
    check(seeds(USUAL_SEEDS, 400).filter(|seed| seed % 2 == 1), &[]);
}

/// With AVX2 at width 32, this kernel's records are shuffled together with undefined lanes.
#[test]
fn an_undefined_operand_leaves_live_registers_alone() {
    check([4435], &[("COPRTHR_TEST_ALL", "1")]);
}
