//! cltrace: runs a command with libcltrace loaded into every process that calls OpenCL.

#[cfg(unix)]
mod child;
#[cfg(unix)]
mod environment;
#[cfg(unix)]
mod options;
#[cfg(unix)]
mod output;
#[cfg(unix)]
mod run;
#[cfg(unix)]
mod summary;

use std::process::ExitCode;

/// As `env` and `timeout` have it.
const OWN_FAILURE: u8 = 125;

#[cfg(unix)]
fn main() -> ExitCode {
    match run::trace(&clap::Parser::parse()) {
        Ok(status) => child::end_like(status),
        Err(error) => {
            eprintln!("cltrace: {error:#}");
            error.downcast_ref().map_or(OWN_FAILURE, child::NotStarted::status).into()
        }
    }
}

#[cfg(not(unix))]
fn main() -> ExitCode {
    eprintln!("cltrace: it works on Linux, FreeBSD and Android only");
    OWN_FAILURE.into()
}
