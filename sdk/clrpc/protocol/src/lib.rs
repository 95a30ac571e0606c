//! What a CLRPC client and its server agree on: the messages, their limits and the credentials.

pub mod boxes;
pub mod credentials;
pub mod framing;
pub mod limits;
pub mod peer;

/// Generated from `proto/clrpc_v1.proto`.
#[allow(clippy::all)]
pub mod v1 {
    tonic::include_proto!("coprthr.clrpc.v1");
}

use tokio::io::{AsyncRead, AsyncWrite};

/// A socket, with or without TLS.
pub trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

/// A size from the other side, which may have wider addresses. One that is too large stays so.
pub fn size(wire: u64) -> usize {
    usize::try_from(wire).unwrap_or(usize::MAX)
}

impl From<[usize; 3]> for v1::Triple {
    fn from(sizes: [usize; 3]) -> Self {
        let [x, y, z] = sizes.map(|size| size as u64);
        Self { x, y, z }
    }
}

/// The three sizes; zeros if they are absent.
pub fn sizes(wire: Option<v1::Triple>) -> [usize; 3] {
    let v1::Triple { x, y, z } = wire.unwrap_or_default();
    [x, y, z].map(size)
}

impl v1::Device {
    /// An answer that is one integer, of any width.
    pub fn number(&self, query: u32) -> Option<u64> {
        let from_bytes = || {
            let (bytes, mut padded) = (self.answers.get(&query)?, [0; 8]);
            padded.get_mut(..bytes.len())?.copy_from_slice(bytes);
            Some(u64::from_le_bytes(padded))
        };
        self.sizes.get(&query).map_or_else(from_bytes, |sizes| sizes.values.first().copied())
    }

    pub fn text(&self, query: u32) -> String {
        self.answers.get(&query).map_or_else(String::new, |bytes| c_text(bytes))
    }
}

/// The text before the first zero byte.
pub fn c_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}
