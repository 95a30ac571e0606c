//! Findings, and their two forms: text as they come, or JSON at the end.

use coprthr_support::{config, layout};
use serde::Serialize;
use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

const JSON_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Area {
    Settings,
    Drivers,
    Loaders,
    Compiler,
    Servers,
    Devices,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// It may be meant, or costs only time.
    Warning,
    Fault,
}

/// What is wrong, and what to do about it.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    /// For scripts; docs/guides/cldoctor.md lists them.
    pub code: &'static str,
    pub cause: String,
    pub fix: String,
}

#[derive(Debug, Serialize)]
struct Finding {
    area: Area,
    level: Level,
    subject: String,
    #[serde(flatten)]
    verdict: Verdict,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Verdict {
    Sound { detail: String },
    Unsound(Problem),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Text,
    Json,
}

pub struct Report {
    style: Style,
    area: Area,
    findings: Vec<Finding>,
}

pub fn problem(code: &'static str, cause: impl Display, fix: impl Display) -> Problem {
    Problem { code, cause: cause.to_string(), fix: fix.to_string() }
}

impl Report {
    pub fn start(style: Style) -> Self {
        if style == Style::Text {
            let (version, bits, prefix) = (config::VERSION, usize::BITS, layout::prefix());
            say(format_args!("coprthr {version}, {bits}-bit, in {}", prefix.display()));
        }
        Self { style, area: Area::Settings, findings: Vec::new() }
    }

    /// The findings that follow belong to `area`.
    pub fn enter(&mut self, area: Area) -> &mut Self {
        self.area = area;
        self
    }

    pub fn ok(&mut self, subject: impl Display, detail: impl Display) {
        self.add(Level::Ok, subject.to_string(), Verdict::Sound { detail: detail.to_string() });
    }

    pub fn warning(&mut self, subject: impl Display, problem: Problem) {
        self.add(Level::Warning, subject.to_string(), Verdict::Unsound(problem));
    }

    pub fn fault(&mut self, subject: impl Display, problem: Problem) {
        self.add(Level::Fault, subject.to_string(), Verdict::Unsound(problem));
    }

    pub fn finish(self) -> ExitCode {
        let count = |level| self.findings.iter().filter(|found| found.level == level).count();
        let (faults, warnings) = (count(Level::Fault), count(Level::Warning));
        match self.style {
            Style::Text => say(format_args!(
                "\n{}, {}",
                counted(faults, "fault"),
                counted(warnings, "warning")
            )),
            Style::Json => {
                let whole = serde_json::json!({
                    "version": JSON_VERSION,
                    "sdk": config::VERSION,
                    "prefix": layout::prefix().to_string_lossy(),
                    "faults": faults,
                    "warnings": warnings,
                    "findings": self.findings,
                });
                say(format_args!("{whole:#}"));
            }
        }
        if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn add(&mut self, level: Level, subject: String, verdict: Verdict) {
        let finding = Finding { area: self.area, level, subject, verdict };
        if self.style == Style::Text {
            if self.findings.last().is_none_or(|last| last.area != self.area) {
                say(format_args!("\n{:?}", self.area));
            }
            say(finding.text());
        }
        self.findings.push(finding);
    }
}

impl Finding {
    fn text(&self) -> String {
        let label = ["ok", "warning", "FAULT"][self.level as usize];
        let body = match &self.verdict {
            Verdict::Sound { detail } => format!("{}: {detail}", self.subject),
            Verdict::Unsound(Problem { cause, fix, .. }) => {
                format!("{}\ncause: {}\nfix: {fix}", self.subject, cause.replace('\n', "\n  "))
            }
        };
        // Names and logs come from drivers and files, and must not steer the terminal.
        let body = body.replace(|c: char| c.is_control() && c != '\n', " ");
        format!("  {label:<9}{}", body.replace('\n', "\n           "))
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

/// A reader that has gone away, as `head` does, is not an error. A full disk is.
fn say(line: impl Display) {
    if let Err(error) = writeln!(std::io::stdout(), "{line}")
        && error.kind() != std::io::ErrorKind::BrokenPipe
    {
        let _ = writeln!(std::io::stderr(), "cldoctor: cannot write the report: {error}");
        std::process::exit(2);
    }
}
