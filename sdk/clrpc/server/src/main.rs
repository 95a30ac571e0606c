//! `clrpcd` offers this machine's OpenCL devices to others.
//!
//! The process that listens loads no driver and reads nothing from the network. It hands each
//! socket to a worker, which is this program again.

#[cfg(unix)]
mod access;
#[cfg(unix)]
#[macro_use]
mod cl;
#[cfg(unix)]
mod listener;
#[cfg(unix)]
mod options;
#[cfg(unix)]
mod secrets;
#[cfg(unix)]
mod setup;
#[cfg(unix)]
mod worker;

use std::process::ExitCode;

#[cfg(unix)]
fn main() -> ExitCode {
    use clap::Parser;
    use options::{Options, Role};

    let options = match Options::try_parse() {
        Ok(options) => options,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { 255 } else { 0 });
        }
    };
    options.start_log();
    let result = match (options.role, &options.make_credentials) {
        (Some(Role::Describer), _) => setup::describe_to_stdout(),
        (Some(Role::Worker), _) => worker::run(),
        (None, Some(folder)) => secrets::make(folder),
        (None, None) => listener::run(&options),
    };
    result.map_or_else(
        |error| {
            eprintln!("clrpcd: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

#[cfg(not(unix))]
fn main() -> ExitCode {
    eprintln!("clrpcd: the server needs Linux or FreeBSD; this system can be a client");
    ExitCode::FAILURE
}
