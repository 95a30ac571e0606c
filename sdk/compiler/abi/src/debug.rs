//! Where an image keeps the lines and variables of its kernels.
//!
//! Its code segment ends with the ELF object that it was made from, that object's length in four
//! bytes, and a signature. The object's `.text` is the start of the segment. A loader that knows
//! nothing of this takes it all for constants.

const SIGNATURE: &[u8] = b"CPRTHDBG";

pub fn append(code: &mut Vec<u8>, object: &[u8]) {
    code.extend([object, &(object.len() as u32).to_le_bytes(), SIGNATURE].concat());
}

pub fn find(code: &[u8]) -> Option<&[u8]> {
    let (rest, length) = code.strip_suffix(SIGNATURE)?.split_last_chunk()?;
    rest.get(rest.len().checked_sub(u32::from_le_bytes(*length) as usize)?..)
}
