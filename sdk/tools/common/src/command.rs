//! Command lines in the style of a C compiler, with long options after one dash (`-mplatform=`),
//! which the usual parsing crates do not take.

use coprthr_support::config;
use std::ffi::OsString;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::OnceLock;

/// Why standard output is incomplete.
static LOST_OUTPUT: OnceLock<std::io::Error> = OnceLock::new();

pub struct Tool {
    pub name: &'static str,
    pub usage: &'static str,
    pub summary: &'static str,
    pub options: &'static [&'static [Flag]],
}

pub struct Flag {
    /// The first is the one that [`Line`] knows it by.
    pub names: &'static [&'static str],
    /// What its value is called; empty if it takes none. See also [`ANY_ENDING`].
    pub value: &'static str,
    pub help: &'static str,
}

pub const fn flag(names: &'static [&'static str], value: &'static str, help: &'static str) -> Flag {
    Flag { names, value, help }
}

/// The value of a family of options, such as `-W...`. [`Line`] gets the whole word as its value.
pub const ANY_ENDING: &str = "...";

pub const HELP: Flag = flag(&["--help", "-h"], "", "print this help");
pub const VERSION: Flag = flag(&["--version"], "", "print the version");

/// A command line, taken apart.
#[derive(Debug, Default, PartialEq)]
pub struct Line {
    pub options: Vec<(&'static str, OsString)>,
    pub files: Vec<PathBuf>,
}

#[derive(Debug, PartialEq)]
pub enum Failure {
    Message {
        status: u8,
        text: String,
    },
    /// The cause has been printed, so only the exit status is left.
    Reported {
        status: u8,
    },
}

impl<T: Into<String>> From<T> for Failure {
    fn from(text: T) -> Self {
        Self::Message { status: 255, text: text.into() }
    }
}

/// Prints a line. A reader that has gone away, as `head` does, is not an error.
pub fn say(line: impl std::fmt::Display) {
    if let Err(error) = writeln!(std::io::stdout(), "{line}")
        && error.kind() != std::io::ErrorKind::BrokenPipe
    {
        let _ = LOST_OUTPUT.set(error);
    }
}

impl Line {
    pub fn has(&self, name: &str) -> bool {
        self.values(name).next().is_some()
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &OsString> {
        self.options.iter().filter(move |(known, _)| *known == name).map(|(_, value)| value)
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.values(name).last().map(PathBuf::from)
    }
}

impl Tool {
    pub fn main(&self, run: fn(&Line) -> Result<(), Failure>) -> ExitCode {
        let outcome = self.parse(std::env::args_os().skip(1)).and_then(|line| {
            if line.has("--help") {
                say(self.help());
            } else if line.has("--version") {
                say(format_args!("{} (coprthr) {}", self.name, config::VERSION));
            } else {
                run(&line)?;
            }
            match LOST_OUTPUT.get() {
                Some(error) => Err(format!("cannot write standard output: {error}").into()),
                None => Ok(()),
            }
        });
        outcome.map_or_else(|failure| self.report(failure).into(), |()| ExitCode::SUCCESS)
    }

    /// Prints what is still to be said, and returns the exit status.
    pub fn report(&self, failure: Failure) -> u8 {
        match failure {
            Failure::Message { status, text } => {
                self.complain(text);
                status
            }
            Failure::Reported { status } => status,
        }
    }

    pub fn complain(&self, message: impl std::fmt::Display) {
        let _ = writeln!(std::io::stderr(), "{}: {message}", self.name);
    }

    /// Whether the first word that is no option starts a command, which has options of its own.
    pub fn runs_a_command(&self) -> bool {
        self.usage.contains("command")
    }

    pub fn flags(&self) -> impl Iterator<Item = &'static Flag> {
        self.options.iter().copied().flatten()
    }

    pub fn parse(&self, words: impl IntoIterator<Item = OsString>) -> Result<Line, Failure> {
        let (mut words, mut line) = (words.into_iter(), Line::default());
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            if text == "--" {
                line.files.extend(words.by_ref().map(PathBuf::from));
            } else if !text.starts_with('-') {
                line.files.push(word.into());
                if self.runs_a_command() {
                    line.files.extend(words.by_ref().map(PathBuf::from));
                }
            } else if let Some(flag) = self.flags().find(|flag| flag.names.contains(&&*text)) {
                let value = match flag.value {
                    "" => Some(OsString::new()),
                    ANY_ENDING => Some(word.clone()),
                    _ => words.next(),
                };
                let value = value.ok_or_else(|| format!("{text} needs {} after it", flag.value))?;
                line.options.push((flag.names[0], value));
            } else if let Some((name, value)) =
                self.flags().find_map(|flag| Some((flag.names[0], flag.joined_value(&text)?)))
            {
                line.options.push((name, value.into()));
            } else {
                let help = format!("{} --help lists the options", self.name);
                return Err(format!("unknown option '{text}'; {help}").into());
            }
        }
        Ok(line)
    }

    pub fn help(&self) -> String {
        let mut help = format!("usage: {} {}\n{}\n", self.name, self.usage, self.summary);
        for flag in self.flags() {
            let _ = write!(help, "\n  {:<25} {}", flag.synopsis(), flag.help);
        }
        help
    }
}

impl Flag {
    /// What comes between its name and a value in the same word.
    fn joiner(&self) -> &'static str {
        let name = self.names[0];
        if name.len() <= 3 || name.ends_with('-') || name.starts_with("-i") { "" } else { "=" }
    }

    fn joined_value<'a>(&self, word: &'a str) -> Option<&'a str> {
        if self.value == ANY_ENDING {
            return self.names.iter().any(|name| word.starts_with(name)).then_some(word);
        }
        let value = word.strip_prefix(self.names[0])?.strip_prefix(self.joiner())?;
        (!self.value.is_empty()).then_some(value)
    }

    pub fn synopsis(&self) -> String {
        let names = self.names.join(", ");
        match self.joiner() {
            _ if self.value.is_empty() => names,
            _ if self.value == ANY_ENDING => self.names.join("..., ") + ANY_ENDING,
            "" if !names.ends_with('-') => format!("{names} {}", self.value),
            joiner => format!("{names}{joiner}{}", self.value),
        }
    }
}
