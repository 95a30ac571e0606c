//! Making a damaged input's checksums and lengths right again.

use coprthr_abi::envelope::HEADER_BYTES;
use std::ops::Range;

const MAGIC_START: &[u8] = b"CPRTH";
const CHECKSUM: Range<usize> = 12..16;
const LENGTH: Range<usize> = 16..HEADER_BYTES;

/// For an input that is one of `coprthr_abi`'s envelopes, or has one inside.
#[allow(clippy::ptr_arg, reason = "every repair has this type")]
pub fn envelope(input: &mut Vec<u8>) {
    let start = input.windows(MAGIC_START.len()).position(|bytes| bytes == MAGIC_START);
    let frame = &mut input[start.unwrap_or(0)..];
    let Some((header, rest)) = frame.split_at_mut_checked(HEADER_BYTES) else { return };
    if start == Some(0) {
        header[LENGTH].copy_from_slice(&(rest.len() as u64).to_le_bytes());
    }
    let length = u64::from_le_bytes(header[LENGTH].try_into().unwrap());
    let checksum = crc32fast::hash(&rest[..length.min(rest.len() as u64) as usize]);
    header[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
}

/// Gives each S-record that is still pairs of digits its count and checksum.
pub fn srec(input: &mut Vec<u8>) {
    let mend = |line: &str| {
        let pairs = (4..line.len().checked_sub(2)?).step_by(2);
        let fields = pairs.map(|at| u8::from_str_radix(line.get(at..at + 2)?, 16).ok());
        let mut bytes: Vec<u8> = fields.collect::<Option<_>>()?;
        bytes.insert(0, (bytes.len() + 1) as u8);
        bytes.push(!bytes.iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte)));
        let digits: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
        Some(format!("{}{digits}", line.get(..2)?))
    };
    let text = String::from_utf8_lossy(input);
    let lines: Vec<_> =
        text.lines().map(|line| mend(line).unwrap_or_else(|| line.into())).collect();
    *input = lines.join("\n").into();
}
