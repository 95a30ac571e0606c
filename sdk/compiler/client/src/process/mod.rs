//! One run of `clcc1`, from inside a program that we know nothing about.
//!
//! The host may ignore `SIGCHLD` or reap our child itself, so the exit status only ever explains a
//! failure: a complete response is what counts as success.

mod failure;
mod out_of_memory;
mod probe;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use failure::{Failure, Fault};
pub use probe::{Tools, tools};

use coprthr_abi::request::{DUMP_VARIABLE, REQUEST, RESPONSE, Request, Response, TIME_PREFIX};
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

const MAX_OUTPUT_BYTES: usize = 256 << 20;
const MAX_SHOWN_BYTES: usize = 16 << 10;

/// What the compiler wrote before it closed its output or was stopped.
#[derive(Default)]
struct Output {
    response: Vec<u8>,
    errors: Vec<u8>,
}

impl Output {
    fn is_runaway(&self) -> bool {
        self.response.len() + self.errors.len() > MAX_OUTPUT_BYTES
    }
}

/// The compiler writes the text of each stage into the folder `stages`.
pub fn run(
    compiler: &Path,
    request: &Request,
    limit: Duration,
    stages: Option<&Path>,
) -> Result<Response, Failure> {
    let deadline = Instant::now() + limit;
    let mut command = Command::new(compiler);
    command.args(crate::remote::command().into_iter().flat_map(|(_, arguments)| arguments));
    // A sanitiser or tracer preloaded into the host is not meant for the compiler.
    command.env_remove("LD_PRELOAD");
    // It keeps to the limit by itself, should this process be stopped.
    command.env("COPRTHR_BUILD_TIMEOUT", limit.as_secs().to_string());
    command.envs(stages.map(|folder| (DUMP_VARIABLE, folder.join("kernel"))));
    let exchanged = system::exchange(command, &REQUEST.encode(request), deadline);
    let (mut child, tree, output) = exchanged.map_err(|error| {
        let fault = match error.kind() {
            ErrorKind::NotFound => Fault::Missing(compiler.into()),
            _ => Fault::CannotRun(compiler.into(), error),
        };
        Failure { fault, errors: String::new() }
    })?;
    let last_moment = if output.is_runaway() { Instant::now() } else { deadline };
    let status = finish(&mut child, &tree, last_moment);

    let errors = &output.errors[output.errors.len().saturating_sub(MAX_SHOWN_BYTES)..];
    let errors = pass_times_on(&String::from_utf8_lossy(errors));
    let fault = match RESPONSE.decode::<Response>(&output.response) {
        Ok(mut response) => {
            response.log += &errors;
            if response.binary.is_none()
                && let Some(fault) = out_of_memory::explain(&response.log)
            {
                response.log += &format!("error: {fault}\n");
            }
            return Ok(response);
        }
        Err(_) if output.is_runaway() => Fault::TooMuchOutput,
        Err(_) if Instant::now() >= deadline => Fault::TimedOut(limit),
        Err(error) => out_of_memory::explain(&errors).unwrap_or_else(|| match status {
            Some(status) if lacks_a_library(status) => Fault::NoLlvm,
            Some(status) if system::was_killed(status) => Fault::Killed,
            Some(status) if !status.success() => Fault::Crashed(status),
            _ if !output.response.is_empty() => Fault::BadAnswer(error),
            None if errors.is_empty() => Fault::Vanished,
            status => Fault::NoAnswer(status),
        }),
    };
    // It may have left clang running.
    tree.kill();
    Err(Failure { fault, errors })
}

/// Stage times go to standard error, since few programs show the log of a good build. Returns the rest.
fn pass_times_on(errors: &str) -> String {
    let (times, rest): (String, String) =
        errors.split_inclusive('\n').partition(|line| line.starts_with(TIME_PREFIX));
    let _ = std::io::stderr().write_all(times.as_bytes());
    rest
}

fn lacks_a_library(status: ExitStatus) -> bool {
    status.code() == Some(coprthr_support::llvm::NO_LIBRARY_STATUS)
}

/// Collects the child, by force at the deadline. `None` if the host collected it first.
fn finish(child: &mut Child, tree: &system::ProcessTree, deadline: Instant) -> Option<ExitStatus> {
    let mut pause = Duration::from_micros(20);
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait().ok()? {
            return Some(status);
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(50));
    }
    tree.kill();
    let _ = child.kill();
    child.wait().ok()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::cache::tests::{request, response};

    /// Runs a shell script in place of the compiler, with more input than a pipe holds.
    fn run_script(script: &str) -> Result<Response, Failure> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("answer"), RESPONSE.encode(&response(&[]))).unwrap();
        // The shell writes the file: a descriptor of ours could leak into a parallel test's child
        // and make the script "busy".
        let script = format!("#!/bin/sh\ncd \"$(dirname \"$0\")\"\n{script}");
        let mut shell = Command::new("sh");
        shell.args(["-c", "printf %s \"$0\" >clcc1; chmod +x clcc1", &script]);
        assert!(shell.current_dir(&folder).status().unwrap().success());
        let limit = Duration::from_secs(if script.contains("sleep") { 1 } else { 60 });
        run(&folder.path().join("clcc1"), &request(&" ".repeat(1 << 20)), limit, None)
    }

    #[test]
    fn an_answer_is_returned() {
        assert_eq!(run_script("cat >/dev/null; cat answer").unwrap(), response(&[]));
    }

    #[test]
    fn another_process_that_keeps_the_pipes_open_is_not_waited_for() {
        // As a child does that the host forks at the wrong moment. This one ends with its folder.
        let script =
            "cat >/dev/null; cat answer; while [ -e answer ]; do read -r x </dev/null; done &";
        let started = Instant::now();
        assert_eq!(run_script(script).unwrap(), response(&[]));
        assert!(started.elapsed() < Duration::from_secs(60), "it took until the time limit");
    }

    #[test]
    fn stage_times_stay_out_of_the_log() {
        let script = format!("cat >/dev/null; cat answer; printf '{TIME_PREFIX}1 ms\\nmore' >&2");
        assert_eq!(run_script(&script).unwrap().log, "logmore");
    }

    #[test]
    fn only_a_crash_is_worth_a_scalar_build() {
        let is_crash = |script| run_script(script).unwrap_err().fault.is_crash();
        assert!(is_crash("kill -SEGV $$") && is_crash("exit 3"));
        assert!(!is_crash("kill -KILL $$") && !is_crash("exit 127") && !is_crash("exit 0"));
    }

    #[test]
    fn each_way_to_fail_is_explained() {
        let cases = [
            ("echo last words >&2; kill -SEGV $$", "SIGSEGV"),
            ("echo last words >&2; exit 3", "last words"),
            ("exit 127", "LLVM 19"),
            ("kill -KILL $$", "ran out of memory; its limit is"),
            ("echo memory allocation of 8 bytes failed >&2; kill -ABRT $$", "ran out of memory"),
            (
                "echo clcc1: error while loading shared libraries: libLLVM.so.19.1: \
                 failed to map segment from shared object >&2; exit 127",
                "ran out of memory",
            ),
            ("sleep 60", "COPRTHR_BUILD_TIMEOUT"),
            ("cat /dev/zero", "after writing"),
            ("head -c 30 answer", "cut short"),
        ];
        for (script, expected) in cases {
            let error = run_script(script).unwrap_err().to_string();
            assert!(error.contains(expected), "{script}: {error}");
        }
        let missing = run(Path::new("/absent/clcc1"), &request(""), Duration::from_secs(1), None);
        assert!(missing.unwrap_err().to_string().contains("/absent/clcc1 is missing"));
    }
}
