//! Runs `cargo test`, and counts what passed, failed and was skipped.
//!
//! A test that cannot run everywhere is marked `#[ignore = "needs root, ipv6"]`, with names from
//! [`Need`]. After the plain tests, the marked ones whose needs are met run by name.

use crate::process::Run;
use crate::ui;
use anyhow::{Result, ensure};
use clap::ValueEnum;
use std::collections::BTreeMap;
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Need {
    /// The SDK in target/sdk
    InstalledSdk,
    /// Much time, or the tools that --all fetches
    SlowTier,
    /// The right to act as other users
    Root,
    /// The right to make network and user namespaces
    Namespaces,
    /// The right to make control groups of version 2, and of version 1's cpuset, freezer and memory
    Cgroups,
    /// The address ::1
    Ipv6,
    /// The right to trace a process, for gdb
    Ptrace,
    /// PR_SET_MDWE, from Linux 6.3
    Mdwe,
    /// More than one CPU core
    TwoCores,
    /// Sources that are exactly those of a Git commit
    CleanCheckout,
}

pub struct Tally {
    /// Takes each line that the tests print.
    show: fn(&str),
    /// What this run is declared to lack. A skip for any other reason is unexpected.
    lacking: Vec<Need>,
    passed: usize,
    failed: usize,
    /// The number of tests for each reason.
    skipped: BTreeMap<String, usize>,
}

impl Tally {
    pub fn new(lacking: Vec<Need>, show: fn(&str)) -> Self {
        Self { show, lacking, passed: 0, failed: 0, skipped: BTreeMap::new() }
    }

    /// Runs the tests of a `cargo test` command, then its ignored ones that lack nothing.
    pub fn run(&mut self, mut cargo: Command) -> Result<()> {
        let (mut due, mut unexpected) = (Vec::new(), Vec::new());
        let plain = self.count(&mut cargo);
        for (name, reason) in plain.ignored {
            match needs(&reason) {
                Some(needs) if !needs.iter().any(|need| self.lacking.contains(need)) => {
                    due.push(name);
                    continue;
                }
                Some(_) => {}
                None => unexpected.push(name),
            }
            *self.skipped.entry(reason).or_default() += 1;
        }
        if !due.is_empty() {
            ui::status("Running", format!("{} ignored tests whose needs are met", due.len()));
            if !cargo.get_args().any(|word| word == "--") {
                cargo.arg("--");
            }
            let marked = self.count(cargo.args(["--ignored", "--exact"]).args(&due));
            ensure!(
                marked.result.is_ok(),
                "a test with needs failed; if this machine lacks one, add --without NEED"
            );
            ensure!(marked.passed >= due.len(), "some of these did not run: {}", due.join(", "));
        }
        ensure!(
            unexpected.is_empty(),
            "unexpected skips: {}. Write #[ignore = \"needs NEED, ...\"], with the names that \
             `cargo xtask test --help` lists for --without",
            unexpected.join(", ")
        );
        plain.result
    }

    pub fn summary(&self) -> String {
        let skipped: usize = self.skipped.values().sum();
        let mut text = format!("{} passed, {} failed, {skipped} skipped", self.passed, self.failed);
        for (reason, count) in &self.skipped {
            let verdict = if needs(reason).is_some() { "" } else { " (unexpected)" };
            text += &format!("\n{count:>6} skipped: {reason}{verdict}");
        }
        text
    }

    fn count(&mut self, cargo: &mut Command) -> Pass {
        let (mut passed, mut ignored, mut failed) = (0, Vec::new(), Vec::new());
        let mut ignored_total = 0;
        let result = cargo.each_line(|line| {
            (self.show)(line);
            let line = console::strip_ansi_codes(line);
            if let Some(totals) = line.strip_prefix("test result: ") {
                passed += number_before(" passed", totals);
                ignored_total += number_before(" ignored", totals);
            } else if let Some((name, outcome)) = name_and_outcome(&line) {
                // A failure may quote the line of the test's own child process.
                if outcome == "FAILED" && !failed.contains(&name) {
                    failed.push(name);
                } else if let Some(rest) = outcome.strip_prefix("ignored") {
                    ignored.push((name, rest.strip_prefix(", ").unwrap_or("no reason").into()));
                }
            }
        });
        // With --quiet there are no names, so nothing shows that these skips are expected.
        ignored.resize(ignored_total.max(ignored.len()), ("?".into(), "no reason shown".into()));
        self.passed += passed;
        self.failed += failed.len();
        Pass { result, passed, ignored }
    }
}

/// One run of Cargo.
struct Pass {
    result: Result<()>,
    passed: usize,
    /// Names and reasons.
    ignored: Vec<(String, String)>,
}

/// `None` unless the reason is a list of declared needs.
fn needs(reason: &str) -> Option<Vec<Need>> {
    let names = reason.strip_prefix("needs ")?.split(", ");
    names.map(|name| Need::from_str(name, false).ok()).collect()
}

fn name_and_outcome(line: &str) -> Option<(String, &str)> {
    let (name, outcome) = line.strip_prefix("test ")?.split_once(" ... ")?;
    Some((name.into(), outcome))
}

fn number_before(word: &str, totals: &str) -> usize {
    let count = totals.split([';', '.']).find_map(|part| part.trim().strip_suffix(word));
    count.and_then(|count| count.parse().ok()).unwrap_or(0)
}
