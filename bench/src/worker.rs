//! A driver's process, from both sides. It prints an empty line when its row is verified, and then
//! one sample for each line that it reads.

use crate::driver::Driver;
use crate::measure;
use crate::rows::{self, Measure, Row};
use anyhow::{Result, anyhow};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

/// Time for the last driver's threads to stop spinning.
const SETTLE: Duration = Duration::from_millis(10);
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Worker {
    child: Child,
    lines: Receiver<String>,
    errors: File,
}

pub fn serve(row: &'static Row) -> Result<()> {
    let turns = take_stdin()?;
    let mut sample = measure::prepare(row)?;
    println!();
    for _ in BufReader::new(turns).lines() {
        println!("{}", sample()?);
    }
    Ok(())
}

/// PoCL's remote client reads standard input, so it is left one that stays open and empty.
#[cfg(unix)]
fn take_stdin() -> Result<impl Read> {
    use std::os::fd::{AsFd, AsRawFd};
    let (turns, (empty, writer)) =
        (std::io::stdin().as_fd().try_clone_to_owned()?, std::io::pipe()?);
    std::mem::forget(writer);
    // SAFETY: both are open, and standard input stays so.
    let replaced = unsafe { libc::dup2(empty.as_raw_fd(), 0) };
    anyhow::ensure!(replaced == 0, "cannot replace standard input");
    Ok(File::from(turns))
}

#[cfg(not(unix))]
fn take_stdin() -> Result<impl Read> {
    Ok(std::io::stdin())
}

/// Each driver's best sample.
pub fn compare(row: &Row, drivers: &[Driver], rounds: u32) -> Vec<Result<f64>> {
    let started: Vec<_> = drivers.iter().map(|driver| Worker::start(row, driver)).collect();
    let ready = |worker: Result<Worker>| {
        worker.and_then(|mut worker| worker.line().map(|_| (worker, f64::INFINITY)))
    };
    let mut workers: Vec<_> = started.into_iter().map(ready).collect();
    for _ in 0..if row.group == rows::SLOW { rounds.min(2) } else { rounds } {
        let take_turn = |(mut worker, best): (Worker, f64)| {
            worker.sample().map(|sample| (worker, best.min(sample)))
        };
        workers = workers.into_iter().map(|worker| worker.and_then(take_turn)).collect();
    }
    workers.into_iter().map(|worker| worker.map(|(_, best)| best)).collect()
}

impl Worker {
    fn start(row: &Row, driver: &Driver) -> Result<Self> {
        let mut command = driver.command(&std::env::current_exe()?);
        if let (Measure::Clpeak(_) | Measure::ClblastGemm, Some(library)) =
            (row.measure, &driver.cxx_library)
        {
            command.env("LD_PRELOAD", library);
        }
        command.args(["--serve", row.name]);
        Self::spawn(command)
    }

    pub fn spawn(mut command: Command) -> Result<Self> {
        let errors = tempfile::tempfile()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(errors.try_clone()?).spawn()?;
        let (output, (sender, lines)) = (child.stdout.take().expect("piped above"), channel());
        std::thread::spawn(move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Ok(Self { child, lines, errors })
    }

    fn sample(&mut self) -> Result<f64> {
        std::thread::sleep(SETTLE);
        // If it has died, reading its answer says why.
        let _ = self.child.stdin.as_mut().expect("piped above").write_all(b"\n");
        Ok(self.line()?.parse()?)
    }

    pub fn line(&mut self) -> Result<String> {
        self.line_within(PATIENCE)?.ok_or_else(|| anyhow!("no answer in {} s", PATIENCE.as_secs()))
    }

    pub fn line_within(&mut self, patience: Duration) -> Result<Option<String>> {
        match self.lines.recv_timeout(patience) {
            Ok(line) => Ok(Some(line)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                self.succeeds()?;
                Err(anyhow!("it ended without an answer"))
            }
        }
    }

    /// Waits for its end.
    pub fn succeeds(&mut self) -> Result<()> {
        let (status, mut said) = (self.child.wait()?, Vec::new());
        self.errors.rewind()?;
        self.errors.read_to_end(&mut said)?;
        anyhow::ensure!(status.success(), "{} ({status})", String::from_utf8_lossy(&said).trim());
        Ok(())
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // The end of its input lets it tidy up; one that has hung is ended.
        drop(self.child.stdin.take());
        let _ = self.lines.recv_timeout(Duration::from_secs(2));
        self.kill();
    }
}
