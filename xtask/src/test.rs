//! `test`: the lints, the crates' own tests, and the end-to-end tests on an installed SDK.

use crate::build::{Purpose, cargo};
use crate::fetch::Consent;
use crate::prerequisite::{self, EPIPHANY_TOOLCHAIN, FOR_ALL_TESTS, FOR_TESTS, Missing};
use crate::probe::devices;
use crate::process::{self, Run};
use crate::tally::{Need, Tally};
use crate::{files, sdk, ui, workspace};
use anyhow::{Result, ensure};
use coprthr_support::llvm;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Add the slow tier: packages, cross builds and emulators
    #[arg(long)]
    all: bool,
    /// Run only these steps
    #[arg(long, value_delimiter = ',', value_name = "STEP")]
    only: Vec<Step>,
    /// Skip the tests that need what this machine lacks [default: root, unless you are root]
    #[arg(long, value_delimiter = ',', value_name = "NEED")]
    without: Vec<Need>,
    #[command(flatten)]
    consent: Consent,
    /// Passed to `cargo test`, such as `--test link_lines` or part of a test's name
    #[arg(last = true, value_name = "CARGO-TEST-ARGS")]
    filter: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Step {
    /// rustfmt, clippy, shellcheck, flake8 and mypy
    Lint,
    /// Each crate's own tests
    Unit,
    /// The programs in tests/, against the SDK in target/sdk
    E2e,
}

/// The packages of the end-to-end tests, as a pattern for Cargo.
const END_TO_END: &str = "coprthr-tests*";

const PYTHON_FOLDERS: &[&str] = &["bench/programs", "packaging/wheel"];
/// The packages that the scripts import need not be installed, and change no verdict if they are.
const MYPY_FLAGS: &[&str] = &[
    "--strict",
    "--no-site-packages",
    "--ignore-missing-imports",
    "--allow-untyped-decorators",
    "--cache-dir=target/mypy",
];

pub fn run(arguments: &Arguments, build_dir: &Path) -> Result<()> {
    let extra = ["--enable-mic-cross-compile", "--enable-fortran"].map(String::from);
    let request = sdk::request(build_dir, &extra);
    let wanted = [FOR_TESTS, if arguments.all { FOR_ALL_TESTS } else { &[] }].concat();
    let purpose = "run the tests";
    let mut missing = prerequisite::missing(&request.machine, &wanted, purpose);
    let finding = devices::epiphany_compiler(&request.machine, None);
    if arguments.all && !finding.is_found() {
        missing.push(Missing { prerequisite: EPIPHANY_TOOLCHAIN, purpose, finding });
    }
    request.fetch(missing, arguments.consent)?;
    let (plan, _) = request.plan()?;

    // The crates' defaults fit a usual machine; repeating them would only make Cargo rebuild.
    let mut variables = cargo::llvm_variables(&plan, Purpose::Install);
    let usual_clang = llvm::Clang::find().ok().map(|clang| clang.program);
    if plan.tools.llvm.as_ref().map(|llvm| &llvm.clang) == usual_clang.as_ref() {
        variables.clear();
    }
    // For the tests of packages, which run xtask as a user does.
    variables.push(("COPRTHR_XTASK", std::env::current_exe()?.into()));
    let cargo = |words: &[&str]| {
        let mut cargo = process::cargo();
        cargo.args(words).envs(variables.clone()).env("COPRTHR_TEST_PREFIX", &plan.layout.prefix);
        cargo.env("COPRTHR_CLCC1", plan.layout.bin.join(plan.target.executable("clcc1")));
        if arguments.all {
            cargo.env("COPRTHR_TEST_ALL", "1");
        }
        cargo
    };
    let mut lacking = arguments.without.clone();
    lacking.extend((!arguments.all).then_some(Need::SlowTier));
    lacking.extend((!process::is_root()).then_some(Need::Root));
    let mut tally = Tally::new(lacking, |line| ui::print(line));
    let mut cargo_test = |selection: &[&str], variables: &[(&str, &str)]| {
        let mut command = cargo(&["test", "--no-fail-fast"]);
        command.envs(variables.iter().copied());
        command.args(selection).args(&arguments.filter);
        tally.run(command)
    };
    let runs = |step| arguments.only.is_empty() || arguments.only.contains(&step);

    let mut outcomes = Outcomes::default();
    if runs(Step::Lint) {
        outcomes.record("rustfmt", || cargo(&["fmt", "--all", "--check"]).run());
        outcomes.record("shellcheck", || Command::new("shellcheck").args(shell_scripts()?).run());
        outcomes.record("flake8", || python_check("flake8", &["--max-line-length=100"]));
        outcomes.record("mypy", || python_check("mypy", MYPY_FLAGS));
        let clippy =
            ["clippy", "--workspace", "--all-targets", "--all-features", "--", "-D", "warnings"];
        outcomes.record("clippy", || cargo(&clippy).run());
    }
    if (runs(Step::Unit) || runs(Step::E2e))
        && outcomes.record("install", || sdk::build_and_install(&plan))
    {
        if runs(Step::Unit) {
            // On its own, xtask reuses the dependencies that it was just built with.
            outcomes.record("xtask's tests", || cargo_test(&["--package", "xtask"], &[]));
            outcomes.record("unit tests", || {
                cargo_test(&["--workspace", "--exclude", "xtask", "--exclude", END_TO_END], &[])
            });
        }
        if runs(Step::Unit) && arguments.all {
            let newest = format!("clang-{}", llvm::VERSIONS.end());
            outcomes.record("the compiler's tests on the newest LLVM", || {
                cargo_test(&["--package", "coprthr-clcc1"], &[(llvm::CLANG_VARIABLE, &newest)])
            });
        }
        if runs(Step::E2e) {
            outcomes.record("end-to-end tests", || cargo_test(&["--package", END_TO_END], &[]));
        }
        ui::print(tally.summary());
    }
    outcomes.finish()
}

