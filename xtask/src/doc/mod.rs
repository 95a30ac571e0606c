//! `doc`: the manual as HTML, the reference of the `stdcl` crate, and xtask's own manual pages and
//! shell completions.

mod manual;
mod page;

use crate::cli::Cli;
use crate::process::{self, Run};
use crate::{files, ui, workspace};
use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use manual::Manual;
use std::path::Path;

pub fn run() -> Result<()> {
    let out = workspace::target_dir().join("doc");
    let start = Manual::read(workspace::root())?.write(&out.join("manual"))?;
    // The other crates are the insides of the C libraries and the tools.
    process::cargo().args(["doc", "--no-deps", "--package", "stdcl"]).run()?;
    let own = out.join("xtask-manual");
    write_own_pages(&own)?;
    for (what, path) in [
        ("the manual", start),
        ("the Rust reference", out.join("stdcl/index.html")),
        ("xtask's manual pages and completions", own),
    ] {
        ui::status("Wrote", format!("{what}: {}", workspace::shown(&path)));
    }
    Ok(())
}

fn write_own_pages(folder: &Path) -> Result<()> {
    files::fresh_dir(folder)?;
    clap_mangen::generate_to(Cli::command(), folder)?;
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        clap_complete::generate_to(shell, &mut Cli::command(), "xtask", folder)?;
    }
    Ok(())
}
