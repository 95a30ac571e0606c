//! Which seeds a test tries, and its report of those that fail.

use crate::Case;
use std::io::Write;
use std::ops::Range;

/// How many kernels the CPU's compiler meets outside the slow tier.
pub const USUAL_SEEDS: u64 = 300;

/// Whether this is the slow tier.
pub fn is_thorough() -> bool {
    std::env::var_os("COPRTHR_TEST_ALL").is_some()
}

/// The first `usual` seeds, or the first `thorough` in the slow tier.
pub fn seeds(usual: u64, thorough: u64) -> Range<u64> {
    let Ok(chosen) = std::env::var("COPRTHR_TEST_SEEDS") else {
        return 0..if is_thorough() { thorough } else { usual };
    };
    let (first, end) = chosen.split_once("..").expect("seeds are a range, such as 0..100");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Tries every seed, and then panics if any failed. The source of each that did is kept in a file.
pub fn check_each(
    seeds: impl IntoIterator<Item = u64>,
    mut check: impl FnMut(u64) -> Result<(), String>,
) {
    let mut failed = vec![];
    for seed in seeds {
        let Err(reason) = check(seed) else { continue };
        let mut name = tempfile::Builder::new();
        let file = name.prefix(&format!("random-kernel-{seed}-")).suffix(".cl").tempfile();
        let (mut file, path) = file.unwrap().keep().unwrap();
        file.write_all(Case::new(seed).source.as_bytes()).unwrap();
        // Past the test's capture, so that a long run tells at once.
        let _ = writeln!(std::io::stderr(), "seed {seed} ({}): {reason}", path.display());
        failed.push(seed);
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}
