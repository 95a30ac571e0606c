//! Commands on shared virtual memory. It is the host's own, so mapping and migrating only order.

use super::{Command, EventOut, WaitList, check_migration, copy_apart, fill_pattern, map};
use crate::ffi::*;
use crate::memory::svm;
use crate::queue::ClQueue;
use coprthr_runtime::{Operation, Place, Work};

type Free = extern "C" fn(Handle<ClQueue>, cl_uint, *mut Address, UserData);

impl Command<'_> {
    fn on_shared_memory(self) -> ClResult<Self> {
        svm::ensure_offered([self.queue.device.info()])?;
        Ok(self)
    }
}

pub extern "C" fn clEnqueueSVMFree(
    queue: Handle<ClQueue>,
    count: cl_uint,
    addresses: In<Address>,
    free: Option<Free>,
    user_data: UserData,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?.on_shared_memory()?;
        let (queue, mut addresses) =
            (command.queue.share(), addresses.optional(count, "pointers")?.to_vec());
        let work = move || match free {
            Some(free) => free(queue.handle(), count, addresses.as_mut_ptr(), user_data),
            None => addresses.into_iter().for_each(|address| queue.context.svm.free(address)),
        };
        command.submit(CL_COMMAND_SVM_FREE, Work::Host(Box::new(work)))
    })
}

pub extern "C" fn clEnqueueSVMMemcpy(
    queue: Handle<ClQueue>,
    blocking: cl_bool,
    to: Address,
    from: Address,
    bytes: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command =
            Command::new(&queue, waits, wait_list, event)?.blocking(blocking).on_shared_memory()?;
        let (from, to) = (Place::linear(from.base()?, 0), Place::linear(to.base()?, 0));
        command.submit(CL_COMMAND_SVM_MEMCPY, copy_apart(from, to, [bytes, 1, 1])?)
    })
}

pub extern "C" fn clEnqueueSVMMemFill(
    queue: Handle<ClQueue>,
    to: Address,
    pattern: In<u8>,
    pattern_bytes: usize,
    bytes: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?.on_shared_memory()?;
        let pattern = fill_pattern(&pattern, pattern_bytes, to.as_ptr().addr())?;
        command.submit(
            CL_COMMAND_SVM_MEMFILL,
            Operation::fill(Place::linear(to.base()?, 0), [bytes, 1, 1], pattern)?,
        )
    })
}

pub extern "C" fn clEnqueueSVMMap(
    queue: Handle<ClQueue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    address: Address,
    bytes: usize,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command =
            Command::new(&queue, waits, wait_list, event)?.blocking(blocking).on_shared_memory()?;
        ensure!(!address.is_null() && bytes > 0, CL_INVALID_VALUE, "the range is empty");
        map::access(flags)?;
        command.submit(CL_COMMAND_SVM_MAP, Work::Nothing)
    })
}

pub extern "C" fn clEnqueueSVMUnmap(
    queue: Handle<ClQueue>,
    address: Address,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?.on_shared_memory()?;
        address.base()?;
        command.submit(CL_COMMAND_SVM_UNMAP, Work::Nothing)
    })
}

pub extern "C" fn clEnqueueSVMMigrateMem(
    queue: Handle<ClQueue>,
    count: cl_uint,
    addresses: In<Address>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let command = Command::new(&queue, waits, wait_list, event)?.on_shared_memory()?;
        for (index, &address) in addresses.required(count, "pointers")?.iter().enumerate() {
            let bytes = sizes.slice(count as usize).map_or(0, |sizes| sizes[index]);
            let fits =
                command.queue.context.svm.bytes_from(address).is_none_or(|room| bytes <= room);
            ensure!(
                fits && !address.is_null(),
                CL_INVALID_VALUE,
                "range {index} is not inside an allocation"
            );
        }
        check_migration(flags)?;
        command.submit(CL_COMMAND_SVM_MIGRATE_MEM, Work::Nothing)
    })
}
