//! The table. A ratio is another column's figure over ours, so above 1 is in our favour.

use crate::driver::{Driver, Role};
use crate::outside::STDCL_ROW;
use crate::rows::{KERNELS, Measure, Row};
use crate::{chart, peak};
use anyhow::{Result, ensure};

pub struct Report<'a> {
    drivers: &'a [Driver],
    /// For each kernel row: its name, and its ratio to each later column and to the better peer.
    kernels: Vec<(&'static str, Vec<Option<f64>>)>,
    /// Each kernel's ratio to the better peer, however many there are.
    against_better: Vec<(&'static str, f64)>,
    /// Our operations a second at each of clpeak's widths.
    clpeak: Vec<(&'static str, f64)>,
    own_times: Vec<f64>,
    failures: Vec<String>,
    has_own_failure: bool,
}

impl<'a> Report<'a> {
    /// The first driver is ours.
    pub fn new(drivers: &'a [Driver]) -> Self {
        drivers.iter().for_each(|driver| println!("{}: {}", driver.name, driver.description));
        let report = Self {
            drivers,
            kernels: Vec::new(),
            against_better: Vec::new(),
            clpeak: Vec::new(),
            own_times: Vec::new(),
            failures: Vec::new(),
            has_own_failure: false,
        };
        let names = drivers.iter().map(|driver| driver.name.clone());
        println!();
        print_line("", names.chain(report.ratio_names().map(|name| format!("vs {name}"))));
        report
    }

    pub fn add(&mut self, row: &Row, results: Vec<Result<f64>>) {
        let figures: Vec<Option<f64>> =
            results.iter().map(|result| result.as_ref().ok().copied()).collect();
        for (driver, result) in self.drivers.iter().zip(&results) {
            if let Err(error) = result {
                self.failures.push(format!("{} on {}: {error:#}", row.name, driver.name));
                self.has_own_failure |= driver.role != Role::Peer;
            }
        }
        let peers =
            self.drivers.iter().zip(&figures).filter(|(driver, _)| driver.role == Role::Peer);
        let better = peers.filter_map(|(_, figure)| *figure).reduce(f64::min);
        let others = figures[1..].iter().copied().chain([better]).take(self.ratio_names().count());
        let ratios: Vec<_> = others.map(|other| Some(other? / figures[0]?)).collect();
        let shown = figures
            .iter()
            .map(|figure| figure.map_or("failed".into(), |figure| quantity(row.measure, figure)));
        print_line(row.name, shown.chain(ratios.iter().copied().map(ratio)));
        if row.group == KERNELS {
            self.kernels.push((row.name, ratios));
            self.own_times.extend(figures[0]);
            self.against_better
                .extend(better.zip(figures[0]).map(|(peer, own)| (row.name, peer / own)));
        }
        if let (Measure::Clpeak(width), Some(seconds)) = (row.measure, figures[0]) {
            self.clpeak.push((width, 1e9 / seconds));
        }
    }

    pub fn chart(&self) -> Result<String> {
        ensure!(
            !self.against_better.is_empty(),
            "a chart needs kernels and a peer; add --peer DIR"
        );
        Ok(chart::svg("the fastest other driver", self.against_better.clone()))
    }

    pub fn add_stdcl(&mut self, result: Result<(f64, f64)>) {
        match result {
            Ok((stdcl, opencl)) => {
                println!(
                    "\n{STDCL_ROW}: {} through STDCL, {} through the OpenCL calls",
                    duration(stdcl),
                    duration(opencl)
                );
            }
            Err(error) => {
                self.failures.push(format!("{STDCL_ROW}: {error:#}"));
                self.has_own_failure = true;
            }
        }
    }

    pub fn finish(self) -> Result<()> {
        if !self.clpeak.is_empty()
            && let Some(peak) = peak::operations_per_second()
        {
            let share =
                |(width, rate): &(&str, f64)| format!("{width} {:.0}%", 100.0 * rate / peak);
            let shares: Vec<String> = self.clpeak.iter().map(share).collect();
            println!(
                "\nclpeak against the FMA peak of {:.1} GFLOPS: {}",
                peak / 1e9,
                shares.join(", ")
            );
        }
        if let Some(mean) = geometric_mean(self.own_times.iter().copied()) {
            println!("\nGeometric mean of {} kernels: {}", self.own_times.len(), duration(mean));
        }
        for (column, name) in self.ratio_names().enumerate() {
            let known: Vec<_> = self
                .kernels
                .iter()
                .filter_map(|(row, ratios)| Some((*row, ratios[column]?)))
                .collect();
            if let Some((row, least)) = known.iter().min_by(|a, b| a.1.total_cmp(&b.1)) {
                let mean = ratio(geometric_mean(known.iter().map(|(_, ratio)| *ratio)));
                println!(
                    "  against {name}: {mean} over {}; least {} ({row})",
                    known.len(),
                    ratio(Some(*least))
                );
            }
        }
        self.failures.iter().for_each(|failure| println!("\nfailed: {failure}"));
        ensure!(!self.has_own_failure, "our driver failed some rows");
        Ok(())
    }

    fn ratio_names(&self) -> impl Iterator<Item = &str> {
        let has_choice = self.drivers.iter().filter(|driver| driver.role == Role::Peer).count() > 1;
        self.drivers[1..]
            .iter()
            .map(|driver| driver.name.as_str())
            .chain(has_choice.then_some("better"))
    }
}

pub fn print_line(name: &str, cells: impl Iterator<Item = String>) {
    println!("{name:<20}{}", cells.map(|cell| format!("{cell:>13}")).collect::<String>());
}

fn quantity(measure: Measure, figure: f64) -> String {
    match measure {
        Measure::ContextMemory => format!("{:.1} MiB", figure / f64::from(1 << 20)),
        Measure::Clpeak(_) => format!("{:.1} GFLOPS", figure.recip()),
        _ => duration(figure),
    }
}

pub fn duration(seconds: f64) -> String {
    if seconds < 1e-3 {
        format!("{:.2} us", seconds * 1e6)
    } else {
        format!("{:.2} ms", seconds * 1e3)
    }
}

pub fn ratio(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), |ratio| format!("{ratio:.2}x"))
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> Option<f64> {
    let count = values.len();
    (count > 0).then(|| (values.map(f64::ln).sum::<f64>() / count as f64).exp())
}
