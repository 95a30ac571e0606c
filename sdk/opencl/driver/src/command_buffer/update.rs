//! Changing recorded launches between replays.

use super::ClCommandBuffer;
use super::dispatch::{ClDispatch, Settings};
use crate::enqueue::kernel::nd_range;
use crate::ffi::*;
use crate::kernel::check_exec_info;
use crate::memory::svm;
use coprthr_runtime::NdRange;
use coprthr_support::sync::lock;
use std::collections::BTreeMap;

/// `cl_mutable_dispatch_config_khr`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Update {
    command: Handle<ClDispatch>,
    arg_count: cl_uint,
    pointer_count: cl_uint,
    exec_info_count: cl_uint,
    dimensions: cl_uint,
    args: InArray<Setting<InArray<u8>>>,
    pointers: InArray<Setting<Address>>,
    exec_infos: InArray<Setting<Address>>,
    offset: InArray<usize>,
    global: InArray<usize>,
    local: InArray<usize>,
}

/// `cl_mutable_dispatch_arg_khr` and `cl_mutable_dispatch_exec_info_khr`
#[repr(C)]
#[derive(Clone, Copy)]
struct Setting<Pointer> {
    /// An argument's index, or a setting's name.
    which: cl_uint,
    size: usize,
    value: Pointer,
}

// SAFETY: it is a pointer, and the only type of update is the structure that it points to.
unsafe impl Mirrors<*const c_void> for In<Update> {}

/// Either every update is made, or none.
pub unsafe fn clUpdateMutableCommandsKHR(
    buffer: Handle<ClCommandBuffer>,
    count: cl_uint,
    types: InArray<cl_command_buffer_update_type_khr>,
    updates: InArray<In<Update>>,
) -> cl_int {
    status(|| {
        let buffer = buffer.get()?;
        let mut state = lock(&buffer.state);
        ensure!(
            state.is_finalised && buffer.is_mutable,
            CL_INVALID_OPERATION,
            "only a mutable command buffer that is finalised can be updated"
        );
        // SAFETY: the call's contract.
        let (types, updates) =
            unsafe { (types.optional(count, "types")?, updates.optional(count, "updates")?) };
        let mut changed = BTreeMap::new();
        for (&kind, update) in types.iter().zip(updates) {
            let is_known = kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
            ensure!(is_known, CL_INVALID_VALUE, "{kind:#x} is not a type of update");
            let update =
                update.get().ok_or_else(|| error!(CL_INVALID_VALUE, "an update is null"))?;
            let dispatch = update.command.get()?;
            ensure!(
                dispatch.buffer.address() == buffer.handle().address(),
                CL_INVALID_MUTABLE_COMMAND_KHR,
                "the command belongs to another command buffer"
            );
            let (_, settings) = changed
                .entry(dispatch.index)
                .or_insert_with(|| (dispatch.share(), lock(&dispatch.settings).clone()));
            // SAFETY: the call's contract.
            unsafe { update.apply(dispatch, settings) }?;
        }
        // SAFETY: the call's contract.
        let steps = changed.values().map(|(_, settings)| unsafe { settings.step(&buffer.queue) });
        let mut steps = steps.collect::<ClResult<Vec<_>>>()?;
        for (dispatch, settings) in changed.values() {
            ensure!(
                is_uniform(settings.range) == is_uniform(lock(&dispatch.settings).range),
                CL_INVALID_OPERATION,
                "an update cannot change whether the groups divide the range"
            );
        }
        for ((index, (dispatch, settings)), step) in changed.into_iter().zip(&mut steps) {
            *lock(&dispatch.settings) = settings;
            std::mem::swap(&mut state.steps[index], step);
        }
        // The old steps may be the last users of buffers, whose callbacks can call back in.
        let outdated = (state.recording.take(), steps);
        drop(state);
        drop(outdated);
        Ok(())
    })
}

impl Update {
    /// # Safety
    /// Its lists are as the extension asks.
    unsafe fn apply(&self, dispatch: &ClDispatch, settings: &mut Settings) -> ClResult<()> {
        let asked = [
            (!self.offset.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR),
            (!self.global.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR),
            (!self.local.is_null(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR),
            (self.arg_count > 0 || self.pointer_count > 0, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR),
            (self.exec_info_count > 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR),
        ];
        ensure!(
            asked.iter().all(|&(is_asked, field)| !is_asked || dispatch.updatable & field != 0),
            CL_INVALID_OPERATION,
            "the command was not recorded with all of these fields updatable"
        );
        let (range, kernel) = (&mut settings.range, &dispatch.kernel);
        let dimensions = range.dimensions as cl_uint;
        ensure!(
            [0, dimensions].contains(&self.dimensions),
            CL_INVALID_OPERATION,
            "the command has {dimensions} dimensions, which cannot change"
        );
        // SAFETY: the caller's promise.
        unsafe {
            let given = nd_range(dimensions, self.offset, self.global, self.local)?;
            range.offset = if self.offset.is_null() { range.offset } else { given.offset };
            range.global = if self.global.is_null() { range.global } else { given.global };
            range.local = given.local.or(range.local);
            for arg in self.args.optional(self.arg_count, "arguments")? {
                let value = kernel.arg(arg.which, arg.size, arg.value)?;
                settings.kernel.set_arg(arg.which as usize, value)?;
            }
            for pointer in self.pointers.optional(self.pointer_count, "pointers")? {
                svm::ensure_offered(kernel.program.context.infos())?;
                settings
                    .kernel
                    .set_arg(pointer.which as usize, kernel.pointer_arg(pointer.value))?;
            }
            for info in self.exec_infos.optional(self.exec_info_count, "settings")? {
                check_exec_info(&kernel.program.context, info.which, info.size, info.value)?;
            }
        }
        Ok(())
    }
}

fn is_uniform(NdRange { global, local, .. }: NdRange) -> bool {
    local.is_none_or(|local| (0..3).all(|axis| global[axis].is_multiple_of(local[axis])))
}
