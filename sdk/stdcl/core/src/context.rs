//! A context: numbered devices, each with one in-order queue, and the programs loaded for them.

use crate::claim::{Claim, claim};
use crate::error::{Error, Result};
use crate::group::Group;
use crate::library::Library;
use crate::platform::Platform;
use crate::queue::Queue;
use crate::select::{Choice, Selection, Standard};
use coprthr_support::clmesg;
use coprthr_support::sync::lock;
use opencl_sys::cl_device_type;
use std::sync::{Arc, Mutex, OnceLock};

/// Cloning gives another reference to the same context.
#[derive(Clone, Debug)]
pub struct Context(pub(crate) Arc<Shared>);

#[derive(Debug)]
pub(crate) struct Shared {
    pub library: Library,
    pub queues: Vec<Queue>,
    pub groups: Vec<Arc<Group>>,
    pub kind: cl_device_type,
    claim: Mutex<Option<Claim>>,
}

impl Context {
    /// A default context, made on first use. `None` if it is disabled or has no device.
    pub fn standard(which: Standard) -> Option<&'static Self> {
        static MADE: [OnceLock<Option<Context>>; 7] = [const { OnceLock::new() }; 7];
        let make = || {
            let selection = which.selection()?;
            let choice = if which == Standard::Npu {
                selection.networked()
            } else {
                selection.one_platform()
            };
            match Self::from_choice(choice, &selection, &[]) {
                Ok(context) => return Some(context),
                Err(Error::NoDevices) => {
                    clmesg!(Info, "the default context {which:?} has no device")
                }
                Err(error) => {
                    clmesg!(Warning, "the default context {which:?} is left out: {error}")
                }
            }
            None
        };
        MADE[which as usize].get_or_init(make).as_ref()
    }

    /// The first default context that exists of GPUs, accelerators and CPUs.
    pub fn best() -> Result<&'static Self> {
        [Standard::Gpu, Standard::Acc, Standard::Cpu]
            .into_iter()
            .find_map(Self::standard)
            .ok_or_else(
                || if Platform::all().is_empty() { Error::NoDriver } else { Error::NoDevices },
            )
    }

    /// A context on one platform.
    pub fn new(selection: &Selection) -> Result<Self> {
        Self::from_choice(selection.one_platform(), selection, &[])
    }

    /// A context on one platform, with more `cl_context_properties`.
    ///
    /// # Safety
    /// Values that are handles, such as a GL context, are valid.
    pub unsafe fn with_properties(
        selection: &Selection,
        properties: &[[isize; 2]],
    ) -> Result<Self> {
        Self::from_choice(selection.one_platform(), selection, properties)
    }

    /// A context over every listed platform.
    ///
    /// # Safety
    /// As for [`Self::with_properties`].
    pub unsafe fn spanning(selection: &Selection, properties: &[[isize; 2]]) -> Result<Self> {
        Self::from_choice(selection.every_platform(), selection, properties)
    }

    fn from_choice(
        choice: Choice,
        selection: &Selection,
        properties: &[[isize; 2]],
    ) -> Result<Self> {
        let present: usize = choice.iter().map(|(_, devices)| devices.len()).sum();
        let claim = (selection.lock_key.filter(|_| present > 0))
            .map(|key| {
                claim(selection.kind as i32, key, present, selection.max_devices.unwrap_or(1))
            })
            .transpose()?;
        let is_ours = |number: usize| match &claim {
            Some(claim) => claim.devices.contains(&number),
            None => selection.max_devices.is_none_or(|max| number < max),
        };
        let (mut groups, mut queues, mut numbers) = (Vec::new(), Vec::new(), 0..);
        for (platform, mut devices) in choice {
            devices.retain(|_| numbers.next().is_some_and(is_ours));
            if devices.is_empty() {
                continue;
            }
            let group = Group::shared(platform, devices, properties)?;
            for &device in &group.devices {
                queues.push(Queue::new(&group, groups.len(), device)?);
            }
            groups.push(group);
        }
        if queues.is_empty() {
            return Err(Error::NoDevices);
        }
        let (library, claim) = (Library::default(), Mutex::new(claim));
        Ok(Self(Arc::new(Shared { library, queues, groups, kind: selection.kind, claim })))
    }

    /// One for each device, in the order of their numbers.
    pub fn queues(&self) -> &[Queue] {
        &self.0.queues
    }

    #[inline]
    pub fn queue(&self, device: usize) -> Result<&Queue> {
        match self.0.queues.get(device) {
            Some(queue) => Ok(queue),
            None => Err(Error::NoDevice { index: device, count: self.0.queues.len() }),
        }
    }

    /// One for each platform.
    pub fn groups(&self) -> &[Arc<Group>] {
        &self.0.groups
    }

    /// The `CL_DEVICE_TYPE_*` bits that it was made for.
    pub fn kind(&self) -> cl_device_type {
        self.0.kind
    }

    /// Whether memory attached to one can be used in the other.
    pub fn shares_memory_with(&self, other: &Self) -> bool {
        self.groups().iter().map(Arc::as_ptr).eq(other.groups().iter().map(Arc::as_ptr))
    }

    /// Waits until every device is idle.
    pub fn finish(&self) -> Result<()> {
        self.0.queues.iter().try_for_each(Queue::finish)
    }

    /// Lets other processes have the devices, though memory may still refer to the context.
    pub fn release_devices(&self) {
        lock(&self.0.claim).take();
    }
}
