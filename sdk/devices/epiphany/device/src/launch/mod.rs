//! Runs a kernel: takes cores, gives each its job, and waits.

mod arguments;
mod shape;
mod threads;
mod watch;
mod workspace;

use crate::Chip;
use crate::executable::EpiphanyExecutable;
use crate::layout::{
    FIBRE_HEADER_BYTES, JOB_ADDRESS, Job, LOCK_ADDRESS, Mailbox, TEAM_ADDRESS, Team,
};
use arguments::Arguments;
use coprthr_abi::call::{BLOCK_ALIGN, ScratchLayout};
use coprthr_abi::kernel::KernelInfo;
use coprthr_runtime::{Arg, ErrorKind, KernelLaunch, Result};
use coprthr_support::clmesg;
use shape::Shape;
use threads::Threads;
use workspace::Workspace;

pub fn run(launch: &KernelLaunch, chip: &Chip) -> Result<()> {
    if launch.range().items() == 0 {
        return Ok(());
    }
    let (link, board, info) = (&*chip.link, chip.link.board(), launch.info());
    let (executable, number) = launch.kernel::<EpiphanyExecutable>()?;
    let (program, item_kernel) = (&executable.program, executable.program.item_kernel(number));
    // A kernel that does not block can do with one core, so it does not wait for those that do.
    let room = if info.may_block { board.cores() } else { chip.cores.attainable() };
    let shape = Shape::new(launch, board.cores(), item_kernel.map_or(1, |_| room))?;
    let kernel = item_kernel.filter(|_| shape.is_spread()).unwrap_or(&program.kernels[number]);
    let placed = executable.place(kernel.image as usize, chip)?;
    let scratch = scratch_layout(launch, &kernel.info, &shape, board.shared_bytes)?;
    let words = shape.words(&scratch)?;
    let code_end = program.images[kernel.image as usize].local_end();
    let stack_bytes =
        (kernel.stack_bytes.min(board.shared_bytes) as usize).next_multiple_of(BLOCK_ALIGN);

    let reserved = chip.cores.reserve(shape.cores_wanted(), shape.team, info.may_block);
    let cores = reserved.members.len();
    let fibres = shape.fibres_per_core(cores);
    let fibre_bytes = fibres.map_or(0, |_| stack_bytes + FIBRE_HEADER_BYTES + scratch.bytes);
    let scratch_bytes = fibres.map_or(scratch.bytes, |count| {
        count.saturating_mul(fibre_bytes).min(board.shared_bytes as usize)
    });
    let workspace = Workspace::new(code_end, stack_bytes, scratch_bytes, info.args_bytes as usize);
    let sizes = || {
        format!(
            "kernel `{}` has {code_end} bytes of code, {stack_bytes} of stack and {} of local and \
             private memory, of which {} go to shared memory for each of {cores} cores",
            info.name, scratch_bytes, workspace.overflow_bytes
        )
    };
    let mailbox_bytes = (cores * Mailbox::BYTES).next_multiple_of(BLOCK_ALIGN);
    let block_bytes = workspace.overflow_bytes.saturating_mul(cores).saturating_add(mailbox_bytes);
    let block = chip.heap.allocate(block_bytes);
    let block = block
        .map_err(|error| ErrorKind::OutOfResources.because(format!("{}: {error}", sizes())))?;
    if workspace.overflow_bytes > 0 {
        clmesg!(Notice, "{}", sizes());
    }
    let arguments = Arguments::new(launch, &scratch, chip)?;
    let core_ids: Vec<u16> =
        reserved.members.iter().map(|&core| board.core_id(core) as u16).collect();

    let threads = match program.teams {
        Some(_) => Threads::new(&shape, cores, launch.all_at_once),
        None => Threads::whole_launch(&shape, cores),
    };
    let overflow_of =
        |index: usize| block.address() + (mailbox_bytes + index * workspace.overflow_bytes) as u32;

    let give_jobs = || {
        link.write(block.address(), &vec![0; mailbox_bytes])?;
        for (index, &core) in reserved.members.iter().enumerate() {
            let (thread, overflow) = (index % threads.count(), overflow_of(index));
            let first = index - thread;
            let [stack, own_scratch, args] = workspace.addresses(overflow);
            let job = Job {
                stack,
                mailbox: block.address() + (index * Mailbox::BYTES) as u32,
                kernel: placed.address(kernel.entry),
                args,
                scratch: own_scratch,
                thread: thread as u32,
                is_together: threads.are_together,
                groups_per_turn: shape.groups_per_turn(cores),
                lock: board.global(0, LOCK_ADDRESS),
                overflow,
                overflow_bytes: workspace.overflow_bytes as u32,
                fibre_bytes: fibre_bytes as u32,
                fibre_stack_bytes: stack_bytes as u32,
                launch: &words,
                core_ids: &core_ids[first..][..threads.count()],
            };
            if !arguments.bytes.is_empty() {
                link.write(board.global(core, args), &arguments.bytes)?;
            }
            link.write(board.global(core, JOB_ADDRESS), &job.to_bytes())?;
            if program.teams.is_some() {
                let [_, first_scratch, _] = workspace.addresses(overflow_of(first));
                let local_memory = board.global(reserved.members[first], first_scratch);
                let local_bytes = if shape.is_spread() { scratch.private_offset as u32 } else { 0 };
                let team = Team {
                    local_id: threads.local_id(thread),
                    local_size: threads.sizes,
                    group_counts: shape.counts,
                    local_memory: local_memory..local_memory + local_bytes,
                    number: index / shape.team,
                    count: cores / shape.team,
                    is_spread: shape.is_spread(),
                    meets: threads.count() > 1 && (info.observes_groups || info.may_block),
                };
                link.write(board.global(core, TEAM_ADDRESS), &team.to_bytes())?;
            }
            executable.restore_variables(core, link)?;
        }
        Ok(())
    };
    let started = reserved.start(&placed.code, give_jobs);
    if let Err(error) =
        started.and_then(|()| watch::until_finished(link, &reserved, block.address()))
    {
        let error = reserved.abort(error);
        let reason = format!("kernel `{}` was stopped: {error}", info.name);
        // An event has room for a status alone.
        clmesg!(Error, "{reason}");
        return Err(error.kind.because(reason));
    }
    reserved.members.iter().try_for_each(|&core| executable.save_variables(core, link))?;
    arguments.copy_back(chip)
}

/// `code` describes the kernel that the cores run.
fn scratch_layout(
    launch: &KernelLaunch,
    code: &KernelInfo,
    shape: &Shape,
    most: u32,
) -> Result<ScratchLayout> {
    let local_args = Vec::from_iter(launch.args().iter().filter_map(Arg::local_bytes));
    let layout = ScratchLayout::new(code, shape.local_on_core(), &local_args);
    layout.filter(|layout| layout.bytes <= most as usize).ok_or_else(|| {
        ErrorKind::OutOfResources.because(format!(
            "a work-group of `{}` needs more than the {most} bytes of shared memory",
            launch.info().name
        ))
    })
}
