//! Runs a kernel: takes cores, gives each its job, and waits.

mod arguments;
mod shape;
mod watch;
mod workspace;

use crate::Chip;
use crate::executable::EpiphanyExecutable;
use crate::layout::{FIBRE_HEADER_BYTES, JOB_ADDRESS, Job, LOCK_ADDRESS, Mailbox};
use arguments::Arguments;
use coprthr_abi::call::{BLOCK_ALIGN, ScratchLayout};
use coprthr_runtime::{ErrorKind, KernelLaunch, Result};
use coprthr_support::clmesg;
use shape::{Shape, Sharing};
use workspace::Workspace;

pub fn run(launch: &KernelLaunch, chip: &Chip) -> Result<()> {
    if launch.range().items() == 0 {
        return Ok(());
    }
    let (link, board, info) = (&*chip.link, chip.link.board(), launch.info());
    let (executable, kernel) = launch.kernel::<EpiphanyExecutable>()?;
    let kernel = &executable.program.kernels[kernel];
    let placed = executable.place(kernel.image as usize, chip)?;
    let shape = Shape::new(launch, board.cores())?;
    let scratch = scratch_layout(launch, &shape, board.shared_bytes)?;
    let words = shape.words(&scratch)?;
    let code_end = executable.program.images[kernel.image as usize].local_end();
    let stack_bytes =
        (kernel.stack_bytes.min(board.shared_bytes) as usize).next_multiple_of(BLOCK_ALIGN);

    let reserved = chip.cores.reserve(shape.cores_wanted());
    let threads = reserved.members.len();
    let fibres = shape.fibres_per_core(threads);
    let fibre_bytes = fibres.map_or(0, |_| stack_bytes + FIBRE_HEADER_BYTES + scratch.bytes);
    let scratch_bytes = fibres.map_or(scratch.bytes, |count| {
        count.saturating_mul(fibre_bytes).min(board.shared_bytes as usize)
    });
    let workspace = Workspace::new(code_end, stack_bytes, scratch_bytes, info.args_bytes as usize);
    let sizes = || {
        format!(
            "kernel `{}` has {code_end} bytes of code, {stack_bytes} of stack and {} of local and \
             private memory, of which {} go to shared memory for each of {threads} cores",
            info.name, scratch_bytes, workspace.overflow_bytes
        )
    };
    let mailbox_bytes = (threads * Mailbox::BYTES).next_multiple_of(BLOCK_ALIGN);
    let block_bytes =
        workspace.overflow_bytes.saturating_mul(threads).saturating_add(mailbox_bytes);
    let block = chip.heap.allocate(block_bytes);
    let block = block
        .map_err(|error| ErrorKind::OutOfResources.because(format!("{}: {error}", sizes())))?;
    if workspace.overflow_bytes > 0 {
        clmesg!(Notice, "{}", sizes());
    }
    let arguments = Arguments::new(launch, &scratch, chip)?;
    let core_ids: Vec<u16> =
        reserved.members.iter().map(|&core| board.core_id(core) as u16).collect();

    let give_jobs = || {
        link.write(block.address(), &vec![0; mailbox_bytes])?;
        for (thread, &core) in reserved.members.iter().enumerate() {
            let overflow =
                block.address() + (mailbox_bytes + thread * workspace.overflow_bytes) as u32;
            let [stack, scratch, args] = workspace.addresses(overflow);
            let job = Job {
                stack,
                mailbox: block.address() + (thread * Mailbox::BYTES) as u32,
                kernel: placed.address(kernel.entry),
                args,
                scratch,
                thread: thread as u32,
                is_together: shape.sharing == Sharing::CoreEach,
                groups_per_turn: shape.groups_per_turn(threads),
                lock: board.global(0, LOCK_ADDRESS),
                overflow,
                overflow_bytes: workspace.overflow_bytes as u32,
                fibre_bytes: fibre_bytes as u32,
                fibre_stack_bytes: stack_bytes as u32,
                launch: &words,
                core_ids: &core_ids,
            };
            if !arguments.bytes.is_empty() {
                link.write(board.global(core, args), &arguments.bytes)?;
            }
            link.write(board.global(core, JOB_ADDRESS), &job.to_bytes())?;
        }
        Ok(())
    };
    let started = reserved.start(&placed.code, give_jobs);
    if let Err(error) =
        started.and_then(|()| watch::until_finished(link, &reserved, block.address()))
    {
        let error = reserved.abort(error);
        return Err(error.kind.because(format!("kernel `{}` was stopped: {error}", info.name)));
    }
    arguments.copy_back(chip)
}

fn scratch_layout(launch: &KernelLaunch, shape: &Shape, most: u32) -> Result<ScratchLayout> {
    let layout = launch.scratch_layout(shape.local);
    layout.filter(|layout| layout.bytes <= most as usize).ok_or_else(|| {
        ErrorKind::OutOfResources.because(format!(
            "a work-group of `{}` needs more than the {most} bytes of shared memory",
            launch.info().name
        ))
    })
}
