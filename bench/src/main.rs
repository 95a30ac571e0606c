//! Runs verified kernels on several OpenCL drivers, and prints how they compare.
//!
//! For each row, every driver gets a process of its own, which builds the kernel and checks its
//! results. The processes then take turns to be timed, so that a change in the machine's load
//! falls on all of them.

mod cases;
mod chart;
mod check;
mod driver;
mod job;
mod measure;
mod outside;
mod peak;
mod programs;
mod remote;
mod replay;
mod report;
mod rows;
mod session;
mod simulator;
mod spirv;
mod system_loader;
mod worker;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use driver::Driver;
use report::Report;
use std::path::PathBuf;
use std::process::ExitCode;

/// Compares the coprthr driver with every other CPU driver that is found.
#[derive(Parser)]
#[command(name = "cargo xtask bench")]
struct Arguments {
    /// Run only the rows whose name or group contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// The prefix of the SDK to measure
    #[arg(long, value_name = "DIR")]
    sdk: Option<PathBuf>,
    /// A prefix with a peer in it, such as a conda environment; may be repeated
    #[arg(long, value_name = "DIR")]
    peer: Vec<PathBuf>,
    /// Measure no peer
    #[arg(long)]
    alone: bool,
    /// Add a column for our driver on one thread
    #[arg(long)]
    scaling: bool,
    /// Add a column for our driver with the kernels as SPIR-V; needs llvm-spirv
    #[arg(long, conflicts_with_all = ["remote", "check", "programs"])]
    spirv: bool,
    /// Add the slow group: clpeak, CLBlast and long kernels
    #[arg(long)]
    all: bool,
    /// Measure CLRPC in place of the other rows, beside each peer that has a `pocld`
    #[arg(long, conflicts_with = "filters")]
    remote: bool,
    /// Run the kernels under `cldebug --check`, beside Oclgrind
    #[arg(long, conflicts_with = "remote")]
    check: bool,
    /// Measure real programs in place of the other rows, with a Python that has their packages
    #[arg(long, value_name = "PYTHON", conflicts_with_all = ["remote", "check"])]
    programs: Option<PathBuf>,
    /// How many turns each driver gets on a row; its best counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Write a chart of the kernels against the better peer, as SVG
    #[arg(long, value_name = "FILE", conflicts_with = "alone")]
    chart: Option<PathBuf>,
    /// List the rows
    #[arg(long)]
    list: bool,
    #[arg(long, hide = true)]
    serve: Option<String>,
    #[arg(long, hide = true)]
    probe: Option<String>,
}

fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(arguments: Arguments) -> Result<()> {
    if let Some(name) = &arguments.serve {
        return worker::serve(rows::named(name)?);
    }
    if let Some(name) = &arguments.probe {
        return measure::probe(rows::named(name)?);
    }
    let is_chosen = |name: &str, group: &str| match &arguments.filters[..] {
        _ if group == remote::GROUP && !arguments.list => arguments.remote,
        _ if arguments.remote || (arguments.check && group != rows::KERNELS) => false,
        [] => group != rows::SLOW || arguments.all || arguments.list,
        filters => filters.iter().any(|filter| name.contains(filter) || group == filter),
    };
    let chosen: Vec<_> = rows::all().filter(|row| is_chosen(row.name, row.group)).collect();
    if arguments.list {
        chosen.iter().for_each(|row| println!("{:<24}{}", row.name, row.group));
        println!("{:<24}{}", outside::STDCL_ROW, rows::LATENCY);
        println!("{:<24}{}", simulator::ROW, simulator::GROUP);
        programs::NAMES.iter().for_each(|name| println!("{name:<24}{}", programs::GROUP));
        return Ok(());
    }
    let programs =
        Vec::from_iter(programs::NAMES.into_iter().filter(|name| is_chosen(name, programs::GROUP)));
    ensure!(
        arguments.programs.is_none() || !programs.is_empty(),
        "no program matches; --list shows them"
    );
    let compares_stdcl = is_chosen(outside::STDCL_ROW, rows::LATENCY);
    let simulates = is_chosen(simulator::ROW, simulator::GROUP);
    if chosen.is_empty() && !compares_stdcl && arguments.programs.is_none() {
        ensure!(simulates, "no row matches; --list shows them");
        return simulator::report(arguments.rounds);
    }

    let sdk =
        arguments.sdk.as_deref().ok_or_else(|| anyhow::anyhow!("name the SDK with --sdk DIR"))?;
    if arguments.remote {
        return remote::compare(&chosen, sdk, &arguments.peer, arguments.rounds);
    }
    if arguments.check {
        return check::compare(&chosen, sdk);
    }
    let mut drivers = vec![Driver::ours(sdk)?];
    if !arguments.alone {
        drivers.extend(driver::peers(&arguments.peer)?);
    }
    if arguments.scaling {
        drivers.push(Driver::ours(sdk)?.on_one_thread());
    }
    if arguments.spirv {
        drivers.push(Driver::ours(sdk)?.with_spirv());
    }
    if let Some(python) = &arguments.programs {
        drivers.iter().for_each(|driver| println!("{}: {}", driver.name, driver.description));
        return programs::compare(&programs, &drivers, python);
    }
    let mut report = Report::new(&drivers);
    for row in chosen {
        report.add(row, worker::compare(row, &drivers, arguments.rounds));
    }
    if compares_stdcl {
        report.add_stdcl(outside::stdcl_launch(sdk, &drivers[0]));
    }
    if simulates {
        simulator::report(arguments.rounds)?;
    }
    if let Some(path) = &arguments.chart {
        std::fs::write(path, report.chart()?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    report.finish()
}
