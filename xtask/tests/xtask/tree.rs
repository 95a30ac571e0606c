//! Which source tree xtask works on.

use crate::mock::{Mock, assert_says};
use std::process::Command;
use xtask::process::Run;
use xtask::workspace::VERSION;

fn profiles_in_a_copy(version: &str) -> anyhow::Result<String> {
    let mock = Mock::bare();
    mock.file("/Cargo.toml", format!("[workspace.package]\nversion = '{version}'"));
    mock.file("/xtask/Cargo.toml", "");
    mock.file("/sdk/libs/libcoprthr/Cargo.toml", "");
    mock.file("/profiles/mine.toml", "description = 'Only here'");
    Command::new(env!("CARGO_BIN_EXE_xtask")).current_dir(mock.path("/sdk")).arg("profiles").read()
}

#[test]
fn it_works_on_the_tree_that_it_is_run_in() {
    assert_eq!(profiles_in_a_copy(VERSION).unwrap(), "mine           Only here\n");
}

#[test]
fn a_tree_of_another_version_is_refused() {
    let refusal = profiles_in_a_copy("1.0.0").unwrap_err().to_string();
    assert_says(&refusal, &["holds version 1.0.0", "that tree's own xtask"]);
}
