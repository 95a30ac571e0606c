//! How a number of threads becomes work-groups, and the threads that programs join.

use crate::error::{Result, bail, ensure};
use crate::handles::Object;
use crate::memory;
use crate::open_device::OpenDevice;
use coprthr_abi::call::{BLOCK_ALIGN, GROUP_ARGUMENT, ScratchLayout};
use coprthr_abi::kernel::{ArgInfo, KernelInfo};
use coprthr_runtime::{Arg, Buffer, Event, Kernel, NdRange, Operation, Stage};
use coprthr_support::clmesg;
use std::sync::Arc;

/// The size of a stream's groups in COPRTHR 1.6, for which kernels size their local arrays.
const STREAM_GROUP: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Stream,
    Threads,
}

/// One or more device threads under one handle.
pub struct Thread {
    pub done: Arc<Event>,
    /// The threads start once this is resolved.
    pub gate: Arc<Event>,
    pub is_detached: bool,
}

impl Object for Thread {
    const NAME: &str = "a thread";
}

/// The parameters that the source declares.
pub fn parameters(kernel: &Kernel) -> &[ArgInfo] {
    match &kernel.signature().args[..] {
        [declared @ .., last] if last.name == GROUP_ARGUMENT => declared,
        all => all,
    }
}

/// # Safety
/// As for [`Kernel::launch`].
pub unsafe fn prepare(
    device: &OpenDevice,
    kernel: &Kernel,
    mut args: Vec<Arg>,
    threads: usize,
    style: Style,
) -> Result<Operation> {
    let info = kernel.signature();
    ensure!(threads > 0, EINVAL, "a launch needs at least one thread");
    let is_spread = parameters(kernel).len() < info.args.len();
    let most = device.core.info().max_groups_at_once;
    let wants_all_at_once = is_spread || (info.may_block && !info.observes_groups);
    let all_at_once = wants_all_at_once && threads <= most;
    if wants_all_at_once && !all_at_once {
        let reason = format!(
            "'{}' may block, and this device runs at most {most} threads at once, not {threads}",
            info.name
        );
        ensure!(style == Style::Stream && !is_spread, EAGAIN, "{reason}");
        clmesg!(Info, "{reason}; they take turns");
    }
    if is_spread {
        args.push(Arg::Buffer(group_memory(device, info, &args)?));
    }
    for (index, arg) in args.iter().enumerate() {
        kernel.set_arg(index, arg.clone())?;
    }
    let group = if all_at_once {
        Some(1)
    } else {
        group_size(info, threads, kernel.max_group_items(&device.core)?, style)?
    };
    // SAFETY: the caller's promise.
    let mut launch = unsafe { kernel.launch(&device.core, NdRange::linear(threads, group)) }?;
    launch.all_at_once = all_at_once;
    Ok(Operation::Launch(launch))
}

/// `None` leaves it to the kernel's attribute or to the device.
fn group_size(
    info: &KernelInfo,
    threads: usize,
    most: usize,
    style: Style,
) -> Result<Option<usize>> {
    Ok(match style {
        _ if !info.observes_groups || info.required_local_size.is_some() => None,
        Style::Stream if threads.is_multiple_of(STREAM_GROUP) && STREAM_GROUP <= most => {
            Some(STREAM_GROUP)
        }
        _ if threads <= most => Some(threads),
        Style::Stream => None,
        Style::Threads => {
            bail!(EAGAIN, "a group of '{}' has at most {most} threads, not {threads}", info.name)
        }
    })
}

fn group_memory(device: &OpenDevice, info: &KernelInfo, args: &[Arg]) -> Result<Arc<Buffer>> {
    let local = Vec::from_iter(args.iter().filter_map(Arg::local_bytes));
    let layout = ScratchLayout::new(info, [1; 3], &local);
    let bytes = layout.map_or(usize::MAX, |layout| layout.private_offset);
    let buffer = memory::new_buffer(device, bytes.saturating_add(BLOCK_ALIGN))?;
    memory::clear(device, &buffer, BLOCK_ALIGN)?;
    Ok(buffer)
}

impl Thread {
    /// Starts after what is in the stream now, and does not hold the stream up.
    pub fn new(device: &OpenDevice, launch: Operation, is_detached: bool) -> Result<Self> {
        let gate = Event::manual();
        let done = device.start_beside(launch, vec![device.mark()?, gate.clone()])?;
        Ok(Self { done, gate, is_detached })
    }

    pub fn resume(&self) {
        // It may be running already.
        let _ = self.gate.resolve(Ok(()));
    }

    /// Only a thread that has not been resumed can be.
    pub fn cancel(&self) -> Result<()> {
        let cancelled =
            coprthr_runtime::ErrorKind::DependencyFailed.because("the thread was killed");
        let is_over =
            self.gate.resolve(Err(cancelled)).is_ok() || self.done.stage() == Stage::Finished;
        ensure!(is_over, ENOTSUP, "a running thread cannot be stopped; have it poll a flag");
        Ok(())
    }

    /// How a finished thread ended. Being cancelled is no failure.
    pub fn outcome(&self) -> Result<()> {
        match (self.gate.outcome(), self.done.outcome()) {
            (Some(Ok(())), Some(Err(error))) => Err(error.into()),
            _ => Ok(()),
        }
    }
}
