//! The types of `ocl_hook.h`, and running hooks around one call.

use crate::signature::{Signature, StatusPlace};
use std::ffi::{c_char, c_void};

pub const VERSION: u32 = 1;
pub const MAX_HOOKS: usize = 8;
/// The libraries that libocl loads hooks from, separated as in `PATH`.
pub const MODULES_VARIABLE: &str = "COPRTHR_OCL_HOOKS";

/// `ocl_call`
#[repr(C)]
pub struct Call {
    pub result: u64,
    pub name: *const c_char,
    pub argv: *mut u64,
    pub argc: u32,
    pub status: i32,
    pub data: *mut c_void,
}

pub type Function = unsafe extern "C" fn(call: *mut Call, user_data: *mut c_void);

/// `ocl_hook`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Hook {
    pub version: u32,
    pub before: Option<Function>,
    pub after: Option<Function>,
    pub user_data: *mut c_void,
}

// SAFETY: the header says that hooks are called on any thread.
unsafe impl Send for Hook {}
// SAFETY: as above.
unsafe impl Sync for Hook {}

/// Makes a call inside `hooks`, of which the first is outermost. `invoke` calls one of them.
///
/// # Safety
/// The arguments are those of `signature`, and `call` is sound with what hooks leave of them.
pub unsafe fn around(
    hooks: &[Hook],
    signature: &Signature,
    arguments: &mut [u64],
    invoke: impl Fn(Function, *mut Call, *mut c_void),
    call: &dyn Fn(&[u64]) -> (u64, i32),
) -> u64 {
    let (argv, count) = (arguments.as_mut_ptr(), arguments.len());
    let name = signature.name.as_ptr();
    let mut data = [std::ptr::null_mut(); MAX_HOOKS];
    for (hook, data) in hooks.iter().zip(&mut data) {
        let mut seen = Call { result: 0, name, argv, argc: count as u32, status: 0, data: *data };
        if let Some(before) = hook.before {
            invoke(before, &mut seen, hook.user_data);
        }
        *data = seen.data;
    }
    // SAFETY: it is `arguments`, which no hook is using now.
    let (mut result, mut status) = call(unsafe { std::slice::from_raw_parts(argv, count) });
    for (hook, data) in hooks.iter().zip(data).rev() {
        let mut seen = Call { result, name, argv, argc: count as u32, status, data };
        if let Some(after) = hook.after {
            invoke(after, &mut seen, hook.user_data);
        }
        result = seen.result;
        if matches!(signature.status_place(), StatusPlace::Result) {
            status = result as i32;
        }
    }
    result
}
