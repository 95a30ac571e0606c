//! Runs an NDRange: on one thread if the kernel's history says that it is brief, else on all.

mod arguments;
mod history;
mod scratch;

pub use history::History;

use crate::code::Code;
use crate::memory;
use crate::parallel::{ChunkSize, Threads};
use crate::program::CpuExecutable;
use crate::versions::{self, Contest, Kind};
use arguments::ArgumentBlock;
use coprthr_abi::call::{GroupRow, Launch, ScratchLayout};
use coprthr_abi::check::Event;
use coprthr_abi::kernel::KernelInfo;
use coprthr_runtime::{
    Arg, Error, ErrorKind, Helpers, KernelLaunch, Result, runs, use_all_processors, watch,
    without_signals,
};
use coprthr_runtime_image::{Checker, DefaultFloatMode, take_trap};
use coprthr_support::clmesg;
use coprthr_support::printf::PrintfSink;
// Time that another thread took would count against a version. Windows counts only whole ticks.
#[cfg(unix)]
use cpu_time::ThreadTime as ThreadClock;
use scratch::Scratch;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Instant;
#[cfg(not(unix))]
use std::time::Instant as ThreadClock;

/// Less work than this, in picoseconds, is not worth calling another thread for.
const BRIEF: u64 = 8_000_000;
/// Nor is a smaller chunk worth an atomic operation.
const LEAST_CHUNK: u64 = 1_000_000;
/// What each further thread adds to a launch, since they are called and counted one by one.
const THREAD_COST: u64 = 400_000;
/// The parts into which a contest cuts each thread's share of a launch, and the least time of one.
const CONTEST_PARTS: usize = 16;
const LEAST_PART: u64 = 20_000_000;
pub const MAX_THREADS_AT_ONCE: usize = 4096;

static STDOUT: PrintfSink = PrintfSink::stdout();

/// All that a thread needs in order to run groups.
struct Prepared<'a> {
    runner: Runner<'a>,
    kind: Option<&'a Arc<Kind>>,
    /// Picoseconds on one thread, if the kernel has run before.
    expected: Option<u64>,
    /// Groups that fill a step between them, and are handed out together.
    granule: usize,
    arguments: &'a ArgumentBlock,
    launch: Launch,
    /// Takes the place of `launch` for a checked kernel.
    checker: Option<Box<Checker<'a>>>,
    scratch_bytes: usize,
    has_trapped: AtomicBool,
}

