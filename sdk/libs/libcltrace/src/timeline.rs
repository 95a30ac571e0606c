//! Events in Chrome's trace format. cltrace writes the array's brackets and its first element.

use crate::catalogue::Api;
use crate::record::{Outcome, Record};
use crate::session::Session;
use serde_json::{Value, json};
use std::cell::Cell;
use std::process;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A queue's track is a thread whose id no real one has.
const FIRST_QUEUE_TRACK: u64 = 1 << 30;

/// A command on a queue's track, in the session's nanoseconds.
pub struct Slice<'a> {
    pub name: &'a str,
    pub category: &'a str,
    pub track: u64,
    pub times: [u64; 2],
    pub command: u64,
    pub details: Value,
}

pub fn call(session: &Session, record: &Record, outcome: &Outcome, arguments: &str, result: &str) {
    if session.timeline.is_none() {
        return;
    }
    introduce_thread(session);
    let category = if record.function.api == Api::OpenCl { "opencl" } else { "stdcl" };
    let mut event =
        span(record.function.name(), category, thread_id(), [record.began, outcome.ended]);
    event["args"] = json!({ "arguments": arguments, "result": result });
    if let Some(command) = outcome.command {
        link(&mut event, command, "flow_out");
    }
    write(session, &event);
}

pub fn command(session: &Session, slice: Slice<'_>) {
    let mut event = span(slice.name, slice.category, slice.track, slice.times);
    event["args"] = slice.details;
    link(&mut event, slice.command, "flow_in");
    write(session, &event);
}

pub fn new_track(session: &Session, name: &str) -> u64 {
    introduce_process(session);
    let track = FIRST_QUEUE_TRACK + session.shared.new_id();
    label(session, "thread_name", track, name);
    track
}

pub fn thread_id() -> u64 {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: the call has no preconditions. glibc before 2.30 has no function for it.
    return unsafe { libc::syscall(libc::SYS_gettid) } as u64;
    #[cfg(target_os = "freebsd")]
    // SAFETY: the call has no preconditions.
    return unsafe { libc::pthread_getthreadid_np() } as u64;
}

fn span(name: &str, category: &str, track: u64, [start, end]: [u64; 2]) -> Value {
    let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
    json!({
        "ph": "X", "name": name, "cat": category, "pid": process::id(), "tid": track,
        "ts": microseconds(start), "dur": microseconds(end.saturating_sub(start)),
    })
}

/// Makes the event one end of the arrow from a call to its command.
fn link(event: &mut Value, command: u64, end: &str) {
    event["bind_id"] = format!("{command:#x}").into();
    event[end] = true.into();
}

// These two remember a process id, since the child of a fork has to introduce itself again.

fn introduce_process(session: &Session) {
    static INTRODUCED: AtomicU32 = AtomicU32::new(0);
    if INTRODUCED.swap(process::id(), Relaxed) != process::id() {
        let program = std::env::current_exe().unwrap_or_default();
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        label(session, "process_name", thread_id(), &name);
    }
}

fn introduce_thread(session: &Session) {
    thread_local!(static INTRODUCED: Cell<u32> = const { Cell::new(0) });
    if INTRODUCED.replace(process::id()) != process::id() {
        introduce_process(session);
        let is_main = thread_id() == u64::from(process::id());
        label(session, "thread_name", thread_id(), if is_main { "main thread" } else { "thread" });
    }
}

fn label(session: &Session, what: &str, track: u64, name: &str) {
    let pid = process::id();
    write(
        session,
        &json!({ "ph": "M", "name": what, "pid": pid, "tid": track, "args": { "name": name } }),
    );
}

fn write(session: &Session, event: &Value) {
    if let Some(file) =
        session.timeline.as_ref().filter(|_| !session.shared.is_closed.load(Relaxed))
    {
        file.write(&format!(",\n{event}"));
    }
}
