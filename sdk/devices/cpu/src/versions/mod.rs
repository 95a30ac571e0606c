//! Versions of a kernel for the launches that it really gets. They are built in the background once
//! such launches have taken enough time, and until then the general version runs.

mod assumptions;
mod contest;

pub use contest::Contest;

use crate::background::{IMPROVEMENTS, Job};
use crate::code::Code;
use crate::kernel::CpuKernel;
use coprthr_abi::version::{Assumptions, KernelSource, Version};
use coprthr_compiler_client::versions::{cached, specialise};
use coprthr_runtime::{ErrorKind, KernelLaunch, Result};
use coprthr_support::{clmesg, trust};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock, OnceLock, Weak};

/// Kinds of launch that one kernel can have versions for.
const MAX_KINDS: usize = 16;
/// The picoseconds that launches of one kind must have taken before a build is worth its processor,
/// and more for each byte of the kernel's bitcode, since a long kernel takes longer to build.
const HOT: u64 = 4_000_000_000;
const HOT_PER_BYTE: u64 = 500_000;
/// A kind with less than one such part of all kernels' time must be this many times as hot.
const MINOR: u64 = 32;
/// A first launch of fewer work-items is seldom worth a look in the cache.
const MANY_ITEMS: usize = 1024;

/// Of all kinds of all kernels. It wraps.
static ALL_PICOSECONDS: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy, PartialEq)]
enum Policy {
    Never,
    WhenHot,
    /// Before the first launch of each kind, and without the general version: for testing.
    Always,
}

static POLICY: LazyLock<Policy> = LazyLock::new(|| match trust::variable("COPRTHR_VERSIONS") {
    None => Policy::WhenHot,
    Some(value) if value == "0" => Policy::Never,
    Some(value) if value == "always" => Policy::Always,
    Some(value) => {
        clmesg!(Warning, "COPRTHR_VERSIONS is {value:?}; set it to 0 or always, or unset it");
        Policy::WhenHot
    }
});

/// Launches read this without a lock.
#[derive(Default)]
pub struct Versions([OnceLock<Arc<Kind>>; MAX_KINDS]);

/// The launches of which the same assumptions hold.
pub struct Kind {
    assumed: Assumptions,
    /// [`ALL_PICOSECONDS`] at its first launch.
    born: u64,
    picoseconds: AtomicU64,
    is_asked_for: AtomicBool,
    built: OnceLock<Vec<Version>>,
    pub contest: OnceLock<Contest>,
}

/// `None` if the launch is to run the general version, and counts towards no other. `is_brief` is
/// known once the kernel has run.
#[inline]
pub fn kind_of<'a>(
    kernel: &'a CpuKernel,
    launch: &KernelLaunch,
    local_size: [usize; 3],
    is_brief: Option<bool>,
) -> Result<Option<&'a Arc<Kind>>> {
    let is_wanted = match *POLICY {
        Policy::Never => false,
        Policy::WhenHot => {
            is_brief.map_or(launch.range().items() >= MANY_ITEMS, |is_brief| !is_brief)
        }
        Policy::Always => true,
    };
    match kernel.source.as_ref().filter(|source| is_wanted && !source.mode.is_unoptimised) {
        Some(source) => find_kind(kernel, source, launch, local_size),
        None => Ok(None),
    }
}

fn find_kind<'a>(
    kernel: &'a CpuKernel,
    source: &KernelSource,
    launch: &KernelLaunch,
    local_size: [usize; 3],
) -> Result<Option<&'a Arc<Kind>>> {
    let Some(assumed) = assumptions::of_launch(source, launch, local_size) else { return Ok(None) };
    for place in &kernel.versions.0 {
        let mut is_new = false;
        let kind = place.get_or_init(|| {
            is_new = true;
            Arc::new(Kind::new(assumed.clone()))
        });
        if is_new && let Some(versions) = cached(source, &assumed) {
            kind.is_asked_for.store(true, Relaxed);
            kind.built.get_or_init(|| versions);
        }
        if kind.assumed == assumed {
            if *POLICY == Policy::Always && kind.built.get().is_none() {
                kind.build(source)?;
            }
            if let (Some(versions), None) = (kind.built.get(), kind.contest.get()) {
                kind.adopt(kernel.general()?, versions);
            }
            return Ok(Some(kind));
        }
    }
    Ok(None)
}

struct Improve {
    kind: Arc<Kind>,
    kernel: Weak<CpuKernel>,
    hot: u64,
}

impl Job for Improve {
    fn run(&self) {
        if let Some(kernel) = self.kernel.upgrade()
            && let Some(source) = &kernel.source
            && let Err(error) = self.kind.build(source)
        {
            clmesg!(Info, "{error}");
        }
    }

    fn worth(&self) -> u64 {
        self.kind.picoseconds.load(Relaxed) / self.hot
    }
}

impl Kind {
    fn new(assumed: Assumptions) -> Self {
        let (picoseconds, is_asked_for, built, contest) = Default::default();
        let born = ALL_PICOSECONDS.load(Relaxed);
        Self { assumed, born, picoseconds, is_asked_for, built, contest }
    }

    /// Counts a launch's time on all threads.
    pub fn note(self: &Arc<Self>, kernel: &Arc<CpuKernel>, picoseconds: u64) {
        let all = ALL_PICOSECONDS.fetch_add(picoseconds, Relaxed).wrapping_sub(self.born);
        let Some(source) = kernel.source.as_ref().filter(|_| self.built.get().is_none()) else {
            return;
        };
        let total = self.picoseconds.fetch_add(picoseconds, Relaxed).saturating_add(picoseconds);
        let hot = HOT + HOT_PER_BYTE * source.bitcode.len() as u64;
        let is_worthwhile = total >= hot && (total >= all / MINOR || total / MINOR >= hot);
        if is_worthwhile && !self.is_asked_for.swap(true, Relaxed) {
            IMPROVEMENTS.add(Improve { kind: self.clone(), kernel: Arc::downgrade(kernel), hot });
        }
    }

    fn build(&self, source: &KernelSource) -> Result<()> {
        let versions = specialise(source, &self.assumed).map_err(|log| {
            let name = &source.info.name;
            ErrorKind::OutOfResources
                .because(format!("kernel `{name}` keeps its general version: {}", log.trim_end()))
        })?;
        self.built.get_or_init(|| versions);
        Ok(())
    }

    /// A version that cannot be loaded is left out, since the general one does the same.
    fn adopt(&self, general: &Code, versions: &[Version]) {
        let loaded =
            versions.iter().filter_map(|version| Code::of_version(version, &general.info).ok());
        let mut candidates = Vec::from_iter(loaded);
        if *POLICY != Policy::Always || candidates.is_empty() {
            candidates.push(general.clone());
        }
        self.contest.get_or_init(|| Contest::new(candidates));
    }
}
