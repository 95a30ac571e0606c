//! Finds the processes that publish counters, by looking through their descriptors in `/proc`.

use crate::process::{Counters, Process, State, printable};
use coprthr_opencl_counters::{FILE_NAME, Page};
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// How long a process that was seen alive is shown after its end.
const AFTERLIFE: Duration = Duration::from_secs(5);

/// By the inode of each page, which a child has too between `vfork` and `exec`.
#[derive(Default)]
pub struct Watcher(BTreeMap<u64, Watched>);

struct Watched {
    /// Kept open, so that the last counters can be read after the process has gone.
    page: File,
    process: Process,
    last_seen: Instant,
}

impl Watcher {
    /// The processes, in order of id.
    pub fn look(&mut self) -> io::Result<Vec<Process>> {
        let now = Instant::now();
        let entries = fs::read_dir("/proc")
            .map_err(|error| io::Error::other(format!("cannot read /proc: {error}")))?;
        for pid in entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()) {
            for page in pages(pid) {
                let Ok(facts) = page.metadata() else { continue };
                let watched = self
                    .0
                    .entry(facts.ino())
                    .or_insert_with(|| Watched::new(pid, facts.uid(), page));
                if watched.process.pid == pid {
                    watched.last_seen = now;
                }
            }
        }
        self.0.retain(|_, watched| watched.update(now));
        let mut processes: Vec<_> =
            self.0.values().map(|watched| watched.process.clone()).collect();
        processes.sort_by_key(|process| process.pid);
        Ok(processes)
    }
}

impl Watched {
    fn new(pid: u32, owner: u32, page: File) -> Self {
        let command = printable(&fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default());
        let (state, counters) = (State::Unknown, Counters::default());
        let process = Process { pid, user: user_name(owner), command, state, counters };
        Self { page, process, last_seen: Instant::now() }
    }

    /// Whether it is still to be shown.
    fn update(&mut self, now: Instant) -> bool {
        if self.process.state.has_ended() {
            return now - self.last_seen < AFTERLIFE;
        }
        let Some(page) = read(&self.page).filter(|page| page.version.load(Relaxed) != 0) else {
            return false;
        };
        let (is_publishing, system_state) = (self.last_seen == now, system_state(self.process.pid));
        let Some(counters) = Counters::of(&page) else { return is_publishing };
        self.process.state = match system_state {
            _ if !is_publishing && counters.has_exited => State::Completed,
            None | Some('Z' | 'X') if !is_publishing => State::Died,
            // It has become another program.
            _ if !is_publishing => return false,
            Some('T' | 't') => State::Stopped,
            _ if counters.waiting_threads > 0 => State::Waiting,
            _ => State::Running,
        };
        self.process.counters = counters;
        self.last_seen = now;
        true
    }
}

/// None for another user's process, unless this is root.
fn pages(pid: u32) -> impl Iterator<Item = File> {
    let name = format!("/memfd:{} (deleted)", FILE_NAME.to_string_lossy());
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    descriptors
        .map(|descriptor| descriptor.path())
        .filter(move |path| path.read_link().is_ok_and(|target| target.as_os_str() == &*name))
        // A link's mode is its descriptor's. One that only reads is that of a cltop.
        .filter(|path| path.symlink_metadata().is_ok_and(|link| link.mode() & libc::S_IWUSR != 0))
        // By now the number may be that of a pipe or a terminal.
        .filter_map(|path| {
            File::options()
                .read(true)
                .custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY)
                .open(path)
                .ok()
        })
        .filter(|file| file.metadata().is_ok_and(|facts| facts.is_file()))
}

/// A page of another version may be shorter.
fn read(file: &File) -> Option<Box<Page>> {
    let mut page = Page::empty();
    // SAFETY: the page is ours alone, and any bytes make one.
    let bytes =
        unsafe { std::slice::from_raw_parts_mut((&raw mut *page).cast(), size_of::<Page>()) };
    file.read_at(bytes, 0).ok().map(|_| page)
}

/// The letter that `ps` shows.
fn system_state(pid: u32) -> Option<char> {
    let status = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // It follows the program's name, which may hold anything.
    status.rsplit(|&byte| byte == b')').next()?.get(1).map(|&letter| letter.into())
}

fn user_name(user: u32) -> String {
    // SAFETY: cltop has one thread, and the entry is read before the next look-up.
    let name = unsafe { libc::getpwuid(user).as_ref().map(|entry| CStr::from_ptr(entry.pw_name)) };
    name.map_or_else(|| user.to_string(), |name| printable(name.to_bytes()).replace(' ', "_"))
}
