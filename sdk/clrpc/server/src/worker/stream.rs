//! A stream: a thread that feeds one OpenCL queue, and reports on its commands as they end.
//! The protocol calls it a lane.
//!
//! It waits for events rather than asking for callbacks, which some drivers make milliseconds late.

use super::outbox::Outbox;
use crate::cl::{self, Host, Queue, Started, Work};
use coprthr_clrpc_protocol::v1::{OpenLane, Progress};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};
use tonic::Status;

/// How many commands the driver has at a time.
const DEPTH: usize = 256;
/// A CPU driver may run kernels on the thread that waits for them.
const STACK_BYTES: usize = 8 << 20;
/// How long a stream stays awake for the next command. Waking a thread takes as long as a fast network.
const SPIN_TIME: Duration = Duration::from_micros(300);

pub struct Stream(Sender<Command>);

pub struct Command {
    pub work: cl::Result<Work>,
    pub weight: usize,
}

impl Stream {
    pub fn open(
        number: u32,
        request: OpenLane,
        host: Arc<Host>,
        outbox: Arc<Outbox>,
    ) -> std::io::Result<Self> {
        let (sender, commands) = channel();
        let thread =
            std::thread::Builder::new().name(format!("stream {number}")).stack_size(STACK_BYTES);
        thread.spawn(move || {
            let serve = || run(number, &Queue::new(&host, request), &commands, &outbox);
            if catch_unwind(AssertUnwindSafe(serve)).is_err() {
                outbox.close(Status::internal("the server has a fault"));
            }
        })?;
        Ok(Self(sender))
    }

    pub fn push(&self, command: Command) -> Result<(), Status> {
        self.0.send(command).map_err(|_| Status::internal("the server has a fault"))
    }
}

fn run(stream: u32, queue: &cl::Result<Queue>, commands: &Receiver<Command>, outbox: &Outbox) {
    let start = |Command { work, weight }| {
        (work.and_then(|work| queue.as_ref().map_err(Clone::clone)?.start(work)), weight)
    };
    let mut started: VecDeque<(cl::Result<Started>, usize)> = VecDeque::new();
    loop {
        let before = started.len();
        if before == 0 {
            let Some(command) = next(commands) else { return };
            started.push_back(start(command));
        }
        started.extend(commands.try_iter().take(DEPTH - started.len()).map(start));
        if started.len() > before.max(1) {
            queue.iter().for_each(Queue::flush);
        }
        let (oldest, weight) = started.pop_front().expect("one was added to an empty list");
        let progress = oldest.and_then(Started::wait);
        let progress = progress
            .unwrap_or_else(|failure| Progress { failure: Some(failure), ..Progress::default() });
        outbox.report(Progress { lane: stream, count: 1, ..progress }, weight);
    }
}

fn next(commands: &Receiver<Command>) -> Option<Command> {
    let start = Instant::now();
    while start.elapsed() < SPIN_TIME {
        if let Ok(command) = commands.try_recv() {
            return Some(command);
        }
        std::thread::yield_now();
    }
    commands.recv().ok()
}
