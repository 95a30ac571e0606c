//! What the host and `card/agent.c` say to each other. All numbers are 64-bit and little-endian.
//!
//! The agent starts with the line [`GREETING`] and a `Done` whose value is [`VERSION`]. A request is
//! its kind, an id, nine words, a length and that many bytes. A message is its kind, the request's
//! id, a value, a length and that many bytes. A *place* is three words: an address, a row pitch and
//! a slice pitch.

use std::io::{self, Read};

pub const GREETING: &[u8] = b"coprthr agent\n";
pub const VERSION: u64 = 1;
/// Transfers are cut into pieces of this size, between which other requests get a turn.
pub const PIECE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Request {
    /// `[bytes]`; the value is an address, or 0.
    Allocate = 1,
    /// `[address]`; no answer.
    Free,
    /// `[place, width, rows, start]` and the bytes, which go into that box from its byte `start` on.
    Write,
    /// `[place, width, rows, start, count]`
    Read,
    /// `[to, width, rows, slices, from]`
    Copy,
    /// `[to, width, rows, slices]` and the pattern.
    Fill,
    /// A shared library; the value is its handle.
    Load,
    /// `[handle]`; no answer.
    Unload,
    /// `[handle, kernel, scratch bytes, all at once]`, then a `Launch` and the argument block. It
    /// is answered when the kernel has finished.
    Launch,
    /// `[address]`
    ReadString,
    /// Lets the thread that sent a `Print` go on; no answer.
    Printed,
}

pub enum Message {
    Done { value: u64, bytes: Vec<u8> },
    Failed(String),
    Print { format: u64, cells: Vec<u64> },
}

pub fn encode(request: Request, id: u64, words: &[u64], payload: &[u8]) -> Vec<u8> {
    let mut head = [0; 12];
    (head[0], head[1], head[11]) = (request as u64, id, payload.len() as u64);
    head[2..][..words.len()].copy_from_slice(words);
    [head.map(u64::to_le_bytes).as_flattened(), payload].concat()
}

/// The next message, with its request's id.
pub fn receive(from: &mut impl Read) -> io::Result<(u64, Message)> {
    let mut head = [[0; 8]; 4];
    from.read_exact(head.as_flattened_mut())?;
    let [kind, id, value, length] = head.map(u64::from_le_bytes);
    if kind > 2 || length > 16 * PIECE_BYTES as u64 {
        return Err(io::Error::other("it sent something that is not a message"));
    }
    let mut bytes = vec![0; length as usize];
    from.read_exact(&mut bytes)?;
    let message = match kind {
        0 => Message::Done { value, bytes },
        1 => Message::Failed(String::from_utf8_lossy(&bytes).into()),
        _ => Message::Print {
            format: value,
            cells: bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect(),
        },
    };
    Ok((id, message))
}
