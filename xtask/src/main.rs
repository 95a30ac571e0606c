use anyhow::{Result, anyhow};
use clap::Parser;
use std::process::ExitCode;
use xtask::cli::{self, Cli};

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            xtask::ui::error(format!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let as_text = |word: std::ffi::OsString| {
        word.into_string().map_err(|word| anyhow!("{word:?} is not UTF-8 text"))
    };
    let words = std::env::args_os().map(as_text).collect::<Result<_>>()?;
    xtask::verbs::run(Cli::parse_from(cli::set_options_aside(words)))
}
