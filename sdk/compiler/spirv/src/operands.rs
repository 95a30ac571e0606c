//! Takes an instruction's operands one by one.

use crate::error::{Result, invalid, unsupported};
use coprthr_abi::spirv::literal_string;

#[derive(Clone, Copy)]
pub struct Operands<'a>(pub &'a [u32]);

impl<'a> Operands<'a> {
    pub fn word(&mut self) -> Result<u32> {
        self.optional().ok_or_else(|| invalid("an operand is missing"))
    }

    pub fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let (&words, rest) =
            self.0.split_first_chunk().ok_or_else(|| invalid("an operand is missing"))?;
        self.0 = rest;
        Ok(words)
    }

    pub fn optional(&mut self) -> Option<u32> {
        self.0.split_off_first().copied()
    }

    pub fn rest(&mut self) -> &'a [u32] {
        std::mem::take(&mut self.0)
    }

    pub fn text(&mut self) -> Result<String> {
        let (text, rest) = literal_string(self.0).ok_or_else(|| invalid("a string has no end"))?;
        self.0 = rest;
        Ok(text)
    }

    /// A member of the enumeration that is called `kind`.
    pub fn choice<T>(&mut self, kind: &str, from_word: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word()?;
        from_word(word).ok_or_else(|| unsupported(format!("{kind} {word}")))
    }

    /// An integer or the bits of a float, which has as many words as its width needs.
    pub fn number(&mut self, bits: u32) -> Result<u128> {
        let words = (0..bits).step_by(32).map(|shift| Ok(u128::from(self.word()?) << shift));
        Ok(words.sum::<Result<u128>>()? & all_ones(bits))
    }
}

pub fn all_ones(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}
