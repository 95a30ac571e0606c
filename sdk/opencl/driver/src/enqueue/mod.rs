//! The calls that queue a command, and the part that they have in common.

/// Makes entry points of functions that queue a command. In place of the [`Command`], C passes
/// a queue first, and a wait list and a place for the event last.
macro_rules! commands {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident($command:ident: Command $(, $parameter:ident: $type:ty)* $(,)?) -> ClResult<()> $body:block
    )*) => {$(
        $(#[$attribute])*
        pub unsafe fn $name(
            queue: Handle<crate::queue::ClQueue>,
            $($parameter: $type,)*
            waits: cl_uint,
            wait_list: super::WaitList,
            event: super::EventOut,
        ) -> cl_int {
            status(|| {
                // SAFETY: the call's contract.
                let $command = unsafe { Command::new(&queue, waits, wait_list, event) }?;
                $body
            })
        }
    )*};
}

/// Makes entry points of functions that record a command. In place of the [`Command`], C passes a
/// command buffer, a queue and properties first, and sync-points and a place for a handle last.
macro_rules! recorded_commands {
    ($(
        fn $name:ident($command:ident: Command $(, $parameter:ident: $type:ty)* $(,)?) -> ClResult<()> $body:block
    )*) => {$(
        pub unsafe fn $name(
            buffer: Handle<crate::command_buffer::ClCommandBuffer>,
            queue: Handle<crate::queue::ClQueue>,
            properties: Properties<cl_command_properties_khr>,
            $($parameter: $type,)*
            waits: cl_uint,
            wait_list: crate::command_buffer::SyncPoints,
            point: Out<cl_sync_point_khr>,
            handle: Out<RawHandle<crate::command_buffer::dispatch::ClDispatch>>,
        ) -> cl_int {
            status(|| {
                // SAFETY: the call's contract.
                let recorder = unsafe { super::Recorder::new(&buffer, queue, waits, wait_list, point) }?;
                let $command = Command::recorded(recorder.immutable(properties, handle)?);
                $body
            })
        }
    )*};
}

/// Both kinds of entry point, from one function.
macro_rules! recordable_commands {
    ($(#[recorded_by($recording:ident)] fn $name:ident $parameters:tt -> ClResult<()> $body:block)*) => {
        commands!($(fn $name $parameters -> ClResult<()> $body)*);
        recorded_commands!($(fn $recording $parameters -> ClResult<()> $body)*);
    };
}

pub mod buffer;
pub mod image;
pub mod kernel;
pub mod map;
pub mod marker;
pub mod replay;
pub mod svm;
pub mod transfer;
pub mod unified;

use crate::command_buffer::Recorder;
use crate::event::{ClEvent, Origin};
use crate::ffi::*;
use crate::memory::ClMemory;
use crate::queue::ClQueue;
use coprthr_runtime::{Base, BoxCopy, Event, Operation, Place, Work};
use std::sync::Arc;

pub type WaitList = InArray<Handle<ClEvent>>;
pub type EventOut = Out<RawHandle<ClEvent>>;

/// A command whose queue and wait list have been checked.
struct Command<'a> {
    queue: &'a Object<ClQueue>,
    wait_for: Vec<Arc<Event>>,
    event: EventOut,
    is_blocking: bool,
    /// If it goes into a command buffer, and not into the queue.
    recorder: Option<Recorder<'a>>,
}

