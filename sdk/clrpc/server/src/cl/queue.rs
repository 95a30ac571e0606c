//! Starting commands on an in-order queue, and waiting for them.

use super::transfer::Data;
use super::{Device, Host, Memory, Program, Result, refusal};
use bytes::Bytes;
use coprthr_clrpc_protocol::boxes::volume;
use coprthr_clrpc_protocol::limits::{CHUNK_BYTES, MAX_CHUNK_BYTES};
use coprthr_clrpc_protocol::sizes;
use coprthr_clrpc_protocol::v1::{self, OpenLane, Progress};
use coprthr_opencl_client::{self as cl, Event};
use opencl_sys::*;
use std::sync::Arc;

pub struct Queue {
    pub(super) handle: cl::Queue,
    pub(super) device: Device,
    is_timed: bool,
}

/// A request, with the objects that it names.
pub enum Work {
    Write(Arc<Memory>, v1::Write),
    Read(Arc<Memory>, v1::Read),
    Copy(Arc<Memory>, Arc<Memory>, v1::Copy),
    Fill(Arc<Memory>, v1::Fill),
    Launch(Arc<Program>, Vec<Arc<Memory>>, v1::Launch),
    Replay(Vec<Work>),
}

/// A command in the driver's hands, with all that the driver may use until it ends.
pub struct Started {
    events: Events,
    is_timed: bool,
    /// The driver fills or reads its spare capacity.
    staging: Vec<u8>,
    read_bytes: usize,
    work: Work,
    /// Those of a replay, which has no events of its own.
    steps: Vec<Started>,
}

/// The first and the last of the driver's commands that one of ours became.
#[derive(Default)]
pub(super) struct Events {
    first: Option<Event>,
    last: Option<Event>,
}

impl Queue {
    pub fn new(host: &Host, OpenLane { device, is_timed }: OpenLane) -> Result<Self> {
        let device = host.device(device)?;
        let handle = device.context.queue(device.id, is_timed).map_err(refusal)?;
        Ok(Self { handle, device, is_timed })
    }

    pub fn start(&self, work: Work) -> Result<Started> {
        let mut started = Started {
            events: Events::default(),
            is_timed: self.is_timed,
            staging: Vec::new(),
            read_bytes: 0,
            work,
            steps: Vec::new(),
        };
        let result = self.enqueue(&mut started);
        if result.is_err() {
            // Some part of it may be using the staging memory.
            let _ = started.events.wait();
            started.steps.iter().for_each(|step| _ = step.events.wait());
        }
        result.map(|()| started)
    }

    pub fn flush(&self) {
        // A failure shows again when a command is waited for.
        let _ = self.handle.flush();
    }

    fn enqueue(
        &self,
        Started { events, staging, read_bytes, work, steps, .. }: &mut Started,
    ) -> Result<()> {
        let wrong_size = || {
            failure!(
                CL_INVALID_VALUE,
                "a transfer has a wrong size, or more than {MAX_CHUNK_BYTES} bytes"
            )
        };
        match work {
            Work::Replay(all) => {
                all.drain(..).try_for_each(|step| self.start(step).map(|step| steps.push(step)))
            }
            Work::Write(to, write) => {
                if write.data.len() != volume(sizes(write.size))
                    || write.data.len() > MAX_CHUNK_BYTES
                {
                    return Err(wrong_size());
                }
                let (to, data) = (self.side(to, write.to)?, Data::WriteFrom(write.data.as_ptr()));
                // SAFETY: the data has the box's size, and is kept until the command ends.
                unsafe { self.transfer(to, sizes(write.size), data, events) }
            }
            Work::Read(from, read) => {
                *read_bytes = Some(volume(sizes(read.size)))
                    .filter(|&bytes| bytes <= MAX_CHUNK_BYTES)
                    .ok_or_else(wrong_size)?;
                staging.reserve_exact(*read_bytes);
                let (from, data) =
                    (self.side(from, read.from)?, Data::ReadInto(staging.as_mut_ptr()));
                // SAFETY: as above.
                unsafe { self.transfer(from, sizes(read.size), data, events) }
            }
            Work::Copy(from, to, copy) => self.copy(
                self.side(from, copy.from)?,
                self.side(to, copy.to)?,
                sizes(copy.size),
                events,
            ),
            Work::Fill(to, v1::Fill { to: place, size, pattern }) => {
                if !(1..=CHUNK_BYTES).contains(&pattern.len()) {
                    return Err(wrong_size());
                }
                // SAFETY: the staging memory is kept until the command ends.
                unsafe { self.fill(self.side(to, *place)?, sizes(*size), pattern, staging, events) }
            }
            Work::Launch(program, memories, launch) => {
                program.launch(self, memories, launch, events)
            }
        }
    }
}

impl Started {
    /// Gives what the client must know of it, besides that it has ended.
    pub fn wait(mut self) -> Result<Progress> {
        self.events.wait()?;
        let mut progress = Progress::default();
        // The last step first, so that the thread wakes once. Every one is waited for.
        let steps = Vec::from_iter(self.steps.into_iter().rev().map(Self::wait));
        for step in steps.into_iter().rev() {
            let Progress { start, end, .. } = step?;
            progress.start = if progress.start == 0 { start } else { progress.start };
            progress.end = progress.end.max(end);
        }
        if self.read_bytes > 0 {
            // SAFETY: the read that has just succeeded filled this many bytes.
            unsafe { self.staging.set_len(self.read_bytes) };
            progress.data = Bytes::from(self.staging);
        }
        if let (true, Some(last)) = (self.is_timed, &self.events.last) {
            let first = self.events.first.as_ref().unwrap_or(last);
            progress.start = first.profiling_info(CL_PROFILING_COMMAND_START).value();
            progress.end = last.profiling_info(CL_PROFILING_COMMAND_END).value();
        }
        Ok(progress)
    }
}

impl Events {
    pub(super) fn add(&mut self, enqueued: cl::Result<Event>) -> Result<()> {
        let before = self.last.replace(enqueued.map_err(refusal)?);
        self.first = self.first.take().or(before);
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        let Some(last) = &self.last else { return Ok(()) };
        last.wait().map_err(|error| {
            match last.info(CL_EVENT_COMMAND_EXECUTION_STATUS).value::<cl_int>() {
                status @ ..0 => failure!(status, "a command failed with {status} on the server"),
                _ => refusal(error),
            }
        })
    }
}
