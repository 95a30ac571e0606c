//! Real programs, each driven by a script in `programs/`, beside the peers and beside the program's
//! own code for CPUs. That code's result is also the one that every driver must match.

use crate::driver::{self, Driver, Role};
use crate::outside::output_of;
use crate::report::{duration, geometric_mean, print_line, ratio};
use anyhow::{Context, Result, ensure};
use std::path::Path;

pub const GROUP: &str = "programs";
pub const NAMES: [&str; 8] = [
    "tinygrad_cnn",
    "hashcat_md5",
    "clblast_sgemm",
    "openmm_pme",
    "opencv_operations",
    "ffmpeg_filters",
    "darktable_raw",
    "dpnp_operations",
];
const MEASURES: [&str; 3] = ["running", "first result", "first, warm"];
/// A program's two paths round, and treat borders, in their own ways.
const TOLERANCE: f64 = 0.03;

struct Outcome {
    /// As [`MEASURES`] names them.
    seconds: [f64; 3],
    figures: Vec<f64>,
}

pub fn compare(names: &[&str], drivers: &[Driver], python: &Path) -> Result<()> {
    let headings = drivers.iter().map(|driver| driver.name.as_str());
    println!();
    print_line("", headings.chain(["own code", "vs better", "vs own code"]).map(String::from));
    let (mut against_better, mut has_own_failure) = ([const { Vec::new() }; 3], false);
    for &name in names {
        let own_path = measure(name, "own", &drivers[0], python)?;
        let checked = |driver: &Driver| {
            let outcome = measure(name, "opencl", driver, python)?.context("it gave no figures")?;
            own_path.iter().try_for_each(|right| check(&outcome.figures, &right.figures))?;
            Ok(outcome)
        };
        let outcomes: Vec<Result<Outcome>> = drivers.iter().map(checked).collect();
        println!("{name}");
        for (at, measure) in MEASURES.into_iter().enumerate() {
            let times = Vec::from_iter(
                outcomes.iter().map(|outcome| Some(outcome.as_ref().ok()?.seconds[at])),
            );
            let peers = drivers.iter().zip(&times).filter(|(driver, _)| driver.role == Role::Peer);
            let (better, own) = (
                peers.filter_map(|(_, &time)| time).reduce(f64::min),
                own_path.as_ref().map(|it| it.seconds[at]),
            );
            let ratios = [better, own].map(|other| Some(other? / times[0]?));
            against_better[at].extend(ratios[0].map(|ratio| (name, ratio)));
            let shown = times.iter().map(|time| time.map_or("failed".into(), duration));
            print_line(
                &format!("  {measure}"),
                shown.chain([own.map_or("-".into(), duration)]).chain(ratios.map(ratio)),
            );
        }
        for (driver, error) in drivers
            .iter()
            .zip(&outcomes)
            .filter_map(|(driver, outcome)| Some((driver, outcome.as_ref().err()?)))
        {
            println!("  failed on {}: {error:#}", driver.name);
            has_own_failure |= driver.role != Role::Peer;
        }
    }
    for (measure, ratios) in MEASURES.into_iter().zip(against_better) {
        if let Some(&(name, least)) = ratios.iter().min_by(|a, b| a.1.total_cmp(&b.1)) {
            let mean = ratio(geometric_mean(ratios.iter().map(|&(_, ratio)| ratio)));
            println!(
                "{measure}, against the better peer: {mean} over {}; least {} ({name})",
                ratios.len(),
                ratio(Some(least))
            );
        }
    }
    ensure!(!has_own_failure, "our driver failed some programs");
    Ok(())
}

/// Starts the program with empty caches, and then again. `None` if it has no such path.
fn measure(name: &str, path: &str, driver: &Driver, python: &Path) -> Result<Option<Outcome>> {
    let (home, script) = (
        tempfile::tempdir()?,
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("programs/{name}.py")),
    );
    let start = |length: &str| -> Result<Vec<f64>> {
        let mut command = driver.command(python);
        driver::set_cache(&mut command, home.path());
        command.envs(driver.cxx_library.iter().map(|library| ("LD_PRELOAD", library)));
        command.env("XDG_DATA_HOME", home.path()).arg("-B").arg(&script).args([path, length]);
        let said = output_of(&mut command)?;
        Ok(said
            .lines()
            .last()
            .unwrap_or_default()
            .split_whitespace()
            .map(str::parse)
            .collect::<Result<_, _>>()?)
    };
    let (cold, warm) = (start("first")?, start("running")?);
    let ([first, ..], [first_warm, running, figures @ ..]) = (&cold[..], &warm[..]) else {
        return Ok(None);
    };
    Ok(Some(Outcome { seconds: [*running, *first, *first_warm], figures: figures.into() }))
}

fn check(figures: &[f64], right: &[f64]) -> Result<()> {
    let agree = figures
        .iter()
        .zip(right)
        .all(|(figure, right)| (figure - right).abs() <= TOLERANCE * right.abs());
    ensure!(
        agree && figures.len() == right.len(),
        "it gave {figures:?}, and its own code {right:?}"
    );
    Ok(())
}
