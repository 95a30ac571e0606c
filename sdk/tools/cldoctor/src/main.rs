//! `cldoctor`: why an OpenCL platform does not appear, or does not work.
//!
//! [`checks`] walk the path from a program to its devices and fill a [`report::Report`]. This
//! process loads no driver: whatever might crash or hang is a job for a [`child`], which
//! [`probe`] carries out.

mod advice;
mod checks;
mod child;
mod library;
mod options;
mod probe;
mod report;

use clap::Parser;
use options::Options;
use std::process::ExitCode;

fn main() -> ExitCode {
    if let Some(job) = child::own_job() {
        probe::carry_out(job);
        return ExitCode::SUCCESS;
    }
    let options = Options::parse();
    let style = if options.json { report::Style::Json } else { report::Style::Text };
    let mut report = report::Report::start(style);
    checks::all(&options, &mut report);
    report.finish()
}
