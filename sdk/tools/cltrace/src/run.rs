//! One traced run, from making its session to its summary.

use crate::options::Options;
use crate::output::Output;
use crate::{child, environment, summary};
use anyhow::{Context, Result, ensure};
use coprthr_libcltrace::session::{
    FOLDER_VARIABLE, KEY_VARIABLE, LINES_LINK, Shared, TIMELINE_LINK,
};
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

/// Traced processes add their events with a comma before each.
const TIMELINE_START: &str = r#"[{"ph":"M","name":"cltrace","pid":0,"args":{"version":1}}"#;
const TIMELINE_END: &str = "\n]\n";

pub fn trace(options: &Options) -> Result<ExitStatus> {
    let private = Permissions::from_mode(0o700);
    let temporary = tempfile::Builder::new().prefix("cltrace-").permissions(private).tempdir();
    let mut temporary =
        temporary.context("cannot make a folder; set TMPDIR to one that you can write")?;
    let folder = &std::path::absolute(temporary.path())?;
    let session = Shared::create(folder, options.settings()).context("cannot start a session")?;

    let open = |path: &Option<PathBuf>, link| {
        path.as_ref().map(|path| Output::create(path, &folder.join(link))).transpose()
    };
    let output = open(&options.output, LINES_LINK)?;
    let mut timeline = open(&options.timeline, TIMELINE_LINK)?;
    if let Some(timeline) = &mut timeline {
        ensure!(
            !output.as_ref().is_some_and(|output| output.is_same_file(timeline)),
            "-o and --timeline name the same file; give each its own"
        );
        timeline.write(TIMELINE_START)?;
    }

    let mut command = Command::new(&options.command[0]);
    command.args(&options.command[1..]);
    command.env(FOLDER_VARIABLE, folder).env(KEY_VARIABLE, session.key.to_string());
    // Processes that outlive the command go on looking for libraries there. If the folder went,
    // another user could make it again.
    temporary.disable_cleanup(environment::prepare(&mut command, folder, session.settings.stdcl)?);

    let status = child::run(&mut command);
    session.is_closed.store(true, Relaxed);
    let timeline =
        timeline.map_or(Ok(()), |file| finish(Some(file), &session.timeline_error, TIMELINE_END));
    let status = status?;
    let is_reached = session.is_reached.load(Relaxed);
    if !is_reached {
        eprintln!(
            "cltrace: saw no OpenCL call; if the command made any, see LIMITS in `man cltrace`"
        );
    }
    let summary = (is_reached && options.wants_summary()).then(|| summary::of(session));
    finish(output, &session.lines_error, &summary.unwrap_or_default()).and(timeline)?;
    Ok(status)
}

/// Ends a file, or standard output, with `text`, unless a traced process has failed to write it.
fn finish(output: Option<Output>, error: &AtomicI32, text: &str) -> Result<()> {
    let error =
        Some(error.load(Relaxed)).filter(|&code| code != 0).map(io::Error::from_raw_os_error);
    match (output, error) {
        (Some(output), Some(error)) => Err(output.give_up(&error)),
        (Some(mut output), None) => output.write(text),
        (None, error) => {
            let error = error.or_else(|| io::stdout().write_all(text.as_bytes()).err());
            // A reader that has gone away, as `head` does, is not an error.
            let error = error.filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
            error.map_or(Ok(()), Err).context("cannot write standard output")
        }
    }
}
