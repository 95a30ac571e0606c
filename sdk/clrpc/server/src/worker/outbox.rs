//! What waits to go to the client: the streams' progress, and what kernels have printed.

use coprthr_clrpc_protocol::limits::{BATCH_BYTES, MAX_CHUNK_BYTES, SESSION_WINDOW};
use coprthr_clrpc_protocol::v1::{Progress, Replies};
use coprthr_support::sync::lock;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{PipeReader, Read};
use std::os::fd::OwnedFd;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::net::unix::pipe;
use tokio::sync::Semaphore;
use tonic::Status;
use tonic::codegen::tokio_stream::Stream;

/// Well below a second, the least silence that a client may take for a loss.
const SIGN_OF_LIFE: Duration = Duration::from_millis(200);

pub struct Outbox {
    state: Mutex<State>,
    /// A command holds its weight from when it is read until its progress is sent.
    room: Semaphore,
    /// The other end of this process's standard output.
    printed: AsyncFd<File>,
}

#[derive(Default)]
struct State {
    progress: VecDeque<(Progress, usize)>,
    end: Option<Status>,
    waker: Option<Waker>,
    last_acknowledged: Option<Instant>,
    owes_a_sign: bool,
}

pub struct Outgoing(Arc<Outbox>);

impl Outbox {
    pub fn new(printed: PipeReader) -> std::io::Result<Self> {
        let printed =
            pipe::Receiver::from_owned_fd(OwnedFd::from(printed))?.into_nonblocking_fd()?;
        // SAFETY: the file owns its descriptor, and nothing replaces or closes it.
        let printed =
            unsafe { AsyncFd::register_with_interest(File::from(printed), Interest::READABLE) }?;
        Ok(Self { state: Mutex::default(), room: Semaphore::new(SESSION_WINDOW), printed })
    }

    pub async fn reserve(&self, weight: usize) {
        self.room
            .acquire_many(weight.min(SESSION_WINDOW) as u32)
            .await
            .expect("it is never closed")
            .forget();
    }

    pub fn report(&self, progress: Progress, weight: usize) {
        // SAFETY: null means every stream. A driver's printf may have buffered.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        let weight = weight.min(SESSION_WINDOW);
        let mut state = self.state();
        let says_only_done = |last: &Progress| {
            last.lane == progress.lane
                && last.failure.is_none()
                && last.data.is_empty()
                && last.end == 0
        };
        match state.progress.back_mut().filter(|(last, _)| says_only_done(last)) {
            Some(last) => {
                *last = (Progress { count: last.0.count + 1, ..progress }, last.1 + weight)
            }
            None => state.progress.push_back((progress, weight)),
        }
        wake(state);
    }

    /// Bytes have come. On a slow link the client's pings wait behind its data, so it is told.
    pub fn acknowledge(&self) {
        let mut state = self.state();
        let is_idle = state.waker.is_some();
        if is_idle && state.last_acknowledged.is_none_or(|last| last.elapsed() >= SIGN_OF_LIFE) {
            (state.last_acknowledged, state.owes_a_sign) = (Some(Instant::now()), true);
            wake(state);
        }
    }

    /// Ends the session's stream, once what is here has gone.
    pub fn close(&self, status: Status) {
        let mut state = self.state();
        state.end.get_or_insert(status);
        wake(state);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    fn read_printed(&self) -> Vec<u8> {
        let mut output = Vec::new();
        // The error is that the pipe is empty for now.
        let _ = self.printed.get_ref().take(MAX_CHUNK_BYTES as u64).read_to_end(&mut output);
        output
    }
}

fn wake(mut state: MutexGuard<State>) {
    let waker = state.waker.take();
    drop(state);
    waker.into_iter().for_each(Waker::wake);
}

impl From<Arc<Outbox>> for Outgoing {
    fn from(outbox: Arc<Outbox>) -> Self {
        Self(outbox)
    }
}

impl Stream for Outgoing {
    type Item = Result<Replies, Status>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        let outbox = &self.0;
        let mut state = outbox.state();
        let (mut progress, mut weight) = (Vec::new(), 0);
        while weight < BATCH_BYTES
            && let Some(next) = state.progress.pop_front()
        {
            progress.push(next.0);
            weight += next.1;
        }
        if !progress.is_empty() {
            drop(state);
            outbox.room.add_permits(weight);
            // Read second, it has all that these commands printed.
            return Poll::Ready(Some(Ok(Replies { output: outbox.read_printed(), progress })));
        }
        if let Some(status) = state.end.take() {
            return Poll::Ready(Some(Err(status)));
        }
        if std::mem::take(&mut state.owes_a_sign) {
            return Poll::Ready(Some(Ok(Replies::default())));
        }
        state.waker = Some(context.waker().clone());
        drop(state);
        while let Poll::Ready(Ok(mut readiness)) = outbox.printed.poll_read_ready(context) {
            let output = outbox.read_printed();
            if !output.is_empty() {
                return Poll::Ready(Some(Ok(Replies { output, progress })));
            }
            readiness.clear_ready();
        }
        Poll::Pending
    }
}
