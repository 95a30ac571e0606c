//! Events.

use crate::context::ClContext;
use crate::ffi::*;
use crate::queue::ClQueue;
use coprthr_runtime::{ErrorKind, Event, Stage, run_if_no_workers};
use std::sync::Arc;

pub struct ClEvent {
    pub core: Arc<Event>,
    pub origin: Origin,
}

pub enum Origin {
    Command(Shared<ClQueue>, cl_command_type),
    User(Shared<ClContext>),
}

impl Kind for ClEvent {
    const NAME: &str = "event";
    const INVALID: cl_int = CL_INVALID_EVENT;
}

impl ClEvent {
    pub fn context(&self) -> &Object<ClContext> {
        match &self.origin {
            Origin::Command(queue, _) => &queue.context,
            Origin::User(context) => context,
        }
    }

    fn command(&self) -> (RawHandle<ClQueue>, cl_command_type) {
        match &self.origin {
            Origin::Command(queue, command) => (queue.handle(), *command),
            Origin::User(_) => (RawHandle::default(), CL_COMMAND_USER),
        }
    }
}

fn execution_status(event: &Event) -> cl_int {
    match event.stage() {
        Stage::Queued => CL_QUEUED,
        Stage::Submitted => CL_SUBMITTED,
        Stage::Running => CL_RUNNING,
        Stage::Finished => {
            event.outcome().and_then(Result::err).map_or(CL_COMPLETE, |error| code_of(error.kind))
        }
    }
}

pub unsafe fn clWaitForEvents(count: cl_uint, events: InArray<Handle<ClEvent>>) -> cl_int {
    status(|| {
        // SAFETY: the call's contract.
        let events = unsafe { events.required(count, "events") }?;
        let context = events[0].get()?.context();
        events.iter().try_for_each(|event| context.ensure_owns(event.get()?.context(), "event"))?;
        let mut outcome = Ok(());
        for event in events {
            // A callback of the event may release it while this thread waits.
            let event = event.get()?.share();
            outcome = outcome.and(event.core.wait());
        }
        outcome.map_err(|error| error!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "{error}"))
    })
}

queries!(
    fn clGetEventInfo(event: Handle<ClEvent>, name: cl_event_info) -> ClResult<Info> {
        let event = event.get()?;
        Ok(match name {
            CL_EVENT_COMMAND_QUEUE => value(event.command().0),
            CL_EVENT_COMMAND_TYPE => value::<cl_command_type>(event.command().1),
            CL_EVENT_CONTEXT => value(event.context().handle()),
            CL_EVENT_COMMAND_EXECUTION_STATUS => {
                let core = event.core.clone();
                // The program may be polling.
                run_if_no_workers();
                value::<cl_int>(execution_status(&core))
            }
            CL_EVENT_REFERENCE_COUNT => value::<cl_uint>(event.reference_count()),
            _ => return Err(unknown_query(name)),
        })
    }

    fn clGetEventProfilingInfo(event: Handle<ClEvent>, name: cl_profiling_info) -> ClResult<Info> {
        let times = event.get()?.core.times();
        let stage = match name {
            CL_PROFILING_COMMAND_QUEUED => Stage::Queued,
            CL_PROFILING_COMMAND_SUBMIT => Stage::Submitted,
            CL_PROFILING_COMMAND_START => Stage::Running,
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => Stage::Finished,
            _ => return Err(unknown_query(name)),
        };
        let times = times.ok_or_else(|| {
            error!(
                CL_PROFILING_INFO_NOT_AVAILABLE,
                "only completed commands of a profiling queue have times"
            )
        })?;
        Ok(value::<cl_ulong>(times[stage as usize]))
    }
);

constructors!(
    fn clCreateUserEvent(context: Handle<ClContext>) -> ClResult<RawHandle<ClEvent>> {
        let origin = Origin::User(context.get()?.share());
        Ok(Object::create(ClEvent { origin, core: Event::manual() }))
    }
);

pub fn clSetUserEventStatus(event: Handle<ClEvent>, new_status: cl_int) -> cl_int {
    status(|| {
        let event = event.get()?.share();
        ensure!(
            matches!(event.origin, Origin::User(_)),
            CL_INVALID_EVENT,
            "it is not a user event"
        );
        ensure!(
            new_status <= CL_COMPLETE,
            CL_INVALID_VALUE,
            "the status must be CL_COMPLETE or negative"
        );
        let failure = (new_status < 0)
            .then(|| ErrorKind::Foreign(new_status).because("the program failed a user event"));
        event.core.resolve(failure.map_or(Ok(()), Err))?;
        run_if_no_workers();
        Ok(())
    })
}

pub fn clSetEventCallback(
    event: Handle<ClEvent>,
    trigger: cl_int,
    callback: Option<extern "C" fn(RawHandle<ClEvent>, cl_int, UserData)>,
    user_data: UserData,
) -> cl_int {
    status(|| {
        let event = event.get()?.share();
        let callback = callback.ok_or_else(|| error!(CL_INVALID_VALUE, "the callback is null"))?;
        let stage = match trigger {
            CL_SUBMITTED => Stage::Submitted,
            CL_RUNNING => Stage::Running,
            CL_COMPLETE => Stage::Finished,
            _ => {
                return Err(error!(
                    CL_INVALID_VALUE,
                    "{trigger} is not a status that a callback can wait for"
                ));
            }
        };
        event.core.clone().report(stage, move |outcome| {
            let status = outcome.and_then(Result::err).map_or(trigger, |error| code_of(error.kind));
            callback(event.handle(), status, user_data);
        });
        Ok(())
    })
}
