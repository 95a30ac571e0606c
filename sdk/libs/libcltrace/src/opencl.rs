//! The hook around OpenCL's calls.

use crate::record::{Outcome, Record};
use crate::session::Session;
use crate::{catalogue, commands, kernels, profiling};
use coprthr_opencl_calls::hook::{Call, Hook, VERSION};
use coprthr_opencl_calls::signature::Word;
use opencl_sys::{CL_SUCCESS, cl_event};
use std::ffi::{CStr, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::{ptr, slice};

pub static HOOK: Hook =
    Hook { version: VERSION, before: Some(before), after: Some(after), user_data: ptr::null_mut() };

/// What lasts from `before` to `after`. Changed arguments point into it.
struct Underway {
    record: Record,
    event: cl_event,
    queue_properties: Vec<u64>,
}

/// Whether there is a session. If so, it learns that a loader has found this library.
pub fn attach() -> bool {
    Session::get().inspect(|session| session.shared.is_reached.store(true, Relaxed)).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn ocl_hook_module(_version: u32) -> Option<&'static Hook> {
    attach().then_some(&HOOK)
}

unsafe extern "C" fn before(call: *mut Call, _: *mut c_void) {
    // SAFETY: the contracts of `ocl_hook.h` and of OpenCL. `after` frees the box.
    unsafe {
        let call = &mut *call;
        let function = catalogue::named(CStr::from_ptr(call.name));
        let (Some(session), Some(function)) = (Session::get(), function) else { return };
        let words = slice::from_raw_parts_mut(call.argv, call.argc as usize);
        let record = Record::begin(session, function, words);
        let underway = Underway { record, event: ptr::null_mut(), queue_properties: Vec::new() };
        let underway = Box::into_raw(Box::new(underway));
        call.data = underway.cast();
        if session.timeline.is_some() {
            profiling::before(&(*underway).record, words, &mut (*underway).queue_properties);
            commands::ask_for_event(function.signature, words, &raw mut (*underway).event);
        }
        (*underway).record.began = session.shared.now();
    }
}

unsafe extern "C" fn after(call: *mut Call, _: *mut c_void) {
    // SAFETY: as in `before`, which made the box.
    unsafe {
        let call = &mut *call;
        let Some(session) = Session::get().filter(|_| !call.data.is_null()) else { return };
        let ended = session.shared.now();
        let Underway { record, event, .. } = &*Box::from_raw(call.data.cast::<Underway>());
        let mut outcome =
            Outcome { ended, result: call.result, status: call.status, command: None };
        if outcome.status == CL_SUCCESS {
            kernels::learn(record, outcome.result);
        }
        if session.timeline.is_some() && outcome.status == CL_SUCCESS {
            if let Some(status) = profiling::after(record, outcome.result) {
                (outcome.status, outcome.result) = (status, status.to_word());
                call.result = outcome.result;
            }
            outcome.command = commands::after(session, record, &outcome, *event);
        }
        record.end(session, &outcome);
        if session.timeline.is_some() {
            commands::report_finished(session);
        }
    }
}