/// Every step runs, so that one run shows all that is wrong.
#[derive(Default)]
struct Outcomes(Vec<(&'static str, bool, u64)>);

impl Outcomes {
    fn record(&mut self, name: &'static str, step: impl FnOnce() -> Result<()>) -> bool {
        ui::status("Step", name);
        let start = Instant::now();
        let has_passed = step().inspect_err(|error| ui::error(format!("{error:#}"))).is_ok();
        self.0.push((name, has_passed, start.elapsed().as_secs()));
        has_passed
    }

    fn finish(self) -> Result<()> {
        for (name, has_passed, seconds) in &self.0 {
            let verdict = if *has_passed { "[pass]" } else { "[failed]" };
            ui::print(format!("{verdict:<9}{name} ({seconds} s)"));
        }
        let failed: Vec<&str> = self.0.iter().filter(|step| !step.1).map(|step| step.0).collect();
        ensure!(failed.is_empty(), "these steps failed: {}", failed.join(", "));
        Ok(())
    }
}

fn python_check(program: &str, flags: &[&str]) -> Result<()> {
    Command::new(program).current_dir(workspace::root()).args(flags).args(PYTHON_FOLDERS).run()
}

fn shell_scripts() -> Result<Vec<PathBuf>> {
    let is_source = |entry: &walkdir::DirEntry| {
        entry.path() != workspace::target_dir() && entry.file_name() != ".git"
    };
    let mut scripts = Vec::new();
    for entry in walkdir::WalkDir::new(workspace::root()).into_iter().filter_entry(is_source) {
        let path = entry?.into_path();
        let has_shell_line = || {
            files::read(&path).is_ok_and(|text| {
                text.starts_with(b"#!/bin/") || text.starts_with(b"#!/usr/bin/env bash")
            })
        };
        if path.extension().map_or_else(has_shell_line, |extension| extension == "sh") {
            scripts.push(path);
        }
    }
    Ok(scripts)
}
