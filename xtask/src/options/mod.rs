//! Configure's options. [`TABLE`] declares each once; flags, profile keys, the wizard, the help
//! and the reference in INSTALL.md all come from it.

mod gnu;
pub mod reference;
mod table;
pub mod words;

pub use table::TABLE;

use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub struct Opt {
    /// The flag without its dashes, which is also the profile key: `enable-clgl`, `prefix`, `CC`.
    pub name: &'static str,
    pub kind: Kind,
    /// The default as it would be typed; empty if it is worked out, or there is none.
    pub default: &'static str,
    pub help: &'static str,
    pub state: State,
    /// Switches that must be on for this one to be.
    pub needs: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Switch,
    Folder,
    /// Any text; the help shows it under this name.
    Text(&'static str),
    Number {
        most: u32,
    },
    Choice(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Active,
    /// Accepted with a note. The help says why it is no longer needed.
    Obsolete,
    /// Refused for good. The help says why, and this is the way forward.
    Retired(&'static str),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Switch(bool),
    Number(u32),
    Text(String),
}

pub fn find(name: &str) -> Option<&'static Opt> {
    TABLE.iter().find(|option| option.name == name)
}

/// The option that xtask's own code names.
pub fn named(name: &str) -> &'static Opt {
    find(name).unwrap_or_else(|| panic!("`{name}` is not in the option table"))
}

impl Opt {
    pub fn is_variable(&self) -> bool {
        self.name.starts_with(|c: char| c.is_ascii_uppercase())
    }

    pub fn is_retired(&self) -> bool {
        matches!(self.state, State::Retired(_))
    }

    /// Whether it changes anything in this release.
    pub fn is_effective(&self) -> bool {
        self.state == State::Active
    }

    pub fn default_value(&self) -> Option<Value> {
        if self.is_retired() {
            return (self.kind == Kind::Switch).then_some(Value::Switch(false));
        }
        let parse = || self.parse(self.default, Path::new("/")).expect("defaults are valid");
        (!self.default.is_empty()).then(parse)
    }

    pub fn flag(&self) -> String {
        if self.is_variable() { self.name.into() } else { format!("--{}", self.name) }
    }

    /// The word of a command line that gives this value.
    pub fn spelled(&self, value: &Value) -> String {
        match value {
            Value::Switch(true) => self.flag(),
            Value::Switch(false) => self.flag().replacen("--enable-", "--disable-", 1),
            other => format!("{}={other}", self.flag()),
        }
    }

    /// What a value looks like, for the help.
    pub fn placeholder(&self) -> &'static str {
        match self.kind {
            Kind::Switch => "",
            Kind::Folder => "DIR",
            Kind::Text(name) => name,
            Kind::Number { .. } => "N",
            Kind::Choice(_) => "NAME",
        }
    }

    /// Checks a typed value. A relative folder is taken from `base`. The error is what was expected.
    pub fn parse(&self, text: &str, base: &Path) -> Result<Value, String> {
        if text.contains(char::is_control) {
            return Err("a value without control characters".into());
        }
        match self.kind {
            Kind::Switch => match text {
                "yes" | "true" => Ok(Value::Switch(true)),
                "no" | "false" => Ok(Value::Switch(false)),
                _ => Err("yes or no".into()),
            },
            Kind::Number { most } => match text.parse() {
                Ok(number) if number <= most => Ok(Value::Number(number)),
                _ => Err(format!("a number from 0 to {most}")),
            },
            Kind::Choice(choices) if choices.contains(&text) => Ok(Value::Text(text.into())),
            Kind::Choice(choices) => Err(format!("one of {}", choices.join(", "))),
            Kind::Folder if text.is_empty() => Err("a folder".into()),
            Kind::Folder => Ok(Value::Text(folder(text, base).to_string_lossy().into_owned())),
            Kind::Text(_) => Ok(Value::Text(text.into())),
        }
    }
}

/// Shells leave the `~` of `--prefix=~/sdk` alone. `${prefix}/lib` is resolved with the layout.
fn folder(text: &str, base: &Path) -> PathBuf {
    if text.starts_with("${") {
        return text.into();
    }
    let at_home = Path::new(text).strip_prefix("~").ok().zip(std::env::home_dir());
    crate::files::normalise(at_home.map_or_else(|| base.join(text), |(rest, home)| home.join(rest)))
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch(on) => out.write_str(if *on { "yes" } else { "no" }),
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => text.fmt(out),
        }
    }
}
