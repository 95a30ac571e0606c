//! One call from its start to its end, and where it is then reported.

use crate::catalogue::{Api, Function};
use crate::session::Session;
use crate::show::Arguments;
use crate::timeline;
use std::fmt::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{SystemTime, UNIX_EPOCH};

pub struct Record {
    pub function: Function,
    /// As the program passed them.
    words: Vec<u64>,
    /// The text of each argument that the call reads, made before it can overwrite or free them.
    inputs: Vec<Option<String>>,
    timestamp: SystemTime,
    pub began: u64,
}

pub struct Outcome {
    pub ended: u64,
    pub result: u64,
    /// OpenCL's status; for STDCL, only whether it is 0.
    pub status: i32,
    /// The number of the command that the call enqueued, if the timeline follows it.
    pub command: Option<u64>,
}

impl Record {
    /// # Safety
    /// The words are valid arguments of the function.
    pub unsafe fn begin(session: &Session, function: Function, words: &[u64]) -> Self {
        let is_shown = session.shared.settings.lines || session.timeline.is_some();
        // SAFETY: the caller's promise.
        let arguments = unsafe { Arguments::new(function, words) };
        let inputs = (0..words.len()).filter(|_| is_shown).map(|index| arguments.input(index));
        Self {
            function,
            words: words.to_vec(),
            inputs: inputs.collect(),
            timestamp: SystemTime::now(),
            began: session.shared.now(),
        }
    }

    pub fn word(&self, parameter: &str) -> Option<u64> {
        Some(self.words[self.function.signature.position(parameter)?])
    }

    pub fn text(&self, parameter: &str) -> Option<&str> {
        self.inputs.get(self.function.signature.position(parameter)?)?.as_deref()
    }

    /// # Safety
    /// The call has just returned with this outcome.
    pub unsafe fn end(&self, session: &Session, outcome: &Outcome) {
        if !session.shared.traces(self.function.api) {
            return;
        }
        let totals = &session.shared.totals[self.function.number];
        totals.calls.fetch_add(1, Relaxed);
        totals.errors.fetch_add((outcome.status != 0).into(), Relaxed);
        totals.nanoseconds.fetch_add(outcome.ended - self.began, Relaxed);
        if !session.shared.settings.lines && session.timeline.is_none() {
            return;
        }
        // SAFETY: the caller's promise.
        let arguments = unsafe { Arguments::new(self.function, &self.words) };
        let text = |(index, input): (usize, &Option<String>)| {
            input.clone().unwrap_or_else(|| arguments.output(index, outcome.status))
        };
        let list = self.inputs.iter().enumerate().map(text).collect::<Vec<_>>().join(", ");
        let result = arguments.result(outcome.result, outcome.status);
        if session.shared.settings.lines {
            session.lines.write(&self.line(session, &list, &result, outcome.ended));
        }
        timeline::call(session, self, outcome, &list, &result);
    }

    fn line(&self, session: &Session, arguments: &str, result: &str, ended: u64) -> String {
        let settings = session.shared.settings;
        let mut line =
            if self.function.api == Api::OpenCl { "cltrace1" } else { "cltrace2" }.to_owned();
        if settings.ids {
            let _ = write!(line, "[{}:{}]", std::process::id(), timeline::thread_id());
        }
        if settings.timestamps {
            let time = self.timestamp.duration_since(UNIX_EPOCH).unwrap_or_default();
            let _ = write!(line, "({}:{:06})", time.as_secs(), time.subsec_micros());
        }
        let _ = write!(line, ": {}({arguments}) = {result}", self.function.name());
        if settings.durations {
            let _ = write!(line, " <{:.6}>", (ended - self.began) as f64 / 1e9);
        }
        line + "\n"
    }
}
