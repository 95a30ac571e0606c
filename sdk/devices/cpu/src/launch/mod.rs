//! Runs an NDRange: on one thread if the kernel's history says that it is brief, else on all.

mod arguments;
mod scratch;

use crate::float_mode::DefaultFloatMode;
use crate::parallel::{ChunkSize, Threads};
use crate::program::CpuExecutable;
use crate::{local_size, memory};
use arguments::ArgumentBlock;
use coprthr_abi::call::{GroupRow, Launch};
use coprthr_abi::check::Event;
use coprthr_runtime::{
    Error, ErrorKind, Helpers, KernelLaunch, Result, runs, use_all_processors, without_signals,
};
use coprthr_runtime_image::{Checker, Entry, take_trap};
use coprthr_support::clmesg;
use coprthr_support::printf::PrintfSink;
use scratch::Scratch;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Instant;

/// Less work than this, in picoseconds, is not worth calling another thread for.
const BRIEF: u64 = 8_000_000;
/// Nor is a smaller chunk worth an atomic operation.
const LEAST_CHUNK: u64 = 1_000_000;
pub const MAX_THREADS_AT_ONCE: usize = 4096;

static STDOUT: PrintfSink = PrintfSink::stdout();

/// What earlier launches of a kernel have taught.
#[derive(Default)]
pub struct History {
    /// 0 until it has been measured.
    picoseconds_per_item: AtomicU64,
    last_choice: Mutex<Option<Choice>>,
}

/// A global size and a number of threads, and the local size that was chosen for them.
type Choice = (([usize; 3], usize), [usize; 3]);

/// All that a thread needs in order to run groups.
struct Prepared<'a> {
    entry: Entry<'a>,
    history: &'a History,
    arguments: ArgumentBlock,
    launch: Launch,
    /// Takes the place of `launch` for a checked kernel.
    checker: Option<Box<Checker<'a>>>,
    scratch_bytes: usize,
    has_trapped: AtomicBool,
}

/// What the threads of a launch have done between them.
#[derive(Default)]
struct Totals {
    groups: AtomicUsize,
    picoseconds: AtomicU64,
}

// SAFETY: kernels only read the argument block and the launch, and the sink and the findings
// are `Sync`.
unsafe impl Sync for Prepared<'_> {}

pub fn is_brief(launch: &KernelLaunch) -> bool {
    let expected = launch
        .kernel::<CpuExecutable>()
        .ok()
        .and_then(|(own, at)| own.histories[at].expected(launch));
    expected.is_some_and(|time| time < BRIEF) && !launch.info().may_block && !launch.all_at_once
}

pub fn run(launch: &KernelLaunch, threads: Threads) -> Result<()> {
    if launch.range().items() == 0 {
        return Ok(());
    }
    let prepared = Prepared::new(launch, threads.count)?;
    schedule(launch, &prepared, threads)?;
    if prepared.has_trapped.into_inner() {
        let reason = format!("kernel '{}' called __builtin_trap()", launch.info().name);
        // No error code says this, and programs take "out of resources" as a cue to try again.
        clmesg!(Error, "{reason}");
        return Err(ErrorKind::InvalidOperation.because(reason));
    }
    Ok(())
}

fn schedule(launch: &KernelLaunch, prepared: &Prepared, threads: Threads) -> Result<()> {
    if launch.all_at_once {
        launch.check_groups_at_once(prepared.group_count(), MAX_THREADS_AT_ONCE)?;
        return prepared.run_all_at_once();
    }
    // OpenCL promises no progress between groups, but programs count on it when each has a compute
    // unit. One that neither chose its groups nor asks about them cannot.
    let may_meet = (2..=threads.count).contains(&prepared.group_count())
        && (launch.range().local.is_some() || launch.info().observes_groups);
    let time = match prepared.history.expected(launch) {
        Some(time) if may_meet && time < BRIEF => prepared.run_briefly_side_by_side(threads),
        _ if may_meet => prepared.run_in_parallel(0, 1, Helpers::Required, threads),
        expected => prepared.run(expected, threads),
    };
    time.map(|time| prepared.history.record(launch, time))
}

