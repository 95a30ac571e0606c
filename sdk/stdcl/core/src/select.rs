//! Which devices a context gets: the default contexts, their variables and the platform choice.

use crate::platform::{Device, Platform};
use coprthr_clelf::Vendor;
use coprthr_support::{clmesg, config};
use opencl_sys::*;

/// The extension by which a platform says that its devices are on another machine.
const REMOTE_EXTENSION: &str = "cl_coprthr_remote";

/// The default contexts. The numbers are C's `context_id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    /// Every device of one platform.
    Dev = 1,
    Cpu = 2,
    Gpu = 3,
    Acc = 5,
    /// Every networked device; without any, the GPUs of all listed platforms.
    Npu = 6,
}

#[derive(Clone, Debug)]
pub struct Selection {
    /// Platforms in order of preference, as a comma list.
    pub platforms: String,
    /// `CL_DEVICE_TYPE_*` bits.
    pub kind: cl_device_type,
    pub max_devices: Option<usize>,
    /// Processes that give one key get disjoint devices: `max_devices` each, or one.
    pub lock_key: Option<i32>,
}

pub(crate) type Choice = Vec<(Platform, Vec<Device>)>;

impl Standard {
    /// What the environment asks for; `None` if it disables the context.
    pub fn selection(self) -> Option<Selection> {
        let (prefix, kind) = match self {
            Self::Dev => ("STDDEV", CL_DEVICE_TYPE_ALL),
            Self::Cpu => ("STDCPU", CL_DEVICE_TYPE_CPU),
            Self::Gpu => ("STDGPU", CL_DEVICE_TYPE_GPU),
            Self::Acc => ("STDACC", CL_DEVICE_TYPE_ACCELERATOR),
            Self::Npu => ("STDNPU", CL_DEVICE_TYPE_GPU),
        };
        if number(prefix) == Some(0) {
            return None;
        }
        let positive = |suffix| number(&format!("{prefix}_{suffix}")).filter(|&value| value > 0);
        let mut selection = Selection::of(kind);
        if let Ok(platforms) = std::env::var(format!("{prefix}_PLATFORM_NAME")) {
            selection.platforms = platforms;
        }
        selection.max_devices = positive("MAX_NDEV").map(|count| count as usize);
        selection.lock_key = positive("LOCK").filter(|_| self != Self::Npu);
        Some(selection)
    }
}

fn number(variable: &str) -> Option<i32> {
    let text = std::env::var(variable).ok().filter(|text| !text.is_empty())?;
    let value = text.trim().parse().ok();
    if value.is_none() {
        clmesg!(Warning, "{variable}={text} is ignored: it must be a whole number below 2^31");
    }
    value
}

impl Selection {
    /// All devices of a kind, on the platform that `configure` prefers.
    pub fn of(kind: cl_device_type) -> Self {
        Self { platforms: config::PLATFORMS.into(), kind, max_devices: None, lock_key: None }
    }

    /// The first listed platform that has such devices, else the one with the most.
    pub(crate) fn one_platform(&self) -> Choice {
        let present = with_devices(Platform::all(), self.kind);
        let listed = self.platforms.split(',').find_map(|word| {
            most_devices(
                present.iter().filter(|(platform, _)| Vendor::word_names(word, &platform.name())),
            )
        });
        listed.or_else(|| most_devices(present.iter())).into_iter().cloned().collect()
    }

    /// Every listed platform that has such devices; with an empty list, every one that has.
    pub(crate) fn every_platform(&self) -> Choice {
        let mut present = with_devices(Platform::all(), self.kind);
        if !self.platforms.trim().is_empty() {
            let rank = |platform: &Platform| {
                self.platforms
                    .split(',')
                    .position(|word| Vendor::word_names(word, &platform.name()))
            };
            present.retain(|(platform, _)| rank(platform).is_some());
            present.sort_by_key(|(platform, _)| rank(platform));
        }
        present
    }

    pub(crate) fn networked(&self) -> Choice {
        let mut remote = Platform::all();
        remote.retain(|platform| platform.has_extension(REMOTE_EXTENSION));
        if remote.is_empty() {
            self.every_platform()
        } else {
            with_devices(remote, CL_DEVICE_TYPE_ALL)
        }
    }
}

fn with_devices(platforms: Vec<Platform>, kind: cl_device_type) -> Choice {
    let all = platforms.into_iter().map(|platform| (platform, platform.devices(kind)));
    all.filter(|(_, devices)| !devices.is_empty()).collect()
}

/// The earliest of those with the most.
fn most_devices<'a>(
    platforms: impl Iterator<Item = &'a (Platform, Vec<Device>)>,
) -> Option<&'a (Platform, Vec<Device>)> {
    platforms.min_by_key(|(_, devices)| std::cmp::Reverse(devices.len()))
}
