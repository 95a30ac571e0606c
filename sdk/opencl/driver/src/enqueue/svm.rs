//! Commands on shared virtual memory. It is the host's own, so mapping and migrating only order.

use super::{Command, check_migration, copy_apart, fill_pattern, map};
use crate::ffi::*;
use crate::memory::svm;
use crate::queue::ClQueue;
use coprthr_runtime::{Operation, Work};

type Free = extern "C" fn(RawHandle<ClQueue>, cl_uint, *mut Address, UserData);

impl Command<'_> {
    fn on_shared_memory(self) -> ClResult<Self> {
        svm::ensure_offered([self.queue.device.info()])?;
        Ok(self)
    }
}

commands!(
    fn clEnqueueSVMFree(
        command: Command,
        count: cl_uint,
        addresses: InArray<Address>,
        free: Option<Free>,
        user_data: UserData,
    ) -> ClResult<()> {
        let command = command.on_shared_memory()?;
        // SAFETY: the call's contract.
        let mut addresses = unsafe { addresses.optional(count, "pointers") }?.to_vec();
        let queue = command.queue.share();
        let work = move || match free {
            Some(free) => free(queue.handle(), count, addresses.as_mut_ptr(), user_data),
            None => {
                addresses.into_iter().for_each(|address| queue.context.allocations.free(address))
            }
        };
        command.submit(CL_COMMAND_SVM_FREE, Work::Host(Box::new(work)))
    }

    fn clEnqueueSVMMemcpy(
        command: Command,
        blocking: cl_bool,
        to: Address,
        from: Address,
        bytes: usize,
    ) -> ClResult<()> {
        let command = command.blocking(blocking).on_shared_memory()?;
        // SAFETY: the call's contract.
        let copy = unsafe { copy_pointers(command.queue, to, from, bytes) }?;
        command.submit(CL_COMMAND_SVM_MEMCPY, copy)
    }

    fn clEnqueueSVMMap(
        command: Command,
        blocking: cl_bool,
        flags: cl_map_flags,
        address: Address,
        bytes: usize,
    ) -> ClResult<()> {
        let command = command.blocking(blocking).on_shared_memory()?;
        ensure!(!address.is_null() && bytes > 0, CL_INVALID_VALUE, "the range is empty");
        map::access(flags)?;
        command.submit(CL_COMMAND_SVM_MAP, Work::Nothing)
    }

    fn clEnqueueSVMUnmap(command: Command, address: Address) -> ClResult<()> {
        let command = command.on_shared_memory()?;
        ensure!(!address.is_null(), CL_INVALID_VALUE, "the host pointer is null");
        command.submit(CL_COMMAND_SVM_UNMAP, Work::Nothing)
    }

    fn clEnqueueSVMMigrateMem(
        command: Command,
        count: cl_uint,
        addresses: InArray<Address>,
        sizes: InArray<usize>,
        flags: cl_mem_migration_flags,
    ) -> ClResult<()> {
        let command = command.on_shared_memory()?;
        // SAFETY: the call's contract.
        let (addresses, sizes) =
            unsafe { (addresses.required(count, "pointers")?, sizes.slice(count as usize)) };
        for (index, &address) in addresses.iter().enumerate() {
            let bytes = sizes.map_or(0, |sizes| sizes[index]);
            let fits = command
                .queue
                .context
                .allocations
                .bytes_from(address)
                .is_none_or(|room| bytes <= room);
            ensure!(
                fits && !address.is_null(),
                CL_INVALID_VALUE,
                "range {index} is not inside an allocation"
            );
        }
        check_migration(flags)?;
        command.submit(CL_COMMAND_SVM_MIGRATE_MEM, Work::Nothing)
    }
);

recordable_commands!(
    #[recorded_by(clCommandSVMMemFillKHR)]
    fn clEnqueueSVMMemFill(
        command: Command,
        to: Address,
        pattern: InArray<u8>,
        pattern_bytes: usize,
        bytes: usize,
    ) -> ClResult<()> {
        let command = command.on_shared_memory()?;
        // SAFETY: the call's contract.
        let fill = unsafe { fill_pointer(command.queue, to, pattern, pattern_bytes, bytes) }?;
        command.submit(CL_COMMAND_SVM_MEMFILL, fill)
    }
);

recorded_commands!(
    fn clCommandSVMMemcpyKHR(
        command: Command,
        to: Address,
        from: Address,
        bytes: usize,
    ) -> ClResult<()> {
        let command = command.on_shared_memory()?;
        // SAFETY: the call's contract.
        let copy = unsafe { copy_pointers(command.queue, to, from, bytes) }?;
        command.submit(CL_COMMAND_SVM_MEMCPY, copy)
    }
);

/// # Safety
/// Each pointer is inside an allocation, or has this many bytes.
pub(super) unsafe fn copy_pointers(
    queue: &ClQueue,
    to: Address,
    from: Address,
    bytes: usize,
) -> ClResult<Operation> {
    let allocations = &queue.context.allocations;
    // SAFETY: the caller's promise.
    let (from, to) = unsafe { (allocations.place(from, bytes)?, allocations.place(to, bytes)?) };
    copy_apart(from, to, [bytes, 1, 1])
}

/// # Safety
/// As for [`copy_pointers`] and [`fill_pattern`].
pub(super) unsafe fn fill_pointer(
    queue: &ClQueue,
    to: Address,
    pattern: InArray<u8>,
    pattern_bytes: usize,
    bytes: usize,
) -> ClResult<Operation> {
    // SAFETY: the caller's promise.
    let pattern = unsafe { fill_pattern(&pattern, pattern_bytes, to.0.addr()) }?;
    // SAFETY: the caller's promise.
    let to = unsafe { queue.context.allocations.place(to, bytes) }?;
    Ok(Operation::fill(to, [bytes, 1, 1], pattern)?)
}
