//! The commands of `cl_intel_unified_shared_memory`. Nothing ever moves, so its hints only order.

use super::svm::{copy_pointers, fill_pointer};
use super::{Command, check_migration};
use crate::ffi::*;
use crate::memory::unified;
use coprthr_runtime::Work;

impl Command<'_> {
    fn on_unified_memory(self) -> ClResult<Self> {
        unified::ensure_offered([self.queue.device.info()])?;
        Ok(self)
    }
}

commands!(
    fn clEnqueueMemcpyINTEL(
        command: Command,
        blocking: cl_bool,
        to: Address,
        from: Address,
        bytes: usize,
    ) -> ClResult<()> {
        let command = command.blocking(blocking).on_unified_memory()?;
        // SAFETY: the call's contract.
        let copy = unsafe { copy_pointers(command.queue, to, from, bytes) }?;
        command.submit(CL_COMMAND_MEMCPY_INTEL, copy)
    }

    fn clEnqueueMemFillINTEL(
        command: Command,
        to: Address,
        pattern: InArray<u8>,
        pattern_bytes: usize,
        bytes: usize,
    ) -> ClResult<()> {
        let command = command.on_unified_memory()?;
        // SAFETY: the call's contract.
        let fill = unsafe { fill_pointer(command.queue, to, pattern, pattern_bytes, bytes) }?;
        command.submit(CL_COMMAND_MEMFILL_INTEL, fill)
    }

    /// The extension's first drafts had this, and Khronos's header still does.
    fn clEnqueueMemsetINTEL(
        command: Command,
        to: Address,
        byte: cl_int,
        bytes: usize,
    ) -> ClResult<()> {
        let (command, size) = (command.on_unified_memory()?, [bytes, 1, 1]);
        // SAFETY: the call's contract.
        let to = unsafe { command.queue.context.allocations.place(to, bytes) }?;
        let fill = coprthr_runtime::Operation::fill(to, size, &[byte as u8])?;
        command.submit(CL_COMMAND_MEMFILL_INTEL, fill)
    }

    fn clEnqueueMigrateMemINTEL(
        command: Command,
        _address: Address,
        _bytes: usize,
        flags: cl_mem_migration_flags,
    ) -> ClResult<()> {
        check_migration(flags)?;
        command.on_unified_memory()?.submit(CL_COMMAND_MIGRATEMEM_INTEL, Work::Nothing)
    }

    fn clEnqueueMemAdviseINTEL(
        command: Command,
        _address: Address,
        _bytes: usize,
        _advice: cl_mem_advice_intel,
    ) -> ClResult<()> {
        command.on_unified_memory()?.submit(CL_COMMAND_MEMADVISE_INTEL, Work::Nothing)
    }
);
