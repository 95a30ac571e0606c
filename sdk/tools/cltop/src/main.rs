//! cltop: shows the counters that libocl publishes in each process.

#[cfg(target_os = "linux")]
mod columns;
#[cfg(target_os = "linux")]
mod live;
#[cfg(target_os = "linux")]
mod options;
#[cfg(target_os = "linux")]
mod process;
#[cfg(target_os = "linux")]
mod screen;
#[cfg(target_os = "linux")]
mod watcher;

use std::process::ExitCode;

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("cltop: {error}");
    ExitCode::FAILURE
}

#[cfg(target_os = "linux")]
fn run() -> std::io::Result<()> {
    use std::io::{ErrorKind, IsTerminal, Write, stdout};
    let options: options::Options = clap::Parser::parse();
    if !options.once && stdout().is_terminal() {
        return live::run(&options);
    }
    let processes = watcher::Watcher::default().look()?;
    let table = if options.queues { columns::queues } else { columns::processes };
    let text = table(&processes, options.numbers()).lines().join("\n") + "\n";
    match stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error),
        _ => Ok(()),
    }
}

#[cfg(not(target_os = "linux"))]
fn run() -> Result<(), &'static str> {
    Err("it works on Linux only")
}