impl History {
    /// Picoseconds on one thread.
    fn expected(&self, launch: &KernelLaunch) -> Option<u64> {
        let per_item = self.picoseconds_per_item.load(Relaxed);
        (per_item > 0).then(|| per_item.saturating_mul(launch.range().items() as u64))
    }

    fn record(&self, launch: &KernelLaunch, picoseconds: u64) {
        let measured = picoseconds / launch.range().items() as u64 + 1;
        // Small changes are not stored, which keeps the line shared with the thread that enqueues.
        let known = self.picoseconds_per_item.load(Relaxed);
        if measured.abs_diff(known) > known / 4 {
            self.picoseconds_per_item.store(measured, Relaxed);
        }
    }

    fn local_size(&self, launch: &KernelLaunch, threads: usize) -> [usize; 3] {
        let question = (launch.range().global, threads);
        // Never blocks: after a fork the lock may be held for good.
        let mut last = self.last_choice.try_lock().ok();
        if let Some(&Some((asked, answer))) = last.as_deref()
            && asked == question
        {
            return answer;
        }
        let max_items = launch.max_group_items();
        let answer = local_size::choose(launch.info(), launch.range().global, max_items, threads);
        if let Some(last) = &mut last {
            **last = Some((question, answer));
        }
        answer
    }
}

impl<'a> Prepared<'a> {
    fn new(launch: &'a KernelLaunch, threads: usize) -> Result<Self> {
        let (executable, kernel) = launch.kernel::<CpuExecutable>()?;
        let (info, range) = (launch.info(), launch.range());
        let history = &executable.histories[kernel];
        let local_size = range.local.unwrap_or_else(|| history.local_size(launch, threads));
        let layout = launch.scratch_layout(local_size).ok_or_else(out_of_scratch)?;
        let shape = Launch {
            work_dim: range.dimensions,
            global_size: range.global,
            global_offset: range.offset,
            local_size,
            group_count: range.group_count(local_size),
            private_offset: layout.private_offset,
            item_slots: layout.item_slots,
            printf_sink: STDOUT.as_ptr(),
        };
        let checker = executable.findings.get(kernel).and_then(|findings| {
            findings.note_launch(if info.is_checked { Event::Checked } else { Event::Unchecked });
            let extents = || launch.args().iter().map(arguments::extent).collect();
            info.is_checked.then(|| Box::new(Checker::new(shape, extents(), findings)))
        });
        Ok(Self {
            entry: executable.image.entry(kernel),
            history,
            arguments: ArgumentBlock::new(launch, &layout)?,
            launch: shape,
            checker,
            scratch_bytes: layout.bytes,
            has_trapped: AtomicBool::new(false),
        })
    }

    fn group_count(&self) -> usize {
        self.launch.group_count.iter().product()
    }

    /// Returns the picoseconds that all threads together spent.
    fn run(&self, expected: Option<u64>, threads: Threads) -> Result<u64> {
        let groups = self.group_count();
        let (mut done, mut spent, mut per_group) = (0, 0, 0);
        if groups == 1 || expected.is_some_and(|time| time < BRIEF) {
            (done, spent) = self.run_while_brief()?;
        } else if let Some(time) = expected {
            per_group = time / groups as u64;
        }
        if done == groups {
            return Ok(spent);
        }
        let least = LEAST_CHUNK.checked_div(per_group).unwrap_or(1).max(1) as usize;
        Ok(spent + self.run_in_parallel(done, least, Helpers::Optional, threads)?)
    }

    /// Runs the groups from `first` on, at least `least` at a time, and returns the time.
    fn run_in_parallel(
        &self,
        first: usize,
        least: usize,
        helpers: Helpers,
        threads: Threads,
    ) -> Result<u64> {
        let (groups, totals) = (first..self.group_count(), Totals::default());
        let count = threads.count.min(memory::scratch_budget() / self.scratch_bytes.max(1));
        let size = ChunkSize { least, divisor: 8 };
        Threads { count, ..threads }
            .for_chunks(groups.clone(), size, helpers, |chunks| self.work(chunks, &totals));
        totals.time_of(groups.len())
    }

