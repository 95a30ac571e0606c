//! Which launch has which cores, and what program each core holds.

use crate::layout::{JOB_ADDRESS, LOCK_ADDRESS};
use crate::link::Link;
use coprthr_epiphany_formats::Segment;
use coprthr_runtime::{Error, Result};
use coprthr_support::sync::{lock, unpoisoned};
use std::ops::RangeInclusive;
use std::sync::{Arc, Condvar, Mutex};

/// The segments of a program that go into a core's own memory.
pub type Code = Arc<Vec<Segment>>;

pub struct Cores {
    link: Arc<dyn Link>,
    state: Mutex<State>,
    freed: Condvar,
}

struct State {
    is_busy: Vec<bool>,
    /// How many are busy with kernels that may block, and so may wait for a later launch.
    held: usize,
    /// By core; empty until the chip has been reset and loaded.
    code: Vec<Code>,
    /// A fault costs a reset, which ends every launch. They hold this to learn of it.
    fault: Arc<Mutex<Option<Error>>>,
}

/// Cores that one launch has to itself.
pub struct Reservation<'a> {
    pub members: Vec<usize>,
    may_block: bool,
    cores: &'a Cores,
    fault: Arc<Mutex<Option<Error>>>,
}

impl Cores {
    pub fn new(link: Arc<dyn Link>) -> Self {
        let is_busy = vec![false; link.board().cores()];
        let state = State { is_busy, held: 0, code: Vec::new(), fault: Arc::default() };
        Self { link, state: Mutex::new(state), freed: Condvar::new() }
    }

    /// How many are free, or sure to become so.
    pub fn attainable(&self) -> usize {
        let state = lock(&self.state);
        state.is_busy.len() - state.held
    }

    /// Waits for the least number of cores, and takes up to the most, in whole teams.
    pub fn reserve(
        &self,
        wanted: RangeInclusive<usize>,
        team: usize,
        may_block: bool,
    ) -> Reservation<'_> {
        let free = |state: &State| -> Vec<usize> {
            (0..state.is_busy.len()).filter(|&core| !state.is_busy[core]).collect()
        };
        let waited =
            self.freed.wait_while(lock(&self.state), |state| free(state).len() < *wanted.start());
        let mut state = unpoisoned(waited);
        let mut members = free(&state);
        members.truncate(members.len().min(*wanted.end()) / team * team);
        state.held += if may_block { members.len() } else { 0 };
        members.iter().for_each(|&core| state.is_busy[core] = true);
        Reservation { members, may_block, cores: self, fault: state.fault.clone() }
    }
}

impl Reservation<'_> {
    /// Gives each member the code, lets `prepare` write to them, and starts them.
    pub fn start(&self, code: &Code, prepare: impl FnOnce() -> Result<()>) -> Result<()> {
        let (link, mut state) = (&self.cores.link, lock(&self.cores.state));
        self.check()?;
        let board = link.board();
        if state.code.is_empty() {
            link.reset()?;
            link.load(code)?;
            link.write(board.global(0, LOCK_ADDRESS), &[0; 4])?;
            state.code = vec![code.clone(); board.cores()];
        }
        // The loader would reset the cores, and other launches may be running on some of them.
        for &core in &self.members {
            if !Arc::ptr_eq(&state.code[core], code) {
                for segment in code.iter() {
                    link.write(board.global(core, segment.address), &segment.bytes)?;
                }
                state.code[core] = code.clone();
            }
        }
        prepare()?;
        // A core may write to another as soon as it runs, so all must have their jobs by then.
        for &core in &self.members {
            link.read(board.global(core, JOB_ADDRESS), &mut [0; 4])?;
        }
        self.members.iter().try_for_each(|&core| link.start(core))
    }

    /// Fails if the chip has been reset since the cores were taken.
    pub fn check(&self) -> Result<()> {
        lock(&self.fault).clone().map_or(Ok(()), Err)
    }

    /// Stops every core, before the memory that they write to is freed. Returns the first fault.
    pub fn abort(&self, error: Error) -> Error {
        let mut state = lock(&self.cores.state);
        let mut fault = lock(&self.fault);
        if fault.is_none() {
            // The next launch resets again, and reports it if that fails too.
            let _ = self.cores.link.reset();
            (state.code, state.fault) = Default::default();
        }
        fault.get_or_insert(error).clone()
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.cores.state);
        self.members.iter().for_each(|&core| state.is_busy[core] = false);
        state.held -= if self.may_block { self.members.len() } else { 0 };
        self.cores.freed.notify_all();
    }
}
