//! `conformance`: other people's test suites, against the SDK below `target/`.

use crate::fetch::Consent;
use crate::prerequisite::{self, Prerequisite, file, program};
use crate::process::Run;
use crate::{files, sdk, ui, workspace};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Run only the tests whose name contains this
    #[arg(value_name = "FILTER")]
    filter: Option<String>,
    /// Run only these suites
    #[arg(long, value_delimiter = ',', value_name = "SUITE")]
    only: Vec<Suite>,
    /// Test the user install in this prefix instead of building one
    #[arg(long, value_name = "DIR")]
    sdk: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Suite {
    /// piglit's `cl` profile
    Piglit,
    /// CLBlast's tests of each routine, in single, double and complex precision
    Clblast,
    /// A program that uses batched complex AXPY, and GEMM with its own parameters
    ClblastProgram,
}

const PIGLIT: Prerequisite = program("piglit", "piglit");
const CLBLAST: Prerequisite = program("clblast_test_xaxpy", "clblast-tests");
const CLBLAST_LIBRARY: Prerequisite = file("/usr/include/clblast_c.h", "libclblast-dev");

/// piglit's tests that are known not to pass, each with its reason.
const PIGLIT_EXCEPTIONS: &str = include_str!("../conformance/piglit-exceptions.txt");

struct Runner<'a> {
    prefix: PathBuf,
    /// Holds the logs and the kernel cache.
    out: PathBuf,
    filter: Option<&'a str>,
}

pub fn run(arguments: &Arguments, build_dir: &Path) -> Result<()> {
    let suites = [
        (Suite::Piglit, PIGLIT),
        (Suite::Clblast, CLBLAST),
        (Suite::ClblastProgram, CLBLAST_LIBRARY),
    ];
    let (suites, wanted): (Vec<_>, Vec<_>) = suites
        .into_iter()
        .filter(|(suite, _)| arguments.only.is_empty() || arguments.only.contains(suite))
        .unzip();
    let request = sdk::request(build_dir, &[]);
    let missing = prerequisite::missing(&request.machine, &wanted, "run the outside suites");
    request.fetch(missing, arguments.consent)?;
    if arguments.sdk.is_none() {
        sdk::build_and_install(&request.plan()?.0)?;
    }
    let runner = Runner {
        prefix: std::path::absolute(arguments.sdk.clone().unwrap_or_else(sdk::prefix))?,
        out: workspace::target_dir().join("conformance"),
        filter: arguments.filter.as_deref(),
    };
    files::read(&runner.prefix.join("etc/OpenCL/vendors/coprthr.icd"))?;
    files::create_dir(&runner.out)?;
    let mut failures = 0;
    for suite in suites {
        failures += match suite {
            Suite::Piglit => runner.piglit()?,
            Suite::Clblast => runner.clblast()?,
            Suite::ClblastProgram => runner.clblast_program()?,
        };
    }
    let logs = workspace::shown(&runner.out);
    ensure!(failures == 0, "{failures} tests failed; their output is in {logs}");
    Ok(())
}

