//! Keeps a build from burdening the machine: it gets a share of the memory, and ends with the
//! program that asked for it, or at its time limit. On Windows the client's job object does that.

use coprthr_support::limits;
use std::process;

/// The passes recurse as deeply as a kernel's control flow nests.
const STACK_BYTES: u64 = 256 << 20;

/// Does the build on a thread of its own, and exits with whether it succeeded.
pub fn run(build: fn() -> bool) -> ! {
    #[cfg(unix)]
    let watch = unix::Watch::begin(limits::compiler_memory().bytes);
    let worker = build_thread().spawn(move || {
        let succeeded = std::panic::catch_unwind(build).unwrap_or(false);
        process::exit((!succeeded).into())
    });
    match worker {
        #[cfg(unix)]
        Ok(_) => watch.keep(),
        #[cfg(not(unix))]
        Ok(worker) => _ = worker.join(),
        Err(error) => eprintln!("clcc1: no memory or no thread is left for the build: {error}"),
    }
    process::exit(1)
}

pub fn build_thread() -> std::thread::Builder {
    // All of the stack counts against the limit, used or not.
    let bytes = STACK_BYTES.min(limits::compiler_memory().bytes / 4);
    std::thread::Builder::new().stack_size(bytes as usize)
}

#[cfg(unix)]
mod unix {
    use std::time::{Duration, Instant};

    const LOOK_EVERY_MS: i32 = 50;

    /// No signal would do for this: `PR_SET_PDEATHSIG` is Linux's own, follows the parent's thread,
    /// and does not reach clang.
    pub struct Watch {
        parent: libc::pid_t,
        deadline: Option<Instant>,
    }

    impl Watch {
        pub fn begin(memory: u64) -> Self {
            let seconds = std::env::var("COPRTHR_BUILD_TIMEOUT").ok();
            let seconds = seconds.and_then(|text| text.trim().parse::<u32>().ok()).map(u64::from);
            // FreeBSD counts only `sbrk` as data.
            let kind =
                if cfg!(target_os = "freebsd") { libc::RLIMIT_AS } else { libc::RLIMIT_DATA };
            // The limit on processor time ends a clang that has lost both us and the client.
            let threads = crate::workers::count() as u64;
            let cpu = seconds.map(|seconds| (libc::RLIMIT_CPU, threads.max(4) * (seconds + 1)));
            for (resource, most) in [(kind, memory)].into_iter().chain(cpu) {
                let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
                // SAFETY: the pointers are to a local.
                unsafe {
                    if libc::getrlimit(resource, &mut limit) == 0 {
                        let most = libc::rlim_t::try_from(most).unwrap_or(libc::RLIM_INFINITY);
                        limit.rlim_cur = limit.rlim_cur.min(most);
                        libc::setrlimit(resource, &limit);
                    }
                }
            }
            // If memory runs out even so, Linux is to end the build and not the program.
            #[cfg(target_os = "linux")]
            let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
            // SAFETY: neither call has a precondition. The group will hold only us and clang.
            let parent = unsafe {
                libc::setpgid(0, 0);
                libc::getppid()
            };
            // A second later than the client, which explains the failure if it is running.
            let deadline = seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds + 1));
            Self { parent, deadline }
        }

        /// Ends this process and clang once the answer is of no more use.
        pub fn keep(self) {
            // Each sign can be missing: a child that the client forked keeps the pipe open, and a
            // script between the client and us stays our parent.
            // SAFETY: `getppid` has no precondition.
            while !has_lost_its_reader() && unsafe { libc::getppid() } == self.parent {
                if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                    break;
                }
            }
            // SAFETY: a system call on the group that `begin` made.
            unsafe { libc::killpg(libc::getpid(), libc::SIGKILL) };
        }
    }

    /// Waits a moment for that.
    fn has_lost_its_reader() -> bool {
        let mut output = libc::pollfd { fd: libc::STDOUT_FILENO, events: 0, revents: 0 };
        // SAFETY: there is one entry.
        unsafe { libc::poll(&mut output, 1, LOOK_EVERY_MS) > 0 }
    }
}
