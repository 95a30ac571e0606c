//! What xtask says and asks. Progress goes to standard error, and results to standard output.

use anyhow::Result;
use console::style;
use std::fmt::Display;
use std::io::{IsTerminal, Write};

/// A line of progress, set like Cargo's.
pub fn status(verb: &str, text: impl Display) {
    eprintln!("{:>12} {text}", style(verb).for_stderr().green().bold());
}

pub fn note(text: impl Display) {
    eprintln!("{} {text}", style("note:").for_stderr().cyan().bold());
}

pub fn error(text: impl Display) {
    eprintln!("{} {text}", style("error:").for_stderr().red().bold());
}

/// Prints a result. A reader that stops early, such as `head`, is not an error.
pub fn print(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

pub fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Asks for a yes. With nobody there to ask, the answer is no.
pub fn confirm(question: &str) -> Result<bool> {
    Ok(is_interactive()
        && dialoguer::Confirm::new().with_prompt(question).default(false).interact()?)
}
