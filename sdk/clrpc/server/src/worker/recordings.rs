//! The steps that a client has recorded, kept as it sent them.

use crate::cl;
use coprthr_clrpc_protocol::limits::{MAX_OBJECTS, MAX_RECORDED_WEIGHT};
use coprthr_clrpc_protocol::v1::Record;
use coprthr_clrpc_protocol::v1::record::Step;
use opencl_sys::*;
use std::collections::HashMap;
use tonic::Status;

#[derive(Default)]
pub struct Recordings {
    by_id: HashMap<u64, Recording>,
    weight: usize,
}

#[derive(Default)]
pub struct Recording {
    pub steps: Vec<Step>,
    pub weight: usize,
    has_overflowed: bool,
}

impl Recordings {
    pub fn add(&mut self, Record { recording, step }: Record, weight: usize) -> Result<(), Status> {
        let step = step.ok_or_else(|| Status::unimplemented("this server does not know a step"))?;
        if self.by_id.len() >= MAX_OBJECTS && !self.by_id.contains_key(&recording) {
            let reason = format!("a client may have {MAX_OBJECTS} recordings");
            return Err(Status::resource_exhausted(reason));
        }
        let recording = self.by_id.entry(recording).or_default();
        recording.has_overflowed |= weight > MAX_RECORDED_WEIGHT - self.weight;
        if !recording.has_overflowed {
            recording.steps.push(step);
            recording.weight += weight;
            self.weight += weight;
        }
        Ok(())
    }

    pub fn remove(&mut self, id: u64) {
        self.weight -= self.by_id.remove(&id).map_or(0, |recording| recording.weight);
    }

    pub fn get(&self, id: u64) -> cl::Result<&Recording> {
        match self.by_id.get(&id) {
            None => Err(failure!(CL_INVALID_COMMAND_BUFFER_KHR, "there is no recording {id}")),
            Some(recording) if recording.has_overflowed => Err(failure!(
                CL_OUT_OF_RESOURCES,
                "a client's command buffers may take {} MiB of the server; release some",
                MAX_RECORDED_WEIGHT >> 20
            )),
            Some(recording) => Ok(recording),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recording_past_the_limit_fails_alone_and_gives_its_room_back() {
        let mut recordings = Recordings::default();
        let step = |recording| Record { recording, step: Some(Step::Copy(Default::default())) };
        for id in [1, 2, 2] {
            recordings.add(step(id), MAX_RECORDED_WEIGHT / 2).unwrap();
        }
        let length =
            |all: &Recordings, id| all.get(id).map(|it| it.steps.len()).map_err(|it| it.status);
        assert_eq!([1, 2].map(|id| length(&recordings, id)), [Ok(1), Err(CL_OUT_OF_RESOURCES)]);
        recordings.remove(2);
        recordings.add(step(3), MAX_RECORDED_WEIGHT / 2).unwrap();
        assert_eq!(length(&recordings, 3), Ok(1));
    }
}
