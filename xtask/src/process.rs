//! Runs other programs, and names them when they fail.

use anyhow::{Context, Result, bail, ensure};
use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::process::{Command, ExitStatus, Stdio};

pub trait Run {
    /// Runs with our own output streams.
    fn run(&mut self) -> Result<()>;
    /// Returns standard output. Standard error is shown only in a failure.
    fn read(&mut self) -> Result<String>;
    /// Passes each line of standard output to `take` as it comes.
    fn each_line(&mut self, take: impl FnMut(&str)) -> Result<()>;
    /// The command as it would be typed.
    fn typed(&self) -> String;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| cannot_start(self))?;
        require_success(self, status)
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stdin(Stdio::null()).output().with_context(|| cannot_start(self))?;
        let text = String::from_utf8_lossy(&output.stdout);
        if !output.status.success() {
            let said = format!("{text}{}", String::from_utf8_lossy(&output.stderr));
            bail!("`{}` failed ({}):\n{}", self.typed(), output.status, said.trim_end());
        }
        Ok(text.into_owned())
    }

    fn each_line(&mut self, mut take: impl FnMut(&str)) -> Result<()> {
        let mut child = self.stdout(Stdio::piped()).spawn().with_context(|| cannot_start(self))?;
        for line in BufReader::new(child.stdout.take().expect("it is piped")).split(b'\n') {
            take(&String::from_utf8_lossy(&line?));
        }
        require_success(self, child.wait()?)
    }

    fn typed(&self) -> String {
        quote_all(std::iter::once(self.get_program()).chain(self.get_args()))
    }
}

fn require_success(command: &Command, status: ExitStatus) -> Result<()> {
    ensure!(status.success(), "`{}` failed ({status})", command.typed());
    Ok(())
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}

/// One word for a POSIX shell.
pub fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=:,+@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

pub fn quote_all(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    Vec::from_iter(words.into_iter().map(quote)).join(" ")
}

/// A command from a program and its first arguments, such as `ccache gcc`.
pub fn command(words: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

pub fn is_root() -> bool {
    Command::new("id").arg("-u").read().is_ok_and(|id| id.trim() == "0")
}

pub fn rustc() -> Command {
    Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

/// Cargo, without the variables that describe xtask's own package. Build scripts watch some of
/// them, and would run again each time that Cargo is called the other way.
pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    cargo.current_dir(crate::workspace::root());
    cargo
}
