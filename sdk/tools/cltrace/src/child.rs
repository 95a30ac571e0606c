//! Runs the command so that its caller can hardly tell that cltrace is between them.

use anyhow::{Context, Result};
use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int, c_void};
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::{fmt, io};

static CHILD: AtomicI32 = AtomicI32::new(0);
/// A signal that came before there was a child to pass it to.
static EARLY_SIGNAL: AtomicI32 = AtomicI32::new(0);

#[derive(Debug)]
pub struct NotStarted {
    program: OsString,
    cause: io::Error,
}

pub fn run(command: &mut Command) -> Result<ExitStatus> {
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM] {
        pass_on_from_now(signal);
    }
    let program = command.get_program().to_owned();
    let mut child = command.spawn().map_err(|cause| NotStarted { program, cause })?;
    CHILD.store(child.id() as i32, SeqCst);
    if let early @ 1.. = EARLY_SIGNAL.load(SeqCst) {
        send(early);
    }
    let status = child.wait();
    CHILD.store(0, SeqCst);
    status.context("cannot wait for the command")
}

/// Exits with the command's status, or dies of its signal.
pub fn end_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else { return (status.code().unwrap_or(1) as u8).into() };
    // SAFETY: the calls have no preconditions. A core of cltrace would replace the command's.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    (128 + signal as u8).into()
}

fn pass_on_from_now(signal: c_int) {
    extern "C" fn pass_on(signal: c_int, facts: &libc::siginfo_t, _: *mut c_void) {
        // SAFETY: the field is there for each of these signals.
        let sender = unsafe { facts.si_pid() };
        let is_from_keyboard = sender == 0 && matches!(signal, SIGINT | SIGQUIT);
        match CHILD.load(SeqCst) {
            0 => EARLY_SIGNAL.store(signal, SeqCst),
            // The keyboard's signals reach the command too, and its own must not come back to it.
            child if is_from_keyboard || sender == child => {}
            _ => send(signal),
        }
    }
    // SAFETY: the handler only uses atomics and `kill`.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        // What `nohup` or a shell ignores, the command must inherit as ignored.
        if action.sa_sigaction != libc::SIG_IGN {
            action.sa_sigaction = pass_on as *const () as usize;
            action.sa_flags = (libc::SA_SIGINFO | libc::SA_RESTART) as _;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

fn send(signal: c_int) {
    // SAFETY: the call has no preconditions, and there is a child by now.
    unsafe { libc::kill(CHILD.load(SeqCst), signal) };
}

impl NotStarted {
    /// As a shell's.
    pub fn status(&self) -> u8 {
        if self.cause.kind() == io::ErrorKind::NotFound { 127 } else { 126 }
    }
}

impl fmt::Display for NotStarted {
    fn fmt(&self, text: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(text, "cannot run '{}': {}", self.program.display(), self.cause)
    }
}

impl std::error::Error for NotStarted {}
