//! Option values, folded from layers: defaults, profiles, the environment, the command line.

use crate::options::{self, Opt, TABLE, Value};
use crate::problem::Problem;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// `file:line:column`
    Profile(String),
    Environment(&'static str),
    CommandLine(String),
}

/// What one source says.
#[derive(Debug, Default)]
pub struct Layer {
    /// `None` goes back to the default.
    pub values: Vec<(&'static Opt, Option<Value>, Origin)>,
    pub problems: Vec<Problem>,
    /// Kept apart, since `--disable-option-checking` lets these pass.
    pub unknown: Vec<Problem>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Settings {
    values: BTreeMap<String, Value>,
    #[serde(skip)]
    origins: BTreeMap<&'static str, Origin>,
}

impl Layer {
    pub fn from_environment() -> Self {
        let mut layer = Self::default();
        for option in TABLE.iter().filter(|option| option.is_variable()) {
            if let Some(text) = std::env::var(option.name).ok().filter(|text| !text.is_empty()) {
                let origin = Origin::Environment(option.name);
                options::words::assign(&mut layer, option, &text, Path::new(""), origin);
            }
        }
        layer
    }
}

impl Settings {
    pub fn apply(&mut self, layer: &Layer) {
        for (option, value, origin) in &layer.values {
            if let Some(value) = value {
                self.values.insert(option.name.into(), value.clone());
                self.origins.insert(option.name, origin.clone());
            } else {
                self.values.remove(option.name);
                self.origins.remove(option.name);
            }
        }
    }

    /// Writes the defaults down, so that a saved plan shows every value.
    pub fn fill_defaults(&mut self) {
        for option in TABLE.iter().filter(|option| option.is_effective()) {
            if let Some(value) = self.get(option.name) {
                self.set(option.name, value);
            }
        }
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.values.insert(options::named(name).name.into(), value);
    }

    pub fn get(&self, name: &str) -> Option<Value> {
        self.values.get(name).cloned().or_else(|| options::named(name).default_value())
    }

    /// Where the user gave this option; `None` if they did not.
    pub fn origin(&self, name: &str) -> Option<&Origin> {
        self.origins.get(options::named(name).name)
    }

    /// A problem placed where the option was given.
    pub fn problem(&self, name: &str, what: impl Into<String>) -> Problem {
        self.locate(name, Problem::new(what))
    }

    pub fn locate(&self, name: &str, problem: Problem) -> Problem {
        Problem { location: self.origin(name).map(Origin::to_string), ..problem }
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name) == Some(Value::Switch(true))
    }

    pub fn number(&self, name: &str) -> u32 {
        match self.get(name) {
            Some(Value::Number(number)) => number,
            _ => 0,
        }
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(|value| value.to_string())
    }

    pub fn folder(&self, name: &str) -> Option<PathBuf> {
        self.text(name).map(PathBuf::from)
    }

    /// A value such as `CFLAGS`, split as a shell would. Configure has checked its quotes.
    pub fn words(&self, name: &str) -> Vec<String> {
        self.text(name).and_then(|text| shlex::split(&text)).unwrap_or_default()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Profile(place) => out.write_str(place),
            Self::Environment(name) => write!(out, "the environment variable {name}"),
            Self::CommandLine(word) => write!(out, "command line: {}", word.escape_debug()),
        }
    }
}
