//! What the host and a core agree on. `onchip/layout.h` is the other side.

use std::ops::Range;

pub const LOCAL_BYTES: u32 = 32 << 10;
pub const LOCK_ADDRESS: u32 = 0x68;
pub const JOB_ADDRESS: u32 = 0x80;
/// Programs of the first format have their code here.
pub const TEAM_ADDRESS: u32 = 0x240;
pub const CODE_ADDRESS: u32 = 0x340;
pub const MAX_TEAM: usize = 16;
/// Where a program's shared part is linked. It is moved by a multiple of [`MOVE_STEP`].
pub const LINKED_SHARED_ADDRESS: u32 = 0x8000_0000;
pub const MOVE_STEP: u32 = 64 << 10;
pub const FIBRE_HEADER_BYTES: usize = 128;

const CORE_IDS_OFFSET: usize = 0x80;

pub struct Job<'a> {
    pub stack: u32,
    pub mailbox: u32,
    pub kernel: u32,
    pub args: u32,
    pub scratch: u32,
    pub thread: u32,
    pub is_together: bool,
    pub groups_per_turn: u32,
    pub lock: u32,
    pub overflow: u32,
    pub overflow_bytes: u32,
    pub fibre_bytes: u32,
    pub fibre_stack_bytes: u32,
    /// A [`coprthr_abi::call::Launch`], in the core's words.
    pub launch: &'a [u32],
    /// By thread.
    pub core_ids: &'a [u16],
}

impl Job<'_> {
    pub fn to_bytes(&self) -> Vec<u8> {
        let head = [
            self.stack,
            self.mailbox,
            self.kernel,
            self.args,
            self.scratch,
            self.thread,
            self.core_ids.len() as u32,
            self.is_together.into(),
            self.groups_per_turn,
            self.lock,
            self.overflow,
            self.overflow_bytes,
            self.fibre_bytes,
            self.fibre_stack_bytes,
        ];
        let mut bytes: Vec<u8> =
            head.iter().chain(self.launch).flat_map(|word| word.to_le_bytes()).collect();
        bytes.resize(CORE_IDS_OFFSET, 0);
        bytes.extend(self.core_ids.iter().flat_map(|id| id.to_le_bytes()));
        bytes.resize((TEAM_ADDRESS - JOB_ADDRESS) as usize, 0);
        bytes
    }
}

/// One core's part in the team that runs a group.
pub struct Team {
    pub local_id: [usize; 3],
    pub local_size: [usize; 3],
    pub group_counts: [usize; 3],
    /// Where the team's cores find the group's local memory.
    pub local_memory: Range<u32>,
    pub number: usize,
    pub count: usize,
    pub is_spread: bool,
    pub meets: bool,
}

impl Team {
    pub fn to_bytes(&self) -> Vec<u8> {
        let ids = [self.local_id, self.local_size, self.local_size, [0; 3], self.group_counts];
        let memory = [self.local_memory.start, self.local_memory.end, 0];
        let rest = [self.number, self.count, self.is_spread.into(), self.meets.into()];
        let narrow = |&word: &usize| word as u32;
        let words =
            ids.as_flattened().iter().map(narrow).chain(memory).chain(rest.iter().map(narrow));
        let mut bytes = Vec::from_iter(words.flat_map(u32::to_le_bytes));
        bytes.resize((CODE_ADDRESS - TEAM_ADDRESS) as usize, 0);
        bytes
    }
}

/// How a core's work stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Running,
    Finished,
    /// Before the instruction at this address.
    Exception(u32),
    NotTogether,
    NoSuchThread(u32),
    /// Before this address; 0 from a program of the first format.
    Trapped(u32),
    /// It asked for another thread's copy of the local memory at this address.
    SharedObject(u32),
    /// Something wrote over the mailbox.
    Garbled,
}

pub struct Mailbox {
    pub outcome: Outcome,
    pub asked: u32,
    pub answered: u32,
    pub format: u32,
    pub cells: u32,
    pub cell_count: u32,
}

impl Mailbox {
    pub const BYTES: usize = 40;
    pub const ANSWERED_OFFSET: u32 = 12;
    pub const RESULT_OFFSET: u32 = 28;

    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        let [outcome, detail, asked, answered, format, cells, cell_count] =
            std::array::from_fn(word);
        let outcome = match outcome {
            0 => Outcome::Running,
            1 => Outcome::Finished,
            2 => Outcome::Exception(detail),
            3 => Outcome::NotTogether,
            4 => Outcome::NoSuchThread(detail),
            5 => Outcome::Trapped(detail),
            6 => Outcome::SharedObject(detail),
            _ => Outcome::Garbled,
        };
        Self { outcome, asked, answered, format, cells, cell_count }
    }
}
