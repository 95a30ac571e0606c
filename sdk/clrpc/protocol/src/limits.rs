//! The sizes that keep both sides' memory bounded.

use crate::boxes::volume;
use crate::sizes;
use crate::v1::argument::Value;
use crate::v1::record::Step;
use crate::v1::request::Action;
use crate::v1::{Argument, Fill, Launch};
use std::time::Duration;

/// The largest message. Only sources and program binaries come near it.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// The most that one command may read or write.
pub const MAX_CHUNK_BYTES: usize = 4 << 20;

/// What a transfer is cut into. It stays in the cache on its way.
pub const CHUNK_BYTES: usize = 256 << 10;

/// A message is closed once it has this much, so that both sides work at the same time.
pub const BATCH_BYTES: usize = 256 << 10;

/// The [`weight`] that a client may have unanswered on one stream.
pub const STREAM_WINDOW: usize = 4 << 20;

/// The [`weight`] at which a server stops reading from a client until some commands have ended.
pub const SESSION_WINDOW: usize = 256 << 20;

/// The [`weight`] of all the steps that a client has recorded and not dropped.
pub const MAX_RECORDED_WEIGHT: usize = SESSION_WINDOW / 2;

pub const MAX_STREAMS: usize = 256;

/// Buffers, images, programs and recordings of one client.
pub const MAX_OBJECTS: usize = 1 << 20;

/// How long a connection may last without becoming a client.
pub const STRANGER_TIME: Duration = Duration::from_secs(10);

/// HTTP/2's own windows and frames, large enough not to be what limits a transfer.
pub const HTTP_WINDOW: u32 = 16 << 20;
pub const HTTP_FRAME: u32 = 1 << 20;

/// glibc gives freed chunks back to the system, to be faulted in again, until it has once seen a
/// larger block freed. This shows it one, which is never touched.
pub fn let_allocator_keep_chunks() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(2 * STREAM_WINDOW)));
}

/// About how much memory the server needs for a request until it has answered.
pub fn weight(action: &Action) -> usize {
    const OVERHEAD: usize = 256;
    let of_fill = |fill: &Fill| volume(sizes(fill.size)).min(CHUNK_BYTES);
    let of_launch = |launch: &Launch| {
        let of_argument = |argument: &Argument| match &argument.value {
            Some(Value::Bytes(bytes)) => 32 + bytes.len(),
            _ => 32,
        };
        launch.arguments.iter().map(of_argument).sum()
    };
    let data = match action {
        Action::Write(write) => write.data.len(),
        Action::Read(read) => volume(sizes(read.size)).min(MAX_CHUNK_BYTES),
        Action::Fill(fill) => of_fill(fill),
        Action::Launch(launch) => of_launch(launch),
        Action::Record(record) => match &record.step {
            Some(Step::Fill(fill)) => of_fill(fill) + fill.pattern.len(),
            Some(Step::Launch(launch)) => of_launch(launch),
            Some(Step::Copy(_)) | None => 0,
        },
        _ => 0,
    };
    OVERHEAD + data
}
