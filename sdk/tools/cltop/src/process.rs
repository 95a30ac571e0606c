//! A process as it is shown. Its counters are another program's data, so no value is trusted.

use coprthr_opencl_counters::{self as clproc, Page, Progress, SHARED_SLOT, VERSION};
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Debug)]
pub struct Process {
    pub pid: u32,
    pub user: String,
    pub command: String,
    pub state: State,
    pub counters: Counters,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    Waiting,
    Stopped,
    Completed,
    Died,
    /// Its counters are of a version that this cltop does not know.
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Counters {
    pub memory_bytes: u64,
    pub devices: u64,
    pub commands: Count,
    pub kernels: Count,
    pub errors: u64,
    pub last_error: i32,
    pub waiting_threads: u64,
    pub waited_milliseconds: u64,
    pub has_exited: bool,
    pub queues: Vec<Queue>,
}

#[derive(Clone, Debug)]
pub struct Queue {
    pub number: usize,
    pub device: String,
    pub is_out_of_order: bool,
    pub commands: Count,
    pub kernels: Count,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Count {
    pub total: u64,
    pub queued: u64,
}

impl State {
    pub fn letter(self) -> char {
        match self {
            Self::Running => 'R',
            Self::Waiting => 'W',
            Self::Stopped => 'S',
            Self::Completed => 'C',
            Self::Died => 'X',
            Self::Unknown => '?',
        }
    }

    pub fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Died)
    }
}

impl Counters {
    pub fn of(page: &Page) -> Option<Self> {
        (page.version.load(Relaxed) == VERSION).then_some(())?;
        let mut counters = Self {
            // The child of a fork can free what only its parent counted.
            memory_bytes: page.memory_bytes.load(Relaxed).cast_signed().max(0) as u64,
            devices: page.devices.load(Relaxed),
            errors: page.errors.load(Relaxed),
            last_error: page.last_error.load(Relaxed) as i32,
            waiting_threads: page.waits.threads(),
            waited_milliseconds: page.waits.milliseconds(clproc::now()),
            has_exited: page.has_exited.load(Relaxed) != 0,
            ..Self::default()
        };
        for (slot, queue) in page.queues.iter().enumerate() {
            let (kernels, others) = (Count::of(&queue.kernels), Count::of(&queue.other_commands));
            counters.kernels = counters.kernels.plus(kernels);
            counters.commands = counters.commands.plus(kernels).plus(others);
            let is_shared = slot == SHARED_SLOT && kernels.plus(others).total > 0;
            if queue.references.load(Relaxed) > 0 || is_shared {
                let name = queue.device_name.iter().map(|byte| byte.load(Relaxed));
                let name: Vec<u8> = name.take_while(|&byte| byte != 0).collect();
                let kernels = kernels.without_inherited(&queue.kernels);
                counters.queues.push(Queue {
                    number: slot,
                    device: if is_shared { "(all other queues)".into() } else { printable(&name) },
                    is_out_of_order: queue.is_out_of_order.load(Relaxed) != 0,
                    commands: kernels.plus(others.without_inherited(&queue.other_commands)),
                    kernels,
                });
            }
        }
        Some(counters)
    }
}

impl Count {
    fn of(progress: &Progress) -> Self {
        let total = progress.enqueued.load(Relaxed);
        Self { total, queued: total.saturating_sub(progress.done.load(Relaxed)) }
    }

    fn without_inherited(self, progress: &Progress) -> Self {
        Self { total: self.total.saturating_sub(progress.inherited.load(Relaxed)), ..self }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            total: self.total.saturating_add(other.total),
            queued: self.queued.saturating_add(other.queued),
        }
    }
}

/// Text that keeps to its line and cannot steer the terminal. A NUL parts a command's words.
pub fn printable(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).replace('\0', " ");
    text.trim_end().replace(char::is_control, "?")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_of_another_version_or_of_nonsense_does_no_harm() {
        let page = Page::empty();
        page.version.store(VERSION + 1, Relaxed);
        assert!(Counters::of(&page).is_none());
        page.version.store(VERSION, Relaxed);
        page.memory_bytes.store(u64::MAX, Relaxed);
        for queue in &page.queues {
            queue.kernels.enqueued.store(u64::MAX, Relaxed);
            queue.other_commands.done.store(u64::MAX, Relaxed);
        }
        let counters = Counters::of(&page).unwrap();
        assert_eq!((counters.memory_bytes, counters.commands.total), (0, u64::MAX));
        assert_eq!(printable(b"./a\0\x1b[2J\n\xff\0"), "./a ?[2J?\u{fffd}");
    }
}