    /// This thread takes one group after another. If one of them keeps it, others come for the rest.
    fn run_briefly_side_by_side(&self, threads: Threads) -> Result<u64> {
        let (groups, next, totals) = (self.group_count(), AtomicUsize::new(0), Totals::default());
        let take = || Some(next.fetch_add(1, Relaxed)).filter(|&group| group < groups);
        threads.team.run(groups, Helpers::RequiredIfSlow, &|| {
            self.work(std::iter::from_fn(take).map(|group| group..group + 1), &totals)
        });
        totals.time_of(groups)
    }

    /// One thread's part. A thread that gets no scratch leaves it to the others.
    fn work(&self, chunks: impl Iterator<Item = Range<usize>>, totals: &Totals) {
        let Some(scratch) = Scratch::take(self.scratch_bytes) else { return };
        let (start, _mode) = (Instant::now(), DefaultFloatMode::enter());
        let mut count = 0;
        for chunk in chunks {
            count += chunk.len();
            self.run_groups(chunk, &scratch);
        }
        totals.groups.fetch_add(count, Relaxed);
        totals.picoseconds.fetch_add(picoseconds_since(start), Relaxed);
    }

    /// Runs groups alone, and stops if the launch is not brief after all: the same kernel can take
    /// much longer on other data. Returns the groups done and the time.
    fn run_while_brief(&self) -> Result<(usize, u64)> {
        let scratch = Scratch::take(self.scratch_bytes).ok_or_else(out_of_scratch)?;
        let (start, _mode) = (Instant::now(), DefaultFloatMode::enter());
        let groups = self.group_count();
        let (mut done, mut spent, mut step) = (0, 0, groups.div_ceil(16));
        while done < groups && spent < 2 * BRIEF {
            let end = groups.min(done + step);
            self.run_groups(done..end, &scratch);
            (done, spent) = (end, picoseconds_since(start));
            step = step.saturating_mul(4);
        }
        Ok((done, spent))
    }

    /// A thread for each group. None begins unless all could be started, as they may wait for each other.
    fn run_all_at_once(&self) -> Result<()> {
        let groups = self.group_count();
        let all_started = std::sync::OnceLock::new();
        std::thread::scope(|scope| {
            let started = (0..groups).try_for_each(|group| {
                let scratch = Scratch::take(self.scratch_bytes).ok_or_else(out_of_scratch)?;
                let all_started = &all_started;
                let run = move || {
                    use_all_processors();
                    if *all_started.wait() {
                        let _mode = DefaultFloatMode::enter();
                        self.run_groups(group..group + 1, &scratch);
                    }
                };
                let builder = std::thread::Builder::new().name("coprthr-group".into());
                without_signals(|| builder.spawn_scoped(scope, run)).map(drop).map_err(|error| {
                    ErrorKind::OutOfResources.because(format!("cannot start a thread: {error}"))
                })
            });
            all_started.get_or_init(|| started.is_ok());
            started
        })
    }

    fn run_groups(&self, groups: Range<usize>, scratch: &Scratch) {
        let launch = self.checker.as_ref().map_or(&raw const self.launch, |own| own.as_ptr());
        for (first, count) in runs(self.launch.group_count, groups) {
            let (row, arguments) = (GroupRow { first, count }, self.arguments.as_ptr());
            // SAFETY: the launch holds the buffers, and the blocks have the sizes that the kernel
            // asked for. For the kernel itself, the caller of `Kernel::launch` has promised.
            unsafe { self.entry.call(arguments, launch, &row, scratch.as_ptr()) };
        }
        if take_trap() {
            self.has_trapped.store(true, Relaxed);
        }
    }
}

impl Totals {
    fn time_of(self, groups: usize) -> Result<u64> {
        let is_complete = self.groups.into_inner() == groups;
        is_complete.then(|| self.picoseconds.into_inner()).ok_or_else(out_of_scratch)
    }
}

fn picoseconds_since(start: Instant) -> u64 {
    (start.elapsed().as_nanos() as u64).saturating_mul(1000)
}

fn out_of_scratch() -> Error {
    ErrorKind::OutOfResources
        .because("there is no memory for a work-group's private and local data; use smaller groups")
}
