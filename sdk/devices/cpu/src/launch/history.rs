//! What earlier launches of a kernel have taught.

use crate::local_size;
use coprthr_abi::kernel::KernelInfo;
use coprthr_runtime::KernelLaunch;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub struct History {
    /// 0 until it has been measured.
    picoseconds_per_item: AtomicU64,
    /// One for the general version, and one for another. The latest comes first.
    last_choices: Mutex<[Option<(Question, LocalSize)>; 2]>,
}

/// A global size, the code's width and lane dimension, and a number of threads.
type Question = ([usize; 3], u32, usize, usize);
type LocalSize = [usize; 3];

impl History {
    /// Picoseconds on one thread.
    pub fn expected(&self, launch: &KernelLaunch) -> Option<u64> {
        let per_item = self.picoseconds_per_item.load(Relaxed);
        (per_item > 0).then(|| per_item.saturating_mul(launch.range().items() as u64))
    }

    pub fn record(&self, launch: &KernelLaunch, picoseconds: u64) {
        let measured = picoseconds / launch.range().items() as u64 + 1;
        // Small changes are not stored, which keeps the line shared with the thread that enqueues.
        let known = self.picoseconds_per_item.load(Relaxed);
        if measured.abs_diff(known) > known / 4 {
            self.picoseconds_per_item.store(measured, Relaxed);
        }
    }

    pub fn local_size(
        &self,
        launch: &KernelLaunch,
        code: &KernelInfo,
        lane_dimension: usize,
        threads: usize,
    ) -> LocalSize {
        let global = launch.range().global;
        let question = (global, code.vector_width, lane_dimension, threads);
        // Never blocks: after a fork the lock may be held for good.
        let mut last = self.last_choices.try_lock().ok();
        let known = last
            .iter()
            .flat_map(|last| last.iter().flatten())
            .find(|(asked, _)| *asked == question);
        if let Some(&(_, answer)) = known {
            return answer;
        }
        let answer =
            local_size::choose(code, lane_dimension, global, launch.max_group_items(), threads);
        if let Some(last) = &mut last {
            **last = [Some((question, answer)), last[0]];
        }
        answer
    }
}
