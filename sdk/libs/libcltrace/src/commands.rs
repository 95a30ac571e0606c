//! Follows commands by their events, and puts each on its queue's track when it has finished.
//!
//! Events are polled after each call. A callback could come too late: drivers may run it after
//! the program has seen the command finish, and has exited.

use crate::record::{Outcome, Record};
use crate::session::Session;
use crate::timeline::{self, Slice};
use crate::{kernels, show};
use coprthr_opencl_calls::driver::device_name;
use coprthr_opencl_calls::signature::{Signature, Word};
use coprthr_opencl_calls::{forward, query};
use coprthr_support::sync::lock;
use opencl_sys::*;
use serde_json::Value;
use std::collections::{BTreeMap, VecDeque};
use std::process;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, Once};

/// By queue, oldest first.
static PENDING: Mutex<BTreeMap<u64, VecDeque<Command>>> = Mutex::new(BTreeMap::new());
static QUEUES: Mutex<BTreeMap<u64, Queue>> = Mutex::new(BTreeMap::new());
/// The process whose events are pending. The child of a fork must leave them alone.
static OWNER: AtomicU32 = AtomicU32::new(0);

struct Command {
    /// With a reference of our own.
    event: u64,
    number: u64,
    name: String,
    category: &'static str,
    details: Value,
    /// When its call began and ended.
    call: [u64; 2],
}

#[derive(Default)]
struct Queue {
    title: String,
    clock: Clock,
    /// Each track, and when its last command ends. Commands that overlap need one each.
    tracks: Vec<(u64, u64)>,
}

/// What to add to a device's times to get the session's.
#[derive(Default)]
struct Clock(Option<i128>);

/// Has the driver put an event in `place` if the program wants none.
pub fn ask_for_event(signature: &Signature, words: &mut [u64], place: *mut cl_event) {
    // For a marker, no event is a mistake that the program must be told of.
    let is_optional = signature.is_command() && !signature.is("clEnqueueMarker");
    if let Some(index) =
        signature.position("event").filter(|&index| is_optional && words[index] == 0)
    {
        words[index] = place.to_word();
    }
}

/// Gives the number of the command that the call enqueued, if it did.
///
/// # Safety
/// The call has just succeeded, and `own_event` is what it left in the place of [`ask_for_event`].
pub unsafe fn after(
    session: &Session,
    record: &Record,
    outcome: &Outcome,
    own_event: cl_event,
) -> Option<u64> {
    let signature = record.function.signature;
    // SAFETY: the caller's promise.
    unsafe {
        if signature.starts_with("clCreateCommandQueue") {
            add_queue(Word::from_word(outcome.result));
        } else if signature.is("clGetEventInfo")
            && record.word("what")? == u64::from(CL_EVENT_REFERENCE_COUNT)
        {
            let (event, count) =
                (record.word("event")?, <*mut cl_uint>::from_word(record.word("value")?));
            if !count.is_null()
                && lock(&PENDING).values().flatten().any(|command| command.event == event)
            {
                count.write_unaligned(count.read_unaligned().saturating_sub(1));
            }
        } else if signature.is_command() {
            let event = match <*const cl_event>::from_word(record.word("event")?).as_ref() {
                Some(&event) => {
                    forward!(event, CL_INVALID_EVENT, clRetainEvent(event)).ok()?;
                    event
                }
                None => own_event,
            };
            let queue = record.word("queue")?;
            // An extension's function may have made it, unseen.
            if !lock(&QUEUES).contains_key(&queue) {
                add_queue(Word::from_word(queue));
            }
            let number = session.shared.new_id();
            follow(queue, Command::new(record, [record.began, outcome.ended], event, number));
            return Some(number);
        }
    }
    None
}

/// Reports each queue's commands up to its first that has not finished.
pub fn report_finished(session: &Session) {
    if OWNER.load(Relaxed) != process::id() {
        return;
    }
    let taken = std::mem::take(&mut *lock(&PENDING));
    for (queue, mut commands) in taken {
        while commands.pop_front_if(|command| command.report(session, queue)).is_some() {}
        if !commands.is_empty() {
            let mut pending = lock(&PENDING);
            commands.extend(pending.remove(&queue).unwrap_or_default());
            pending.insert(queue, commands);
        }
    }
}

fn follow(queue: u64, command: Command) {
    extern "C" fn report_the_rest() {
        let Some(session) = Session::get().filter(|_| OWNER.load(Relaxed) == process::id()) else {
            return;
        };
        let taken = std::mem::take(&mut *lock(&PENDING));
        for (queue, commands) in taken {
            for mut command in commands {
                command.report(session, queue);
            }
        }
    }
    static AT_EXIT: Once = Once::new();
    // SAFETY: the library is never unloaded. Coming this late, it runs before the drivers' handlers.
    AT_EXIT.call_once(|| _ = unsafe { libc::atexit(report_the_rest) });
    let mut pending = lock(&PENDING);
    if OWNER.swap(process::id(), Relaxed) != process::id() {
        pending.clear();
    }
    pending.entry(queue).or_default().push_back(command);
}

