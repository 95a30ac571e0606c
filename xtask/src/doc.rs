//! `doc`: the crates' documentation, and xtask's own manual pages and shell completions.

use crate::build::{Purpose, cargo};
use crate::cli::Cli;
use crate::plan::Plan;
use crate::process::{self, Run};
use crate::{files, ui, workspace};
use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

pub fn run(plan: &Plan) -> Result<()> {
    let mut cargo = process::cargo();
    cargo.args(["doc", "--no-deps", "--workspace", "--lib"]);
    cargo.envs(cargo::llvm_variables(plan, Purpose::Install)?).run()?;
    let folder = workspace::target_dir().join("doc/xtask-manual");
    files::fresh_dir(&folder)?;
    clap_mangen::generate_to(Cli::command(), &folder)?;
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        clap_complete::generate_to(shell, &mut Cli::command(), "xtask", &folder)?;
    }
    ui::status(
        "Wrote",
        format!("xtask's manual pages and completions in {}", workspace::shown(&folder)),
    );
    Ok(())
}
