//! Programs that run beside a test, and `clrpcd` in particular.

use crate::{Platform, Work};
use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// It is killed when this is dropped.
pub struct Background {
    child: Child,
    log: PathBuf,
}

pub struct Server {
    pub process: Background,
    /// As `host:port`.
    pub address: String,
}

/// Waits for what must happen soon, however busy the machine is.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Work {
    /// Starts one command, with both its streams in a log.
    pub fn start(&self, line: &str) -> Background {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let log = self.path(format!("{}.log", COUNT.fetch_add(1, Relaxed)));
        let file = File::create(&log).unwrap();
        let mut command = self.command("sh");
        command
            .args(["-c", &format!("exec {line}")])
            .stdout(file.try_clone().unwrap())
            .stderr(file);
        Background { child: command.spawn().unwrap(), log }
    }

    /// A server for our own driver, on a free port of loopback.
    pub fn serve(&self, options: &str) -> Server {
        self.on(Platform::Ours).start_server(&format!("clrpcd -p 0 {options}"))
    }

    /// It has a folder of its own, so it cannot see the client's files by their relative names.
    pub fn start_server(&self, line: &str) -> Server {
        let mut process = self.env("HERE", self.path("")).start(&format!("env -C / {line}"));
        let log = process.wait_for("listening address=");
        let address = log.split("address=").nth(1).unwrap().split(' ').next().unwrap().into();
        Server { process, address }
    }

    /// Commands see these servers' platforms and no others. `settings` go in the `clrpc` group.
    #[must_use]
    pub fn with_servers(&self, addresses: &[&str], settings: &str) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let home = format!("client{}", COUNT.fetch_add(1, Relaxed));
        let servers: String =
            addresses.iter().map(|url| format!("{{ url = \"{url}\"; }},")).collect();
        let text = format!("clrpc = {{ enable = \"yes\"; {settings} servers = ({servers}); }};\n");
        self.write(&format!("{home}/ocl.conf"), text);
        self.env("HOME", self.path(home)).env("OCL_ICD_VENDORS", "")
    }

    #[must_use]
    pub fn through(&self, server: &Server) -> Self {
        self.with_servers(&[&server.address], "")
    }
}

impl Background {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap()).into()
    }

    /// Returns the log, once it has `part`.
    #[track_caller]
    pub fn wait_for(&mut self, part: &str) -> String {
        eventually(&format!("the log said {part:?}"), || {
            let (has_ended, log) = (self.child.try_wait().unwrap().is_some(), self.log());
            assert!(!has_ended || log.contains(part), "it ended without saying {part:?}:\n{log}");
            log.contains(part).then_some(log)
        })
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        eventually("the program ended", || self.child.try_wait().unwrap())
    }

    pub fn children(&self) -> Vec<u32> {
        let ps = Command::new("ps").args(["-o", "pid=", "--ppid", &self.id().to_string()]).output();
        String::from_utf8_lossy(&ps.unwrap().stdout)
            .split_whitespace()
            .flat_map(str::parse)
            .collect()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// A figure in KiB from a process's status, such as `VmRSS`.
pub fn memory_of(process: u32, name: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    line.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap()
}

pub fn signal(process: u32, name: &str) {
    assert!(
        Command::new("kill").args(["-s", name, &process.to_string()]).status().unwrap().success()
    );
}
