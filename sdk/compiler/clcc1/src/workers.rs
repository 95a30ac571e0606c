//! Works on several kernels at once. Each thread has an LLVM context of its own.

use crate::stages::Stages;
use crate::{Result, codegen, confine};
use coprthr_support::limits;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The share of the compiler's memory that a thread needs, with its stack.
const BYTES_PER_THREAD: u64 = 1 << 30;

pub fn count() -> usize {
    let affordable = (limits::compiler_memory().bytes / BYTES_PER_THREAD).max(1) as usize;
    std::thread::available_parallelism().map_or(1, usize::from).min(affordable)
}

/// The results of `work` for each of `sizes`, by its index. The largest start first, so that all
/// end together. What `work` logs is added to `log` in order.
pub fn map<T: Send>(
    sizes: &[usize],
    log: &mut String,
    stages: &mut Stages,
    work: impl Fn(usize, &mut String, &mut Stages) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    codegen::set_options();
    let mut order = Vec::from_iter(0..sizes.len());
    order.sort_by_key(|&index| std::cmp::Reverse(sizes[index]));
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let (mut done, mut stages) = (vec![], Stages::begin());
        while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
            let mut log = String::new();
            done.push((index, work(index, &mut log, &mut stages), log));
        }
        (done, stages)
    };
    let shares = std::thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| confine::build_thread().spawn_scoped(scope, take_turns).ok();
        let others = Vec::from_iter((1..count().min(sizes.len())).map_while(spawn));
        let own = take_turns();
        let joined = others
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        Vec::from_iter([own].into_iter().chain(joined))
    });
    let mut all = vec![];
    for (done, times) in shares {
        all.extend(done);
        stages.absorb(times);
    }
    all.sort_by_key(|&(index, ..)| index);
    all.into_iter().map(|(_, result, text)| result.inspect(|_| *log += &text)).collect()
}
