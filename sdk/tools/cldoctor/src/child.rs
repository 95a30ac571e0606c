//! Runs a job in a new copy of this program, under a time limit.
//!
//! Drivers print what they like, so the child's own lines carry a mark and the rest is its log.

use crate::advice;
use crate::probe::Job;
use crate::report::{Problem, problem};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const JOB_OPTION: &str = "--child-job";
const STEP_MARK: &str = "cldoctor step: ";
const ANSWER_MARK: &str = "cldoctor answer: ";
const MAX_LINE_BYTES: u64 = 1 << 20;
const MAX_LOG_LINES: usize = 1024;
const SHOWN_LOG_LINES: usize = 5;
const PAUSE: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub struct Runner {
    pub time_limit: Duration,
}

pub struct Answered<T> {
    pub answer: T,
    pub log: Vec<String>,
}

/// A child that did not answer and leave in good order.
pub struct Death {
    manner: Manner,
    transcript: Transcript,
}

enum Manner {
    Ended(ExitStatus),
    Hung(Duration),
    NotStarted(io::Error),
}

#[derive(Default)]
struct Transcript {
    step: String,
    answer: String,
    log: VecDeque<String>,
}

/// The job, if this process is a child.
pub fn own_job() -> Option<Job> {
    let mut words = std::env::args_os().skip(1);
    words.next().filter(|word| word == JOB_OPTION)?;
    serde_json::from_slice(words.next()?.as_encoded_bytes()).ok()
}

/// Says what the child does next, as words that follow "it crashed".
pub fn announce(step: &str) {
    let _ = writeln!(io::stdout(), "\n{STEP_MARK}{step}");
}

pub fn answer(value: impl Serialize) {
    let json = serde_json::to_string(&value).expect("answers are plain data");
    let _ = writeln!(io::stdout(), "\n{ANSWER_MARK}{json}");
    announce("as the program exited");
}

impl Runner {
    pub fn run<T: DeserializeOwned>(self, job: &Job) -> Result<Answered<T>, Box<Death>> {
        let mut transcript = Transcript::default();
        let manner = self.watch(job, &mut transcript).unwrap_or_else(Manner::NotStarted);
        match (&manner, serde_json::from_str(&transcript.answer)) {
            (Manner::Ended(status), Ok(answer)) if status.success() => {
                Ok(Answered { answer, log: transcript.log.into() })
            }
            _ => Err(Box::new(Death { manner, transcript })),
        }
    }

    fn watch(self, job: &Job, transcript: &mut Transcript) -> io::Result<Manner> {
        let deadline = Instant::now() + self.time_limit;
        let (reader, writer) = io::pipe()?;
        let mut child = Command::new(std::env::current_exe()?)
            .args([JOB_OPTION, &serde_json::to_string(job)?])
            .envs(job.variables().iter().copied())
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let lines = lines_of(reader);
        // A process that the driver started may keep the pipe open after the child has gone.
        let mut ending: Option<(ExitStatus, Instant)> = None;
        loop {
            let line = lines.recv_timeout(PAUSE);
            let is_closed = line == Err(RecvTimeoutError::Disconnected);
            line.into_iter().for_each(|line| transcript.add(line));
            match ending {
                Some((status, at)) if is_closed || at.elapsed() > Duration::from_secs(2) => {
                    return Ok(Manner::Ended(status));
                }
                Some(_) => {}
                None if Instant::now() > deadline => {
                    // It is not waited for: a process that is stuck in the kernel never ends.
                    child.kill()?;
                    return Ok(Manner::Hung(self.time_limit));
                }
                None => {
                    ending = child.try_wait()?.map(|status| (status, Instant::now()));
                    if is_closed && ending.is_none() {
                        std::thread::sleep(PAUSE);
                    }
                }
            }
        }
    }
}

fn lines_of(reader: io::PipeReader) -> Receiver<String> {
    let (sender, receiver) = mpsc::sync_channel(64);
    std::thread::spawn(move || {
        let mut reader = BufReader::new(reader);
        loop {
            let mut line = Vec::new();
            let bytes = reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
            let text = String::from_utf8_lossy(&line).trim_end().to_owned();
            if bytes.unwrap_or(0) == 0 || sender.send(text).is_err() {
                return;
            }
        }
    });
    receiver
}

impl Transcript {
    fn add(&mut self, line: String) {
        if let Some(step) = line.strip_prefix(STEP_MARK) {
            self.step = step.into();
        } else if let Some(answer) = line.strip_prefix(ANSWER_MARK) {
            self.answer = answer.into();
        } else if !line.is_empty() {
            if self.log.len() == MAX_LOG_LINES {
                self.log.pop_front();
            }
            self.log.push_back(line.chars().take(500).collect());
        }
    }
}

impl Death {
    /// `fix` is for the thing that the child was trying.
    pub fn explain(&self, fix: &str) -> Problem {
        let Transcript { step, log, .. } = &self.transcript;
        let log_tail = log.iter().skip(log.len().saturating_sub(SHOWN_LOG_LINES));
        let log_tail: String = log_tail.map(|line| format!("\n{line}")).collect();
        match &self.manner {
            Manner::Ended(status) => {
                problem("crashed", format!("it crashed {step} ({status}){log_tail}"), fix)
            }
            Manner::Hung(limit) => problem(
                "hung",
                format!("it hung {step}, and was stopped after {} s{log_tail}", limit.as_secs()),
                format!("{fix}. If it is only slow, give a longer --timeout"),
            ),
            Manner::NotStarted(error) => problem(
                "no-child",
                format!("cldoctor cannot run a copy of itself to try it: {error}"),
                advice::ALLOW_CHILDREN,
            ),
        }
    }
}
