//! Talks to the child with a thread for each pipe, since anonymous pipes cannot be polled.

use super::{MAX_OUTPUT_BYTES, Output};
use std::io::{self, Read, Write};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub(super) fn exchange(
    mut command: Command,
    input: &[u8],
    deadline: Instant,
) -> io::Result<(Child, Output)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.creation_flags(CREATE_NO_WINDOW).spawn()?;
    let (mut stdin, input) = (child.stdin.take().expect("piped above"), input.to_vec());
    thread::Builder::new().spawn(move || stdin.write_all(&input))?;
    let response = read_all(child.stdout.take().expect("piped above"))?;
    let errors = read_all(child.stderr.take().expect("piped above"))?;

    let left = deadline.saturating_duration_since(Instant::now());
    let response = response.recv_timeout(left).unwrap_or_default();
    let errors = errors.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
    Ok((child, Output { response, errors }))
}

pub fn kill(child: &mut Child) {
    let _ = child.kill();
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
