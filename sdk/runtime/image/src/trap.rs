//! `__builtin_trap`. No kernel may end its host, so the work-item returns and leaves a mark.

use std::cell::Cell;

thread_local!(static HAS_TRAPPED: Cell<bool> = const { Cell::new(false) });

/// Whether a kernel has trapped on this thread since the last call.
pub fn take_trap() -> bool {
    HAS_TRAPPED.take()
}

kernel_callable! {
    pub unsafe fn trap() {
        HAS_TRAPPED.set(true);
    }
}
