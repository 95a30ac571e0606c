//! The frame around everything stored or sent: magic, version, length and checksum.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | magic, which names the format |
//! | 4 | version, little-endian |
//! | 4 | CRC-32 of the payload, little-endian |
//! | 8 | payload length, little-endian |
//! | rest | the value, encoded by postcard |

use serde::{Serialize, de::DeserializeOwned};

pub const HEADER_BYTES: usize = 24;

/// One versioned format. Any change to the types it carries needs a new version.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub name: &'static str,
    pub magic: [u8; 8],
    pub version: u32,
}

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum FormatError {
    #[error("this is not a {0}")]
    Foreign(&'static str),
    #[error(
        "the {name} has format version {found} and this SDK reads {supported}; use the SDK that made it, or build it again"
    )]
    Version { name: &'static str, found: u32, supported: u32 },
    #[error("the {0} is cut short; build it again")]
    Truncated(&'static str),
    #[error("the {0} is damaged; build it again")]
    Damaged(&'static str),
}

impl Format {
    pub fn encode<T: Serialize>(&self, value: &T) -> Vec<u8> {
        let payload = postcard::to_stdvec(value).expect("plain data always serialises");
        [
            &self.magic[..],
            &self.version.to_le_bytes(),
            &crc32fast::hash(&payload).to_le_bytes(),
            &(payload.len() as u64).to_le_bytes(),
            &payload,
        ]
        .concat()
    }

    /// Reads the value at the start of `bytes`. What follows it is ignored.
    pub fn decode<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, FormatError> {
        self.decode_first(bytes).map(|(value, _)| value)
    }

    /// Reads the value at the start of `bytes`, and returns what follows it too.
    pub fn decode_first<'a, T: DeserializeOwned>(
        &self,
        bytes: &'a [u8],
    ) -> Result<(T, &'a [u8]), FormatError> {
        let truncated = || FormatError::Truncated(self.name);
        let rest = bytes.strip_prefix(&self.magic).ok_or(FormatError::Foreign(self.name))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(truncated)?;
        let (checksum, rest) = rest.split_first_chunk().ok_or_else(truncated)?;
        let (length, rest) = rest.split_first_chunk().ok_or_else(truncated)?;
        let found = u32::from_le_bytes(*version);
        if found != self.version {
            return Err(FormatError::Version { name: self.name, found, supported: self.version });
        }
        let (payload, rest) = usize::try_from(u64::from_le_bytes(*length))
            .ok()
            .and_then(|length| rest.split_at_checked(length))
            .ok_or_else(truncated)?;
        if crc32fast::hash(payload) != u32::from_le_bytes(*checksum) {
            return Err(FormatError::Damaged(self.name));
        }
        let value = postcard::from_bytes(payload).map_err(|_| FormatError::Damaged(self.name))?;
        Ok((value, rest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTE: Format = Format { name: "note", magic: *b"TESTNOTE", version: 1 };

    #[test]
    fn frames_can_follow_each_other() {
        let bytes = [NOTE.encode(&"first"), NOTE.encode(&"second")].concat();
        let (first, rest) = NOTE.decode_first::<String>(&bytes).unwrap();
        assert_eq!((first, NOTE.decode(rest)), ("first".into(), Ok("second".to_string())));
    }

    #[test]
    fn every_cut_and_every_flipped_byte_is_refused() {
        let bytes = NOTE.encode(&"some text");
        for at in 0..bytes.len() {
            assert!(NOTE.decode::<String>(&bytes[..at]).is_err(), "cut at {at}");
            let mut flipped = bytes.clone();
            flipped[at] ^= 1;
            assert!(NOTE.decode::<String>(&flipped).is_err(), "flip at {at}");
        }
    }

    #[test]
    fn a_later_version_is_named() {
        let later = Format { version: 2, ..NOTE }.encode(&0u8);
        assert_eq!(
            NOTE.decode::<u8>(&later),
            Err(FormatError::Version { name: "note", found: 2, supported: 1 })
        );
    }
}