/// # Safety
/// `queue` is a queue.
unsafe fn add_queue(queue: cl_command_queue) {
    // SAFETY: the caller's promise.
    let device = unsafe {
        query!(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE) -> cl_device_id)
            .and_then(|device| device_name(device))
    };
    let title = format!("queue {queue:p} on {}", device.as_deref().unwrap_or("a device"));
    lock(&QUEUES).insert(queue.to_word(), Queue { title, ..Queue::default() });
}

impl Command {
    fn new(record: &Record, call: [u64; 2], event: cl_event, number: u64) -> Self {
        const DETAILS: [&str; 4] = ["global_work_size", "local_work_size", "size", "region"];
        let kernel = record.word("kernel").and_then(kernels::name);
        let details = DETAILS.into_iter().filter_map(|name| Some((name, record.text(name)?)));
        Self {
            event: event.to_word(),
            number,
            name: kernel.unwrap_or_else(|| record.function.name().replacen("clEnqueue", "", 1)),
            category: if record.function.signature.is_kernel() { "kernel" } else { "command" },
            details: details.collect(),
            call,
        }
    }

    /// If it has finished, writes it, lets go of its event and gives true.
    fn report(&mut self, session: &Session, queue: u64) -> bool {
        let event = cl_event::from_word(self.event);
        // SAFETY: this holds a reference to the event, up to the last call here.
        let (state, times) = unsafe {
            let state = query!(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS) -> cl_int);
            if state.is_some_and(|state| state > CL_COMPLETE) {
                return false;
            }
            let times =
                [CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END]
                    .map(|what| query!(clGetEventProfilingInfo(event, what) -> u64).unwrap_or(0));
            let _ = forward!(event, CL_INVALID_EVENT, clReleaseEvent(event));
            (state.unwrap_or(CL_INVALID_EVENT), times)
        };
        let mut queues = lock(&QUEUES);
        let queue = queues.entry(queue).or_default();
        let now = session.shared.now();
        let known = queue.clock.convert(self.call, times).filter(|_| state == CL_COMPLETE);
        if state != CL_COMPLETE {
            self.details["error"] = show::status(state).into();
        } else if known.is_none() {
            self.details["error"] = "the driver gave no times".into();
        }
        let times = known.unwrap_or([now; 2]);
        let track = queue.track(session, times);
        drop(queues);
        let (name, details) = (&self.name, self.details.take());
        timeline::command(
            session,
            Slice { name, category: self.category, track, times, command: self.number, details },
        );
        true
    }
}

impl Queue {
    fn track(&mut self, session: &Session, [start, end]: [u64; 2]) -> u64 {
        let free = self.tracks.iter().position(|&(_, busy_until)| busy_until <= start);
        let index = free.unwrap_or(self.tracks.len());
        if free.is_none() {
            let suffix = if index == 0 { String::new() } else { format!(" ({})", index + 1) };
            self.tracks.push((timeline::new_track(session, &format!("{}{suffix}", self.title)), 0));
        }
        self.tracks[index].1 = end;
        self.tracks[index].0
    }
}

impl Clock {
    /// A command is queued during its call, which bounds the offset on both sides. The estimate
    /// moves no more than those bounds demand, so it tightens over time and follows drift.
    fn convert(&mut self, call: [u64; 2], [queued, start, end]: [u64; 3]) -> Option<[u64; 2]> {
        if start == 0 || end < start {
            return None;
        }
        if (1..=start).contains(&queued) {
            let [least, most] = call.map(|time| i128::from(time) - i128::from(queued));
            self.0 = Some(self.0.map_or(least, |offset| offset.clamp(least, most)));
        }
        let offset = *self.0.get_or_insert(i128::from(call[0]) - i128::from(start));
        Some([start, end].map(|time| (i128::from(time) + offset).max(0) as u64))
    }
}

#[cfg(test)]
mod tests {
    use super::Clock;

    #[test]
    fn a_devices_clock_is_pinned_between_the_ends_of_calls() {
        // The device is 5000 ahead.
        let mut clock = Clock::default();
        assert_eq!(clock.convert([100, 200], [5180, 5300, 5400]), Some([220, 320]));
        assert_eq!(clock.convert([500, 600], [5510, 5700, 5800]), Some([690, 790]));
        assert_eq!(clock.convert([900, 990], [5980, 6000, 6100]), Some([990, 1090]));
        // Now it is 5500 ahead.
        assert_eq!(clock.convert([2000, 2020], [7510, 7600, 7700]), Some([2110, 2210]));
        assert_eq!(clock.convert([3000, 3010], [0, 0, 0]), None);
    }
}
