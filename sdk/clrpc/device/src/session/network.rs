//! The session's threads.

use super::{Call, Session};
use crate::connection::{Channel, Endpoint, explain, is_from_transport};
use crate::watchdog::{TIMEOUT, Watchdog};
use coprthr_clrpc_protocol::framing::{Receiver, Sender};
use coprthr_clrpc_protocol::limits::{STRANGER_TIME, let_allocator_keep_chunks};
use coprthr_clrpc_protocol::v1::{Replies, Requests};
use coprthr_runtime::{ProgramCallback, delegate_callbacks, without_signals};
use coprthr_support::printf::PrintfSink;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Weak, mpsc};
use std::task::{Context, Poll, ready};
use std::thread::Builder;
use std::time::Instant;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::tokio_stream;

const ENDED: &str = "the connection has ended";

struct Outgoing {
    session: Weak<Session>,
    /// No request is taken until the server has opened the session, so a failed try loses none.
    opened: Option<oneshot::Receiver<()>>,
}

pub fn start(
    session: Weak<Session>,
    endpoint: Endpoint,
    mut calls: UnboundedReceiver<Call>,
) -> std::io::Result<()> {
    let (callback_thread, callbacks) = mpsc::channel::<ProgramCallback>();
    let network = move || {
        delegate_callbacks(callback_thread);
        let_allocator_keep_chunks();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let run = || match &runtime {
            Ok(runtime) => runtime.block_on(async {
                let watchdog = Watchdog::default();
                tokio::select! {
                    result = run_session(&session, &endpoint, &watchdog, &mut calls) => result,
                    () = watchdog.expired() => Err(silent()),
                }
            }),
            Err(error) => Err(error.to_string()),
        };
        let result = catch_unwind(AssertUnwindSafe(run))
            .unwrap_or_else(|_| Err("the client has a fault".into()));
        let Some(session) = session.upgrade() else { return };
        session.lose(result.err().as_deref().unwrap_or(ENDED));
        // Requests on their way still point into the tasks' memory.
        drop((runtime, calls));
        session.fail_tasks();
    };
    without_signals(|| {
        Builder::new()
            .name("clrpc callbacks".into())
            .spawn(|| callbacks.into_iter().for_each(|call| call()))?;
        Builder::new().name("clrpc".into()).spawn(network).map(drop)
    })
}

async fn run_session(
    session: &Weak<Session>,
    endpoint: &Endpoint,
    watchdog: &Watchdog,
    calls: &mut UnboundedReceiver<Call>,
) -> Result<(), String> {
    let start = Instant::now();
    let (channel, replies) = match open(session, endpoint, watchdog).await {
        // The program was stopped halfway, as at a breakpoint, and the server gave up on it.
        Err(_) if start.elapsed() >= STRANGER_TIME => open(session, endpoint, watchdog).await?,
        outcome => outcome?,
    };
    // As a task of its own it is polled without a trip through the reactor.
    let mut listener = tokio::spawn(listen(session.clone(), replies));
    loop {
        tokio::select! {
            result = &mut listener => return result.map_err(|error| error.to_string())?,
            call = calls.recv() => match call {
                Some(call) => drop(tokio::spawn(call(channel.stub()))),
                None => return Ok(()),
            },
        }
    }
}

async fn open(
    session: &Weak<Session>,
    endpoint: &Endpoint,
    watchdog: &Watchdog,
) -> Result<(Channel, Receiver), String> {
    let (mut channel, _) = endpoint.connect(watchdog.clone()).await?;
    let (open, opened) = oneshot::channel();
    let requests = Outgoing { session: session.clone(), opened: Some(opened) };
    let replies = channel.open_session(Body::new(Sender::new(requests))).await.map_err(describe)?;
    let _ = open.send(());
    Ok((channel, replies))
}

async fn listen(session: Weak<Session>, mut replies: Receiver) -> Result<(), String> {
    while let Some(Replies { output, progress }) = replies.next().await.map_err(describe)? {
        if !output.is_empty() {
            PrintfSink::stdout().write(&output);
            PrintfSink::stdout().flush();
        }
        session.upgrade().ok_or(ENDED)?.receive(progress)?;
    }
    Ok(())
}

fn describe(status: Status) -> String {
    if is_from_transport(&status) {
        format!(
            "it hung up ({}); a kernel may have crashed, which its log would show",
            explain(&status)
        )
    } else {
        explain(&status)
    }
}

fn silent() -> String {
    format!("it was silent for {} s (COPRTHR_CLRPC_TIMEOUT)", TIMEOUT.as_secs())
}

impl tokio_stream::Stream for Outgoing {
    type Item = Result<Requests, Status>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        if let Some(opened) = &mut self.opened {
            if ready!(Pin::new(opened).poll(context)).is_err() {
                self.session = Weak::new();
            }
            self.opened = None;
        }
        match self.session.upgrade().map(|session| session.next_requests(context.waker())) {
            Some(requests) if requests.is_empty() => Poll::Pending,
            requests => Poll::Ready(requests.map(|requests| Ok(Requests { requests }))),
        }
    }
}
