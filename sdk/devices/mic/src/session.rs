//! The agent on one card, started through ssh and spoken to through its pipe.

use crate::protocol::{self, GREETING, Message, Request, VERSION};
use crate::{setting, toolchain};
use coprthr_runtime::{Error, ErrorKind, Result, without_signals};
use coprthr_support::printf::PrintfSink;
use coprthr_support::sync::lock;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};

/// A login script may print this much before the agent starts.
const MAX_CHATTER_BYTES: u64 = 64 << 10;

/// Who waits for each request. `None` once the agent has gone.
type Waiters = Arc<Mutex<Option<HashMap<u64, Sender<Message>>>>>;

pub struct Session {
    host: String,
    to_agent: Mutex<Box<dyn Write + Send>>,
    waiters: Waiters,
    next_id: AtomicU64,
}

pub struct Answer {
    pub value: u64,
    pub bytes: Vec<u8>,
}

impl Session {
    pub fn start(host: &str) -> Result<Arc<Self>> {
        let agent = toolchain::agent()?;
        let unreachable = |error: io::Error| {
            ErrorKind::OutOfResources.because(format!(
                "cannot start the agent on {host}: {error}; `ssh {host} true` must work without a password, and the compiler must make code for the card"
            ))
        };
        let (mut ssh, mut to_agent) =
            spawn(ssh_command(host, agent.len())?).map_err(unreachable)?;
        let mut from_agent = BufReader::new(ssh.stdout.take().expect("it was piped"));
        if let Err(error) = to_agent.write_all(&agent).and_then(|()| greeted(&mut from_agent)) {
            let _ = (ssh.kill(), ssh.wait());
            return Err(unreachable(error));
        }
        let waiters = Waiters::new(Mutex::new(Some(HashMap::new())));
        let shared = waiters.clone();
        let listener = std::thread::Builder::new().name("coprthr-mic".into());
        without_signals(|| listener.spawn(move || listen(ssh, from_agent, &shared)))
            .map_err(unreachable)?;
        Ok(Arc::new(Self {
            host: host.into(),
            to_agent: Mutex::new(to_agent),
            waiters,
            next_id: AtomicU64::new(1),
        }))
    }

    /// Waits for the answer, and meanwhile prints for the kernel that the request started.
    pub fn ask(&self, request: Request, words: &[u64], payload: &[u8]) -> Result<Answer> {
        let (id, (sender, messages)) = (self.next_id.fetch_add(1, Relaxed), channel());
        lock(&self.waiters).as_mut().ok_or_else(|| self.lost())?.insert(id, sender);
        self.send(request, id, words, payload).map_err(|_| self.lost())?;
        loop {
            match messages.recv().map_err(|_| self.lost())? {
                Message::Done { value, bytes } => return Ok(Answer { value, bytes }),
                Message::Failed(reason) => {
                    return Err(
                        ErrorKind::OutOfResources.because(format!("{}: {reason}", self.host))
                    );
                }
                Message::Print { format, cells } => self.print(format, &cells),
            }
        }
    }

    /// For the requests that have no answer. If the agent has gone, they have nothing to do.
    pub fn tell(&self, request: Request, word: u64) {
        let _ = self.send(request, 0, &[word], &[]);
    }

    fn send(&self, request: Request, id: u64, words: &[u64], payload: &[u8]) -> io::Result<()> {
        lock(&self.to_agent).write_all(&protocol::encode(request, id, words, payload))
    }

    fn print(&self, format: u64, cells: &[u64]) {
        let string_at = |address| Some(self.ask(Request::ReadString, &[address], &[]).ok()?.bytes);
        if let Some(format) = string_at(format) {
            let sink = PrintfSink::stdout();
            sink.print(&format, cells, &string_at);
            sink.flush();
        }
        self.tell(Request::Printed, 0);
    }

    fn lost(&self) -> Error {
        ErrorKind::OutOfResources.because(format!(
            "the agent on {} has ended, and its memory with it: a kernel crashed, or the connection broke",
            self.host
        ))
    }
}

/// The card's shell receives the agent from the pipe, and becomes it.
fn ssh_command(host: &str, agent_bytes: usize) -> Result<Command> {
    let words = setting("COPRTHR_MIC_SSH")?.unwrap_or_else(|| vec!["ssh".into()]);
    let script = format!(
        r#"d=$(mktemp -d "${{TMPDIR:-/tmp}}/coprthr.XXXXXX") && dd bs=1 count={agent_bytes} of="$d/agent" 2>/dev/null && chmod +x "$d/agent" && exec "$d/agent" "$d""#
    );
    let mut ssh = Command::new(&words[0]);
    ssh.args(&words[1..]).args([
        "-T",
        "-o",
        "BatchMode=yes",
        "-o",
        "ConnectTimeout=10",
        "-o",
        "ServerAliveInterval=15",
        host,
    ]);
    // The login shell need not be a Bourne shell.
    ssh.arg(format!("exec sh -c '{script}'")).env_remove("LD_PRELOAD").stdout(Stdio::piped());
    Ok(ssh)
}

/// A socket, unlike a pipe, can be written to without the risk of `SIGPIPE`.
#[cfg(unix)]
fn spawn(mut ssh: Command) -> io::Result<(Child, Box<dyn Write + Send>)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    Ok((ssh.stdin(std::os::fd::OwnedFd::from(theirs)).spawn()?, Box::new(ours)))
}

#[cfg(not(unix))]
fn spawn(mut ssh: Command) -> io::Result<(Child, Box<dyn Write + Send>)> {
    let mut child = ssh.stdin(Stdio::piped()).spawn()?;
    let pipe = child.stdin.take().expect("it was piped");
    Ok((child, Box::new(pipe)))
}

fn greeted(from_agent: &mut impl BufRead) -> io::Result<()> {
    let (mut chatter, mut line) = (from_agent.take(MAX_CHATTER_BYTES), vec![]);
    while line != GREETING {
        line.clear();
        if chatter.read_until(b'\n', &mut line)? == 0 {
            return Err(io::Error::other("it did not answer"));
        }
    }
    match protocol::receive(from_agent)? {
        (_, Message::Done { value: VERSION, .. }) => Ok(()),
        _ => Err(io::Error::other(format!("it does not speak version {VERSION} of the protocol"))),
    }
}

fn listen(mut ssh: Child, mut from_agent: impl Read, waiters: &Waiters) {
    while let Ok((id, message)) = protocol::receive(&mut from_agent) {
        let mut guard = lock(waiters);
        let waiters = guard.as_mut().expect("only this thread closes the table");
        let is_last = !matches!(message, Message::Print { .. });
        let waiter = if is_last { waiters.remove(&id) } else { waiters.get(&id).cloned() };
        let _ = waiter.map(|waiter| waiter.send(message));
    }
    *lock(waiters) = None;
    let _ = (ssh.kill(), ssh.wait());
}
