//! Errors that the user can put right. They are gathered, then reported together.

use console::style;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub what: String,
    /// A profile's `file:line:column`, or the word of the command line.
    pub location: Option<String>,
    pub fix: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Problems(pub Vec<Problem>);

impl Problem {
    pub fn new(what: impl Into<String>) -> Self {
        Self { what: what.into(), location: None, fix: None }
    }

    pub fn at(self, location: impl fmt::Display) -> Self {
        Self { location: Some(location.to_string()), ..self }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    pub fn into_result(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let typed = typed.to_lowercase();
    let distance = |name: &S| strsim::damerau_levenshtein(&typed, &name.as_ref().to_lowercase());
    candidates.into_iter().min_by_key(distance)
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.what)?;
        if let Some(location) = &self.location {
            write!(out, "\n  {} {location}", style("-->").for_stderr().blue())?;
        }
        if let Some(fix) = &self.fix {
            write!(out, "\n  {} {fix}", style("fix:").for_stderr().cyan())?;
        }
        Ok(())
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = format!("\n{} ", style("error:").for_stderr().red().bold());
        let all: Vec<String> = self.0.iter().map(Problem::to_string).collect();
        out.write_str(&all.join(&separator))
    }
}

impl std::error::Error for Problem {}
impl std::error::Error for Problems {}
