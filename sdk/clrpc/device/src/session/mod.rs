//! A connection to one worker of a server, and all that is on its way there or back.
//!
//! The program's threads only queue. One thread of the session's own does the network's work and
//! finishes tasks, and a second runs the program's callbacks, which may take any time.

mod network;
mod stream;
mod transfer;

pub use stream::Command;
pub use transfer::{Direction, Transfer};

use crate::connection::{Endpoint, Stub, explain};
use coprthr_clrpc_protocol::limits::{BATCH_BYTES, MAX_OBJECTS, MAX_STREAMS, weight};
use coprthr_clrpc_protocol::v1::record::Step;
use coprthr_clrpc_protocol::v1::request::Action;
use coprthr_clrpc_protocol::v1::{
    Allocate, DeviceId, Failure, Image, OpenLane, Progress, Record, Request,
};
use coprthr_runtime::{Error, ErrorKind, Result, Task, fork_generation, require};
use coprthr_support::clmesg;
use coprthr_support::sync::lock;
use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::task::Waker;
use stream::{Finished, Stream};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tonic::{Response, Status};

/// More of a device's queues than this that are busy at once share streams.
const STREAMS_PER_DEVICE: usize = 16;

type Call = Box<dyn FnOnce(Stub) -> Pin<Box<dyn Future<Output = ()> + Send>> + Send>;

pub struct Session {
    name: String,
    generation: u32,
    max_memory_bytes: u64,
    state: Mutex<State>,
    claim: Claim,
}

/// Held by each buffer and program of a session. References to the session itself cannot tell
/// whether any is left: the thread that fails a command still has one when its waiter wakes.
#[derive(Clone, Default)]
pub struct Claim(Arc<()>);

#[derive(Default)]
struct State {
    /// Once it is set, nothing more is queued.
    loss: Option<Error>,
    /// Dropping it ends the network thread.
    calls: Option<UnboundedSender<Call>>,
    /// Requests that are not commands. They go before any command that was queued after them.
    notices: VecDeque<Action>,
    streams: Vec<Stream>,
    /// The stream that is served first in the next message.
    turn: usize,
    sender: Option<Waker>,
    last_recording: u64,
    last_memory: u64,
    memories: usize,
    memory_bytes: u64,
}

impl Session {
    /// Does not wait for the server. If it cannot be reached, the session is lost in due time.
    pub fn open(endpoint: Endpoint, max_memory_bytes: u64) -> Arc<Self> {
        let (calls, called) = unbounded_channel();
        let session = Arc::new(Self {
            name: endpoint.name.clone(),
            generation: fork_generation(),
            max_memory_bytes,
            state: Mutex::new(State { calls: Some(calls), ..State::default() }),
            claim: Claim::default(),
        });
        if let Err(error) = network::start(Arc::downgrade(&session), endpoint, called) {
            session.lose(&format!("cannot start a thread: {error}"));
        }
        session
    }

    /// Whether it was opened before a fork, and so has no thread here.
    pub fn is_inherited(&self) -> bool {
        self.generation != fork_generation()
    }

    pub fn claim(&self) -> Claim {
        self.claim.clone()
    }

    /// Whether it is lost, and none of its buffers and programs is left.
    pub fn is_replaceable(&self) -> bool {
        Arc::strong_count(&self.claim.0) == 1 && self.live_state().is_err()
    }

    pub fn close(&self) {
        if let Ok(mut state) = self.live_state() {
            state.loss =
                Some(ErrorKind::OutOfResources.because("clrpc_final has closed the connection"));
            state.calls = None;
        }
    }

