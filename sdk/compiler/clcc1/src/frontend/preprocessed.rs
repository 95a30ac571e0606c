//! Preprocessed source, which is edited where clang would not do what OpenCL C says.

use super::tokens::tokens;
use std::ops::Range;

/// Something to insert, and its offset in the text.
pub type Insertion = (usize, String);

/// A text's code, in ASCII and without the directives, with everything at the same offset.
pub struct Code(String);

impl Code {
    pub fn of(text: &[u8]) -> Self {
        let lines = text.split_inclusive(|&byte| byte == b'\n');
        let letters = lines.flat_map(|line| {
            line.iter().map(move |&byte| match byte {
                _ if line[0] == b'#' => ' ',
                128.. => '_',
                ascii => ascii.into(),
            })
        });
        Self(letters.collect())
    }

    pub fn tokens(&self) -> Vec<&str> {
        tokens(&self.0).collect()
    }

    /// Of one of its own tokens.
    pub fn offset(&self, token: &str) -> usize {
        token.as_ptr().addr() - self.0.as_ptr().addr()
    }

    pub fn range(&self, token: &str) -> Range<usize> {
        self.offset(token)..self.offset(token) + token.len()
    }
}

pub fn insert(text: &mut Vec<u8>, mut insertions: Vec<Insertion>) {
    insertions.sort_by_key(|(at, _)| *at);
    let (old, mut done) = (std::mem::take(text), 0);
    for (at, insertion) in insertions {
        text.extend(old[done..at].iter().chain(insertion.as_bytes()));
        done = at;
    }
    text.extend(&old[done..]);
}

/// Each with its offset.
pub fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    lines.map(|line| (line.as_ptr().addr() - text.as_ptr().addr(), line))
}

pub fn nesting(token: &str) -> i32 {
    i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"))
}

/// Those of a range of tokens that are outside all its brackets.
pub fn outermost(tokens: &[&str], range: Range<usize>) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    range.filter(move |&at| {
        depth += nesting(tokens[at]);
        depth == 0 && nesting(tokens[at]) == 0
    })
}

/// `None` unless a parenthesis opens there.
pub fn closing(tokens: &[&str], open: usize) -> Option<usize> {
    tokens.get(open).filter(|token| **token == "(")?;
    let mut depth = 0;
    (open..tokens.len()).find(|&at| {
        depth += nesting(tokens[at]);
        depth == 0
    })
}
