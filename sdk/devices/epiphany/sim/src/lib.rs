//! An instruction-level simulator of the Parallella-16: sixteen Epiphany cores, their local
//! memories, the mesh's addresses and the shared DRAM.
//!
//! It has no thread and no clock. Each call of [`Chip::run`] gives every core one turn, so a run
//! can be repeated exactly. Stores arrive at once and in order, which a real mesh does not promise.
//! The DMA engines and timers are not modelled, and starting one is a [`Fault`].
//!
//! Encodings and behaviour are those that the GNU toolchain describes and emits, and that the
//! vendor's simulator shows when it is run.

#![forbid(unsafe_code)]

mod core;
mod execute;
mod fault;
mod float;
pub mod map;

pub use self::core::State;
pub use fault::{Access, Cause, Fault};

use self::core::Core;
use map::{CORES, Place};

/// Instructions in one core's turn.
const TURN: u32 = 2000;
/// A turn that ends at a `nop` within this many instructions was spent waiting.
const BRIEF_TURN: u32 = 64;

pub struct Chip {
    cores: [Core; CORES],
    /// The local memories, then DRAM.
    memory: Box<execute::Memory>,
    fault: Option<Fault>,
    instructions: u64,
    turns: Turns,
}

/// The simulator's measure of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Turns {
    /// Rounds in which some core had a turn.
    pub rounds: u64,
    /// By core, the turns that it did not spend waiting.
    pub working: [u64; CORES],
}

/// What the busiest core did in a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Stopped,
    /// It went once round a short loop with a `nop` in it.
    Waiting,
    Working,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the Parallella-16 has no {bytes} bytes at {address:#010x}")]
pub struct BadRange {
    pub address: u32,
    pub bytes: usize,
}

impl Default for Chip {
    fn default() -> Self {
        Self {
            cores: std::array::from_fn(Core::new),
            memory: vec![0; map::BACKING_BYTES].try_into().expect("it has that length"),
            fault: None,
            instructions: 0,
            turns: Turns::default(),
        }
    }
}

impl Chip {
    /// Gives each running core a turn.
    pub fn run(&mut self) -> Activity {
        let busiest =
            (0..CORES).map(|index| self.run_core(index)).max().unwrap_or(Activity::Stopped);
        self.turns.rounds += u64::from(busiest != Activity::Stopped);
        busiest
    }

    /// Reads memory or whole registers at a global address, as the host does.
    pub fn read(&self, address: u32, bytes: &mut [u8]) -> Result<(), BadRange> {
        match map::range(address, bytes.len())? {
            Place::Memory(at) => bytes.copy_from_slice(&self.memory[at..][..bytes.len()]),
            Place::Register { core, number } => {
                for (word, number) in bytes.chunks_exact_mut(4).zip(number..) {
                    word.copy_from_slice(&self.cores[core].get(number).to_le_bytes());
                }
            }
        }
        Ok(())
    }

    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), BadRange> {
        match map::range(address, bytes.len())? {
            Place::Memory(at) => self.memory[at..][..bytes.len()].copy_from_slice(bytes),
            Place::Register { core, number } => {
                for (word, number) in bytes.as_chunks().0.iter().zip(number..) {
                    if let Err(cause) = self.cores[core].set(number, u32::from_le_bytes(*word)) {
                        self.fault.get_or_insert(self.cores[core].fault(cause));
                    }
                }
            }
        }
        Ok(())
    }

    /// Raises the interrupt that sends a core to address 0.
    pub fn start(&mut self, core: usize) {
        self.cores[core].raise(core::START);
    }

    /// Puts every core in its state at power-on. Memory is kept.
    pub fn reset(&mut self) {
        self.cores = std::array::from_fn(Core::new);
        self.fault = None;
    }

    pub fn state(&self, core: usize) -> State {
        self.cores[core].state
    }

    /// The first fault since the last reset.
    pub fn fault(&self) -> Option<Fault> {
        self.fault
    }

    /// How many instructions all cores have run.
    pub fn instructions(&self) -> u64 {
        self.instructions
    }

    pub fn turns(&self) -> Turns {
        self.turns
    }

    fn run_core(&mut self, index: usize) -> Activity {
        self.cores[index].take_interrupt();
        if self.cores[index].state != State::Running {
            return Activity::Stopped;
        }
        let (count, fault) = execute::turn(&mut self.cores, index, &mut self.memory, TURN);
        self.instructions += u64::from(count);
        self.fault = self.fault.or(fault);
        self.turns.working[index] += u64::from(count > BRIEF_TURN);
        if count <= BRIEF_TURN { Activity::Waiting } else { Activity::Working }
    }
}
