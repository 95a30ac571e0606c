use crate::evaluate::{Order, evaluate};
use crate::syntax::Space;
use crate::{Case, Feature, LOCAL_SIZES, USUAL_SEEDS, check_each, seeds};

fn local_size(seed: u64) -> [usize; 3] {
    LOCAL_SIZES[seed as usize / 2 % LOCAL_SIZES.len()]
}

#[test]
fn every_feature_runs_in_several_of_the_usual_kernels() {
    let runs = Vec::from_iter((0..USUAL_SEEDS).map(|seed| {
        let case = Case::new(seed);
        let run = case.run(local_size(seed));
        (run.features, run.range)
    }));
    let count = |&feature| (feature, runs.iter().filter(|(seen, _)| seen.has(feature)).count());
    let counts = Vec::from_iter(Feature::ALL.iter().map(count));
    println!("{counts:?}");
    // Denormals are kept rare, since they make a run useless on a device that has none.
    let enough = |&(feature, count)| count >= if feature == Feature::Denormal { 1 } else { 5 };
    assert!(counts.iter().all(enough));
    for dim in 0..3 {
        let ranges = runs.iter().map(|(_, range)| range);
        let shifted = ranges.filter(|range| range.dimensions() == dim + 1 && range.offset[dim] > 0);
        assert!(shifted.count() >= 10, "dimension {dim}");
    }
}

/// The evaluator itself panics at undefined arithmetic and at a barrier that some work-items miss.
#[test]
fn no_result_depends_on_the_order_of_the_work_items() {
    check_each(seeds(USUAL_SEEDS, 5000), |seed| {
        let case = Case::new(seed);
        let run = case.run(local_size(seed));
        let mut memory = run.initial.clone();
        evaluate(&case.kernel, run.range, run.argument, &mut memory, Order::Backwards);
        run.check(memory)
    });
}

#[test]
fn one_wrong_bit_is_reported() {
    let case = Case::new(0);
    let run = case.run([3, 1, 1]);
    let mut memory = run.expected.clone();
    memory.buffer(Space::Out)[20] ^= 1;
    assert!(run.check(memory).unwrap_err().starts_with("word 5 of `out` is "));
}