impl Runner<'_> {
    /// Returns the number of failures that have no known reason.
    fn piglit(&self) -> Result<usize> {
        #[derive(Deserialize)]
        struct Results {
            tests: BTreeMap<String, Test>,
        }
        #[derive(Deserialize)]
        struct Test {
            result: String,
        }

        ui::status("Running", "piglit");
        let folder = self.out.join("piglit");
        let mut piglit = self.command("piglit");
        piglit.args(["run", "--overwrite", "--all-concurrent"]);
        piglit.args(["--timeout=600", "--log-level=dummy"]);
        piglit.args(self.filter.map(|filter| format!("--include-tests={filter}")));
        piglit.arg("cl").arg(&folder).env("PIGLIT_COMPRESSION", "none").read()?;
        let results: Results = serde_json::from_slice(&files::read(&folder.join("results.json"))?)
            .context("cannot read piglit's results")?;

        let (mut passed, mut failures) = (0, 0);
        for (name, Test { result }) in &results.tests {
            let reason = exception(name).filter(|_| matches!(result.as_str(), "fail" | "skip"));
            match (result.as_str(), reason) {
                ("pass", _) => passed += 1,
                (_, Some(reason)) => ui::print(format!("[{result}] {name}: {reason}")),
                (_, None) => {
                    ui::print(format!("[{result}] {name}: not expected"));
                    failures += 1;
                }
            }
        }
        ui::print(format!("piglit: {passed} of {} tests pass", results.tests.len()));
        Ok(failures)
    }

    /// Returns the number of routines that fail.
    fn clblast(&self) -> Result<usize> {
        let first = which::which(CLBLAST.sign)?;
        let programs =
            files::matching(first.parent().context("it is in no folder")?, "clblast_test_x*");
        let (mut routines, mut failures) = (0, 0);
        for program in programs {
            let name = program.file_name().unwrap_or_default().to_string_lossy();
            if self.filter.is_some_and(|filter| !name.contains(filter)) {
                continue;
            }
            let output =
                self.command(&program).output().with_context(|| format!("cannot start {name}"))?;
            let log =
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            files::write(&self.out.join(format!("{name}.log")), &log)?;
            let (main, half) = split_off_half(&log);
            let [passed, skipped, failed] =
                ["passed", "skipped", "failed"].map(|outcome| clblast_count(main, outcome));
            let failed_in_half = clblast_count(half, "failed");
            let is_explained =
                output.status.success() || (failed_in_half > 0 && output.status.code().is_some());
            let has_passed = is_explained && passed > 0 && failed == 0;
            let verdict = if has_passed { "pass" } else { "fail" };
            ui::print(format!(
                "[{verdict}] {name}: {passed} passed, {skipped} skipped, {failed} failed"
            ));
            if failed_in_half > 0 {
                ui::print(format!(
                    "       and {failed_in_half} failed in half precision, which is not judged"
                ));
            }
            routines += 1;
            failures += usize::from(!has_passed);
        }
        ui::print(format!("CLBlast: {} of {routines} routines pass", routines - failures));
        Ok(failures)
    }

    /// Returns 1 if it fails.
    fn clblast_program(&self) -> Result<usize> {
        if self.filter.is_some_and(|filter| !"clblast-program".contains(filter)) {
            return Ok(0);
        }
        let source = workspace::root().join("xtask/conformance/clblast.c");
        let program = self.out.join("clblast-program");
        Command::new("cc").arg(source).args(["-lclblast", "-lOpenCL", "-o"]).arg(&program).run()?;
        let has_passed = self.command(program).run().is_ok();
        ui::print(format!("[{}] clblast-program", if has_passed { "pass" } else { "fail" }));
        Ok(usize::from(!has_passed))
    }

    /// A program that sees only our driver.
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("OCL_ICD_VENDORS", self.prefix.join("etc/OpenCL/vendors"));
        command.env("COPRTHR_NO_FALLBACK", "1");
        command.env("COPRTHR_CACHE_DIR", self.out.join("cache")).current_dir(&self.out);
        command
    }
}

fn exception(test: &str) -> Option<&'static str> {
    let mut entries = PIGLIT_EXCEPTIONS.lines().filter_map(|line| line.split_once(": "));
    entries.find(|(name, _)| *name == test).map(|(_, reason)| reason)
}

/// Half precision comes last. Some of its tests fail on Intel's driver too, so they are only reported.
fn split_off_half(log: &str) -> (&str, &str) {
    let start = ["'H", "'iH"].iter().find_map(|routine| log.find(routine));
    log.split_at(start.unwrap_or(log.len()))
}

/// Adds up the lines such as "12 test(s) passed", of which each precision has one.
fn clblast_count(log: &str, outcome: &str) -> u64 {
    let (log, ending) = (console::strip_ansi_codes(log), format!(" test(s) {outcome}"));
    log.lines().filter_map(|line| line.trim().strip_suffix(&ending)?.parse::<u64>().ok()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clblast_totals_cover_every_precision() {
        let log = "   36 test(s) passed\n   0 test(s) failed\n\n   30 test(s) passed\n   \x1b[31m6 test(s) failed\x1b[0m\n";
        assert_eq!(["passed", "failed"].map(|outcome| clblast_count(log, outcome)), [66, 6]);
        assert_eq!(split_off_half("'ZHEMM' 'HGEMM'"), ("'ZHEMM' ", "'HGEMM'"));
    }
}
