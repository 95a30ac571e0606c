//! The client's side of a stream, which is an in-order queue on the server: its tasks, and how far
//! each has been sent and answered. The protocol's messages call a stream a `lane`.

use super::failed;
use super::transfer::{Direction, Transfer};
use coprthr_clrpc_protocol::boxes::{Piece, volume};
use coprthr_clrpc_protocol::limits::{CHUNK_BYTES, STREAM_WINDOW, weight};
use coprthr_clrpc_protocol::v1::request::Action;
use coprthr_clrpc_protocol::v1::{OpenLane, Progress, Request};
use coprthr_runtime::{Error, ErrorKind, Result, Task, now};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Weak};

pub type Finished = (Task, Result<()>);

pub enum Command {
    Whole(Action),
    /// Sent as one command for each chunk.
    Transfer(Transfer),
}

#[derive(Default)]
pub struct Stream {
    pub kind: OpenLane,
    /// The queues that have used it since it was last idle.
    queues: Vec<Option<usize>>,
    /// Every unfinished task. The first `wholly_sent` have nothing more to send.
    jobs: VecDeque<Job>,
    wholly_sent: usize,
    unanswered: VecDeque<Sent>,
    unanswered_weight: usize,
    /// Covers the host memory that unanswered reads will fill.
    awaited: Range<usize>,
    awaited_reads: usize,
    /// How many of the first tasks were queued behind one that failed.
    tainted: usize,
    clock: Clock,
}

struct Job {
    task: Task,
    /// A whole command is taken when it is sent.
    command: Option<Command>,
    sent_bytes: usize,
    failure: Option<Error>,
    /// When its first command began, on the device's clock.
    start: Option<u64>,
}

struct Sent {
    weight: usize,
    /// Where its data goes, if it is a read.
    read: Option<Piece>,
    is_last: bool,
    /// Alive while the connection can still read the host memory.
    loan: Weak<()>,
}

/// Moves the device's times to this machine's clock.
#[derive(Default)]
struct Clock {
    /// The least that the end of a command has been seen to lag, which is nearest to the truth.
    offset: Option<i128>,
    last_end: u64,
}

impl Stream {
    pub fn new(kind: OpenLane) -> Self {
        Self { kind, ..Self::default() }
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    pub fn load(&self) -> usize {
        self.jobs.len()
    }

    pub fn serves(&self, queue: Option<usize>) -> bool {
        !self.is_idle() && self.queues.contains(&queue)
    }

    pub fn has_unsent(&self) -> bool {
        self.wholly_sent < self.jobs.len()
    }

    pub fn push(&mut self, task: Task, command: Command) {
        if self.is_idle() {
            self.queues.clear();
        }
        if !self.queues.contains(&task.queue_id()) {
            self.queues.push(task.queue_id());
        }
        self.jobs.push_back(Job {
            task,
            command: Some(command),
            sent_bytes: 0,
            failure: None,
            start: None,
        });
    }

    /// Adds requests for as long as the message has room and the stream's window is open.
    pub fn send(&mut self, number: u32, requests: &mut Vec<Request>, room: &mut usize) {
        while *room > 0
            && self.unanswered_weight < STREAM_WINDOW
            && let Some((action, sent)) = self.next_action()
        {
            let Sent { weight, read, is_last, .. } = sent;
            *room = room.saturating_sub(if read.is_some() { 1 } else { weight });
            self.unanswered_weight += weight;
            self.unanswered.push_back(sent);
            self.wholly_sent += usize::from(is_last);
            requests.push(Request { lane: number, action: Some(action) });
        }
    }

    /// `None` if the server has broken the protocol.
    pub fn receive(&mut self, progress: Progress, finished: &mut Vec<Finished>) -> Option<()> {
        for _ in 0..progress.count.checked_sub(1)? {
            self.conclude(Progress::default(), finished)?;
        }
        self.conclude(progress, finished)
    }

    pub fn into_tasks(self) -> impl Iterator<Item = Task> {
        self.jobs.into_iter().map(|job| job.task)
    }

    fn next_action(&mut self) -> Option<(Action, Sent)> {
        let job = self.jobs.get_mut(self.wholly_sent)?;
        let Some(Command::Transfer(transfer)) = &job.command else {
            let Some(Command::Whole(action)) = job.command.take() else { return None };
            let sent =
                Sent { weight: weight(&action), read: None, is_last: true, loan: Weak::new() };
            return Some((action, sent));
        };
        let (piece, span) =
            (Piece::after(job.sent_bytes, transfer.size(), CHUNK_BYTES), transfer.host_span());
        let is_read = transfer.direction == Direction::ToHost;
        if is_read {
            let before = if self.awaited_reads > 0 { self.awaited.clone() } else { span.clone() };
            self.awaited = before.start.min(span.start)..before.end.max(span.end);
            self.awaited_reads += 1;
        } else if self.awaited_reads > 0
            && span.start < self.awaited.end
            && self.awaited.start < span.end
        {
            // It must send what an earlier read has yet to bring.
            return None;
        }
        job.sent_bytes += volume(piece.size);
        let loan = Arc::new(());
        // SAFETY: the task keeps the host memory valid. `conclude` does not finish it while the
        // loan lives, and a lost session drops its connection before its tasks.
        let action = unsafe { transfer.request(piece, loan.clone()) };
        let (read, is_last) = (is_read.then_some(piece), job.sent_bytes == volume(transfer.size()));
        let sent = Sent { weight: weight(&action), read, is_last, loan: Arc::downgrade(&loan) };
        Some((action, sent))
    }

    fn conclude(&mut self, progress: Progress, finished: &mut Vec<Finished>) -> Option<()> {
        let (sent, job) = (self.unanswered.pop_front()?, self.jobs.front_mut()?);
        if sent.loan.strong_count() > 0 {
            return None;
        }
        self.unanswered_weight -= sent.weight;
        self.awaited_reads -= usize::from(sent.read.is_some());
        match (progress.failure, sent.read, &job.command) {
            (Some(failure), ..) => drop(job.failure.get_or_insert_with(|| failed(failure))),
            (_, Some(piece), Some(Command::Transfer(transfer))) => {
                // SAFETY: the piece was cut from this job's box.
                unsafe { transfer.store(piece, &progress.data) }?
            }
            _ => {}
        }
        let start = *job.start.get_or_insert(progress.start);
        if !sent.is_last {
            return Some(());
        }
        let Job { task, failure, .. } = self.jobs.pop_front()?;
        self.wholly_sent -= 1;
        if progress.end > 0 {
            self.clock.stamp(&task, start, progress.end);
        }
        // These ran all the same, but on what the failed command left, so they are not to be trusted.
        let is_tainted = self.tainted > 0;
        self.tainted =
            if failure.is_some() { self.jobs.len() } else { self.tainted.saturating_sub(1) };
        let taint =
            || ErrorKind::DependencyFailed.because("an earlier command of the queue failed");
        finished.push((task, failure.or_else(|| is_tainted.then(taint)).map_or(Ok(()), Err)));
        Some(())
    }
}

impl Clock {
    fn stamp(&mut self, task: &Task, start: u64, end: u64) {
        let lag = i128::from(now()) - i128::from(end);
        let offset = *self.offset.insert(self.offset.map_or(lag, |offset| offset.min(lag)));
        let here = u64::try_from(i128::from(start) + offset).unwrap_or(0);
        self.last_end = task.set_span(here.max(self.last_end), end.saturating_sub(start));
    }
}
