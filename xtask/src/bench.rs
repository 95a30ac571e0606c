//! `bench`: brings the SDK below `target/` up to date, and runs the benchmark on it.

use crate::process::{self, Run};
use crate::{sdk, workspace};
use anyhow::Result;
use std::path::Path;

#[derive(Debug, clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// The benchmark's own options and filters; `--help` lists them
    #[arg(value_name = "OPTION", allow_hyphen_values = true, trailing_var_arg = true)]
    options: Vec<String>,
}

pub fn run(Arguments { options }: &Arguments, build_dir: &Path) -> Result<()> {
    let mut command = process::cargo();
    // Paths among the options are relative to where the user is.
    command.current_dir(std::env::current_dir()?);
    command.args(["run", "--quiet", "--release", "--package", "coprthr-bench", "--manifest-path"]);
    command.arg(workspace::root().join("Cargo.toml")).arg("--").args(options);
    let needs_no_build = |word: &String| {
        word.starts_with("--sdk") || ["--help", "-h", "--list"].contains(&word.as_str())
    };
    if !options.iter().any(needs_no_build) {
        sdk::build_and_install(&sdk::request(build_dir, &[]).plan()?.0)?;
        command.arg("--sdk").arg(sdk::prefix());
    }
    command.run()
}
