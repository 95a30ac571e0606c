//! Counts what one job costs in a pool of 256 workers.

use super::*;
use crate::sync::{IS_CLOCK_STOPPED, LOCKED, WAKE_UPS};
use shuttle::sync::Barrier;

const WORKERS: usize = 256;
const JOB_SIZES: [usize; 4] = [2, 8, 64, WORKERS];

struct Counts {
    locks: usize,
    /// Of the mutex that is locked most.
    contended_locks: usize,
    wake_ups: usize,
}

fn simulate(model: fn()) {
    let _turn = coprthr_support::sync::lock(&ONE_AT_A_TIME);
    let mut config = Config::new();
    (config.silence_warnings, config.max_steps) = (true, shuttle::MaxSteps::None);
    Runner::new(RandomScheduler::new_from_seed(1, 1), config).run(move || {
        PROCESSORS.set(WORKERS);
        THREADS_LEFT.set(usize::MAX);
        fork::GENERATION.fetch_add(1, Relaxed);
        model();
        IS_CLOCK_STOPPED.set(false);
        pool::shutdown::dismiss_workers();
    });
}

/// Lets every other thread run for a while.
fn pause() {
    (0..100).for_each(|_| shuttle::thread::yield_now());
}

/// Of a job that every one of its threads takes part in, until all are idle again.
fn count(threads: usize) -> Counts {
    LOCKED.take();
    WAKE_UPS.set(0);
    let all_here = Barrier::new(threads);
    Team::new().run(threads, Helpers::Optional, &|| _ = all_here.wait());
    pause();
    let mut locked = LOCKED.take();
    locked.sort_unstable();
    let contended_locks = locked.chunk_by(|a, b| a == b).map(<[_]>::len).max().unwrap();
    Counts { locks: locked.len(), contended_locks, wake_ups: WAKE_UPS.get() }
}

#[test]
fn spinning_workers_take_no_common_lock_and_only_those_needed_stir() {
    simulate(|| {
        IS_CLOCK_STOPPED.set(true);
        count(WORKERS);
        for threads in JOB_SIZES {
            let Counts { locks, contended_locks, wake_ups } = count(threads);
            assert_eq!((contended_locks, wake_ups), (2, 0), "{threads} threads");
            assert!(locks <= 2 * threads + 1, "{locks} locks for {threads} threads");
        }
    });
}

#[test]
fn a_job_wakes_no_more_sleepers_than_it_uses() {
    simulate(|| {
        count(WORKERS);
        for threads in JOB_SIZES {
            (0..20).for_each(|_| pause());
            let Counts { locks, wake_ups, .. } = count(threads);
            assert!(wake_ups <= threads, "{wake_ups} wake-ups for {threads} threads");
            assert!(locks <= 6 * threads + 8, "{locks} locks for {threads} threads");
        }
    });
}
