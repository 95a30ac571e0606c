//! Runs an NDRange on a card.

use crate::memory::{CardMemory, Location};
use crate::program::MicExecutable;
use crate::protocol::Request;
use crate::session::Session;
use coprthr_abi::call::{BLOCK_ALIGN, ScratchLayout};
use coprthr_abi::kernel::ArgKind;
use coprthr_runtime::{Arg, Buffer, DeviceInfo, ErrorKind, KernelLaunch, Result, require};
use std::any::Any;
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
    let executable = (&*launch.executable as &dyn Any).downcast_ref::<MicExecutable>();
    let executable =
        executable.ok_or_else(|| ErrorKind::NotBuilt.because("the kernel is another device's"))?;
    let range = &launch.range;
    if range.items() == 0 {
        return Ok(());
    }
    let local = range.local.unwrap_or_else(|| local_size(launch, device.compute_units));
    let groups = [0, 1, 2].map(|axis| range.global[axis].div_ceil(local[axis]));
    let most = device.max_groups_at_once;
    require!(
        !launch.all_at_once || groups.iter().product::<usize>() <= most,
        OutOfResources,
        "at most {most} threads can run at once"
    );
    let layout = launch
        .scratch_layout(local)
        .ok_or_else(|| ErrorKind::OutOfResources.because("a work-group needs too much memory"))?;

    let copies = stage(launch, session)?;
    let description = [
        &[range.dimensions][..],
        &range.global,
        &range.offset,
        &local,
        &groups,
        &[layout.private_offset, layout.item_slots, 0],
    ]
    .concat();
    let mut payload =
        Vec::from_iter(description.into_iter().flat_map(|word| (word as u64).to_le_bytes()));
    payload.extend(argument_block(launch, &layout, session, &copies)?);
    let words = [
        executable.handle(session)?,
        launch.kernel as u64,
        layout.bytes as u64,
        launch.all_at_once.into(),
    ];
    session.ask(Request::Launch, &words, &payload)?;
    for staged in &copies {
        for (buffer, _) in staged.buffers.iter().filter(|(_, may_change)| *may_change) {
            Location::of(&buffer.at(0))?
                .copy_from(staged.location_of(buffer), [buffer.bytes(), 1, 1])?;
        }
    }
    Ok(())
}

/// The largest groups that divide the range and still leave several for each thread.
fn local_size(launch: &KernelLaunch, threads: usize) -> [usize; 3] {
    let most = launch.executable.max_group_items(launch.kernel).min(USUAL_GROUP_ITEMS);
    let mut room = (launch.range.items() / (threads * GROUPS_PER_THREAD)).clamp(1, most);
    launch.range.global.map(|extent| {
        let size = (1..=room).rev().find(|&size| extent.is_multiple_of(size)).unwrap_or(1);
        room /= size;
        size
    })
}

/// Buffers that share memory share a copy too, so that they overlap on the card as well.
fn stage<'a>(launch: &'a KernelLaunch, session: &Arc<Session>) -> Result<Vec<StagedCopy<'a>>> {
    let mut absent = vec![];
    for (arg, info) in launch.args.iter().zip(&launch.info().args) {
        if let Arg::Buffer(buffer) = arg
            && Location::of(&buffer.at(0))?.address_on(session).is_none()
        {
            absent.push((buffer, info.kind == ArgKind::Global && !info.is_const));
        }
    }
    let mut copies = vec![];
    while let Some(&(first, _)) = absent.first() {
        let buffers = Vec::from_iter(
            absent.extract_if(.., |(buffer, _)| Arc::ptr_eq(buffer.memory(), first.memory())),
        );
        let start = buffers.iter().map(|(buffer, _)| buffer.offset()).min().unwrap_or(0)
            / BLOCK_ALIGN
            * BLOCK_ALIGN;
        let end =
            buffers.iter().map(|(buffer, _)| buffer.offset() + buffer.bytes()).max().unwrap_or(0);
        let staged =
            StagedCopy { buffers, start, copy: CardMemory::allocate(session, end - start)? };
        for (buffer, _) in &staged.buffers {
            staged
                .location_of(buffer)
                .copy_from(Location::of(&buffer.at(0))?, [buffer.bytes(), 1, 1])?;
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
    let mut local_offsets = layout.local_arg_offsets.iter();
    for (arg, info) in launch.args.iter().zip(&launch.info().args) {
        let slot = &mut block[info.offset as usize..][..info.bytes as usize];
        let word = match arg {
            Arg::Value(value) => {
                slot.copy_from_slice(value);
                continue;
            }
            Arg::Null => 0,
            Arg::Local(_) => *local_offsets.next().expect("the layout was made from these") as u64,
            Arg::Buffer(buffer) => {
                let holds = |staged: &&StagedCopy| {
                    Arc::ptr_eq(staged.buffers[0].0.memory(), buffer.memory())
                };
                let (staged, home) = (copies.iter().find(holds), buffer.at(0));
                let location = staged
                    .map_or_else(|| Location::of(&home), |staged| Ok(staged.location_of(buffer)))?;
                location.address_on(session).expect("what was elsewhere has been brought over")
            }
            Arg::Address(..) | Arg::Image(..) | Arg::Sampler(_) => {
                return Err(ErrorKind::ArgumentValue
                    .because("a card has no images, samplers or host addresses"));
            }
        };
        slot.copy_from_slice(&word.to_le_bytes());
    }
    Ok(block)
}

impl StagedCopy<'_> {
    fn location_of(&self, buffer: &Buffer) -> Location<'_> {
        self.copy.location(buffer.offset() - self.start)
    }
}
