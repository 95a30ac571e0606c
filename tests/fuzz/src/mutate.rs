//! Small random changes, which favour the values at which lengths and offsets go wrong.

use fastrand::Rng;

const MAX_BYTES: usize = 16 << 10;

pub fn damage(input: &mut Vec<u8>, words: &[&str], random: &mut Rng) {
    for _ in 0..1 << random.u8(..3) {
        let at = random.usize(..=input.len());
        let stretch = random.usize(1..=24);
        let (removed, added): (usize, Vec<u8>) = match random.u8(..16) {
            0 if random.bool() => (input.len(), Vec::new()),
            0..=1 => (stretch, Vec::new()),
            2 => (0, piece(input, stretch, random)),
            3 => (stretch, piece(input, stretch, random)),
            // Enough of one bracket overflows the stack of a parser that has no limit.
            4 if random.u8(..16) == 0 => {
                (0, piece(input, 1, random).repeat(random.usize(..MAX_BYTES)))
            }
            4..=5 => {
                (1, input.get(at).map(|byte| byte ^ (1 << random.u8(..8))).into_iter().collect())
            }
            6 => (1, vec![random.u8(..)]),
            7 => (1, vec![random.digit(16) as u8]),
            8..=12 if !words.is_empty() => {
                (random.usize(..3), words[random.usize(..words.len())].into())
            }
            8..=10 | 13 => (1, varint(edge(random))),
            _ => {
                let width = 1 << random.u8(..4);
                (width, edge(random).to_le_bytes()[..width].into())
            }
        };
        input.splice(at..input.len().min(at + removed), added);
        input.truncate(MAX_BYTES);
    }
}

fn piece(input: &[u8], length: usize, random: &mut Rng) -> Vec<u8> {
    input[random.usize(..=input.len())..].iter().take(length).copied().collect()
}

/// A number beside a power of two.
fn edge(random: &mut Rng) -> u64 {
    let power = if random.bool() { random.u32(..=64) } else { 8 * random.u32(..=4) };
    1u64.checked_shl(power).unwrap_or(0).wrapping_add_signed(random.i64(-2..=1))
}

/// As postcard writes numbers and lengths.
fn varint(number: u64) -> Vec<u8> {
    match number >> 7 {
        0 => vec![number as u8],
        rest => [vec![number as u8 | 0x80], varint(rest)].concat(),
    }
}
