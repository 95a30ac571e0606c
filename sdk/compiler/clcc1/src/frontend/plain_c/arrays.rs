//! Has clang take arrays whose length is not a constant of C.
//!
//! It refuses them for SPIR, with no switch to allow them. But it holds a target's limits only against
//! code that is meant for that target, and OpenMP has the words to say that some code is not.

use crate::clang::Job;
use crate::frontend::preprocessed::{insert, lines};

const REFUSED: &str = "error: variable length arrays are not supported for the current target";
/// Unlike `-fopenmp`, it leaves no function out, and calls no runtime.
const READ_PRAGMAS: &str = "-fopenmp-simd";
const START: &str = "#pragma omp begin declare target device_type(nohost)\n";
const END: &str = "\n#pragma omp end declare target\n";

pub fn is_error(line: &str) -> bool {
    line.ends_with(REFUSED)
}

/// In preprocessed text, where no macro can change those words.
pub fn allow(job: &mut Job, text: &mut Vec<u8>) {
    job.arguments.push(READ_PRAGMAS.into());
    // The source's own pragmas stay without effect.
    let own = lines(text).filter(|(_, line)| line.starts_with(b"#pragma omp "));
    let ignored = own.map(|(at, _)| (at + "#pragma ".len(), "ignored_".into()));
    let insertions = ignored.chain([(0, START.into()), (text.len(), END.into())]).collect();
    insert(text, insertions);
}
