//! What one run of cltrace shares with all the processes below it: a private folder, with a file
//! that each of them maps. The totals are in that file, so they survive a crash.

use crate::catalogue::{self, Api};
use coprthr_opencl_config::variable;
use coprthr_support::clmesg;
use memmap2::MmapRaw;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::fd::FromRawFd;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::Relaxed};

pub const FOLDER_VARIABLE: &str = "CLTRACE_SESSION";
/// Once cltrace has ended, any user can make a folder of that name, but none with this number.
pub const KEY_VARIABLE: &str = "CLTRACE_SESSION_KEY";
/// Links in the folder, to the files that the user named.
pub const LINES_LINK: &str = "lines";
pub const TIMELINE_LINK: &str = "timeline";

const STATE_FILE: &str = "state";
const VERSION: u64 = 1;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub opencl: bool,
    pub stdcl: bool,
    pub lines: bool,
    pub timestamps: bool,
    pub durations: bool,
    pub ids: bool,
}

#[repr(C)]
pub struct Shared {
    version: u64,
    pub key: u64,
    /// When the session began, on the clock of [`Shared::now`].
    origin: u64,
    last_id: AtomicU64,
    pub settings: Settings,
    /// Whether any loader has loaded the library.
    pub is_reached: AtomicBool,
    /// The command has ended, and processes that it left behind must write no more.
    pub is_closed: AtomicBool,
    /// The `errno` of a write that failed, to each link's file.
    pub lines_error: AtomicI32,
    pub timeline_error: AtomicI32,
    /// By the numbers of the catalogue.
    pub totals: [Totals; catalogue::COUNT],
}

#[repr(C)]
pub struct Totals {
    pub calls: AtomicU64,
    pub errors: AtomicU64,
    pub nanoseconds: AtomicU64,
}

/// A traced process's part in the session.
pub(crate) struct Session {
    pub shared: &'static Shared,
    pub lines: Sink,
    pub timeline: Option<Sink>,
}

pub(crate) struct Sink {
    file: File,
    error: &'static AtomicI32,
}

impl Shared {
    /// Starts a session in an empty folder.
    pub fn create(folder: &Path, settings: Settings) -> io::Result<&'static Self> {
        let path = folder.join(STATE_FILE);
        std::fs::write(&path, [0; size_of::<Self>()])?;
        // SAFETY: zeros are valid for every field, and no other process has the file yet.
        let shared = unsafe { &mut *map(&path)? };
        (shared.version, shared.origin, shared.settings) = (VERSION, shared.now(), settings);
        shared.key = RandomState::new().hash_one(());
        Ok(shared)
    }

    /// Nanoseconds since the session began, the same in every process.
    pub(crate) fn now(&self) -> u64 {
        // SAFETY: a `timespec` is integers, and the call fills it.
        let time = unsafe {
            let mut time: libc::timespec = std::mem::zeroed();
            libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time);
            time
        };
        (time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64).saturating_sub(self.origin)
    }

    /// A number above 0 that no process of the session gets again.
    pub(crate) fn new_id(&self) -> u64 {
        self.last_id.fetch_add(1, Relaxed) + 1
    }

    pub fn traces(&self, api: Api) -> bool {
        let is_wanted = if api == Api::OpenCl { self.settings.opencl } else { self.settings.stdcl };
        is_wanted && !self.is_closed.load(Relaxed)
    }
}

impl Session {
    pub fn get() -> Option<&'static Self> {
        static SESSION: LazyLock<Option<Session>> = LazyLock::new(|| {
            let folder = variable(FOLDER_VARIABLE)?;
            match Session::join(folder.as_ref()) {
                Ok(session) => Some(session),
                // cltrace has ended, and this process outlives it.
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                Err(error) => {
                    clmesg!(Warning, "cltrace cannot trace this process: {error}");
                    None
                }
            }
        });
        SESSION.as_ref()
    }

    fn join(folder: &Path) -> io::Result<Self> {
        // SAFETY: `Shared::create` wrote it, and only atomics change since.
        let shared = unsafe { &*map(&folder.join(STATE_FILE))? };
        if shared.version != VERSION {
            return Err(mismatch());
        }
        if variable(KEY_VARIABLE).is_none_or(|key| key != *shared.key.to_string()) {
            return Err(io::Error::other(format!("{} is not its session", folder.display())));
        }
        let open = |link| {
            let link = folder.join(link);
            link.is_symlink().then(|| File::options().append(true).open(link)).transpose()
        };
        // SAFETY: a session is never dropped, so the program's standard output is never closed.
        let standard_output = || unsafe { File::from_raw_fd(libc::STDOUT_FILENO) };
        let timeline =
            open(TIMELINE_LINK)?.map(|file| Sink { file, error: &shared.timeline_error });
        let file = open(LINES_LINK)?.unwrap_or_else(standard_output);
        Ok(Self { shared, timeline, lines: Sink { file, error: &shared.lines_error } })
    }
}

impl Sink {
    /// One `write`, which keeps the text whole among those of other threads and processes.
    pub fn write(&self, text: &str) {
        if let Err(error) = (&self.file).write_all(text.as_bytes())
            // A reader that has gone away, as `head` does, is not an error.
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            self.error.store(error.raw_os_error().unwrap_or(libc::EIO), Relaxed);
        }
    }
}

/// The file, mapped for as long as the process lasts.
fn map(path: &Path) -> io::Result<*mut Shared> {
    let mapping = MmapRaw::map_raw(&File::options().read(true).write(true).open(path)?)?;
    if mapping.len() != size_of::<Shared>() {
        return Err(mismatch());
    }
    Ok(std::mem::ManuallyDrop::new(mapping).as_mut_ptr().cast())
}

fn mismatch() -> io::Error {
    io::Error::other("cltrace and libcltrace.so are of different releases; install the SDK again")
}
