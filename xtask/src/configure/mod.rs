//! `configure`: settles a profile, options and probes into a [`Plan`], or says all that is wrong.

mod rules;
pub mod summary;
mod tools;
pub mod wizard;

use crate::dist::Format;
use crate::fetch::{self, Consent};
use crate::layout::Layout;
use crate::options::words;
use crate::plan::{self, Plan};
use crate::prerequisite::Missing;
use crate::probe::rust::Rust;
use crate::probe::{Finding, Machine};
use crate::problem::{Problem, Problems};
use crate::profile::{self, Download};
use crate::settings::{Layer, Settings};
use crate::ui;
use anyhow::Result;
use std::path::Path;

/// What the user asked for.
#[derive(Clone, Debug)]
pub struct Request {
    pub profile: String,
    pub words: Vec<String>,
    pub machine: Machine,
}

#[derive(Debug, Default)]
pub struct Report {
    pub problems: Problems,
    pub missing: Vec<Missing>,
    pub notes: Vec<String>,
    pub findings: Vec<Finding>,
    pub downloads: Vec<Download>,
}

impl Request {
    /// A profile with options, on this machine.
    pub fn new(profile: &str, words: Vec<String>) -> Self {
        Self { profile: profile.into(), words, machine: Machine::new(None) }
    }

    /// The plan is there only if nothing is wrong or missing.
    pub fn settle(&self) -> Result<(Option<Plan>, Report)> {
        let mut report = Report::default();
        let (mut options, formats) = self.read_options(&mut report)?;
        rules::apply(&mut options, &mut report);
        let rust = Rust::probe()?;
        let Some(target) = rules::target(&options, &rust, &mut report) else {
            return Ok((None, report));
        };
        rules::apply_target(&mut options, target, rust.host, &mut report);
        let layout =
            Layout::from_settings(&options, target).map_err(|p| report.problems.push(p)).ok();
        if let Some(layout) = &layout {
            rules::check_layout(&options, layout, &mut report);
        }
        let search =
            tools::Search { machine: &self.machine, options: &options, rust: &rust, target };
        let (tools, platforms) = search.run(&mut report);
        report.missing.extend(crate::dist::missing_tools(&self.machine, &formats));
        if formats.contains(&Format::Kit) && options.is_on("enable-epiphany") {
            report.missing.extend(crate::dist::missing_epiphany_compiler(&self.machine));
        }
        options.fill_defaults();
        let is_whole = report.problems.0.is_empty() && report.missing.is_empty();
        let plan = layout.filter(|_| is_whole).map(|layout| Plan {
            version: plan::FORMAT_VERSION,
            profile: self.profile.clone(),
            target,
            is_cross: Some(target) != rust.host,
            formats: if formats.is_empty() { Format::usual_for(target) } else { formats },
            options,
            layout,
            platforms,
            tools,
        });
        Ok((plan, report))
    }

    /// Settles, and fails with every problem and missing prerequisite at once.
    pub fn plan(&self) -> Result<(Plan, Report)> {
        let (plan, mut report) = self.settle()?;
        report.notes.iter().for_each(ui::note);
        let Some(plan) = plan else {
            let missing = fetch::problems(&self.machine, &report.missing, &self.fetch_command());
            report.problems.0.extend(missing.0);
            return Err(report.problems.into());
        };
        Ok((plan, report))
    }

    /// Gets what the plan lacks, and `also`, once the user agrees.
    pub fn fetch(&self, also: Vec<Missing>, consent: Consent) -> Result<()> {
        let (_, mut report) = self.settle()?;
        if !report.problems.0.is_empty() {
            return self.plan().map(drop);
        }
        report.missing.extend(also);
        fetch::get(&self.machine, &report.missing, &report.downloads, consent)
    }

    fn fetch_command(&self) -> String {
        let profile = (self.profile != "default").then(|| format!("--profile={}", self.profile));
        let command = ["cargo", "xtask", "fetch"].map(String::from);
        crate::process::quote_all(command.iter().chain(&profile).chain(&self.words))
    }

    fn read_options(&self, report: &mut Report) -> Result<(Settings, Vec<Format>)> {
        let here = std::env::current_dir()?;
        let profile = profile::load(&self.profile, &here);
        let environment =
            if self.machine.is_real() { Layer::from_environment() } else { Layer::default() };
        let layers = [profile.layer, environment, words::parse(&self.words, &here)];
        let mut options = Settings::default();
        layers.iter().for_each(|layer| options.apply(layer));
        for layer in layers {
            report.problems.0.extend(layer.problems);
            if options.is_on("enable-option-checking") {
                report.problems.0.extend(layer.unknown);
            } else {
                let note = |problem: &Problem| format!("{} has no effect", problem.what);
                report.notes.extend(layer.unknown.iter().map(note));
            }
        }
        report.downloads = profile.downloads;
        Ok((options, profile.formats))
    }
}

/// The saved plan. Before any `configure`, the default profile's.
pub fn saved_plan(build_dir: &Path) -> Result<Plan> {
    if let Some(plan) = Plan::load(build_dir)? {
        return Ok(plan);
    }
    ui::note("`cargo xtask configure` has not been run, so the default profile is used");
    let (plan, _) = Request::new("default", Vec::new()).plan()?;
    plan.save(build_dir)?;
    Ok(plan)
}
