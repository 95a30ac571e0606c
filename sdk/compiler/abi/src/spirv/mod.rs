//! SPIR-V modules, as far as they are understood outside the compiler. A module travels wherever a
//! source can, and is told from one by its first word.

mod support;

pub use support::{Support, is_supported};

use spirv::{Decoration, MAGIC_NUMBER, Op};
use std::collections::BTreeMap;

/// The magic number, the version, the generator, the bound on ids, and a reserved word.
const HEADER_WORDS: usize = 5;

/// Whether the bytes start as SPIR-V does, in either byte order.
pub fn is_module(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// A module that consists of whole instructions. Nothing more is known of them.
#[derive(Clone, Debug)]
pub struct Module(Vec<u32>);

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    /// In words, from the start of the module.
    pub position: usize,
    pub opcode: u32,
    pub operands: &'a [u32],
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FramingError {
    #[error("it does not start with SPIR-V's magic number")]
    Foreign,
    #[error("it is cut short")]
    Truncated,
    #[error("the instruction at byte {0} has no length")]
    Empty(usize),
}

/// Where one specialisation constant has its value.
struct Slot {
    id: u32,
    position: usize,
    bytes: usize,
}

impl Module {
    pub fn read(bytes: &[u8]) -> Result<Self, FramingError> {
        if !is_module(bytes) {
            return Err(FramingError::Foreign);
        }
        let is_little = bytes.starts_with(&MAGIC_NUMBER.to_le_bytes());
        let word = if is_little { u32::from_le_bytes } else { u32::from_be_bytes };
        let (whole, rest) = bytes.as_chunks();
        let words = Vec::from_iter(whole.iter().copied().map(word));
        let mut position = HEADER_WORDS;
        while let Some(first) = words.get(position) {
            match first >> 16 {
                0 => return Err(FramingError::Empty(4 * position)),
                length => position += length as usize,
            }
        }
        let is_whole = rest.is_empty() && position == words.len();
        if is_whole { Ok(Self(words)) } else { Err(FramingError::Truncated) }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// Major and minor.
    pub fn version(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.0[1].to_be_bytes();
        (major, minor)
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        let mut next = HEADER_WORDS;
        std::iter::from_fn(move || {
            let (position, first) = (next, self.0.get(next)?);
            next += (first >> 16) as usize;
            Some(Instruction {
                position,
                opcode: first & 0xffff,
                operands: &self.0[position + 1..next],
            })
        })
    }

    pub fn kernel_names(&self) -> Vec<String> {
        let entries = self.instructions().filter(|it| it.opcode == Op::EntryPoint as u32);
        entries.filter_map(|entry| Some(literal_string(entry.operands.get(2..)?)?.0)).collect()
    }

    /// The size of the specialisation constant with this id, if there is one. A boolean has 1 byte.
    pub fn constant_bytes(&self, id: u32) -> Option<usize> {
        self.slots().into_iter().find(|slot| slot.id == id).map(|slot| slot.bytes)
    }

    /// Makes the little-endian `value` the default of each constant that has this id and its size.
    /// So whatever builds or caches the module needs to know nothing of specialisation.
    pub fn specialise(&mut self, id: u32, value: &[u8]) {
        for slot in
            self.slots().into_iter().filter(|slot| (slot.id, slot.bytes) == (id, value.len()))
        {
            let (first, literal) =
                self.0[slot.position..].split_first_mut().expect("it is an instruction");
            if *first & 0xffff == Op::SpecConstant as u32 {
                let number =
                    |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u32::from(low));
                literal[2..]
                    .iter_mut()
                    .zip(value.chunks(4))
                    .for_each(|(word, bytes)| *word = number(bytes));
            } else {
                let opcode =
                    if value[0] == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
                *first = *first & !0xffff | opcode as u32;
            }
        }
    }

    fn slots(&self) -> Vec<Slot> {
        let (mut ids, mut sizes, mut slots) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for Instruction { position, opcode, operands } in self.instructions() {
            match (Op::from_u32(opcode), operands) {
                (Some(Op::Decorate), &[target, kind, id]) if kind == Decoration::SpecId as u32 => {
                    ids.insert(target, id);
                }
                (Some(Op::TypeInt | Op::TypeFloat), &[ty, bits, ..]) => {
                    sizes.insert(ty, bits.div_ceil(8) as usize);
                }
                (Some(Op::SpecConstantTrue | Op::SpecConstantFalse), &[_, result]) => {
                    slots.extend(ids.get(&result).map(|&id| Slot { id, position, bytes: 1 }));
                }
                (Some(Op::SpecConstant), [ty, result, literal @ ..]) => {
                    let bytes = sizes.get(ty).filter(|bytes| bytes.div_ceil(4) == literal.len());
                    let known = ids.get(result).zip(bytes);
                    slots.extend(known.map(|(&id, &bytes)| Slot { id, position, bytes }));
                }
                (Some(Op::Function), _) => break,
                _ => {}
            }
        }
        slots
    }
}

/// The text at the start of some operands, and those after it. `None` if it has no end.
pub fn literal_string(words: &[u32]) -> Option<(String, &[u32])> {
    let last = words.iter().position(|word| word.to_le_bytes().contains(&0))?;
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    Some((String::from_utf8_lossy(&Vec::from_iter(bytes)).into(), &words[last + 1..]))
}
