//! `cldebug --check` beside Oclgrind. An interpreter would need hours for kernels of this size, so
//! each gets one run, and Oclgrind is stopped once it is far behind.

use crate::driver::{Driver, Role};
use crate::report::duration;
use crate::rows::Row;
use crate::worker::Worker;
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// How many times our time Oclgrind gets.
const LEAD: u32 = 50;
const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

pub fn compare(rows: &[&Row], sdk: &Path) -> Result<()> {
    let (ours, benchmark) = (Driver::ours(sdk)?, std::env::current_exe()?);
    let library = Path::new(OCLGRIND);
    ensure!(library.exists(), "{OCLGRIND} is missing; install Debian's oclgrind");
    let oclgrind = Driver::of_library("Oclgrind", String::new(), Role::Peer, library, vec![])?;
    let first_run = |mut command: Command, row: &Row| -> Result<Worker> {
        command.args(["--probe", row.name]);
        let mut worker = Worker::spawn(command)?;
        worker.line()?;
        Ok(worker)
    };
    println!("{:<24}{:>12}{:>12}", "", "cldebug", "vs Oclgrind");
    let mut least = f64::INFINITY;
    for row in rows {
        let mut cldebug = ours.command(&sdk.join("bin/cldebug"));
        cldebug.arg("--check").arg(&benchmark);
        let mut checked = first_run(cldebug, row)?;
        let own: f64 = checked.line()?.parse()?;
        checked.succeeds().with_context(|| format!("{} does not pass its checks", row.name))?;

        let mut peer = first_run(oclgrind.command(&benchmark), row).context("Oclgrind fails")?;
        let ratio = match peer.line_within(Duration::from_secs_f64(own) * LEAD)? {
            Some(seconds) => seconds.parse::<f64>()? / own,
            None => LEAD.into(),
        };
        peer.kill();
        least = least.min(ratio);
        let relation = if ratio >= LEAD.into() { "over " } else { "" };
        println!("{:<24}{:>12}{:>12}", row.name, duration(own), format!("{relation}{ratio:.0}x"));
    }
    println!("\nNo report on {} kernels, each at least {least:.0}x as fast", rows.len());
    Ok(())
}