    /// The server applies the same limits, but could only report them with a later command.
    pub fn allocate(&self, platform: u32, bytes: u64, image: Option<Image>) -> Result<u64> {
        let mut state = match self.live_state() {
            Ok(state) => state,
            // Commands on it will fail. A context over several servers can go on with the others.
            Err(_) => return Ok(0),
        };
        require!(
            bytes <= self.max_memory_bytes - state.memory_bytes && state.memories < MAX_OBJECTS,
            OutOfMemory,
            "{} allows a client {} bytes (--max-memory) in {MAX_OBJECTS} objects",
            self.name,
            self.max_memory_bytes
        );
        state.last_memory += 1;
        state.memories += 1;
        state.memory_bytes += bytes;
        let id = state.last_memory;
        state.notices.push_back(Action::Allocate(Allocate { id, platform, bytes, image }));
        Ok(id)
    }

    pub fn drop_memory(&self, id: u64, bytes: u64) {
        if let Ok(mut state) = self.live_state() {
            state.memories -= 1;
            state.memory_bytes -= bytes;
            state.notices.push_back(Action::DropMemory(id));
            wake_sender(state);
        }
    }

    pub fn drop_program(&self, id: u64) {
        if let Ok(mut state) = self.live_state() {
            state.notices.push_back(Action::DropProgram(id));
            wake_sender(state);
        }
    }

    /// Returns the recording's id. If it is past the server's limit, its replays fail.
    pub fn record(&self, steps: Vec<Step>) -> Result<u64> {
        let mut state = self.live_state()?;
        state.last_recording += 1;
        let recording = state.last_recording;
        let notice = |step| Action::Record(Record { recording, step: Some(step) });
        state.notices.extend(steps.into_iter().map(notice));
        Ok(recording)
    }

    pub fn drop_recording(&self, id: u64) {
        if let Ok(mut state) = self.live_state() {
            state.notices.push_back(Action::DropRecording(id));
            wake_sender(state);
        }
    }

    pub fn submit(&self, device: DeviceId, task: Task, command: Command) {
        let mut state = match self.live_state() {
            Ok(state) => state,
            Err(error) => return task.finish(Err(error)),
        };
        let kind = OpenLane { device: Some(device), is_timed: task.is_timed() };
        let Some(stream) = state.stream_for(kind, task.queue_id()) else {
            drop(state);
            let reason = format!("more than {MAX_STREAMS} queues are in use on {}", self.name);
            return task.finish(Err(ErrorKind::OutOfResources.because(reason)));
        };
        stream.push(task, command);
        wake_sender(state);
    }

