//! Preprocessed source, which is edited where clang would not do what OpenCL C says.

use super::tokens::tokens;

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
