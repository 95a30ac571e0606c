//! Runs an NDRange on a card.

use crate::memory::{CardMemory, Region};
use crate::program::MicExecutable;
use crate::protocol::Request;
use crate::session::Session;
use coprthr_abi::call::{BLOCK_ALIGN, ScratchLayout};
use coprthr_abi::kernel::ArgKind;
use coprthr_runtime::{Arg, Buffer, DeviceInfo, ErrorKind, KernelLaunch, Result};
use std::sync::Arc;

const USUAL_GROUP_ITEMS: usize = 256;
const GROUPS_PER_THREAD: usize = 4;

/// A copy on the card of memory that is elsewhere: in a context with the CPU, or with other cards.
struct StagedCopy<'a> {
    /// The launch's buffers in that memory, and whether the kernel may change each.
    buffers: Vec<(&'a Arc<Buffer>, bool)>,
    /// The offset in that memory at which the copy starts.
    start: usize,
    copy: CardMemory,
}

pub fn run(launch: &KernelLaunch, session: &Arc<Session>, device: &DeviceInfo) -> Result<()> {
    let (executable, kernel) = launch.kernel::<MicExecutable>()?;
    let range = launch.range();
    if range.items() == 0 {
        return Ok(());
    }
    let local = range.local.unwrap_or_else(|| local_size(launch, device.compute_units));
    let groups: usize = range.group_count(local).iter().product();
    launch.check_groups_at_once(groups, device.max_groups_at_once)?;
    let layout = launch
        .scratch_layout(local)
        .ok_or_else(|| ErrorKind::OutOfResources.because("a work-group needs too much memory"))?;

    let copies = stage(launch, session)?;
    let description = range.launch_words(local, &layout).into_iter();
    let mut payload = Vec::from_iter(description.flat_map(|word| (word as u64).to_le_bytes()));
    payload.extend(argument_block(launch, &layout, session, &copies)?);
    let words = [
        executable.handle(session)?,
        kernel as u64,
        layout.bytes as u64,
        launch.all_at_once.into(),
    ];
    session.ask(Request::Launch, &words, &payload)?;
    for staged in &copies {
        for (buffer, _) in staged.buffers.iter().filter(|(_, may_change)| *may_change) {
            Region::whole(buffer)?.copy_from(staged.region_of(buffer))?;
        }
    }
    Ok(())
}

/// The largest groups that divide the range and still leave several for each thread.
fn local_size(launch: &KernelLaunch, threads: usize) -> [usize; 3] {
    let most = launch.max_group_items().min(USUAL_GROUP_ITEMS);
    let mut room = (launch.range().items() / (threads * GROUPS_PER_THREAD)).clamp(1, most);
    launch.range().global.map(|extent| {
        let size = (1..=room).rev().find(|&size| extent.is_multiple_of(size)).unwrap_or(1);
        room /= size;
        size
    })
}

/// Buffers that share memory share a copy too, so that they overlap on the card as well.
fn stage<'a>(launch: &'a KernelLaunch, session: &Arc<Session>) -> Result<Vec<StagedCopy<'a>>> {
    let mut absent = vec![];
    for (arg, info) in launch.args().iter().zip(&launch.info().args) {
        if let Arg::Buffer(buffer) = arg
            && Region::whole(buffer)?.address_on(session).is_none()
        {
            absent.push((buffer, info.kind == ArgKind::Global && !info.is_const));
        }
    }
    let mut copies = vec![];
    while let Some(&(first, _)) = absent.first() {
        let buffers: Vec<_> =
            absent.extract_if(.., |(buffer, _)| buffer.shares_memory_with(first)).collect();
        let lowest = buffers.iter().map(|(buffer, _)| buffer.offset()).min().unwrap_or(0);
        let start = lowest - lowest % BLOCK_ALIGN;
        let end =
            buffers.iter().map(|(buffer, _)| buffer.offset() + buffer.bytes()).max().unwrap_or(0);
        let staged =
            StagedCopy { buffers, start, copy: CardMemory::allocate(session, end - start)? };
        for (buffer, _) in &staged.buffers {
            staged.region_of(buffer).copy_from(Region::whole(buffer)?)?;
        }
        copies.push(staged);
    }
    Ok(copies)
}

fn argument_block(
    launch: &KernelLaunch,
    layout: &ScratchLayout,
    session: &Arc<Session>,
    copies: &[StagedCopy],
) -> Result<Vec<u8>> {
    let mut block = vec![0; launch.info().args_bytes as usize];
    launch.pack_arguments::<8>(&mut block, layout, |arg, _| {
        let Arg::Buffer(buffer) = arg else {
            let reason = "a card has no images, samplers or host addresses";
            return Err(ErrorKind::ArgumentValue.because(reason));
        };
        let region = match copies.iter().find(|copy| copy.buffers[0].0.shares_memory_with(buffer)) {
            Some(staged) => staged.region_of(buffer),
            None => Region::whole(buffer)?,
        };
        Ok(region.address_on(session).expect("what was elsewhere has been staged"))
    })?;
    Ok(block)
}

impl StagedCopy<'_> {
    fn region_of(&self, buffer: &Buffer) -> Region<'_> {
        self.copy.region(buffer.offset() - self.start, buffer.bytes())
    }
}
