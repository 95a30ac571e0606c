//! The language features that a source uses, as far as they change how clang must be run.

use super::tokens::tokens;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Usage {
    /// It may have `overloadable` functions of its own.
    pub overloads: bool,
    /// It has `extern inline`, so it counts on C99's rules for inline functions.
    pub extern_inline: bool,
    /// It has `long long` values. OpenCL C reserves the type, and clang gives it 128 bits there.
    pub long_long: bool,
    /// It names a type, other than a pointer, that is in local memory.
    pub local_typedef: bool,
    /// It may end a value of a vector literal with a swizzle of something computed.
    pub swizzles_results: bool,
    /// It names Intel's functions of sub-groups, which are too many to declare for every source.
    pub intel_sub_groups: bool,
}

impl Usage {
    /// Adds what one text uses. It is not preprocessed, so skipped branches count too.
    pub fn read(&mut self, text: &[u8]) {
        let text = String::from_utf8_lossy(text);
        self.intel_sub_groups |= text.contains("intel_sub_group");
        let tokens: Vec<&str> = tokens(&text).collect();
        let is_inline = |word: &str| word.trim_matches('_') == "inline";
        for at in 0..tokens.len() {
            match tokens[at..] {
                ["overloadable" | "__overloadable__", ..] => self.overloads = true,
                ["extern", word, ..] | [word, "extern", ..] if is_inline(word) => {
                    self.extern_inline = true
                }
                ["long", "long", ..] | ["long", "unsigned" | "signed" | "int", "long", ..] => {
                    self.long_long = true
                }
                [")", ".", _, "," | ")" | ".", ..] => self.swizzles_results = true,
                ["typedef", ref rest @ ..] => {
                    let mut head = rest.iter().take_while(|token| !matches!(**token, ";" | "{"));
                    let is_local = head.by_ref().any(|word| matches!(*word, "local" | "__local"));
                    self.local_typedef |= is_local && head.all(|token| *token != "*");
                }
                [number, ..] if number.starts_with(|first: char| first.is_ascii_digit()) => {
                    self.long_long |= number.contains("ll") || number.contains("LL")
                }
                _ => {}
            }
        }
    }
}