    /// Makes a call beside the commands, and waits for its answer.
    pub fn call<T: Send + 'static, F>(
        &self,
        call: impl FnOnce(Stub) -> F + Send + 'static,
    ) -> Result<T>
    where
        F: Future<Output = std::result::Result<Response<T>, Status>> + Send + 'static,
    {
        let (answer, answered) = mpsc::channel();
        let call: Call = Box::new(|stub| {
            let call = call(stub);
            Box::pin(async move { drop(answer.send(call.await)) })
        });
        self.live_state()?.calls.as_ref().map(|calls| calls.send(call));
        let reason = match answered.recv() {
            Ok(Ok(response)) => return Ok(response.into_inner()),
            Ok(Err(status)) => explain(&status),
            Err(_) => "the connection has ended".into(),
        };
        drop(self.live_state()?);
        Err(ErrorKind::OutOfResources.because(format!("{}: {reason}", self.name)))
    }

    /// The next message's requests; if there are none, the waker is told when there are.
    fn next_requests(&self, waker: &Waker) -> Vec<Request> {
        let mut state = lock(&self.state);
        let (mut requests, mut room) = (Vec::new(), BATCH_BYTES);
        while room > 0
            && let Some(notice) = state.notices.pop_front()
        {
            room = room.saturating_sub(weight(&notice));
            requests.push(Request { lane: 0, action: Some(notice) });
        }
        if state.notices.is_empty() {
            let (count, mut room) = (state.streams.len(), BATCH_BYTES);
            state.turn = (state.turn + 1).checked_rem(count).unwrap_or(0);
            for number in (state.turn..count).chain(0..state.turn) {
                state.streams[number].send(number as u32, &mut requests, &mut room);
            }
        }
        state.sender = requests.is_empty().then(|| waker.clone());
        requests
    }

    fn receive(&self, reports: Vec<Progress>) -> std::result::Result<(), String> {
        let (mut state, mut finished) = (lock(&self.state), Vec::new());
        let is_valid = reports.into_iter().all(|progress| {
            let stream = state.streams.get_mut(progress.lane as usize);
            stream.is_some_and(|stream| stream.receive(progress, &mut finished).is_some())
        });
        if state.streams.iter().any(Stream::has_unsent) {
            wake_sender(state);
        } else {
            drop(state);
        }
        // Not under the lock: a task may hold the last reference to some memory.
        finished.into_iter().for_each(|(task, result): Finished| task.finish(result));
        if is_valid { Ok(()) } else { Err("it answered what was not asked".into()) }
    }

    /// Says why the session is over, unless that is known. Its tasks stay until [`Self::fail_tasks`].
    fn lose(&self, reason: &str) {
        if let Ok(mut state) = self.live_state() {
            let reason = format!("the CLRPC server {} is lost: {reason}", self.name);
            state.loss = Some(ErrorKind::OutOfResources.because(reason.clone()));
            drop(state);
            clmesg!(Error, "{reason}");
        }
    }

    fn fail_tasks(&self) {
        let mut state = lock(&self.state);
        let (streams, loss) = (std::mem::take(&mut state.streams), state.loss.clone());
        drop(state);
        let loss = loss.expect("the session is lost first");
        streams
            .into_iter()
            .flat_map(Stream::into_tasks)
            .for_each(|task| task.finish(Err(loss.clone())));
    }

    fn live_state(&self) -> Result<MutexGuard<'_, State>> {
        // In a child the lock may be held by a thread that is not there.
        require!(
            !self.is_inherited(),
            OutOfResources,
            "objects on {} do not survive a fork",
            self.name
        );
        let state = lock(&self.state);
        state.loss.clone().map_or(Ok(state), Err)
    }
}

impl State {
    /// A queue keeps its stream for as long as it has commands there, and so keeps its order.
    fn stream_for(&mut self, kind: OpenLane, queue: Option<usize>) -> Option<&mut Stream> {
        let suitable =
            || (0..self.streams.len()).filter(|&number| self.streams[number].kind == kind);
        let own = suitable().find(|&number| self.streams[number].serves(queue));
        let idle = || suitable().find(|&number| self.streams[number].is_idle());
        let may_open =
            || self.streams.len() < MAX_STREAMS && suitable().count() < STREAMS_PER_DEVICE;
        let number = match own.or_else(idle) {
            Some(number) => number,
            None if may_open() => {
                self.notices.push_back(Action::OpenLane(kind));
                self.streams.push(Stream::new(kind));
                self.streams.len() - 1
            }
            None => suitable().min_by_key(|&number| self.streams[number].load())?,
        };
        Some(&mut self.streams[number])
    }
}

pub fn failed(failure: Failure) -> Error {
    // Events take anything but a negative status for progress.
    ErrorKind::Foreign(failure.status.min(-1)).because(failure.reason)
}

fn wake_sender(mut state: MutexGuard<State>) {
    let sender = state.sender.take();
    drop(state);
    sender.into_iter().for_each(Waker::wake);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_session_is_replaceable_with_its_last_object_whichever_threads_still_hold_it() {
        let session = Arc::new(Session {
            name: "server".into(),
            generation: fork_generation(),
            max_memory_bytes: 0,
            state: Mutex::default(),
            claim: Claim::default(),
        });
        assert!(!session.is_replaceable());
        let (buffer, network_thread) = (session.claim(), session.clone());
        network_thread.close();
        assert!(!session.is_replaceable());
        drop(buffer);
        assert!(session.is_replaceable());
    }
}
