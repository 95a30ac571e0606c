//! `doc`: the manual as HTML, the reference of the `stdcl` crate, and xtask's own manual pages and
//! shell completions.

use crate::cli::Cli;
use crate::process::{self, Run};
use crate::{files, ui, workspace};
use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use std::path::Path;

pub fn run() -> Result<()> {
    let out = workspace::target_dir().join("doc");
    manual(&out.join("manual"))?;
    // The other crates are the insides of the C libraries and the tools.
    process::cargo().args(["doc", "--no-deps", "--package=stdcl"]).run()?;
    let own = out.join("xtask-manual");
    files::fresh_dir(&own)?;
    clap_mangen::generate_to(Cli::command(), &own)?;
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        clap_complete::generate_to(shell, &mut Cli::command(), "xtask", &own)?;
    }
    for (what, path) in [
        ("the manual", out.join("manual/index.html")),
        ("the Rust reference", out.join("stdcl/index.html")),
        ("xtask's manual pages and completions", own),
    ] {
        ui::status("Wrote", format!("{what}: {}", workspace::shown(&path)));
    }
    Ok(())
}

/// Writes the manual as HTML.
pub fn manual(folder: &Path) -> Result<()> {
    process::cargo().args(["run", "--package=coprthr-manual"]).arg(folder).run()
}
