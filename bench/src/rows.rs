//! The table of everything that is measured. Less is better in every row.

use crate::cases::{algebra, branching, cooperative, maths, ray_tracer, streaming};
use crate::job::Case;
use anyhow::{Context, Result};

pub const KERNELS: &str = "kernels";
pub const LATENCY: &str = "latency";
pub const SUB_GROUPS: &str = "sub-groups";
pub const START: &str = "start";
pub const SLOW: &str = "slow";

pub struct Row {
    pub name: &'static str,
    pub group: &'static str,
    pub measure: Measure,
}

#[derive(Clone, Copy)]
pub enum Measure {
    /// From enqueueing a case's launches to their end.
    Kernel(Source, Case),
    /// This many tiny kernels, and one wait.
    TinyLaunches(usize),
    /// A blocking read of this many bytes.
    Read(usize),
    /// From source to a checked result, in a new process.
    FirstResult(Source, Case, Cache),
    /// From starting a process to its first context.
    FirstContext,
    /// The peak of resident memory by then.
    ContextMemory,
    /// Seconds for each billion single-precision operations at this vector width, as clpeak finds.
    Clpeak(&'static str),
    ClblastGemm,
    /// A row that brings its own code.
    Own(fn() -> Result<crate::measure::Sampler>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cache {
    Empty,
    Warm,
}

pub type Source = fn() -> String;

macro_rules! source {
    ($name:ident) => {
        || include_str!(concat!("../kernels/", stringify!($name), ".cl")).into()
    };
}

macro_rules! kernels {
    ($($name:ident: $case:expr,)*) => {
        &[$(row(stringify!($name), KERNELS, Measure::Kernel(source!($name), $case))),*]
    };
}

pub const INCREMENT: Source = source!(increment);

static KERNEL_ROWS: &[Row] = kernels! {
    triad: streaming::triad,
    saxpy_strided: streaming::saxpy_strided,
    polynomial: streaming::polynomial,
    stencil2d: streaming::stencil2d,
    stencil3d: streaming::stencil3d,
    convolution: streaming::convolution,
    transpose: streaming::transpose,
    half_loads: streaming::half_loads,
    blur_rgba: streaming::blur_rgba,
    sepia_rgba: streaming::sepia_rgba,
    sgemm_naive: algebra::sgemm,
    sgemm_tiled: algebra::sgemm,
    dgemm_naive: algebra::dgemm,
    matvec: algebra::matvec,
    spmv: algebra::spmv,
    kmeans: algebra::kmeans,
    nbody: cooperative::nbody,
    reduction: cooperative::reduction,
    scan: cooperative::scan,
    bitonic: cooperative::bitonic,
    histogram: cooperative::histogram,
    global_atomics: cooperative::global_atomics,
    black_scholes: maths::black_scholes,
    dft: maths::dft,
    activation: maths::activation,
    potential_double: maths::potential_double,
    hash: maths::hash,
    monte_carlo: maths::monte_carlo,
    mandelbrot: branching::mandelbrot,
    collatz: branching::collatz,
    binary_search: branching::binary_search,
    private_sort: branching::private_sort,
    edit_distance: branching::edit_distance,
    ray_tracer: ray_tracer::full,
};

static OTHER_ROWS: &[Row] = &[
    row(
        "sub_group_reduction",
        SUB_GROUPS,
        Measure::Kernel(source!(sub_group_reduction), cooperative::reduction),
    ),
    row("sub_group_scan", SUB_GROUPS, Measure::Kernel(source!(sub_group_scan), cooperative::scan)),
    row("sub_group_gemm", SUB_GROUPS, Measure::Kernel(source!(sub_group_gemm), algebra::sgemm)),
    row("launch_one", LATENCY, Measure::TinyLaunches(1)),
    row("launch_10000", LATENCY, Measure::TinyLaunches(10_000)),
    row("replay_1000", LATENCY, Measure::Own(crate::replay::prepare)),
    row("read_64_bytes", LATENCY, Measure::Read(64)),
    row("read_64_mib", LATENCY, Measure::Read(64 << 20)),
    row(
        "compile_small",
        START,
        Measure::FirstResult(source!(triad), streaming::small_triad, Cache::Empty),
    ),
    row(
        "compile_rays",
        START,
        Measure::FirstResult(source!(ray_tracer), ray_tracer::thumbnail, Cache::Empty),
    ),
    row(
        "cached_small",
        START,
        Measure::FirstResult(source!(triad), streaming::small_triad, Cache::Warm),
    ),
    row("first_context", START, Measure::FirstContext),
    row("context_memory", START, Measure::ContextMemory),
    row(
        "long_100_lines",
        SLOW,
        Measure::FirstResult(|| maths::long_source(100), maths::long::<100>, Cache::Empty),
    ),
    row(
        "long_1000_lines",
        SLOW,
        Measure::FirstResult(|| maths::long_source(1000), maths::long::<1000>, Cache::Empty),
    ),
    row("clpeak_float", SLOW, Measure::Clpeak("float")),
    row("clpeak_float2", SLOW, Measure::Clpeak("float2")),
    row("clpeak_float4", SLOW, Measure::Clpeak("float4")),
    row("clpeak_float8", SLOW, Measure::Clpeak("float8")),
    row("clpeak_float16", SLOW, Measure::Clpeak("float16")),
    row("clblast_gemm", SLOW, Measure::ClblastGemm),
];

pub fn all() -> impl Iterator<Item = &'static Row> {
    KERNEL_ROWS.iter().chain(OTHER_ROWS).chain(crate::remote::ROWS)
}

pub fn named(name: &str) -> Result<&'static Row> {
    all().find(|row| row.name == name).with_context(|| format!("there is no row {name}"))
}

const fn row(name: &'static str, group: &'static str, measure: Measure) -> Row {
    Row { name, group, measure }
}
