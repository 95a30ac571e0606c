//! `cldebug`: runs a command with the SDK's messages, kept files and checks turned on.

use coprthr_abi::check::{self, Event};
use coprthr_tools_common::command::{Failure, HELP, Line, Tool, VERSION, flag};
use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

const TOOL: Tool = Tool {
    name: "cldebug",
    usage: "[options] [--] command [arguments]",
    summary: "Runs a command with the SDK's messages turned on, or with its kernels checked.",
    options: &[&[
        flag(&["--check"], "", "report accesses out of bounds, and barriers that a group misses"),
        flag(&["-v"], "LEVEL", "show messages up to this level, from 0 to 7"),
        flag(&["-t"], "DIR", "keep the files of each compilation in this folder"),
        flag(&["-T"], "DIR", "the same, after removing those of earlier runs"),
        HELP,
        VERSION,
    ]],
};

fn main() -> std::process::ExitCode {
    TOOL.main(run)
}

fn run(line: &Line) -> Result<(), Failure> {
    let [program, arguments @ ..] = &line.files[..] else {
        return Err("name a command to run; cldebug --help lists the options".into());
    };
    let mut command = Command::new(program);
    command.args(arguments);
    if let Some(level) = message_level(line)? {
        command.env("COPRTHR_CLMESG_LEVEL", level.to_string());
    }
    if let Some(folder) = work_folder(line)? {
        command.env("COPRTHR_TMP", folder);
    }
    let outcome = if line.has("--check") { run_checked(command) } else { run_in_place(command) };
    match outcome {
        Ok(0) => Ok(()),
        Ok(status) => Err(Failure::Reported { status }),
        Err(error) => Err(Failure::Message {
            // As a shell does.
            status: if error.kind() == ErrorKind::NotFound { 127 } else { 126 },
            text: format!("cannot run '{}': {error}", program.display()),
        }),
    }
}

fn message_level(line: &Line) -> Result<Option<u8>, Failure> {
    let Some(word) = line.values("-v").last() else {
        // Every message would bury the reports.
        return Ok((!line.has("--check")).then_some(7));
    };
    let level = word.to_string_lossy().parse().ok().filter(|level| *level <= 7);
    Ok(Some(level.ok_or(format!("-v takes a level from 0 to 7, not '{}'", word.display()))?))
}

/// Absolute, since the command may change its working directory.
fn work_folder(line: &Line) -> Result<Option<PathBuf>, Failure> {
    let folder = match (line.path("-t"), line.path("-T")) {
        (None, None) => return Ok(None),
        (Some(_), Some(_)) => return Err("give either -t or -T".into()),
        (Some(folder), None) | (None, Some(folder)) => folder,
    };
    let prepare = || {
        std::fs::create_dir_all(&folder)?;
        if line.has("-T") {
            coprthr_compiler_client::kept::remove_all_in(&folder)?;
        }
        std::path::absolute(&folder).map(Some)
    };
    prepare().map_err(|error| format!("cannot use '{}': {error}", folder.display()).into())
}

#[cfg(unix)]
fn run_in_place(mut command: Command) -> io::Result<u8> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

#[cfg(not(unix))]
fn run_in_place(mut command: Command) -> io::Result<u8> {
    command.status().map(shell_status)
}

fn run_checked(mut command: Command) -> io::Result<u8> {
    let log = tempfile::Builder::new().prefix("cldebug-").tempfile().map_err(io::Error::other)?;
    let mut child = command
        .env(coprthr_support::check::VARIABLE, "1")
        .env(check::LOG_VARIABLE, log.path())
        .spawn()?;
    // The terminal's interrupt reaches the command too, and what was found until then still counts.
    #[cfg(unix)]
    // SAFETY: ignoring a signal runs no code.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_IGN);
    }
    let status = shell_status(child.wait()?);
    let is_clean = summarise(&io::read_to_string(log.as_file())?);
    Ok(if status == 0 && !is_clean { 1 } else { status })
}

/// Returns whether kernels were checked and nothing was found.
fn summarise(log: &str) -> bool {
    let kernels = |event: Event| {
        log.lines().filter_map(move |line| line.strip_prefix(event.word())?.strip_prefix(' '))
    };
    let names = |event| Vec::from_iter(BTreeSet::from_iter(kernels(event)));
    let (checked, unchecked) = (names(Event::Checked), names(Event::Unchecked));
    let faults = kernels(Event::Fault).count();
    if !unchecked.is_empty() {
        TOOL.complain(format_args!(
            "not checked, as the program had only their binaries: {}",
            unchecked.join(", ")
        ));
    }
    let count = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    TOOL.complain(match (checked.len(), faults) {
        (0, _) if coprthr_support::trust::has_raised_rights() => "an elevated program writes no log of its checks, so they cannot be counted; any fault is shown above".into(),
        (0, _) => "no kernel was checked; only those that the coprthr platform compiles for this machine's CPU can be".into(),
        (all, 0) => format!("no fault in {}", count(all, "kernel")),
        (_, _) => format!("{} in {}", count(faults, "fault"), names(Event::Fault).join(", ")),
    });
    !checked.is_empty() && faults == 0
}

fn shell_status(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_page_and_completions_are_current() {
        let folder = env!("CARGO_MANIFEST_DIR").as_ref();
        coprthr_tool_docs::compiler_style::check(&super::TOOL, folder, &[]);
    }
}
