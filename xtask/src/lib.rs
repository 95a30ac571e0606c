//! Turns a profile into an installed or packaged SDK. Everything is settled as data, then done:
//!
//! [`options`] and [`profile`] -> [`probe`] -> [`plan`] -> [`build`] -> [`stage`] -> [`install`]
//! or [`dist`]

pub mod bench;
pub mod build;
pub mod cli;
pub mod codegen;
pub mod component;
pub mod configure;
pub mod conformance;
pub mod dist;
pub mod doc;
pub mod examples;
pub mod fetch;
pub mod files;
pub mod install;
pub mod layout;
pub mod options;
pub mod plan;
pub mod prerequisite;
pub mod probe;
pub mod problem;
pub mod process;
pub mod profile;
pub mod quickstart;
pub mod release;
pub mod sdk;
pub mod settings;
pub mod stage;
pub mod tally;
pub mod target;
pub mod test;
pub mod ui;
pub mod verbs;
pub mod workspace;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, FromArgMatches};
use std::path::PathBuf;
use std::process::ExitCode;

/// Runs the command line of the tool that the user types as `name`. It works on the source tree
/// that it is run in, and elsewhere on `own_source`.
pub fn main(name: &'static str, own_source: fn() -> Result<PathBuf>) -> ExitCode {
    ui::set_name(name);
    let run = || {
        let as_text = |word: std::ffi::OsString| {
            word.into_string().map_err(|word| anyhow!("{word:?} is not UTF-8 text"))
        };
        let words = std::env::args_os().map(as_text).collect::<Result<_>>()?;
        let command = cli::Cli::command().name(name.trim_start_matches("cargo ")).bin_name(name);
        let matches = command.get_matches_from(cli::set_options_aside(words));
        workspace::choose_root(own_source)?;
        verbs::run(cli::Cli::from_arg_matches(&matches)?)
    };
    run()
        .map_err(|error| ui::error(format!("{error:#}")))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
