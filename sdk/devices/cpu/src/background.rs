//! Threads that wait for the compiler, so that no launch has to. They end when nothing is left.
//!
//! They load no code: that takes locks, and the program may fork while it is outside any call.

use coprthr_runtime::{PerProcess, processor_count, use_all_processors, without_signals};
use coprthr_support::sync::lock;
use std::cmp::Reverse;
use std::sync::Mutex;

/// Processors for each build that only makes a running kernel faster.
const PROCESSORS_PER_IMPROVEMENT: usize = 4;

pub static NEEDED: Builds = Builds::new(1);
pub static IMPROVEMENTS: Builds = Builds::new(PROCESSORS_PER_IMPROVEMENT);

pub struct Builds {
    state: PerProcess<Mutex<State>>,
    processors_per_thread: usize,
}

#[derive(Default)]
struct State {
    waiting: Vec<Box<dyn Job>>,
    threads: usize,
}

pub trait Job: Send {
    fn run(&self);

    /// The job that is worth most at the time goes next, and of equals the oldest.
    fn worth(&self) -> u64 {
        0
    }
}

impl Builds {
    const fn new(processors_per_thread: usize) -> Self {
        Self { state: PerProcess::new(), processors_per_thread }
    }

    /// Nothing may depend on the job: if the system refuses a thread, it is not done.
    pub fn add(&'static self, job: impl Job + 'static) {
        let mut state = lock(self.state.get());
        state.waiting.push(Box::new(job));
        // The program itself keeps one processor busy.
        if state.threads < ((processor_count() - 1) / self.processors_per_thread).max(1) {
            let builder = std::thread::Builder::new().name("coprthr-build".into());
            match without_signals(|| builder.spawn(|| self.work())) {
                Ok(_) => state.threads += 1,
                Err(_) => _ = state.waiting.pop(),
            }
        }
    }

    fn work(&self) {
        use_all_processors();
        let next = || {
            let mut state = lock(self.state.get());
            let best =
                (0..state.waiting.len()).min_by_key(|&at| Reverse(state.waiting[at].worth()));
            let job = best.map(|at| state.waiting.remove(at));
            state.threads -= usize::from(job.is_none());
            job
        };
        std::iter::from_fn(next).for_each(|job| job.run());
    }
}
