//! What `configure` prints.

use super::Report;
use crate::component::{self, COMPONENTS};
use crate::options::TABLE;
use crate::plan::Plan;
use crate::probe;
use crate::workspace::VERSION;
use console::style;

pub fn text(plan: &Plan, report: &Report) -> String {
    let kind = if plan.is_cross { ", cross-compiled" } else { "" };
    let title = format!("coprthr {VERSION} for {}{kind}", plan.target.rust_triple());
    let mut lines = vec![format!("{} (profile {})", style(title).bold(), plan.profile)];
    let mut section = |heading: &str, rows: Vec<String>| {
        lines.push(format!("\n{}", style(heading).bold()));
        lines.extend(rows);
    };
    section("Found", report.findings.iter().map(probe::report::line).collect());
    section("Components", components(plan));
    section("Settings", settings(plan));
    section("Installs to", folders(plan));
    lines.join("\n")
}

fn row(name: &str, value: impl std::fmt::Display) -> String {
    format!("  {name:<18}{value}")
}

fn components(plan: &Plan) -> Vec<String> {
    let names = |is_on: bool| {
        let chosen = COMPONENTS.iter().filter(|row| row.is_on(plan) == is_on);
        chosen.map(|row| row.name).collect::<Vec<_>>().join(", ")
    };
    let rows = [("built", names(true)), ("left out", names(false))].into_iter();
    rows.filter(|(_, names)| !names.is_empty()).map(|(label, names)| row(label, names)).collect()
}

fn settings(plan: &Plan) -> Vec<String> {
    let mut changed = Vec::new();
    for option in TABLE.iter().filter(|option| option.is_effective()) {
        // The other sections show the folders, the machines and the components' switches.
        let is_setting = option.name.contains('-') || option.is_variable();
        let value = plan.options.get(option.name);
        if is_setting && !component::is_switched_by(option.name) && value != option.default_value()
        {
            changed.extend(value.map(|value| option.spelled(&value)));
        }
    }
    let platforms =
        if plan.platforms.is_empty() { "any".into() } else { plan.platforms.join(", ") };
    let mut rows = vec![
        row("platform order", platforms),
        row("STDCL links", format!("lib{}", plan.opencl_link_name())),
    ];
    if !changed.is_empty() {
        rows.push(row("not the default", crate::process::quote_all(changed)));
    }
    rows
}

fn folders(plan: &Plan) -> Vec<String> {
    let layout = &plan.layout;
    let mut rows = Vec::new();
    for (name, folder) in layout.named_dirs() {
        let (label, is_used) = match name {
            "sysconfdir" => ("ocl.conf", plan.is_on("enable-libocl")),
            "with-opencl-icd-path" => ("coprthr.icd", component::registers_driver(plan)),
            _ => (name, true),
        };
        let is_usual = plan.options.origin(name).is_none() && folder.starts_with(&layout.prefix);
        if is_used && (name == "prefix" || !is_usual) {
            rows.push(row(label, folder.display()));
        }
    }
    rows
}
