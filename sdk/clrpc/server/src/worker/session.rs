//! Reads a client's requests in order, and gives each command the objects that it names.

use super::outbox::Outbox;
use super::recordings::Recordings;
use super::stream::{Command, Stream};
use crate::cl::{self, Host, Memory, Work};
use coprthr_clrpc_protocol::framing::Receiver;
use coprthr_clrpc_protocol::limits::{MAX_OBJECTS, MAX_STREAMS, weight};
use coprthr_clrpc_protocol::v1::argument::Value;
use coprthr_clrpc_protocol::v1::record::Step;
use coprthr_clrpc_protocol::v1::request::Action;
use coprthr_clrpc_protocol::v1::{Allocate, Place, Request, Requests};
use opencl_sys::*;
use std::collections::HashMap;
use std::sync::Arc;
use tonic::Status;

pub struct Session {
    host: Arc<Host>,
    outbox: Arc<Outbox>,
    streams: Vec<Stream>,
    memories: HashMap<u64, cl::Result<Arc<Memory>>>,
    recordings: Recordings,
    max_bytes: u64,
    used_bytes: u64,
}

impl Session {
    pub fn new(host: Arc<Host>, outbox: Arc<Outbox>, max_bytes: u64) -> Self {
        Self {
            host,
            outbox,
            streams: Vec::new(),
            memories: HashMap::new(),
            recordings: Recordings::default(),
            max_bytes,
            used_bytes: 0,
        }
    }

    /// An error is a breach of the protocol, which ends the session.
    pub async fn run(mut self, mut incoming: Receiver) -> Result<(), Status> {
        let result = async {
            while let Some(Requests { requests }) = incoming.next().await? {
                for request in requests {
                    self.take(request).await?;
                }
            }
            Ok(())
        };
        let result = result.await;
        drop_elsewhere(self);
        result
    }

    async fn take(&mut self, Request { lane: stream, action }: Request) -> Result<(), Status> {
        let action =
            action.ok_or_else(|| Status::unimplemented("this server does not know a request"))?;
        let mut weight = weight(&action);
        let work = match action {
            Action::OpenLane(open) if self.streams.len() < MAX_STREAMS => {
                let number = self.streams.len() as u32;
                self.streams.push(Stream::open(
                    number,
                    open,
                    self.host.clone(),
                    self.outbox.clone(),
                )?);
                return Ok(());
            }
            Action::OpenLane(_) => {
                return Err(Status::resource_exhausted(format!(
                    "a client may have {MAX_STREAMS} streams"
                )));
            }
            Action::Allocate(request) => return self.allocate(request),
            Action::DropMemory(id) => {
                if let Some(Ok(memory)) = self.memories.remove(&id) {
                    self.used_bytes -= memory.bytes();
                    drop_elsewhere(memory);
                }
                return Ok(());
            }
            Action::DropProgram(id) => {
                drop_elsewhere(self.host.remove_program(id));
                return Ok(());
            }
            Action::Record(record) => return self.recordings.add(record, weight),
            Action::DropRecording(id) => {
                self.recordings.remove(id);
                return Ok(());
            }
            Action::Write(write) => self.at(write.to).map(|to| Work::Write(to, write)),
            Action::Read(read) => self.at(read.from).map(|from| Work::Read(from, read)),
            Action::Fill(fill) => self.resolve(Step::Fill(fill)),
            Action::Copy(copy) => self.resolve(Step::Copy(copy)),
            Action::Launch(launch) => self.resolve(Step::Launch(launch)),
            Action::Replay(id) => self.recordings.get(id).and_then(|recording| {
                weight += recording.weight;
                let steps = recording.steps.iter().map(|step| self.resolve(step.clone()));
                steps.collect::<cl::Result<_>>().map(Work::Replay)
            }),
        };
        let stream = self.streams.get(stream as usize);
        let stream =
            stream.ok_or_else(|| Status::invalid_argument("a command names no open stream"))?;
        self.outbox.reserve(weight).await;
        stream.push(Command { work, weight })
    }

    fn resolve(&self, step: Step) -> cl::Result<Work> {
        Ok(match step {
            Step::Fill(fill) => Work::Fill(self.at(fill.to)?, fill),
            Step::Copy(copy) => Work::Copy(self.at(copy.from)?, self.at(copy.to)?, copy),
            Step::Launch(launch) => {
                let used = launch.arguments.iter().filter_map(|argument| match &argument.value {
                    Some(Value::View(view)) => Some(self.memory(view.memory)),
                    _ => None,
                });
                let used = used.collect::<cl::Result<_>>()?;
                Work::Launch(self.host.program(launch.program)?, used, launch)
            }
        })
    }

    fn allocate(&mut self, request: Allocate) -> Result<(), Status> {
        if self.memories.len() >= MAX_OBJECTS || self.memories.contains_key(&request.id) {
            let reason =
                format!("a client may have {MAX_OBJECTS} memory objects, each with its own id");
            return Err(Status::resource_exhausted(reason));
        }
        let memory = Memory::new(request);
        let memory = if memory.bytes() <= self.max_bytes - self.used_bytes {
            self.used_bytes += memory.bytes();
            Ok(Arc::new(memory))
        } else {
            Err(failure!(
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "the server allows a client {} bytes (--max-memory)",
                self.max_bytes
            ))
        };
        self.memories.insert(request.id, memory);
        Ok(())
    }

    fn at(&self, place: Option<Place>) -> cl::Result<Arc<Memory>> {
        self.memory(place.unwrap_or_default().memory)
    }

    fn memory(&self, id: u64) -> cl::Result<Arc<Memory>> {
        let memory = self.memories.get(&id).cloned();
        memory.unwrap_or_else(|| Err(failure!(CL_INVALID_MEM_OBJECT, "there is no memory {id}")))
    }
}

/// Releasing an object may wait for the device.
fn drop_elsewhere(objects: impl Send + 'static) {
    tokio::task::spawn_blocking(|| drop(objects));
}
