//! What bolero generates: edits to a good input. They favour the values at which lengths and
//! offsets go wrong.

use bolero::{TypeGenerator, ValueGenerator, produce};

const MAX_BYTES: usize = 16 << 10;
const MAX_STRETCH: usize = 24;

#[derive(Clone, Debug, TypeGenerator)]
pub struct Case {
    /// Which good input to start from.
    pub seed: u8,
    /// Each damages the last input that the parser accepted.
    #[generator(produce::<Vec<Round>>().with().len(1usize..=16))]
    pub rounds: Vec<Round>,
}

#[derive(Clone, Debug, TypeGenerator)]
pub struct Round {
    #[generator(produce::<Vec<Edit>>().with().len(1usize..=3))]
    pub edits: Vec<Edit>,
    /// Now and then, checksums are left wrong.
    #[generator((0..16u8).map_gen(|draw| draw != 15))]
    pub is_repaired: bool,
}

#[derive(Clone, Debug, TypeGenerator)]
pub struct Edit {
    /// Like every place and index here, it wraps around.
    at: u16,
    #[generator(1..=MAX_STRETCH)]
    stretch: usize,
    change: Change,
}

#[derive(Clone, Debug, TypeGenerator)]
enum Change {
    Remove {
        to_the_end: [bool; 2],
    },
    Copy {
        from: u16,
        overwrites: bool,
    },
    /// Enough of one bracket overflows the stack of a parser that has no limit.
    Repeat {
        from: u16,
        /// Long inputs are slow, so they are rare.
        #[generator((0..16u8).map_gen(|draw| draw == 15))]
        is_long: bool,
    },
    FlipBit(#[generator(0..8)] u8),
    Byte(u8),
    HexDigit(#[generator(0..16)] u32),
    /// As postcard writes numbers and lengths.
    Varint(Edge),
    Integer {
        value: Edge,
        #[generator(0..4)]
        doublings: u32,
    },
    /// One of the format's words. A binary format has none, and gets a varint.
    Word {
        index: u8,
        otherwise: Edge,
    },
    ReplacingWord {
        index: u8,
        otherwise: Edge,
    },
}

/// A number beside a power of two.
#[derive(Clone, Debug, TypeGenerator)]
struct Edge {
    #[generator(bolero::one_of((0..=64, (0..=4u32).map_gen(|bytes| 8 * bytes))))]
    power: u32,
    #[generator(-2..=1)]
    offset: i64,
}

impl Edit {
    pub fn apply(&self, input: &mut Vec<u8>, words: &[&str]) {
        let Self { at, stretch, change } = self;
        let rest = |from: u16| &input[usize::from(from) % (input.len() + 1)..];
        let piece = |from, length| Vec::from_iter(rest(from).iter().take(length).copied());
        let word = |index: u8| words[usize::from(index) % words.len()].into();
        let (removed, added): (usize, Vec<u8>) = match *change {
            Change::Remove { to_the_end: [true, true] } => (input.len(), Vec::new()),
            Change::Remove { .. } => (*stretch, Vec::new()),
            Change::Copy { from, overwrites: true } => (*stretch, piece(from, *stretch)),
            Change::Copy { from, .. } => (0, piece(from, *stretch)),
            Change::Repeat { from, is_long: true } => {
                (0, piece(from, 1).repeat(MAX_BYTES * stretch / MAX_STRETCH))
            }
            Change::Repeat { from, .. } => (0, piece(from, 1).repeat(*stretch)),
            Change::FlipBit(bit) => {
                (1, piece(*at, 1).iter().map(|byte| byte ^ (1 << bit)).collect())
            }
            Change::Byte(byte) => (1, vec![byte]),
            Change::HexDigit(digit) => (1, format!("{digit:x}").into()),
            Change::Integer { ref value, doublings } => {
                (1 << doublings, value.number().to_le_bytes()[..1 << doublings].into())
            }
            Change::Word { index, .. } if !words.is_empty() => (0, word(index)),
            Change::ReplacingWord { index, .. } if !words.is_empty() => {
                (1 + stretch % 2, word(index))
            }
            Change::Varint(ref value)
            | Change::Word { otherwise: ref value, .. }
            | Change::ReplacingWord { otherwise: ref value, .. } => (1, varint(value.number())),
        };
        let start = input.len() - rest(*at).len();
        input.splice(start..input.len().min(start + removed), added);
        input.truncate(MAX_BYTES);
    }
}

impl Edge {
    fn number(&self) -> u64 {
        1u64.checked_shl(self.power).unwrap_or(0).wrapping_add_signed(self.offset)
    }
}

fn varint(number: u64) -> Vec<u8> {
    match number >> 7 {
        0 => vec![number as u8],
        rest => [vec![number as u8 | 0x80], varint(rest)].concat(),
    }
}
