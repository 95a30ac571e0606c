//! What the C++ containers need when their newest elements may be on a device.

use crate::errors::status;
use crate::memory::Allocation;
use std::ffi::{c_int, c_void};
use stdcl::Completion;
use stdcl::memory::{Block, Direction};

/// A kernel written by hand counts only in SEMIAUTO: in the other modes the host has the elements.
fn is_newer_on_device(block: &Block, is_semiauto: c_int) -> bool {
    let state = block.state();
    state.has_device_result() || (is_semiauto != 0 && state.kernel_may_have_written())
}

/// Completes a copy between containers, once their host elements have been copied.
#[unsafe(no_mangle)]
unsafe extern "C" fn __stdcl_container_copy(
    target: *mut c_void,
    source: *const c_void,
    bytes: usize,
    is_semiauto: c_int,
) -> c_int {
    status("a container's copy", || {
        let (to, from) = (Allocation::around(target)?, Allocation::around(source)?);
        let (to, from) = (&to.block, &from.block);
        let [target_home, source_home] = [to, from].map(|block| block.state().context().cloned());
        let devices_count =
            is_semiauto != 0 || [to, from].iter().any(|block| is_newer_on_device(block, 0));
        // SAFETY: the program is inside the copy, so nothing else uses the target.
        unsafe {
            match (target_home, source_home) {
                (None, _) if is_newer_on_device(from, is_semiauto) => {
                    from.read_device(to.host(), bytes)
                }
                (Some(_), Some(_)) if devices_count => {
                    let is_newer = is_newer_on_device(from, 1);
                    from.copy_start_to(to, bytes).map(|()| to.state().set_device_result(is_newer))
                }
                (Some(home), None) if devices_count => {
                    to.sync(&home, 0, Direction::ToDevice, Completion::Wait).map(drop)
                }
                _ => Ok(()),
            }
        }
    })
}

/// Brings the first bytes of a result to the host, where a SEMIAUTO container is about to move them.
/// From then on the host has the newest elements.
#[unsafe(no_mangle)]
unsafe extern "C" fn __stdcl_container_fetch(storage: *mut c_void, bytes: usize) -> c_int {
    status("a container's change of size", || {
        let block = &Allocation::around(storage)?.block;
        if block.state().has_device_result() {
            if bytes > 0 {
                // SAFETY: the program is inside a member of the container, so nothing else uses it.
                unsafe { block.read_device(block.host(), bytes) }?;
            }
            block.state().set_device_result(false);
        }
        Ok(())
    })
}