impl<'a> Command<'a> {
    /// # Safety
    /// The list is null, or has `count` events.
    unsafe fn new(
        queue: &'a Handle<ClQueue>,
        count: cl_uint,
        list: WaitList,
        event: EventOut,
    ) -> ClResult<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::on(queue.get()?, count, list, event) }
    }

    /// # Safety
    /// As for [`Self::new`].
    unsafe fn on(
        queue: &'a Object<ClQueue>,
        count: cl_uint,
        list: WaitList,
        event: EventOut,
    ) -> ClResult<Self> {
        ensure!(
            list.is_null() == (count == 0),
            CL_INVALID_EVENT_WAIT_LIST,
            "the wait list and its count of {count} disagree"
        );
        let mut wait_for = Vec::new();
        // SAFETY: the caller's promise.
        for handle in unsafe { list.slice(count as usize) }.unwrap_or_default() {
            let event = handle.get_or(CL_INVALID_EVENT_WAIT_LIST)?;
            queue.context.ensure_owns(event.context(), "event")?;
            wait_for.push(event.core.clone());
        }
        Ok(Self { queue, wait_for, event, is_blocking: false, recorder: None })
    }

    fn recorded(recorder: Recorder<'a>) -> Self {
        let (queue, recorder) = (&*recorder.buffer.queue, Some(recorder));
        Self { queue, wait_for: Vec::new(), event: Out::NULL, is_blocking: false, recorder }
    }

    fn blocking(self, is_blocking: cl_bool) -> Self {
        Self { is_blocking: is_blocking != CL_FALSE, ..self }
    }

    fn memory<'m>(&self, handle: &'m Handle<ClMemory>) -> ClResult<&'m ClMemory> {
        let memory = handle.get()?;
        self.queue.context.ensure_owns(&memory.context, "memory object")?;
        Ok(memory)
    }

    fn submit(self, command_type: cl_command_type, work: impl Into<Work>) -> ClResult<()> {
        if let Some(recorder) = self.recorder {
            recorder.record(work.into());
            return Ok(());
        }
        let core = self.queue.core.enqueue(work.into(), self.wait_for)?;
        if self.is_blocking {
            let outcome = core.wait();
            // An earlier command's failure makes what this one has read worthless.
            self.queue.core.take_fault()?;
            outcome?;
        }
        if !self.event.is_null() {
            let origin = Origin::Command(self.queue.share(), command_type);
            self.event.set(Object::create(ClEvent { core, origin }));
        }
        Ok(())
    }
}

/// An origin or a region.
fn triple(given: In<[usize; 3]>) -> ClResult<[usize; 3]> {
    given.get().ok_or_else(|| error!(CL_INVALID_VALUE, "an origin or a region is null"))
}

/// A copy on the device, whose two sides must not overlap.
fn copy_apart(from: Place, to: Place, size: [usize; 3]) -> ClResult<Operation> {
    let operation = Operation::copy(from, to, size)?;
    let overlaps = matches!(&operation, Operation::Copy(copy) if overlap(copy));
    ensure!(!overlaps, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    Ok(operation)
}

fn overlap(copy: &BoxCopy) -> bool {
    let (first, second, [bytes, rows, slices]) = copy.parts();
    let (first_start, second_start) = match (&first.base, &second.base) {
        (Base::Buffer(a), Base::Buffer(b)) if a.shares_memory_with(b) => (a.offset(), b.offset()),
        (Base::Host(a), Base::Host(b)) => (a.address(0).addr(), b.address(0).addr()),
        _ => return false,
    };
    // Each side's rows ascend, so they can be compared as two sorted lists.
    let row_start = |start: usize, place: &Place, index: usize| {
        start + place.layout.offset_of([0, index % rows, index / rows])
    };
    let (mut in_first, mut in_second) = (0, 0);
    while in_first.max(in_second) < rows * slices {
        let (left, right) =
            (row_start(first_start, first, in_first), row_start(second_start, second, in_second));
        if left.abs_diff(right) < bytes {
            return true;
        }
        if left < right {
            in_first += 1;
        } else {
            in_second += 1;
        }
    }
    false
}

/// The pattern of a fill, which is the size of an OpenCL type and divides the start.
///
/// # Safety
/// It is null, or has this many bytes.
unsafe fn fill_pattern(pattern: &InArray<u8>, bytes: usize, start: usize) -> ClResult<&[u8]> {
    let is_type_size = bytes.is_power_of_two() && bytes <= 128;
    ensure!(is_type_size, CL_INVALID_VALUE, "a pattern has 1, 2, 4 ... 128 bytes, not {bytes}");
    ensure!(
        start.is_multiple_of(bytes),
        CL_INVALID_VALUE,
        "the start is not a multiple of the pattern's size"
    );
    // SAFETY: the caller's promise.
    unsafe { pattern.slice(bytes) }.ok_or_else(|| error!(CL_INVALID_VALUE, "the pattern is null"))
}

fn check_migration(flags: cl_mem_migration_flags) -> ClResult<()> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(flags & !known == 0, CL_INVALID_VALUE, "the flags {flags:#x} are unknown");
    Ok(())
}
