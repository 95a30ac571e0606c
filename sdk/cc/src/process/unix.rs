//! Talks to the child with `poll`. It starts no thread, as the caller may be a library constructor.

use super::Output;
use std::io::{self, ErrorKind, Read};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

/// The exit status with which the dynamic linker gives up.
pub const MISSING_LIBRARY: [i32; 1] = [127];
pub const HOW_TO_GET_LLVM: &str = "install clang 19 and its libraries";

pub(super) fn exchange(
    mut command: Command,
    mut input: &[u8],
    deadline: Instant,
) -> io::Result<(Child, Output)> {
    // A socket, unlike a pipe, can be written to without the risk of `SIGPIPE`.
    let (stdin, child_stdin) = UnixStream::pair()?;
    command.stdin(OwnedFd::from(child_stdin)).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.process_group(0).spawn()?;
    drop(command);
    limit_resources(&child, deadline);
    let mut stdout = child.stdout.take().expect("piped above");
    let mut stderr = child.stderr.take().expect("piped above");

    let watch = |fd, events| libc::pollfd { fd, events, revents: 0 };
    let mut watched = [
        watch(stdin.as_raw_fd(), libc::POLLOUT),
        watch(stdout.as_raw_fd(), libc::POLLIN),
        watch(stderr.as_raw_fd(), libc::POLLIN),
    ];
    let mut output = Output::default();
    while (watched[1].fd >= 0 || watched[2].fd >= 0) && !output.is_runaway() {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { break };
        // SAFETY: the array has three entries. Those with a negative descriptor are skipped.
        if unsafe { libc::poll(watched.as_mut_ptr(), 3, left.as_millis().min(60_000) as i32 + 1) }
            <= 0
        {
            continue;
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
    Ok((child, output))
}

/// Ends the compiler and the clang that it started.
pub fn kill(child: &mut Child) {
    // SAFETY: a system call on the process group that `exchange` made.
    unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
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

/// Bounds a runaway, even one that outlives the host. The child is still waiting for its request,
/// so clang inherits the limits.
#[cfg(target_os = "linux")]
fn limit_resources(child: &Child, deadline: Instant) {
    // SAFETY: these only read settings.
    let (pages, page) =
        unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    let half_of_memory = (pages as u64).saturating_mul(page as u64) / 2;
    let cpu_seconds = 4 * (deadline.saturating_duration_since(Instant::now()).as_secs() + 1);
    let limits =
        [(libc::RLIMIT_DATA, half_of_memory.max(1 << 30)), (libc::RLIMIT_CPU, cpu_seconds)];
    for (resource, most) in limits {
        let most = most.min(libc::rlim_t::MAX as _) as libc::rlim_t;
        let (pid, mut limit) =
            (child.id() as libc::pid_t, libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        // SAFETY: each pointer is null or to a local.
        unsafe {
            if libc::prlimit(pid, resource, std::ptr::null(), &mut limit) == 0 {
                limit.rlim_cur = limit.rlim_cur.min(most);
                libc::prlimit(pid, resource, &limit, std::ptr::null_mut());
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn limit_resources(_child: &Child, _deadline: Instant) {}
