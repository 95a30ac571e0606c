//! One traced run, from making its session to its summary.

use crate::options::Options;
use crate::{child, environment, summary};
use anyhow::{Context, Result, ensure};
use coprthr_tracer::session::{LINES_LINK, Shared, TIMELINE_LINK};
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::Ordering::Relaxed;

/// Traced processes add their events with a comma before each.
const TIMELINE_START: &str = r#"[{"ph":"M","name":"cltrace","pid":0,"args":{"version":1}}"#;
const TIMELINE_END: &str = "\n]\n";

pub fn trace(options: &Options) -> Result<ExitStatus> {
    ensure!(
        options.output.is_none() || options.output != options.timeline,
        "-o and --timeline name the same file; give each its own"
    );
    let temporary = tempfile::Builder::new().prefix("cltrace-").tempdir();
    let temporary =
        temporary.context("cannot make a folder; set TMPDIR to one that you can write")?;
    let folder = &std::path::absolute(temporary.path())?;
    let session = Shared::create(folder, options.settings()).context("cannot start a session")?;

    let mut command = Command::new(&options.command[0]);
    command.args(&options.command[1..]);
    environment::prepare(&mut command, folder, session.settings.stdcl)?;
    let open = |path: Option<&Path>, link, start| {
        let named = |path: &Path| {
            create(path, &folder.join(link), start)
                .with_context(|| format!("cannot write {}", path.display()))
        };
        path.map(named).transpose()
    };
    let output = open(options.output.as_deref(), LINES_LINK, "")?;
    let timeline = open(options.timeline.as_deref(), TIMELINE_LINK, TIMELINE_START)?;

    let status = child::run(&mut command);
    session.is_closed.store(true, Relaxed);
    if let Some(mut timeline) = timeline {
        timeline.write_all(TIMELINE_END.as_bytes()).context("cannot finish the timeline")?;
    }
    let status = status?;
    if !session.is_reached.load(Relaxed) {
        eprintln!(
            "cltrace: saw no OpenCL call; if the command made any, see LIMITS in `man cltrace`"
        );
    } else if options.wants_summary() {
        let text = summary::of(session);
        match output {
            Some(mut file) => {
                file.write_all(text.as_bytes()).context("cannot write the summary")?
            }
            // A reader that has gone away, as `head` does, is not an error.
            None => drop(std::io::stdout().write_all(text.as_bytes())),
        }
    }
    Ok(status)
}

/// Starts a file anew, and links it into the session for the traced processes to append to.
fn create(path: &Path, link: &Path, start: &str) -> std::io::Result<File> {
    // The first stays open until the second is, or the reader of a pipe would see its end.
    let _emptied = File::create(path)?;
    let mut file = File::options().append(true).open(path)?;
    file.write_all(start.as_bytes())?;
    symlink(std::path::absolute(path)?, link)?;
    Ok(file)
}
