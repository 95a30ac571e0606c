//! Talks to the child with a thread for each pipe, since anonymous pipes cannot be polled.

use super::{MAX_OUTPUT_BYTES, Output};
use coprthr_support::limits;
use std::io::{self, Read, Write};
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};
use windows_sys::Win32::System::Diagnostics::Debug::{
    GetErrorMode, SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOB_OBJECT_LIMIT_PROCESS_MEMORY, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

/// The compiler and the clang that it starts, as a job. Windows ends them when the job's handle is
/// closed, and so with this process.
pub struct ProcessTree(Option<OwnedHandle>);

impl ProcessTree {
    /// The child is still waiting for its request, so it has not started clang. It runs unconfined
    /// where this process may not make jobs.
    fn around(child: &Child) -> Self {
        let mut rules = JOBOBJECT_EXTENDED_LIMIT_INFORMATION {
            ProcessMemoryLimit: limits::compiler_memory().bytes.try_into().unwrap_or(usize::MAX),
            ..Default::default()
        };
        rules.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_PROCESS_MEMORY;
        // SAFETY: the handle is new, and is null on failure.
        let job = unsafe {
            HandleOrNull::from_raw_handle(CreateJobObjectW(std::ptr::null(), std::ptr::null()))
        };
        // SAFETY: both handles are open, and the structure is the one that its class names.
        Self(OwnedHandle::try_from(job).ok().inspect(|job| unsafe {
            SetInformationJobObject(
                job.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                (&raw const rules).cast(),
                size_of_val(&rules) as u32,
            );
            AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle());
        }))
    }

    pub fn kill(&self) {
        if let Some(job) = &self.0 {
            // SAFETY: the handle is open.
            unsafe { TerminateJobObject(job.as_raw_handle(), 1) };
        }
    }
}

/// Windows fails allocations instead.
pub fn was_killed(_status: ExitStatus) -> bool {
    false
}

pub(super) fn exchange(
    mut command: Command,
    input: &[u8],
    deadline: Instant,
) -> io::Result<(Child, ProcessTree, Output)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = without_dialogs(|| command.creation_flags(CREATE_NO_WINDOW).spawn())?;
    let tree = ProcessTree::around(&child);
    let (mut stdin, input) = (child.stdin.take().expect("piped above"), input.to_vec());
    thread::Builder::new().spawn(move || stdin.write_all(&input))?;
    let response = read_all(child.stdout.take().expect("piped above"))?;
    let errors = read_all(child.stderr.take().expect("piped above"))?;

    let left = deadline.saturating_duration_since(Instant::now());
    let response = response.recv_timeout(left).unwrap_or_default();
    let errors = errors.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
    Ok((child, tree, Output { response, errors }))
}

fn read_all(pipe: impl Read + Send + 'static) -> io::Result<Receiver<Vec<u8>>> {
    let (sender, receiver) = channel();
    thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.take(MAX_OUTPUT_BYTES as u64 + 1).read_to_end(&mut bytes);
        sender.send(bytes)
    })?;
    Ok(receiver)
}

/// A child inherits the process's error mode, and by default would report a missing library or a
/// crash in a dialog that waits for a click.
fn without_dialogs<T>(spawn: impl FnOnce() -> T) -> T {
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    // SAFETY: these calls have no requirements.
    unsafe {
        let before = SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
        let spawned = spawn();
        SetErrorMode(before);
        spawned
    }
}
