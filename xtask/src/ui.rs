//! What xtask says and asks. Progress goes to standard error, and results to standard output.

use anyhow::Result;
use console::style;
use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::OnceLock;

/// Messages are written with this, and shown with the name that the user types.
pub const USUAL_NAME: &str = "cargo xtask";
static NAME: OnceLock<&str> = OnceLock::new();

pub fn set_name(name: &'static str) {
    NAME.get_or_init(|| name);
}

fn say(label: impl Display, text: impl Display) {
    eprintln!(
        "{label} {}",
        text.to_string().replace(USUAL_NAME, NAME.get().unwrap_or(&USUAL_NAME))
    );
}

/// A line of progress, set like Cargo's.
pub fn status(verb: &str, text: impl Display) {
    say(format_args!("{:>12}", style(verb).for_stderr().green().bold()), text);
}

pub fn note(text: impl Display) {
    say(style("note:").for_stderr().cyan().bold(), text);
}

pub fn error(text: impl Display) {
    say(style("error:").for_stderr().red().bold(), text);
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
