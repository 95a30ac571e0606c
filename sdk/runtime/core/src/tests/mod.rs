//! Model checks of the pool, the queues and the events. The code is the real one, compiled against
//! [shuttle]'s primitives, and each model runs under many seeded schedules on several machines.
//! A lost wake-up shows as a deadlock. Shuttle takes every atomic for sequentially consistent, so
//! an ordering that is too weak is not found here.
//!
//! `COPRTHR_MODEL_SEED` and `COPRTHR_MODEL_SCHEDULES` choose another run.

mod events;
mod queues;
mod scale;
mod teams;

use crate::sync::{PROCESSORS, THREADS_LEFT};
use crate::*;
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::sync::mpsc::{Receiver, channel};
use shuttle::{Config, FailurePersistence, Runner};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// How many workers the system starts before it refuses.
const PLENTY: &[usize] = &[usize::MAX];
const PLENTY_OR_FEW: &[usize] = &[usize::MAX, 1, 0];

/// The pool is the process's.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

fn check(thread_limits: &[usize], model: fn()) {
    let _turn = coprthr_support::sync::lock(&ONE_AT_A_TIME);
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let seed = setting("COPRTHR_MODEL_SEED", 1) as u64;
    let schedules = setting("COPRTHR_MODEL_SCHEDULES", 100);
    let mut config = Config::new();
    config.silence_warnings = true;
    config.stack_size = 1 << 20;
    config.failure_persistence = FailurePersistence::None;
    for &threads in thread_limits {
        for processors in [1, 2, 3] {
            println!("{processors} processors, at most {threads} workers");
            let run = move || {
                crate::sync::LOCKED.take();
                PROCESSORS.set(processors);
                THREADS_LEFT.set(threads);
                // As in the child of a fork, the pool starts anew.
                fork::GENERATION.fetch_add(1, Relaxed);
                // One scheduler refuses a model that never has two threads.
                shuttle::thread::spawn(|| ());
                model();
                pool::shutdown::dismiss_workers();
            };
            Runner::new(RandomScheduler::new_from_seed(seed, schedules), config.clone()).run(run);
            // These hold one thread back for long, which random choices seldom do.
            Runner::new(PctScheduler::new_from_seed(seed, 3, schedules), config.clone()).run(run);
        }
    }
}

/// What has happened, in order. Writing to it is not a step of the model.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u32>>>);

impl Log {
    fn push(&self, entry: u32) {
        self.0.lock().unwrap().push(entry);
    }

    /// Work that lasts for a step, and is logged at its end.
    fn work(&self, entry: u32) -> Work {
        let log = self.clone();
        Work::Host(Box::new(move || {
            shuttle::thread::yield_now();
            log.push(entry);
        }))
    }

    fn entries(&self) -> Vec<u32> {
        self.0.lock().unwrap().clone()
    }

    fn sorted(&self) -> Vec<u32> {
        let mut entries = self.entries();
        entries.sort_unstable();
        entries
    }
}

/// A device that hands each task to a function.
struct Model<F>(DeviceInfo, F);

struct NoBytes;

impl Memory for NoBytes {}

impl<F: Fn(Task) + Send + Sync + 'static> Device for Model<F> {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn build(&self, _: &BuildJob, _: &str) -> Result<Built> {
        unreachable!("models build nothing")
    }

    fn inspect(&self, _: &[u8]) -> Result<BinaryKind> {
        unreachable!("models build nothing")
    }

    fn load(&self, _: &[u8]) -> Result<Arc<dyn Executable>> {
        unreachable!("models build nothing")
    }

    fn allocate(&self, _: usize, _: Option<&ImageLayout>) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(NoBytes))
    }

    fn start(&self, task: Task) {
        self.1(task);
    }

    fn is_brief(&self, _: &Operation) -> bool {
        true
    }
}

fn queue_on(order: Order, start: impl Fn(Task) + Send + Sync + 'static) -> Arc<Queue> {
    Queue::new(Arc::new(Model(DeviceInfo::default(), start)), order, false)
}

fn queue(order: Order) -> Arc<Queue> {
    queue_on(order, |task| task.finish(Ok(())))
}

/// A brief operation, for which no worker is woken.
fn operation(queue: &Queue) -> Work {
    let context = Context::new(vec![queue.device().clone()]);
    let buffer = Buffer::new(&context, 1, Contents::Undefined).unwrap();
    Operation::fill(buffer.at(0), [1; 3], &[0]).unwrap().into()
}

/// Learns of the event's end without helping it along, as a wait would.
fn watch(event: &Event) -> Receiver<()> {
    let (sender, ended) = channel();
    event.when(Stage::Finished, move |_| _ = sender.send(()));
    ended
}
