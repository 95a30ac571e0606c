//! Times the same launches on the runtime's queues and workers, and on rayon. Run it on a quiet
//! machine: `cargo run --release -p coprthr-runtime --example pool_against_rayon`.
//!
//! Rayon is given its best case. It keeps no events, and a stream is one task that loops.

use coprthr_runtime::*;
use rayon::prelude::*;
use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

const TRIALS: usize = 15;

#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    groups: usize,
    /// The rounds of arithmetic in each group, at about a nanosecond a round.
    rounds: fn(usize) -> u32,
    /// How many are queued before each wait, and how many waits a trial has.
    launches: usize,
    waits: usize,
}

const TINY: Case =
    Case { name: "tiny, waited for", groups: 1, rounds: |_| 1, launches: 1, waits: 2000 };
const MEDIUM: Case =
    Case { name: "medium, waited for", groups: 64, rounds: |_| 700, waits: 200, ..TINY };
const CASES: [Case; 5] = [
    TINY,
    Case { name: "tiny, stream of 10,000", launches: 10_000, waits: 1, ..TINY },
    MEDIUM,
    Case { name: "medium, stream of 200", launches: 200, waits: 1, ..MEDIUM },
    Case { name: "uneven, waited for", rounds: |group| 8 * (group * group) as u32, ..MEDIUM },
];

impl Case {
    fn run_group(self, group: usize) {
        let step = |x: u32, _| black_box(x.wrapping_mul(0x0019_660d).wrapping_add(1));
        black_box((0..(self.rounds)(group)).fold(0, step));
    }

    fn on_rayon(self) {
        let launch = |_| (0..self.groups).into_par_iter().for_each(|group| self.run_group(group));
        rayon::scope(|_| (0..self.launches).for_each(launch));
    }

    /// Returns what queues the launches and waits for them.
    fn on_runtime(self) -> impl Fn() {
        let device = Arc::new(Synthetic(DeviceInfo::default(), self));
        let buffer = Buffer::new(&Context::new(vec![device.clone()]), 1, Contents::Undefined);
        let (buffer, queue) = (buffer.unwrap(), Queue::new(device, Order::InOrder, false));
        move || {
            for _ in 0..self.launches {
                let carrier = Operation::copy(buffer.at(0), buffer.at(0), [1; 3]).unwrap();
                queue.enqueue(carrier.into(), vec![]).unwrap();
            }
            queue.finish().unwrap();
        }
    }

    /// Microseconds for each launch.
    fn time(self, launch_and_wait: impl Fn()) -> f64 {
        std::thread::sleep(Duration::from_millis(20));
        let start = Instant::now();
        (0..self.waits).for_each(|_| launch_and_wait());
        start.elapsed().as_secs_f64() * 1e6 / (self.waits * self.launches) as f64
    }
}

/// A device that runs a case in place of any operation.
struct Synthetic(DeviceInfo, Case);

impl Memory for Case {}

impl Device for Synthetic {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn build(&self, _: &BuildJob, _: &str) -> Result<Built> {
        unreachable!("nothing is built")
    }

    fn inspect(&self, _: &[u8]) -> Result<BinaryKind> {
        unreachable!("nothing is built")
    }

    fn load(&self, _: &[u8]) -> Result<Arc<dyn Executable>> {
        unreachable!("nothing is built")
    }

    fn allocate(&self, _: usize, _: Option<&ImageLayout>) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(self.1))
    }

    fn start(&self, task: Task) {
        let (case, next) = (self.1, AtomicUsize::new(0));
        task.team().run(processor_count().min(case.groups), Helpers::Optional, &|| {
            let groups = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            groups.take_while(|&group| group < case.groups).for_each(|group| case.run_group(group));
        });
        task.finish(Ok(()));
    }

    fn is_brief(&self, _: &Operation) -> bool {
        self.1.groups == 1
    }
}

/// The percentage of a processor that the process uses when it launches once in each pause.
fn load(pause: Duration, launch_and_wait: impl Fn()) -> f64 {
    let (start, used) = (Instant::now(), cpu_time::ProcessTime::now());
    while start.elapsed() < Duration::from_secs(1) {
        launch_and_wait();
        std::thread::sleep(pause);
    }
    100.0 * used.elapsed().as_secs_f64() / start.elapsed().as_secs_f64()
}

fn main() {
    let print = |name: &str, ours: f64, rayon: f64| {
        println!("{name:<44}{ours:>10.3}{rayon:>10.3}{:>14.2}", rayon / ours);
    };
    println!("{} processors; times are medians of {TRIALS} trials", processor_count());
    println!("{:<44}{:>10}{:>10}{:>14}", "", "ours", "rayon", "rayon / ours");
    for case in CASES {
        let ours = case.on_runtime();
        let trials = [(); TRIALS].map(|()| [case.time(&ours), case.time(|| case.on_rayon())]);
        let [ours, rayon] = [0, 1].map(|side| {
            *trials.map(|trial| trial[side]).select_nth_unstable_by(TRIALS / 2, f64::total_cmp).1
        });
        print(&format!("{} (us a launch)", case.name), ours, rayon);
    }
    for milliseconds in [1, 20, 1000] {
        let pause = Duration::from_millis(milliseconds);
        let (ours, rayon) = (load(pause, MEDIUM.on_runtime()), load(pause, || MEDIUM.on_rayon()));
        print(&format!("medium, each {milliseconds} ms (% of a processor)"), ours, rayon);
    }
}
