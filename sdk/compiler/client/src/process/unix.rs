//! Talks to the child with `poll`. It starts no thread, as the caller may be a library constructor.

use super::Output;
use std::io::{self, ErrorKind, Read};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;

const LOOK_EVERY_MS: u128 = 100;

/// The compiler and the clang that it started. `clcc1` ends both if this process ends first.
pub struct ProcessTree {
    group: libc::pid_t,
}

impl ProcessTree {
    pub fn kill(&self) {
        // SAFETY: a system call on the process group that `exchange` made.
        unsafe { libc::killpg(self.group, libc::SIGKILL) };
    }
}

pub fn was_killed(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGKILL)
}

pub(super) fn exchange(
    mut command: Command,
    mut input: &[u8],
    deadline: Instant,
) -> io::Result<(Child, ProcessTree, Output)> {
    // A socket, unlike a pipe, can be written to without the risk of `SIGPIPE`.
    let (stdin, child_stdin) = UnixStream::pair()?;
    command.stdin(OwnedFd::from(child_stdin)).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.process_group(0).spawn()?;
    drop(command);
    let mut stdout = child.stdout.take().expect("piped above");
    let mut stderr = child.stderr.take().expect("piped above");

    let watch = |fd, events| libc::pollfd { fd, events, revents: 0 };
    let mut watched = [
        watch(stdin.as_raw_fd(), libc::POLLOUT),
        watch(stdout.as_raw_fd(), libc::POLLIN),
        watch(stderr.as_raw_fd(), libc::POLLIN),
    ];
    let (mut output, mut has_ended) = (Output::default(), false);
    while (watched[1].fd >= 0 || watched[2].fd >= 0) && !output.is_runaway() {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { break };
        let wait = if has_ended { 0 } else { left.as_millis().min(LOOK_EVERY_MS) as i32 + 1 };
        // SAFETY: the array has three entries. Those with a negative descriptor are skipped.
        match unsafe { libc::poll(watched.as_mut_ptr(), 3, wait) } {
            1.. => {}
            0 if has_ended => break,
            // The pipes may never close: a child that the host forked can have our copies of them.
            _ => {
                has_ended = !matches!(child.try_wait(), Ok(None));
                continue;
            }
        }
        let [to_stdin, from_stdout, from_stderr] = &mut watched;
        if to_stdin.revents != 0 && !send_some(&stdin, &mut input) {
            let _ = stdin.shutdown(Shutdown::Write);
            to_stdin.fd = -1;
        }
        if from_stdout.revents != 0 && !read_some(&mut stdout, &mut output.response) {
            from_stdout.fd = -1;
        }
        if from_stderr.revents != 0 && !read_some(&mut stderr, &mut output.errors) {
            from_stderr.fd = -1;
        }
    }
    let tree = ProcessTree { group: child.id() as libc::pid_t };
    Ok((child, tree, output))
}

/// Whether there is more to send.
fn send_some(socket: &UnixStream, input: &mut &[u8]) -> bool {
    let flags = libc::MSG_NOSIGNAL | libc::MSG_DONTWAIT;
    // SAFETY: the pointer and length are a slice's.
    let sent = unsafe { libc::send(socket.as_raw_fd(), input.as_ptr().cast(), input.len(), flags) };
    let Ok(sent) = usize::try_from(sent) else {
        return matches!(
            io::Error::last_os_error().kind(),
            ErrorKind::Interrupted | ErrorKind::WouldBlock
        );
    };
    *input = &input[sent..];
    !input.is_empty()
}

/// Whether there may be more to read.
fn read_some(pipe: &mut impl Read, into: &mut Vec<u8>) -> bool {
    let mut buffer = [0; 16 << 10];
    match pipe.read(&mut buffer) {
        Ok(count) => {
            into.extend_from_slice(&buffer[..count]);
            count > 0
        }
        Err(error) => error.kind() == ErrorKind::Interrupted,
    }
}
