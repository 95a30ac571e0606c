//! Has clang say where in a preprocessed text something is.

use crate::Result;
use crate::clang::Job;

const FIND_RANGES: [&str; 5] = [
    "-fsyntax-only",
    "-ferror-limit=0",
    "-fdiagnostics-print-source-range-info",
    "-Xclang",
    "-fno-diagnostics-use-presumed-location",
];

/// A line and a column, from 1.
pub type Place = (usize, usize);

/// Where each line of a text starts.
pub struct Places(Vec<usize>);

impl Places {
    pub fn of(text: &[u8]) -> Self {
        let ends = text.iter().zip(1..).filter(|(byte, _)| **byte == b'\n').map(|(_, next)| next);
        Self([0].into_iter().chain(ends).collect())
    }

    pub fn offset(&self, (line, column): Place) -> usize {
        self.0[line - 1] + column - 1
    }
}

/// The log, with places in the text itself.
pub fn find(job: &Job, text: &[u8]) -> Result<String> {
    Ok(job.run(&FIND_RANGES, text)?.log)
}

/// From `<stdin>:9:20:{9:23-9:25}: warning: ...`.
pub fn range(message: &str) -> Option<[Place; 2]> {
    let range = message.strip_prefix("<stdin>:")?.split_once('{')?.1.split_once('}')?.0;
    let numbers = range.split([':', '-']).map(|number| number.parse().ok());
    match numbers.collect::<Option<Vec<usize>>>()?[..] {
        [line, column, end_line, end_column] => Some([(line, column), (end_line, end_column)]),
        _ => None,
    }
}
