//! Gives vectors the array member `s`, and their components addresses, as in COPRTHR 1.6.
//!
//! Only types tell `v.s` from a struct's member, so the places are those that clang refuses.

use super::diagnostics::{self, Places};
use crate::Result;
use crate::clang::Job;
use crate::frontend::preprocessed::{Code, Insertion, insert, nesting};
use std::ops::Range;

const NO_MEMBER: &str = "error: illegal vector component name 's'";
const NO_ADDRESS: &str = "error: address of vector element requested";
/// One error can hide another in the same expression.
const MAX_ROUNDS: usize = 16;

/// Around the address of a vector, these give its components as an array.
const BEFORE_ADDRESS: &str = "(*({ __auto_type __whole = ";
const AFTER_ADDRESS: &str =
    "; (__typeof__((*__whole)[0]) (*)[sizeof *__whole / sizeof (*__whole)[0]])__whole; }))";

#[derive(Default)]
struct Edits {
    blanks: Vec<Range<usize>>,
    insertions: Vec<Insertion>,
}

pub fn is_error(line: &str) -> bool {
    line.ends_with(NO_MEMBER) || line.ends_with(NO_ADDRESS)
}

/// In preprocessed text.
pub fn rewrite(job: &Job, text: &mut Vec<u8>) -> Result<()> {
    for _ in 0..MAX_ROUNDS {
        let (log, places, code) = (diagnostics::find(job, text)?, Places::of(text), Code::of(text));
        let (tokens, mut edits) = (code.tokens(), Edits::default());
        let before = |offset| tokens.partition_point(|token| code.offset(token) < offset);
        for error in log.lines().filter(|line| is_error(line)) {
            let Some([_, end]) = diagnostics::range(error) else { continue };
            let Some(last) = before(places.offset(end)).checked_sub(1) else { continue };
            if error.ends_with(NO_MEMBER) {
                edits.array_member(&code, &tokens, last);
            } else {
                edits.component_as_element(&code, &tokens, last);
            }
        }
        if edits.blanks.is_empty() && edits.insertions.is_empty() {
            break;
        }
        edits.blanks.into_iter().for_each(|blank| text[blank].fill(b' '));
        insert(text, edits.insertions);
    }
    Ok(())
}

impl Edits {
    /// `member` is the `s` of `vector.s` or `pointer->s`.
    fn array_member(&mut self, code: &Code, tokens: &[&str], member: usize) -> Option<()> {
        let is_pointer = tokens[member.checked_sub(1)?] == ">";
        let operator = member.checked_sub(1 + usize::from(is_pointer))?;
        let start = postfix_start(tokens, operator.checked_sub(1)?)?;
        self.blanks.extend(tokens[operator..=member].iter().map(|token| code.range(token)));
        // A vector that is in no place can only be read, which a subscript does.
        if is_pointer || is_place(&tokens[start..operator]) {
            let opening = format!("{BEFORE_ADDRESS}{}", if is_pointer { "" } else { "&" });
            self.insertions.push((code.offset(tokens[start]), opening));
            self.insertions.push((code.offset(tokens[member]), AFTER_ADDRESS.into()));
        }
        Some(())
    }

    /// Makes `v.y` or `v[1]`, which ends at `last`, into `v.s[1]` for the next round.
    fn component_as_element(&mut self, code: &Code, tokens: &[&str], last: usize) -> Option<()> {
        let last = (0..=last).rev().find(|&at| tokens[at] != ")")?;
        if tokens[last] == "]" {
            self.insertions.push((code.offset(tokens[opening(tokens, last)?]), ".s".into()));
            return Some(());
        }
        let number = match tokens[last].as_bytes() {
            [b's' | b'S', digit] => char::from(*digit).to_digit(16)? as usize,
            [letter] => b"xyzwrgba".iter().position(|known| known == letter)? % 4,
            _ => return None,
        };
        self.blanks.push(code.range(tokens[last]));
        self.insertions.push((code.offset(tokens[last]), format!("s[{number}]")));
        Some(())
    }
}

fn opening(tokens: &[&str], close: usize) -> Option<usize> {
    let mut depth = 0;
    (0..=close).rev().find(|&at| {
        depth += nesting(tokens[at]);
        depth == 0
    })
}

/// Where the name, with its members, subscripts and calls, starts that ends at `last`.
fn postfix_start(tokens: &[&str], last: usize) -> Option<usize> {
    let first = opening(tokens, last)?;
    let is_callee = |word: &str| {
        (word == "]" || word.starts_with(|letter: char| letter.is_alphabetic() || letter == '_'))
            && !matches!(word, "return" | "sizeof" | "else" | "do" | "case" | "__extension__")
    };
    match (&tokens[..first], tokens[first]) {
        ([.., "-", ">"], _) => postfix_start(tokens, first.checked_sub(3)?),
        ([.., "."], _) => postfix_start(tokens, first.checked_sub(2)?),
        ([.., _], "[") | ([.., ")"], "{") => postfix_start(tokens, first - 1),
        ([.., callee], "(") if is_callee(callee) => postfix_start(tokens, first - 1),
        _ => Some(first),
    }
}

/// Whether an expression surely has an address.
fn is_place(tokens: &[&str]) -> bool {
    let is_postfix =
        |part: &[&str]| !part.is_empty() && postfix_start(part, part.len() - 1) == Some(0);
    match tokens {
        ["(", inner @ .., ")"] if opening(tokens, tokens.len() - 1) == Some(0) => match inner {
            ["*", pointer @ ..] => is_postfix(pointer),
            _ => is_postfix(inner) && is_place(inner),
        },
        [.., ")"] => false,
        [owner @ .., ".", _] => is_place(owner),
        _ => true,
    }
}
