//! gRPC's framing for the session's two streams.
//!
//! tonic copies each message into one buffer, on both sides, and those copies are what limits a
//! transfer. Here a chunk of data travels as an HTTP/2 frame of its own. The bytes are the same.

use crate::limits::MAX_MESSAGE_BYTES;
use bytes::buf::UninitSlice;
use bytes::{Buf, BufMut, Bytes, BytesMut};
use hyper::HeaderMap;
use hyper::body::{Body, Frame, Incoming};
use prost::Message;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use tonic::codegen::tokio_stream::Stream;
use tonic::{Code, Status};

pub const SESSION_PATH: &str = "/coprthr.clrpc.v1.Devices/Session";
pub const CONTENT_TYPE: &str = "application/grpc";

/// A flag for compression, and a length.
const PREFIX_BYTES: usize = 5;
/// Less is cheaper to copy than to send apart.
const LEAST_APART: usize = 16 << 10;

/// A body made of a stream's messages. An error, even of [`Code::Ok`], ends it with trailers.
pub struct Sender<S> {
    messages: Option<S>,
    unsent: Rope,
}

pub struct Receiver {
    body: Incoming,
    unread: Rope,
}

/// Bytes in parts, none of them empty, followed by those that are still being written.
#[derive(Default)]
struct Rope {
    parts: VecDeque<Bytes>,
    bytes: usize,
    open: BytesMut,
}

impl<S> Sender<S> {
    pub fn new(messages: S) -> Self {
        Self { messages: Some(messages), unsent: Rope::default() }
    }
}

impl<M: Message, S: Stream<Item = Result<M, Status>> + Unpin> Body for Sender<S> {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if self.unsent.parts.is_empty() {
            let Some(messages) = &mut self.messages else { return Poll::Ready(None) };
            match ready!(Pin::new(messages).poll_next(context)) {
                Some(Ok(message)) => self.unsent.add_message(&message),
                Some(Err(status)) => {
                    self.messages = None;
                    let mut trailers = HeaderMap::new();
                    let added = status.add_header(&mut trailers);
                    return Poll::Ready(Some(added.map(|()| Frame::trailers(trailers))));
                }
                None => self.messages = None,
            }
        }
        let first = self.unsent.chunk().len();
        Poll::Ready((first > 0).then(|| Ok(Frame::data(self.unsent.copy_to_bytes(first)))))
    }
}

impl Receiver {
    pub fn new(body: Incoming) -> Self {
        Self { body, unread: Rope::default() }
    }

    /// `None` at a clean end.
    pub async fn next<M: Message + Default>(&mut self) -> Result<Option<M>, Status> {
        if !self.gather(PREFIX_BYTES).await? {
            return Ok(None);
        }
        let (is_compressed, length) = (self.unread.get_u8() != 0, self.unread.get_u32() as usize);
        if is_compressed || length > MAX_MESSAGE_BYTES {
            let reason = format!("a message has at most {MAX_MESSAGE_BYTES} bytes, uncompressed");
            return Err(Status::out_of_range(reason));
        }
        if !self.gather(length).await? {
            return Err(Status::data_loss("the stream ended within a message"));
        }
        let message = M::decode((&mut self.unread).take(length));
        message.map(Some).map_err(|error| Status::invalid_argument(error.to_string()))
    }

    /// Returns whether that many came before the end.
    async fn gather(&mut self, bytes: usize) -> Result<bool, Status> {
        while self.unread.bytes < bytes {
            let Some(frame) = poll_fn(|context| Pin::new(&mut self.body).poll_frame(context)).await
            else {
                return Ok(false);
            };
            match frame.map_err(|error| Status::from_error(error.into()))?.into_data() {
                Ok(data) => self.unread.add(data),
                Err(frame) => frame.trailers_ref().map_or(Ok(()), check_status)?,
            }
        }
        Ok(true)
    }
}

/// A status comes in the trailers, or in the headers of a call that was refused.
pub fn check_status(headers: &HeaderMap) -> Result<(), Status> {
    Status::from_header_map(headers).filter(|status| status.code() != Code::Ok).map_or(Ok(()), Err)
}

impl Rope {
    fn add_message(&mut self, message: &impl Message) {
        self.open.reserve(LEAST_APART / 16);
        self.put_u8(0);
        self.put_u32(message.encoded_len() as u32);
        message.encode(self).expect("a rope has no limit");
        self.close();
    }

    fn add(&mut self, part: Bytes) {
        self.bytes += part.len();
        self.parts.extend(Some(part).filter(|part| !part.is_empty()));
    }

    fn close(&mut self) {
        let written = self.open.split().freeze();
        self.add(written);
    }
}

impl Buf for Rope {
    fn remaining(&self) -> usize {
        self.bytes
    }

    fn chunk(&self) -> &[u8] {
        self.parts.front().map_or(&[], |part| part)
    }

    fn advance(&mut self, mut count: usize) {
        self.bytes -= count;
        while let Some(first) = self.parts.front_mut() {
            if count < first.len() {
                return first.advance(count);
            }
            count -= first.len();
            self.parts.pop_front();
        }
    }

    fn copy_to_bytes(&mut self, count: usize) -> Bytes {
        if let Some(first) = self.parts.front().filter(|first| first.len() >= count) {
            let taken = first.slice(..count);
            self.advance(count);
            return taken;
        }
        let mut joined = BytesMut::with_capacity(count);
        joined.put(self.take(count));
        joined.freeze()
    }
}

// SAFETY: what the trait asks of the spare room is kept by the `BytesMut`.
unsafe impl BufMut for Rope {
    fn remaining_mut(&self) -> usize {
        self.open.remaining_mut()
    }

    unsafe fn advance_mut(&mut self, count: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.open.advance_mut(count) }
    }

    fn chunk_mut(&mut self) -> &mut UninitSlice {
        self.open.chunk_mut()
    }

    fn put_slice(&mut self, source: &[u8]) {
        self.open.put_slice(source);
    }

    fn put<T: Buf>(&mut self, mut source: T) {
        if source.remaining() < LEAST_APART {
            return self.open.put(source);
        }
        self.close();
        self.add(source.copy_to_bytes(source.remaining()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::v1::{Progress, Replies};

    #[test]
    fn a_chunk_is_not_copied_and_the_bytes_are_protobufs_however_they_are_cut() {
        let data = Bytes::from(vec![7; LEAST_APART]);
        let progress = Progress { data: data.clone(), end: 9, ..Progress::default() };
        let sent = Replies { output: b"text".into(), progress: vec![progress] };
        let mut rope = Rope::default();
        rope.add_message(&sent);
        rope.advance(PREFIX_BYTES);
        let plain = Bytes::from(sent.encode_to_vec());
        assert_eq!(Vec::from(rope.parts.clone()).concat(), plain);
        assert_eq!(Replies::decode(&mut rope).unwrap().progress[0].data.as_ptr(), data.as_ptr());
        for size in [1, 3, 1000] {
            plain.chunks(size).for_each(|part| rope.add(plain.slice_ref(part)));
            assert_eq!(Replies::decode(&mut rope).unwrap(), sent);
        }
    }
}