enum Runner<'a> {
    Only(&'a Code),
    /// With the groups that a candidate gets at a time.
    Contest(&'a Contest, usize),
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
        .and_then(|(own, at)| own.kernels[at].history.expected(launch));
    expected.is_some_and(|time| time < BRIEF) && !launch.info().may_block && !launch.all_at_once
}

/// What a launch without a local size gets. Only a kernel that cannot tell may get another.
pub fn local_size(launch: &KernelLaunch, threads: usize) -> Result<[usize; 3]> {
    let (executable, index) = launch.kernel::<CpuExecutable>()?;
    let kernel = &executable.kernels[index];
    let general = kernel.general()?;
    Ok(kernel.history.local_size(launch, &general.info, general.lane_dimension, threads))
}

pub fn run(launch: &KernelLaunch, threads: Threads) -> Result<()> {
    if launch.range().items() == 0 {
        return Ok(());
    }
    let mut arguments = ArgumentBlock::default();
    let prepared = Prepared::new(launch, &mut arguments, threads.count)?;
    schedule(launch, &prepared, threads)?;
    watch::note_end_of(launch);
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
    let time = match prepared.expected {
        Some(time) if may_meet && time < BRIEF => prepared.run_briefly_side_by_side(threads),
        _ if may_meet => prepared.run_in_parallel(0, 1, Helpers::Required, threads),
        expected => prepared.run(expected, threads),
    };
    let ((executable, kernel), time) = (launch.kernel::<CpuExecutable>()?, time?);
    let kernel = &executable.kernels[kernel];
    kernel.history.record(launch, time);
    prepared.kind.inspect(|kind| kind.note(kernel, time));
    Ok(())
}

impl<'a> Prepared<'a> {
    fn new(
        launch: &'a KernelLaunch,
        arguments: &'a mut ArgumentBlock,
        threads: usize,
    ) -> Result<Self> {
        let (executable, index) = launch.kernel::<CpuExecutable>()?;
        let (info, range, kernel) = (launch.info(), launch.range(), &*executable.kernels[index]);
        let (general, expected) = (kernel.general()?, kernel.history.expected(launch));
        let choose = |sizes: &KernelInfo, dimension| {
            kernel.history.local_size(launch, sizes, dimension, threads)
        };
        let mut local_size =
            range.local.unwrap_or_else(|| choose(&general.info, general.lane_dimension));

        let kind =
            versions::kind_of(kernel, launch, local_size, expected.map(|time| time < BRIEF))?;
        let contest = kind.and_then(|kind| kind.contest.get());
        let only = contest.map_or(Some(general), Contest::winner);
        let (sizes, lane_dimension) = match (only, contest) {
            (None, Some(contest)) => (
                &contest.envelope,
                contest.candidates().iter().map(|code| code.lane_dimension).fold(0, usize::max),
            ),
            _ => only.map_or((info, 0), |code| (&code.info, code.lane_dimension)),
        };
        // Rows along dimension 0 are joined across groups anyway. A few groups may wait for each other.
        let is_cramped = lane_dimension != 0
            && local_size[lane_dimension] < sizes.vector_width as usize
            && range.group_count(local_size).iter().product::<usize>() > threads;
        if kernel.source.as_ref().is_some_and(|source| source.ignores_groups)
            && (is_cramped || (range.local.is_none() && contest.is_some()))
        {
            local_size = choose(sizes, lane_dimension);
        }
        let group_count = range.group_count(local_size);
        let groups: usize = group_count.iter().product();
        let is_joined = !sizes.observes_groups && (lane_dimension == 0 || only.is_none());
        let granule =
            match is_joined && local_size[0] < sizes.vector_width as usize && groups > threads {
                true => (sizes.vector_width as usize).div_ceil(local_size[0]).min(groups / threads),
                false => 1,
            };
        let runner = match (only, contest) {
            (None, Some(contest)) => {
                let parts = expected
                    .map_or(usize::MAX, |time| (time / LEAST_PART) as usize)
                    .clamp(1, threads * CONTEST_PARTS);
                Runner::Contest(contest, groups.div_ceil(parts).next_multiple_of(granule))
            }
            _ => Runner::Only(only.unwrap_or(general)),
        };

        let mut local_args = SmallVec::<[usize; 8]>::new();
        launch.args().iter().filter_map(Arg::local_bytes).for_each(|bytes| local_args.push(bytes));
        let layout =
            ScratchLayout::new(sizes, local_size, &local_args).ok_or_else(out_of_scratch)?;
        let shape = Launch {
            work_dim: range.dimensions,
            global_size: range.global,
            global_offset: range.offset,
            local_size,
            group_count,
            private_offset: layout.private_offset,
            item_slots: layout.item_slots,
            printf_sink: STDOUT.as_ptr(),
        };
        let checker = executable.findings.get(index).and_then(|findings| {
            findings.note_launch(if info.is_checked { Event::Checked } else { Event::Unchecked });
            let args = launch.args().iter().map(arguments::reach);
            info.is_checked.then(|| Box::new(Checker::new(shape, args, watch::blocks(), findings)))
        });
        arguments.fill(launch, &layout)?;
        Ok(Self {
            runner,
            kind,
            expected,
            granule,
            arguments,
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
        // This many make the sum of both times least.
        let worthwhile = expected
            .filter(|_| done == 0)
            .map_or(usize::MAX, |time| (time / THREAD_COST).isqrt() as usize);
        let threads = Threads { count: threads.count.min(worthwhile.max(2)), ..threads };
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
        let size = ChunkSize { least: least.div_ceil(self.granule), divisor: 8 };
        let start = |granule: usize| (first + granule * self.granule).min(groups.end);
        let granules = 0..groups.len().div_ceil(self.granule);
        Threads { count, ..threads }.for_chunks(granules, size, helpers, |chunks| {
            self.work(chunks.map(|chunk| start(chunk.start)..start(chunk.end)), &totals)
        });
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
        let (mut done, mut spent, mut step) =
            (0, 0, groups.div_ceil(16).next_multiple_of(self.granule));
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
        let (contest, part) = match self.runner {
            Runner::Only(code) => return self.run_code(code, groups, scratch),
            Runner::Contest(contest, part) => (contest, part),
        };
        for first in groups.clone().step_by(part) {
            if let Some(winner) = contest.winner() {
                return self.run_code(winner, first..groups.end, scratch);
            }
            let (turn, end, start) =
                (contest.next_turn(), groups.end.min(first + part), ThreadClock::now());
            self.run_code(&contest.candidates()[turn], first..end, scratch);
            let items = (end - first) * self.launch.local_size.iter().product::<usize>();
            // What a call costs by itself would swamp a much shorter part.
            if (end - first) * CONTEST_PARTS / 2 >= part {
                contest.record(turn, start.elapsed().as_secs_f64() * 1e12 / items as f64);
            }
        }
    }

    fn run_code(&self, code: &Code, groups: Range<usize>, scratch: &Scratch) {
        let launch = self.checker.as_ref().map_or(&raw const self.launch, |own| own.as_ptr());
        for (first, count) in runs(self.launch.group_count, groups) {
            let (row, arguments) = (GroupRow { first, count }, self.arguments.as_ptr());
            // SAFETY: the launch holds the buffers, and the blocks have the sizes that the kernel
            // asked for. For the kernel itself, the caller of `Kernel::launch` has promised.
            unsafe { code.entry().call(arguments, launch, &row, scratch.as_ptr()) };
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
